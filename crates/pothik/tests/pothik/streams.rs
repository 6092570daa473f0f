//! A ride's server-sent events.

use serde_json::{Value, json};

use crate::harness::{Events, Has, Pothik, at, text};

/// To the end of the stream: each status, or the name of any other event.
fn rest(events: Events) -> Vec<String> {
    events
        .map(
            |(name, data): (String, Value)| {
                if name == "status" { text(&data["status"]) } else { name }
            },
        )
        .collect()
}

#[test]
fn rider_and_driver_see_each_other_from_acceptance_to_the_end() {
    let pothik = Pothik::start();
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(3.0, 5.0)));
    let ride = ana.book();
    let mut riders = ana.events(&format!("{ride}/events"));
    riders.expect("snapshot").has(json!({"status": "MATCHING", "driver": null}));
    let offer = karim.offer();
    karim.report(at(3.1, 5.0));
    karim.get(&format!("{ride}/events")).refused(404, "not_found");
    karim.steps(&offer, "accept");
    let (name, first) = riders.next().unwrap();
    assert_eq!(name, "status", "no position comes before acceptance");
    first.has(json!({"status": "ACCEPTED", "driver": {"name": "karim"}}));
    let before = riders.expect("position").has(json!(at(3.1, 5.0)));
    karim.report(at(3.3, 5.0));
    let after = riders.position_where(|position| position["lon"] == at(3.3, 5.0).lon());
    assert!(
        after["eta_s"].as_u64().unwrap() < before["eta_s"].as_u64().unwrap(),
        "{before} {after}"
    );

    let mut drivers = karim.events(&format!("{ride}/events"));
    assert!(drivers.expect("snapshot").get("rider_id").is_none());
    ana.post(&format!("{ride}/location"), json!(at(5.0, 5.1))).is(204);
    drivers.position_where(|position| position["lat"].is_f64()).has(json!(at(5.0, 5.1)));

    karim.steps(&ride, "arrive start complete");
    karim.report(at(3.4, 5.0));
    for events in [riders, drivers] {
        let mut told = rest(events);
        assert_eq!(told.split_off(told.len() - 2), ["COMPLETED", "PAID"]);
        told.retain(|event| event != "position");
        assert_eq!(told, ["ARRIVED", "ON_TRIP"]);
    }
    assert_eq!(rest(ana.events(&format!("{ride}/events"))), ["snapshot"]);
    ana.post(&format!("{ride}/location"), json!(at(5.0, 5.1))).refused(409, "illegal_step");
}

#[test]
fn a_stream_resumes_where_it_broke_even_across_a_restart() {
    let mut pothik = Pothik::start();
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let ride = ana.book();
    let path = format!("{ride}/events");
    karim.accept_next_offer();
    let mut events = ana.events(&path);
    events.expect("snapshot").has(json!({"status": "ACCEPTED"}));
    let cursor = events.last_id;
    karim.steps(&ride, "arrive");
    pothik.crash_and_restart();
    karim.steps(&ride, "start complete");

    let missed = ["ARRIVED", "ON_TRIP", "COMPLETED", "PAID"];
    assert_eq!(rest(ana.header("last-event-id", &cursor).events(&path)), missed);
    assert_eq!(rest(ana.events(&format!("{path}?last_event_id={cursor}"))), missed);
    for unknown in ["9999", "junk"] {
        assert_eq!(rest(ana.header("last-event-id", unknown).events(&path)), ["snapshot"]);
    }
    let mut ended = ana.events(&path);
    ended.expect("snapshot");
    ana.header("last-event-id", ended.last_id).get(&path).is(204);
}

#[test]
fn a_driver_who_loses_the_ride_loses_its_stream() {
    let pothik = Pothik::start();
    let (ana, first) = (pothik.rider("ana"), pothik.driver("first", at(4.0, 5.0)));
    let ride = ana.book();
    first.accept_next_offer();
    let [mut riders, mut drivers] =
        [&ana, &first].map(|client| client.events(&format!("{ride}/events")));
    riders.expect("snapshot");
    drivers.expect("snapshot");
    first.steps(&ride, "cancel");
    ana.post(&format!("{ride}/location"), json!(at(5.0, 5.1))).is(204);
    drivers.expect("problem").has(json!({"code": "not_found"}));
    assert_eq!(drivers.next(), None);

    riders.expect("status").has(json!({"kind": "unassigned", "status": "MATCHING"}));
    first.report(at(4.1, 5.0));
    pothik.driver("second", at(7.0, 5.0)).accept_next_offer();
    riders.next().unwrap().1.has(json!({"status": "ACCEPTED", "driver": {"id": "second"}}));
    riders.expect("position").has(json!(at(7.0, 5.0)));
}

#[test]
fn a_ticket_opens_one_stream_and_nothing_else() {
    let pothik = Pothik::start();
    let (ana, browser) = (pothik.rider("ana"), pothik.anonymous());
    let path = format!("{}/events", ana.book());
    let ticket_for = |client: &crate::harness::Client, path: &str| {
        text(&client.post("/v1/stream-tickets", json!({"path": path})).ok()["ticket"])
    };
    let ticket = ticket_for(&ana, &path);
    browser.events(&format!("{path}?ticket={ticket}")).expect("snapshot");
    browser
        .get(&format!("/v1/nearby-drivers/events?lat=1&lon=1&ticket={ticket}"))
        .refused(403, "forbidden");
    browser.get(&format!("/v1/rider?ticket={ticket}")).refused(401, "token_required");
    pothik.bearer(&ticket).get("/v1/rider").refused(403, "forbidden");
    browser
        .get(&format!("{path}?ticket={}", ticket_for(&pothik.rider("bob"), &path)))
        .refused(404, "not_found");
    let token = pothik.run("token --role rider --id ana").ok();
    browser.get(&format!("{path}?ticket={token}")).refused(403, "forbidden");

    let ticket = ticket_for(&pothik.online("karim"), "/v1/driver/socket");
    browser.socket_at(&format!("/v1/driver/socket?ticket={ticket}")).expect("snapshot");
}
