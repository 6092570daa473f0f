//! Who gets the offer, and what staff can see and change of that.

use pothik_accounts::Role;
use pothik_geo::{BoundingBox, Position};
use pothik_roads::test_maps::AsciiMap;
use serde_json::{Value, json};

use crate::harness::{Has, Installation, Pothik, at, eventually, square, text};
use crate::rides::race;

fn with_zones(features: Vec<Value>) -> Pothik {
    let installation = Installation::new();
    installation.write("zones.geojson", json!({"type": "FeatureCollection", "features": features}));
    installation.set_in_city("dhaka", "zones = [{ file = 'zones.geojson' }]");
    Pothik::serve(installation)
}

#[test]
fn the_road_decides_and_staff_can_read_why() {
    let map = AsciiMap::new(
        "a--------p--------------b
         =====railway============|
                                 |
                                 |
         c--------x--------------d",
    );
    let map = map.ways("apb bd cxd");
    let installation = Installation::empty();
    installation.add_city("dhaka", &map.xml());
    let pothik = Pothik::serve(installation);
    let [_across, along] =
        [("across", 'x'), ("along", 'a')].map(|(id, place)| pothik.driver(id, map.at(place)));
    let small = pothik.register("small", json!({"seats": 1}));
    small.act("/v1/driver/online").ok();
    small.report(map.at('p'));

    let ana = pothik.rider("ana");
    let quote = ana.post(
        "/v1/fare-quotes",
        json!({"pickup": map.at('p'), "dropoff": map.at('b'), "vehicle": "car", "seats": 2}),
    );
    let ride = format!("/v1/rides/{}", text(&ana.book_quote(&quote.ok()).is(201)["ride_id"]));
    along.accept_next_offer();
    pothik.person(Role::Operator, "desk").get(&format!("{ride}/dispatch")).ok().has(json!({
        "rounds": [{
            "round": 1,
            "offers": [{"driver_id": "along", "state": "accepted"}],
            "explanation": {
                "candidates": [{"driver": "along"}, {"driver": "across"}],
                "left_out": [{"driver": "small", "reason": "too_few_seats"}],
            },
        }],
        "assignments": [{"driver_id": "along", "end": null}],
    }));
}

#[test]
fn a_broadcast_has_one_winner_and_the_rest_are_told() {
    let pothik = Pothik::with("dispatch.offering = 'broadcast'");
    let drivers =
        [("a", 4.0), ("b", 3.0), ("c", 2.0)].map(|(id, column)| pothik.driver(id, at(column, 5.0)));
    let mut onlooker = drivers[2].socket();
    pothik.rider("ana").book();
    let offer = onlooker.skip_to("offer");
    let [a, b, _] = &drivers;
    let mut statuses = race([a, b].map(|driver| (driver, format!("{}/accept", driver.offer()))))
        .map(|reply| reply.status);
    statuses.sort();
    assert_eq!(statuses, [200, 409]);
    onlooker.skip_to("offer_gone").has(json!({"offer_id": offer["offer_id"]}));
    pothik.run("verify").ok();
}

#[test]
fn staff_assign_by_hand_against_the_version_that_they_saw() {
    let pothik = Pothik::with("dispatch.offering = 'manual'");
    let [first, second] = ["first", "second"].map(|id| pothik.driver(id, at(4.0, 5.0)));
    pothik.register("asleep", json!({}));
    let desk = pothik.person(Role::Operator, "desk");
    let [ride, _, _] = ["ana", "bob", "cem"].map(|id| pothik.rider(id).book());

    let page = desk.get("/v1/cities/dhaka/rides?status=MATCHING&limit=2").ok();
    let page = page.has(json!({"rides": [{"rider_id": "ana", "version": 1}, {"rider_id": "bob"}]}));
    let rest =
        desk.get(&format!("/v1/cities/dhaka/rides?limit=2&cursor={}", text(&page["next_cursor"])));
    rest.ok().has(json!({"rides": [{"rider_id": "cem"}], "next_cursor": null}));

    let assign = |driver: &str, version: u64| {
        desk.post(&format!("{ride}/assign"), json!({"driver_id": driver, "version": version}))
    };
    assign("nobody", 1).refused(422, "invalid_field");
    assign("asleep", 1).refused(409, "driver_unavailable");
    assign("first", 1).ok().has(json!({"status": "ACCEPTED"}));
    assign("second", 1).refused(409, "version_conflict");
    let mut socket = first.socket();
    socket.expect("snapshot").has(json!({"state": "en_route"}));
    assign("second", 2).ok();
    socket.skip_to("unassigned");
    second.steps(&ride, "arrive start");
    desk.get("/v1/cities/dhaka/drivers?cursor=asleep")
        .ok()
        .has(json!({"drivers": [{"state": "available"}, {"state": "on_trip"}]}));
    desk.post(&format!("{ride}/cancel"), json!({"version": 1})).refused(409, "version_conflict");
    desk.steps(&ride, "cancel").has(json!({"status": "CANCELLED"}));
}

#[test]
fn a_finishing_driver_takes_the_next_ride_and_its_rider_sees_only_an_eta() {
    let pothik = Pothik::start();
    let (karim, bob) = (pothik.driver("karim", at(5.0, 5.0)), pothik.rider("bob"));
    let first = pothik.rider("ana").book_trip(at(5.0, 5.0), at(7.0, 5.0));
    karim.accept_next_offer();
    karim.steps(&first, "arrive start");

    let second = bob.book_trip(at(8.0, 5.0), at(15.0, 5.0));
    karim.wait_for("/v1/driver", json!({"state": "on_trip", "offer": {"back_to_back": true}}));
    let next = karim.accept_next_offer();
    karim.get("/v1/driver").ok().has(json!({"next_ride_id": next["ride_id"]}));
    karim.act(&format!("{second}/arrive")).refused(409, "illegal_step");
    let mut events = bob.events(&format!("{second}/events"));
    events.expect("snapshot").has(json!({"status": "ACCEPTED", "queued": true}));
    assert_eq!(
        events.expect("position").as_object().unwrap().keys().collect::<Vec<_>>(),
        ["eta_s"]
    );

    karim.act("/v1/driver/last-ride").ok().has(json!({"last_ride": true}));
    karim.steps(&first, "complete");
    events.expect("status").has(json!({"kind": "assigned"}));
    events.expect("position").has(json!({"lat": at(5.0, 5.0).lat()}));
    karim.steps(&second, "arrive start complete");
    karim.get("/v1/driver").ok().has(json!({"state": "offline"}));
}

#[test]
fn zones_decide_where_pickups_may_be() {
    let pothik = with_zones(vec![
        square(json!({"kind": "service_area"}), (0.0, 0.0), (10.5, 10.5)),
        square(json!({"kind": "no_pickup", "name": "Parliament"}), (1.5, 1.5), (2.5, 2.5)),
    ]);
    let ana = pothik.rider("ana");
    ana.quote(at(5.0, 5.0), at(15.0, 15.0)).ok();
    ana.quote(at(15.0, 15.0), at(5.0, 5.0)).refused(422, "outside_service_area");
    assert!(
        text(&ana.quote(at(2.0, 2.0), at(5.0, 5.0)).refused(422, "no_pickup_zone")["detail"])
            .contains("Parliament")
    );
}

#[test]
fn a_place_in_a_queue_outlasts_a_stray_fix_and_a_restart() {
    let mut pothik = with_zones(vec![square(
        json!({"kind": "queue", "name": "Airport"}),
        (2.9, 2.0),
        (8.0, 8.0),
    )]);
    let place = |place: u32| json!({"queue": {"zone": "Airport", "place": place}});
    let early = pothik.driver("early", at(3.0, 5.0));
    early.wait_for("/v1/driver", place(1));
    let late = pothik.online("late");
    let mut socket = late.socket();
    socket.expect("snapshot").has(json!({"queue": null}));
    early.report(at(2.8, 5.0));
    late.report(at(5.0, 5.0));
    socket.skip_to("queue").has(place(2));

    pothik.crash_and_restart();
    late.report(at(5.0, 5.0));
    late.wait_for("/v1/driver", place(2));
    early.report(at(3.0, 5.0));
    let ride = pothik.rider("ana").book();
    let mut socket = late.socket();
    socket.expect("snapshot");
    early.accept_next_offer();
    early.steps(&ride, "arrive start");
    socket.skip_to("queue").has(place(1));
}

#[test]
fn surge_is_fixed_by_the_quote_and_its_switch_acts_at_once() {
    let mut pothik = Pothik::with(
        "dispatch.surge = { enabled = true, sensitivity = 10, smoothing_s = 0, cap = 1.5 }",
    );
    for rider in 0..8 {
        pothik.rider(&format!("rider-{rider}")).book();
    }
    let (ana, admin, surge) = (pothik.rider("ana"), pothik.admin(), "/v1/cities/dhaka/surge");
    let quote = || ana.quote(at(5.0, 5.0), at(15.0, 5.0)).ok();
    let cells = eventually("surge", || admin.get(surge).ok()["cells"].get(0).cloned());
    assert_eq!(text(&cells["cell"]).len(), 15);
    let corners: Vec<Position> = serde_json::from_value(cells["boundary"].clone()).unwrap();
    let centre = serde_json::from_value(cells["centre"].clone()).unwrap();
    assert!(corners.len() == 6 && BoundingBox::around(corners).unwrap().contains(centre));
    let surged = quote().has(json!({"surge": 1.5}));

    admin.keyed("on").put(surge, json!({"enabled": true})).ok();
    admin.put(surge, json!({"enabled": false})).ok().has(json!({"enabled": false, "cells": []}));
    let plain = quote().has(json!({"surge": 1}));
    assert_eq!(surged["fare_max"].as_i64().unwrap() * 2, plain["fare_max"].as_i64().unwrap() * 3);
    let ride = format!("/v1/rides/{}", text(&ana.book_quote(&surged).is(201)["ride_id"]));
    ana.get(&ride).ok().has(json!({"surge": 1.5, "quoted_fare": {"total": surged["fare_max"]}}));

    pothik.crash_and_restart();
    admin.keyed("on").put(surge, json!({"enabled": true})).ok().has(json!({"enabled": false}));
    admin.put(surge, json!({"enabled": true})).ok().has(json!({"enabled": true}));
}

#[test]
fn riders_at_a_hot_spot_are_told_to_wait_and_the_rest_are_served() {
    let pothik = Pothik::with("dispatch.backlog_limit = 2");
    let mut crowd = (0..).map(|rider| pothik.rider(&format!("rider-{rider}")));
    let refusal = eventually("a backlog", || {
        let rider = crowd.next()?;
        Some(rider.book_quote(&rider.quote(at(1.0, 1.0), at(9.0, 5.0)).ok()))
            .filter(|reply| reply.status != 201)
    });
    assert!(refusal.headers.contains_key("retry-after"));
    refusal.refused(429, "backlogged");
    let ana = pothik.rider("ana");
    assert!(ana.quote(at(1.0, 1.0), at(9.0, 5.0)).ok()["backlog_wait_s"].is_u64());
    ana.book_trip(at(19.0, 19.0), at(9.0, 5.0));
}

#[test]
fn an_idle_driver_is_pointed_toward_demand() {
    let pothik =
        Pothik::with("dispatch = { repositioning = true, offering = 'manual', moves.every_s = 1 }");
    for rider in 0..20 {
        pothik.rider(&format!("rider-{rider}")).book();
    }
    let karim = pothik.online("karim");
    let mut socket = karim.socket();
    socket.expect("snapshot");
    karim.report(at(17.0, 12.0));
    let suggestion = socket.skip_to("move");
    let to: Position = serde_json::from_value(suggestion["to"].clone()).unwrap();
    assert!(to.distance_m(at(5.0, 5.0)) < 600.0, "{suggestion}");
    karim.get("/v1/driver").ok().has(json!({"move": {"to": to}}));
    karim.act("/v1/driver/offline").ok();
    socket.skip_to("move_gone");
}
