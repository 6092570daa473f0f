//! From a quote to the end of a ride, and the races on the way.

use std::sync::Barrier;

use serde_json::json;

use crate::harness::{Client, Has, Pothik, Reply, at, changed, eventually, text};

/// Sends the requests at one instant.
pub(crate) fn race<const N: usize>(requests: [(&Client, String); N]) -> [Reply; N] {
    let start = &Barrier::new(N);
    std::thread::scope(|scope| {
        let runners = requests.map(|(client, path)| {
            scope.spawn(move || {
                start.wait();
                client.act(&path)
            })
        });
        runners.map(|runner| runner.join().unwrap())
    })
}

#[test]
fn a_cash_ride_runs_from_quote_to_paid() {
    let pothik = Pothik::start();
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(3.0, 5.0)));
    let quote = ana.quote(at(5.0, 5.0), at(15.0, 5.0)).ok();
    let distance_m = quote["distance_m"].as_i64().unwrap();
    assert!((1995..=2005).contains(&distance_m), "{quote}");
    let fare = 5000 + 2 * distance_m;
    let quote = quote.has(json!({"fare_min": fare, "fare_max": fare, "currency": "BDT", "pricing": "upfront", "surge": 1}));
    assert!((30..150).contains(&quote["pickup_eta_s"].as_i64().unwrap()), "{quote}");

    let id = text(&ana.book_quote(&quote).is(201).has(json!({"status": "MATCHING"}))["ride_id"]);
    let (ride, offer) = (format!("/v1/rides/{id}"), karim.offer());
    karim.get("/v1/driver").ok().has(json!({
        "state": "offered", "ride_id": null, "offer": {"ride_id": id, "pickup": at(5.0, 5.0), "fare": {"total": fare}},
    }));
    karim.get(&ride).refused(404, "not_found");
    for _retry in 0..2 {
        assert_eq!(karim.act(&format!("{offer}/accept")).ok(), json!({"ride_id": id}));
    }
    ana.get("/v1/rider").ok().has(json!({"ride_id": id, "ride": {"status": "ACCEPTED", "driver": {"id": "karim", "plate": "DHK-karim"}}}));
    karim.act(&format!("{ride}/complete")).refused(409, "illegal_step");
    karim.act("/v1/driver/offline").refused(409, "driver_busy");
    karim.steps(&ride, "arrive arrive").has(json!({"status": "ARRIVED"}));
    karim.steps(&ride, "start start").has(json!({"status": "ON_TRIP"}));
    ana.act(&format!("{ride}/cancel")).refused(409, "illegal_step");
    karim.steps(&ride, "complete complete").has(json!({"status": "PAID"}));

    ana.get(&ride).ok().has(json!({"status": "PAID", "version": 6, "payment": "cash", "payment_status": "paid", "fare": {
        "total": fare,
        "lines": [{"kind": "base", "amount": 5000}, {"kind": "distance", "amount": 2 * distance_m}, {"kind": "time", "amount": 0}],
    }}));
    ana.get("/v1/rider").ok().has(json!({"ride_id": null}));
    karim.act("/v1/driver/offline").ok().has(json!({"state": "offline", "ride_id": null}));
    pothik.run("verify --json").json().has(json!({"ok": true, "cities": {"dhaka": {"rides": 1}}}));
}

#[test]
fn a_bad_quote_request_names_its_fault() {
    let pothik = Pothik::with("bbox = [90.39, 23.77, 90.5, 23.9]");
    let ana = pothik.rider("ana");
    ana.quote(at(5.0, 5.0), at(6.0, 5.0))
        .ok()
        .has(json!({"pickup_eta_s": null, "pickup_eta_min": null}));
    for (change, code, field) in [
        (json!({"pickup": {"lat": 51.5, "lon": 0}}), "outside_service_area", Some("pickup")),
        (json!({"pickup": at(30.0, 30.0)}), "no_road_nearby", None),
        (json!({"dropoff": {"lat": 51.5, "lon": 0}}), "no_road_nearby", None),
        (json!({"pickup": {"lat": 91, "lon": 0}}), "invalid_field", Some("pickup")),
        (json!({"pickup": {"lat": "north", "lon": 0}}), "invalid_field", Some("pickup.lat")),
        (json!({"dropoff": {"lat": 23.8}}), "invalid_field", Some("dropoff.lon")),
        (json!({"vehicle": "tram"}), "unknown_vehicle", Some("vehicle")),
        (json!({"seats": 0}), "invalid_field", Some("seats")),
        (json!({"via": vec![at(6.0, 6.0); 9]}), "invalid_field", Some("via")),
        (json!({"fare": 1}), "invalid_field", Some("fare")),
        (json!({"pickup_at": "2031-01-01T00:00:00Z"}), "invalid_field", Some("pickup_at")),
    ] {
        let request = changed(
            json!({"pickup": at(5.0, 5.0), "dropoff": at(9.0, 5.0), "vehicle": "car"}),
            &change,
        );
        assert_eq!(
            ana.post("/v1/fare-quotes", request).refused(422, code)["field"].as_str(),
            field,
            "{change}"
        );
    }
    ana.send("POST", "/v1/fare-quotes", "{\"pickup\": ").refused(400, "malformed_request");
    ana.get("/v1/fare-quotes").refused(405, "method_not_allowed");
    ana.get("/v1/rides/42").refused(404, "not_found");
    ana.get("/v2").refused(404, "not_found");
}

#[test]
fn one_tap_makes_one_ride_even_across_a_restart() {
    let mut pothik = Pothik::start();
    let ana = pothik.rider("ana");
    let [first, second] = [9.0, 10.0].map(|column| ana.quote(at(5.0, 5.0), at(column, 5.0)).ok());
    let booking = json!({"quote_id": first["quote_id"], "payment": "cash"});
    ana.post("/v1/rides", booking.clone()).refused(400, "idempotency_key_required");
    pothik.rider("bob").book_quote(&first).refused(404, "not_found");
    ana.keyed("cheap")
        .post("/v1/rides", json!({"quote_id": first["quote_id"], "fare": 1}))
        .refused(422, "invalid_field");

    let tap = || ana.keyed("tap").post("/v1/rides", booking.clone()).is(201);
    let answers = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(tap)).map(|tap| tap.join().unwrap())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    for other in [&second["quote_id"], &json!("junk")] {
        ana.keyed("tap")
            .post("/v1/rides", json!({"quote_id": other}))
            .refused(422, "idempotency_key_reused");
    }
    ana.book_quote(&second).refused(409, "active_ride_exists");

    ana.steps(&format!("/v1/rides/{}", text(&answers[0]["ride_id"])), "cancel");
    pothik.crash_and_restart();
    assert_eq!(ana.keyed("\"tap\"").post("/v1/rides", booking).is(201), answers[0]);
    ana.book_quote(&first).refused(409, "quote_used");
    pothik.run("verify --json").json().has(json!({"cities": {"dhaka": {"rides": 1}}}));
}

#[test]
fn a_quote_expires_but_its_booking_replays() {
    let pothik = Pothik::with("rides.quote_lifetime_s = 1");
    let [ana, bob] = ["ana", "bob"].map(|id| pothik.rider(id));
    let unbooked = bob.quote(at(5.0, 5.0), at(9.0, 5.0)).ok();
    let (quote, booked) = eventually("a booking in time", || {
        let quote = ana.quote(at(5.0, 5.0), at(9.0, 5.0)).ok();
        let booked = ana.book_quote(&quote);
        (booked.status == 201).then_some((quote, booked.body))
    });
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(ana.book_quote(&quote).is(201), booked);
    bob.book_quote(&unbooked).refused(422, "quote_expired");
}

#[test]
fn a_ride_passes_on_when_drivers_decline_or_cancel() {
    let pothik = Pothik::start();
    let [near, middle, far] = [("near", 4.0), ("middle", 2.5), ("far", 0.5)]
        .map(|(id, column)| pothik.driver(id, at(column, 5.0)));
    let ana = pothik.rider("ana");
    let ride = ana.book();
    let declined = near.offer();
    far.act(&format!("{declined}/accept")).refused(404, "not_found");
    near.steps(&declined, "decline decline");
    near.act(&format!("{declined}/accept")).refused(409, "offer_gone");

    middle.accept_next_offer();
    let arrived = middle.keyed("step").steps(&ride, "arrive");
    middle.steps(&ride, "cancel").has(json!({"status": "MATCHING"}));
    far.accept_next_offer();
    ana.get(&ride).ok().has(json!({"status": "ACCEPTED", "driver": {"id": "far"}}));
    assert_eq!(middle.keyed("step").steps(&ride, "arrive"), arrived);
    middle.act(&format!("{ride}/start")).refused(404, "not_found");
    middle.get(&ride).refused(404, "not_found");
}

#[test]
fn unanswered_offers_expire_and_the_search_ends() {
    let pothik = Pothik::with("rides = { offer_lifetime_s = 0.3, search_timeout_s = 3 }");
    let [near, _far] =
        [("near", 4.0), ("far", 1.0)].map(|(id, column)| pothik.driver(id, at(column, 5.0)));
    let ride = pothik.rider("ana").book();
    pothik
        .admin()
        .wait_for(&ride, json!({"status": "NO_DRIVER", "payment_status": "not_due", "fare": null}));
    let history = pothik.admin().get(&format!("{ride}/dispatch")).ok();
    let offer = history["rounds"][0]["offers"][0]
        .clone()
        .has(json!({"driver_id": "near", "state": "expired"}));
    near.act(&format!("/v1/offers/{}/accept", text(&offer["offer_id"]))).refused(409, "offer_gone");
    near.get("/v1/driver").ok().has(json!({"state": "available", "offer": null}));
}

#[test]
fn a_cancel_that_races_an_accept_or_a_start_leaves_one_order() {
    let pothik = Pothik::start();
    let karim = pothik.driver("karim", at(4.0, 5.0));
    for round in 0..6 {
        let rider = pothik.rider(&format!("rider-{round}"));
        let ride = rider.book();
        let [accept, cancel] = race([
            (&karim, format!("{}/accept", karim.offer())),
            (&rider, format!("{ride}/cancel")),
        ]);
        assert!(accept.status == 200 || accept.body["code"] == "offer_gone", "{accept:?}");
        cancel.ok();
        rider.get(&ride).ok().has(json!({"status": "CANCELLED", "cancelled_by": "rider"}));

        let ride = rider.book();
        karim.accept_next_offer();
        karim.steps(&ride, "arrive");
        match race([(&karim, format!("{ride}/start")), (&rider, format!("{ride}/cancel"))])
            .map(|reply| reply.status)
        {
            [200, 409] => karim.steps(&ride, "complete").has(json!({"status": "PAID"})),
            [409, 200] => rider.get(&ride).ok().has(json!({"status": "CANCELLED"})),
            statuses => panic!("{statuses:?}"),
        };
    }
    pothik.run("verify").ok();
}

#[test]
fn a_trip_visits_its_stops_and_keeps_offline_times_in_bounds() {
    let pothik = Pothik::start();
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let request = json!({"pickup": at(5.0, 5.0), "via": [at(5.0, 10.0)], "dropoff": at(10.0, 5.0), "vehicle": "car"});
    let quote = ana.post("/v1/fare-quotes", request).ok();
    assert!((2990..3010).contains(&quote["distance_m"].as_i64().unwrap()), "{quote}");
    let ride = format!("/v1/rides/{}", text(&ana.book_quote(&quote).is(201)["ride_id"]));
    karim.accept_next_offer();
    karim.steps(&ride, "arrive");
    karim.post(&format!("{ride}/start"), json!({"occurred_at": "2001-01-01T00:00:00Z"})).ok();
    karim.post(&format!("{ride}/arrive"), json!({"stop": 7})).refused(422, "invalid_field");
    karim
        .post(&format!("{ride}/arrive"), json!({"stop": 1}))
        .ok()
        .has(json!({"status": "ON_TRIP"}));
    karim.post(&format!("{ride}/start"), json!({"stop": 1})).ok();
    karim.post(&format!("{ride}/complete"), json!({"occurred_at": "2999-01-01T00:00:00Z"})).ok();
    let ended = ana.get(&ride).ok().has(json!({"via": [at(5.0, 10.0)]}));
    assert_eq!(ended["started_at"], ended["arrived_at"]);
    assert!(
        text(&ended["ended_at"]).parse::<pothik_units::Timestamp>().unwrap()
            <= pothik_server::now()
    );
}

#[test]
fn fares_are_in_the_currencys_own_decimals() {
    for (currency, decimals, minimum, fare) in [("JPY", 0, "2000", 2000), ("KWD", 3, "1.255", 1255)]
    {
        let tariff =
            format!("{{ base = 0.35, per_km = 0.125, per_minute = 0.02, minimum = {minimum} }}");
        let pothik = Pothik::with(&format!("currency = '{currency}'\ntariffs.car = {tariff}"));
        let ana = pothik.rider("ana");
        ana.get("/v1/cities")
            .ok()
            .has(json!({"cities": [{"currency": currency, "currency_decimals": decimals}]}));
        let ride = ana
            .get(&ana.book())
            .ok()
            .has(json!({"quoted_fare": {"total": fare, "currency": currency}}));
        let lines = ride["quoted_fare"]["lines"].as_array().unwrap();
        assert_eq!(lines.iter().map(|line| line["amount"].as_i64().unwrap()).sum::<i64>(), fare);
    }
}
