//! The register of drivers.

use serde_json::{Value, json};

use crate::harness::{Has, Pothik, changed};

fn registration(changes: Value) -> Value {
    changed(json!({"city": "dhaka", "vehicle": "car", "name": "করিম", "plate": "ঢাকা-১১"}), &changes)
}

#[test]
fn a_bad_registration_names_its_field_and_registers_nobody() {
    let pothik = Pothik::start();
    let admin = pothik.admin();
    for (changes, code, field) in [
        (json!({"city": "atlantis"}), "unknown_city", "city"),
        (json!({"vehicle": "tram"}), "unknown_vehicle", "vehicle"),
        (json!({"name": " "}), "invalid_field", "name"),
        (json!({"plate": "two\nlines"}), "invalid_field", "plate"),
        (json!({"rating": 7}), "invalid_field", "rating"),
        (json!({"seats": 300}), "invalid_field", "seats"),
    ] {
        admin
            .put("/v1/drivers/karim", registration(changes))
            .refused(422, code)
            .has(json!({"field": field}));
    }
    admin.get("/v1/drivers/karim").refused(404, "not_found");
}

#[test]
fn an_edit_holds_to_the_version_seen_and_a_late_retry_undoes_nothing() {
    let pothik = Pothik::start();
    let (admin, path) = (pothik.admin(), "/v1/drivers/idp%7C7");
    let first = registration(json!({"version": 0}));
    admin
        .keyed("first")
        .put(path, first.clone())
        .ok()
        .has(json!({"id": "idp|7", "name": "করিম", "version": 1}));
    admin.put(path, first.clone()).refused(409, "version_conflict");
    admin
        .put(path, registration(json!({"plate": "NEW", "version": 1})))
        .ok()
        .has(json!({"version": 2}));
    admin
        .put(path, registration(json!({"plate": "STALE", "version": 1})))
        .refused(409, "version_conflict");
    admin.keyed("first").put(path, first).ok();
    admin.get(path).ok().has(json!({"plate": "NEW", "version": 2}));
}

#[test]
fn an_edit_that_gives_no_rating_keeps_it() {
    let pothik = Pothik::start();
    let (admin, path) = (pothik.admin(), "/v1/drivers/karim");
    admin.put(path, registration(json!({"rating": 4.25}))).ok();
    admin.put(path, registration(json!({"plate": "NEW"}))).ok().has(json!({"rating": 4.25}));
}
