//! What a console polls: the live map, the board, service levels, traffic and a ride's timeline.

use std::io::Read;

use pothik_accounts::Role;
use pothik_units::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Has, Pothik, at, now_s, text};

const CITY: &str = "/v1/cities/dhaka";

/// Between two corners of the grid, so many turns of the globe to the east.
fn bbox(from: (f64, f64), to: (f64, f64), turns: f64) -> String {
    let [from, to] = [from, to].map(|(column, row)| at(column, row));
    let [west, east] = [from, to].map(|corner| corner.lon() + 360.0 * turns);
    format!("bbox={west},{},{east},{}", from.lat(), to.lat())
}

fn id_of(ride: &str) -> &str {
    ride.rsplit('/').next().unwrap()
}

#[test]
fn the_map_and_the_board_follow_the_rides() {
    let pothik = Pothik::start();
    let (desk, karim) = (pothik.person(Role::Operator, "mina"), pothik.online("karim"));
    let fix = json!({"ts": now_s(), "lat": at(4.0, 5.0).lat(), "lon": at(4.0, 5.0).lon(), "spd": 8.5, "hdg": 90});
    karim.post("/v1/driver/locations", json!({"pts": [fix]})).ok();
    let ana = pothik.rider("ana");
    let running = ana.book();
    karim.accept_next_offer();
    let mut events = ana.events(&format!("{running}/events"));
    events.expect("snapshot");
    events.expect("position").has(json!({"spd": 8.5, "hdg": 90}));
    let far_bike = json!({"vehicle": "bike", "pickup": at(18.0, 18.0)});
    let waiting = pothik.rider("bob").book_with(far_bike, json!({"payment": "cash"}));
    let tomorrow = json!({"pickup_at": Timestamp::from_unix_s(now_s() + 86_400.0)});
    let later = pothik.rider("cal").book_with(tomorrow, json!({"payment": "cash"}));

    let live = |query: &str| desk.get(&format!("{CITY}/live?{query}"));
    let car = json!({"id": "karim", "state": "en_route", "ride_id": id_of(&running), "spd": 8.5, "hdg": 90});
    let rider = json!({"ride_id": id_of(&waiting), "lat": at(18.0, 18.0).lat()});
    let totals = json!({"available": 0, "offered": 0, "en_route": 1, "on_trip": 0, "waiting": 1});
    for (query, cars, riders) in [
        (String::new(), json!([car]), json!([rider])),
        ("bbox=-400,-85,400,85".into(), json!([car]), json!([rider])),
        (bbox((0.0, 0.0), (9.0, 9.0), 0.0), json!([car]), json!([])),
        (bbox((9.0, 9.0), (20.0, 20.0), -1.0), json!([]), json!([rider])),
    ] {
        live(&query)
            .ok()
            .has(json!({"cars": cars, "clusters": [], "waiting": riders, "totals": totals}));
    }
    for wrong in ["", "1,2,3", "1,2,3,NaN", "90,24,91,23", "90,23,91,95", "91,23,90,24"] {
        live(&format!("bbox={wrong}")).refused(422, "invalid_field").has(json!({"field": "bbox"}));
    }

    let column = |ride: &str| json!({"count": 1, "rides": [desk.get(ride).ok()]});
    desk.get(&format!("{CITY}/board")).ok().has(json!({
        "waiting": column(&waiting), "later": column(&later), "running": column(&running), "attention": {"count": 0},
    }));
}

#[test]
fn over_500_cars_in_view_become_clusters_and_travel_gzipped() {
    let pothik = Pothik::start();
    let rows: String = (0..501).map(|number| format!("d{number},D,car,P{number}\n")).collect();
    pothik
        .admin()
        .send("POST", &format!("{CITY}/driver-imports"), format!("id,name,vehicle,plate\n{rows}"))
        .ok();
    let fixes = (0..501_u32).map(|number| {
        let (driver, at) =
            (format!("d{number}"), at((number % 20).into(), f64::from(number) / 25.0));
        pothik.person(Role::Driver, &driver).act("/v1/driver/online").ok();
        json!({"driver": driver, "ts": now_s(), "lat": at.lat(), "lon": at.lon()})
    });
    pothik.service().post("/v1/locations", json!({"fixes": fixes.collect::<Vec<_>>()})).ok();

    let live = format!("{CITY}/live");
    let whole = pothik.admin().wait_for(&live, json!({"cars": [], "totals": {"available": 501}}));
    let counts = whole["clusters"].as_array().unwrap().iter().flat_map(|it| it["count"].as_u64());
    assert_eq!(counts.sum::<u64>(), 501);
    let part = pothik.admin().get(&format!("{live}?{}", bbox((-1.0, -1.0), (21.0, 19.98), 0.0)));
    assert_eq!(part.ok().has(json!({"clusters": []}))["cars"].as_array().unwrap().len(), 500);

    let (gzipped, mut plain) =
        (pothik.admin().header("accept-encoding", "gzip").raw(&live), String::new());
    assert_eq!(gzipped.headers()["content-encoding"], "gzip");
    flate2::read::GzDecoder::new(gzipped).read_to_string(&mut plain).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&plain).unwrap(), whole);
}

#[test]
fn the_timeline_says_who_did_what_and_the_day_counts_the_ride() {
    let pothik = Pothik::start();
    let (desk, ana) = (pothik.person(Role::Operator, "mina"), pothik.rider("ana"));
    let (karim, rafi) = (pothik.driver("karim", at(4.0, 5.0)), pothik.online("rafi"));
    let ride = ana.book_with(json!({"via": [at(9.0, 5.0)]}), json!({"payment": "cash"}));
    karim.accept_next_offer();
    ana.post(&format!("{ride}/messages"), json!({"text": "By the gate"})).ok();
    let seen = json!({"driver_id": "rafi", "version": desk.get(&ride).ok()["version"]});
    desk.post(&format!("{ride}/assign"), seen).ok();
    for (step, stop, reached, left) in
        [("arrive", 0, 1, 0), ("start", 0, 1, 1), ("arrive", 1, 2, 1), ("start", 1, 2, 2)]
    {
        rafi.post(&format!("{ride}/{step}"), json!({"stop": stop})).ok();
        ana.get(&ride).ok().has(json!({"stops_reached": reached, "stops_left": left}));
    }
    rafi.steps(&ride, "complete");

    let paid = desk.get(&ride).ok();
    let fare = &paid["fare"]["total"];
    desk.get(&format!("{ride}/timeline")).ok().has(json!({"events": [
        {"kind": "booked", "status": "MATCHING", "actor": "rider:ana", "driver": null},
        {"kind": "offer_made", "actor": null, "driver": {"id": "karim"}},
        {"kind": "offer_accepted", "actor": "driver:karim"},
        {"kind": "assigned", "status": "ACCEPTED"},
        {"kind": "message_sent", "actor": "rider:ana", "detail": "By the gate"},
        {"kind": "unassigned", "actor": "operator:mina", "driver": {"id": "karim"}, "detail": "reassigned"},
        {"kind": "assigned", "actor": "operator:mina", "driver": {"plate": "DHK-rafi"}},
        {"kind": "arrived", "actor": "driver:rafi"},
        {"kind": "started"},
        {"kind": "stop_reached"},
        {"kind": "stop_left"},
        {"kind": "completed", "amount": fare},
        {"kind": "paid", "status": "PAID"},
    ]}));

    let booked_at: jiff::Timestamp = text(&paid["booked_at"]).parse().unwrap();
    let booked_at = booked_at.in_tz("Asia/Dhaka").unwrap();
    let day = desk.get(&format!("{CITY}/service-levels?date={}", booked_at.date())).ok();
    let level = json!({"booked": 1, "served": 1, "lost": 0, "match_rate": 1, "fares": fare});
    let day = day.has(json!({"currency": "BDT", "total": level}));
    day["periods"][booked_at.hour() as usize].clone().has(level);
}

#[test]
fn periods_follow_the_citys_clocks_when_they_change() {
    let pothik = Pothik::with("timezone = 'America/New_York'");
    let levels = |query: &str| pothik.admin().get(&format!("{CITY}/service-levels?{query}"));
    for (query, count) in [
        ("date=2027-03-14", 23),
        ("date=2027-11-07", 25),
        ("every_min=1440", 1),
        ("date=2027-01-01&every_min=7", 206),
    ] {
        assert_eq!(levels(query).ok()["periods"].as_array().unwrap().len(), count, "{query}");
    }
    let day = levels("date=2027-03-14&every_min=720").ok();
    let starts = [0, 1].map(|period| text(&day["periods"][period]["from"]));
    assert_eq!(
        starts.each_ref().map(|start| &start[..16]),
        ["2027-03-14T05:00", "2027-03-14T16:00"]
    );
    day.has(json!({"total": {"booked": 0, "match_rate": null, "wait_p90_s": null}}));
    for (query, field) in [("every_min=4", "every_min"), ("date=2027-02-30", "date")] {
        levels(query).refused(422, "invalid_field").has(json!({"field": field}));
    }
    for far_off in ["date=1000-01-01", "date=9998-12-31", "date=9999-12-31"] {
        assert!([200, 422].contains(&levels(far_off).status), "{far_off}");
    }
}

#[test]
fn a_closed_road_shows_in_each_view_that_it_crosses() {
    let pothik = Pothik::start();
    let closure = json!({"along": [at(5.5, 5.0)], "ends_at": "2999-01-01T00:00:00Z"});
    pothik.admin().post(&format!("{CITY}/closures"), closure).is(201);
    let traffic = |from, to| pothik.admin().get(&format!("{CITY}/traffic?{}", bbox(from, to, 0.0)));
    let closed = json!({"closed": true, "slowdown": 1, "shape": [{}, {}]});
    traffic((5.4, 4.0), (5.6, 6.0)).ok().has(json!({"roads": [closed, closed]}));
    traffic((6.1, 4.0), (9.0, 6.0)).ok().has(json!({"roads": []}));
}
