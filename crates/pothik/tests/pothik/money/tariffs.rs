//! Changing tariffs and zones while the server runs.

use serde_json::json;

use crate::harness::{Has, Pothik, at, changed, eventually, square};

const TARIFF: &str = "/v1/cities/dhaka/tariffs/car";
const ZONES: &str = "/v1/cities/dhaka/zones";

#[test]
fn a_bad_change_is_refused_and_a_good_one_outlasts_a_restart() {
    let mut pothik = Pothik::start();
    let (admin, ana) = (pothik.admin(), pothik.rider("ana"));
    let quote = || ana.quote(at(5.0, 5.0), at(15.0, 5.0));
    let old = quote().ok().has(json!({"fare_min": 9000}));
    let current = admin
        .get(TARIFF)
        .ok()
        .has(json!({"tariffs": [{"version": 1, "author": "config"}]}))["tariffs"][0]["tariff"]
        .clone();
    let flat = changed(
        current.clone(),
        &json!({"fixed_fares": [{"from": "town", "to": "airport", "amount": "333.50"}]}),
    );
    for (tariff, field) in [
        (flat.clone(), "fixed_fares[0].from"),
        (changed(current.clone(), &json!({"per_km": "-1"})), "per_km"),
        (changed(current, &json!({"base": "1,5"})), "base"),
    ] {
        admin.put(TARIFF, tariff).refused(422, "invalid_field").has(json!({"field": field}));
    }
    let zones = json!({"type": "FeatureCollection", "features": [
        square(json!({"kind": "fare", "name": "town"}), (4.0, 4.0), (6.0, 6.0)),
        square(json!({"kind": "queue", "name": "airport"}), (14.0, 4.0), (16.0, 6.0)),
        square(json!({"kind": "no_pickup"}), (0.0, 0.0), (2.0, 2.0)),
    ]});
    let stored = admin.put(&format!("{ZONES}?version=0"), zones).ok().has(json!({"version": 1}));
    assert_eq!(admin.put(ZONES, stored.clone()).ok(), stored);
    admin.put(&format!("{TARIFF}?version=9"), flat.clone()).refused(409, "version_conflict");
    admin
        .put(&format!("{TARIFF}?version=1"), flat)
        .ok()
        .has(json!({"version": 2, "author": "staff:admin:root"}));
    admin
        .put(ZONES, json!({"type": "FeatureCollection", "features": []}))
        .refused(422, "invalid_field");
    admin.send("PUT", ZONES, "{").refused(422, "invalid_field");
    ana.quote(at(1.0, 1.0), at(15.0, 5.0)).refused(422, "no_pickup_zone");
    pothik
        .driver("karim", at(15.0, 5.0))
        .wait_for("/v1/driver", json!({"queue": {"zone": "airport"}}));

    pothik.crash_and_restart();
    quote().ok().has(json!({"fare_min": 33350, "fare": {"lines": [{"kind": "fixed"}]}}));
    let ride = ana.book_quote(&old).is(201);
    ana.get(&format!("/v1/rides/{}", ride["ride_id"].as_str().unwrap()))
        .ok()
        .has(json!({"tariff_version": 1, "quoted_fare": {"total": 9000}}));
}

#[cfg(unix)]
#[test]
fn a_hangup_takes_up_the_configs_tariff_unless_it_is_bad() {
    let pothik = Pothik::start();
    let fare = || pothik.rider("ana").quote(at(5.0, 5.0), at(15.0, 5.0)).ok()["fare_min"].clone();
    pothik.set_in_city("dhaka", "tariffs.car.base = -5");
    pothik.signal("HUP");
    eventually("the refusal", || {
        pothik.read("log").contains("tariffs.car.base is -5").then_some(())
    });
    assert_eq!(fare(), 9000);
    // TOML's own dates and times, unquoted.
    pothik.set_in_city("dhaka", "tariffs.car = { base = 5, holidays = [2027-03-26], windows = [{ name = 'all', from = 00:00:00, base = 100 }] }");
    pothik.signal("HUP");
    eventually("the new tariff", || (fare() == 14000).then_some(()));
}
