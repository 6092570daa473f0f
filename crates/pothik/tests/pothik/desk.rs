//! What staff do by hand, and what riders and drivers say to each other.

use serde_json::{Value, json};

use crate::harness::{Has, Pothik, at, text};

const IMPORT: &str = "/v1/cities/dhaka/driver-imports";

fn caller() -> Value {
    json!({"contact": {"name": "Rumi", "phone": "০১৭১১-০০০১১১"}, "note": "Blue gate"})
}

#[test]
fn staff_book_edit_and_find_a_callers_ride() {
    let pothik = Pothik::start();
    let (desk, karim) = (pothik.admin(), pothik.online("karim"));
    let open = json!({"pickup": at(5.0, 5.0), "vehicle": "car"});
    pothik
        .rider("ana")
        .post("/v1/fare-quotes", open.clone())
        .refused(422, "invalid_field")
        .has(json!({"field": "dropoff"}));
    let quote = desk.post("/v1/fare-quotes", open).ok().has(json!({"pricing": "metered"}));
    pothik.rider("ana").book_quote(&quote).refused(404, "not_found");
    desk.book_quote(&quote).refused(422, "invalid_field").has(json!({"field": "contact"}));

    let [ride, _second] = [(); 2].map(|()| desk.book_with(json!({"dropoff": null}), caller()));
    let edit = format!("{ride}/edit");
    desk.post(&edit, json!({"note": ""}))
        .refused(422, "invalid_field")
        .has(json!({"field": "version"}));
    desk.post(&edit, json!({"preview": true, "dropoff": at(15.0, 5.0)}))
        .ok()
        .has(json!({"version": 1, "pricing": "upfront", "quoted_fare": {"total": 9000}}));
    desk.get(&ride).ok().has(json!({"dropoff": null, "contact": {"phone": "01711000111"}}));
    let change = || {
        desk.keyed("edit")
            .post(
                &edit,
                json!({"version": 1, "dropoff": at(15.0, 5.0), "dropoff_address": "The station"}),
            )
            .ok()
    };
    assert_eq!(
        change().has(json!({"version": 2, "dropoff_address": "The station", "note": "Blue gate"})),
        change()
    );
    desk.post(&edit, json!({"version": 1, "note": "late"})).refused(409, "version_conflict");

    desk.post(&format!("{ride}/assign"), json!({"driver_id": "karim", "version": 2})).ok();
    karim.get(&ride).ok().has(json!({"note": "Blue gate"}));
    desk.post(&format!("{ride}/finish"), json!({"version": 3, "unpaid": true})).ok();
    let history = |query: &str| desk.get(&format!("/v1/cities/dhaka/history?{query}"));
    history("phone=01711%20000111").ok().has(
        json!({"rides": [{"status": "MATCHING"}, {"status": "COMPLETED"}], "next_cursor": null}),
    );
    history("payment_status=owed&driver_id=karim").ok().has(json!({"rides": [{"owed": 9000}]}));
    history("date=26/12/2026").refused(422, "invalid_field");
    karim
        .post(&format!("{ride}/payments"), json!({"method": "cash", "amount": 100}))
        .refused(400, "idempotency_key_required");
    karim
        .post(&format!("{ride}/payments"), json!({"method": "cash"}))
        .ok()
        .has(json!({"payment_status": "paid"}));
    pothik.run("verify").ok();
}

#[test]
fn a_bulk_action_has_a_result_for_each_ride() {
    let pothik = Pothik::start();
    let (desk, _karim) = (pothik.admin(), pothik.online("karim"));
    let [first, second] =
        [(); 2].map(|()| text(&desk.get(&desk.book_with(json!({}), caller())).ok()["ride_id"]));
    let actions = json!({"actions": [
        {"ride_id": first, "action": "cancel"},
        {"ride_id": "nonsense", "action": "cancel"},
        {"ride_id": second, "action": "assign", "driver_id": "karim", "version": 1},
    ]});
    let results = desk.keyed("bulk").post("/v1/ride-actions", actions.clone()).ok();
    results.clone().has(json!({"results": [{"status": "CANCELLED"}, {"status": null, "problem": {"code": "not_found"}}, {"status": "ACCEPTED"}]}));
    desk.steps(&format!("/v1/rides/{second}"), "unassign").has(json!({"status": "MATCHING"}));
    assert_eq!(desk.keyed("bulk").post("/v1/ride-actions", actions).ok(), results);
    desk.get(&format!("/v1/rides/{second}")).ok().has(json!({"status": "MATCHING"}));
}

#[test]
fn a_booking_is_in_the_citys_time_and_staff_see_it_at_risk() {
    let pothik = Pothik::with("timezone = 'Europe/Lisbon'\nrides.max_days_ahead = 36500");
    let (ana, desk) = (pothik.rider("ana"), pothik.admin());
    let quote = |at_time: &str| {
        ana.post("/v1/fare-quotes", json!({"pickup": at(5.0, 5.0), "dropoff": at(15.0, 5.0), "vehicle": "car", "pickup_at": at_time}))
    };
    quote("2076-07-01 08:30")
        .ok()
        .has(json!({"pickup_at": "2076-07-01T07:30:00Z", "pickup_eta_s": null}));
    for (time, cause) in [
        ("2076-03-29T01:30", "skip"),
        ("2076-10-25T01:30", "twice"),
        ("2076-07-01", "write it as"),
        ("2020-01-01T08:00Z", "between now"),
    ] {
        assert!(
            text(&quote(time).refused(422, "invalid_field")["detail"]).contains(cause),
            "{time}"
        );
    }
    let soon = pothik_server::now() + std::time::Duration::from_mins(25);
    let (ride, _) = (
        ana.book_with(json!({"pickup_at": soon}), json!({})),
        ana.book_with(json!({"pickup_at": "2076-07-01T08:30"}), json!({})),
    );
    ana.get("/v1/rider").ok().has(json!({"ride_id": null}));
    ana.get("/v1/rider/rides?status=REQUESTED")
        .ok()
        .has(json!({"rides": [{"pickup_at": "2076-07-01T07:30:00Z"}, {"risk": null}]}));
    desk.wait_for(
        "/v1/cities/dhaka/bookings?at_risk=true",
        json!({"rides": [{"risk": "no_car_near"}]}),
    );
    let karim = pothik.driver("karim", at(4.0, 5.0));
    let mut socket = karim.socket();
    socket.expect("snapshot");
    karim.steps(&ride, "claim");
    desk.get(&ride).ok().has(json!({"risk": null, "driver": {"id": "karim"}}));
    karim.act(&format!("{ride}/arrive")).refused(409, "illegal_step");
    socket.skip_to("standing").has(json!({"claimed_ride_ids": [ride.rsplit('/').next()]}));
}

#[test]
fn messages_and_the_start_code_reach_only_whom_they_should() {
    let pothik = Pothik::with("rides.start_code = true");
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let (ride, say) = (ana.book(), |text: &str| json!({"text": text}));
    let messages = format!("{ride}/messages");
    karim.accept_next_offer();
    let mut events = ana.events(&format!("{ride}/events"));
    let code = text(&events.expect("snapshot")["start_code"]);
    karim.post(&messages, say("গেটে আছি")).ok();
    events.expect("message").has(json!({"from": "driver", "text": "গেটে আছি"}));
    ana.post(&messages, say(&"x".repeat(501))).refused(422, "invalid_field");
    karim.steps(&ride, "cancel");

    let lena = pothik.driver("lena", at(4.0, 5.0));
    lena.accept_next_offer();
    ana.post(&messages, say("Coming")).ok();
    for viewer in [&lena, &pothik.admin()] {
        assert_eq!(
            viewer.get(&ride).ok().has(json!({"needs_start_code": true})).get("start_code"),
            None
        );
    }
    lena.get(&ride).ok().has(json!({"messages": [{"text": "Coming"}]}));
    lena.steps(&ride, "arrive");
    // The retry of a wrong try is not a second one.
    let wrong = || {
        lena.keyed("try")
            .post(&format!("{ride}/start"), json!({"start_code": "x"}))
            .refused(422, "wrong_start_code")
    };
    assert_eq!(wrong(), wrong());
    lena.post(&format!("{ride}/start"), json!({"start_code": code})).ok();
    lena.steps(&ride, "complete");
    ana.post(&format!("{ride}/rating"), json!({"stars": 2, "comment": "Loud"})).ok();
    lena.get(&ride)
        .ok()
        .has(json!({"rating_by_rider": null, "messages": [], "driver": {"rating": 2.0}}));
}

#[test]
fn drivers_are_approved_suspended_and_share_a_vehicle_in_turns() {
    let pothik = Pothik::start();
    let (desk, day, night) = (
        pothik.admin(),
        pothik.online("day"),
        pothik.register("night", json!({"plate": "dhk day", "approval": "pending"})),
    );
    night.act("/v1/driver/online").refused(403, "driver_not_approved");
    desk.get("/v1/cities/dhaka/drivers?approval=pending&q=DHKDAY")
        .ok()
        .has(json!({"drivers": [{"id": "night"}]}));
    desk.post("/v1/drivers/night/approve", json!({"version": 9})).refused(409, "version_conflict");
    desk.act("/v1/drivers/night/approve").ok();
    night.act("/v1/driver/online").refused(409, "vehicle_in_use");
    desk.act("/v1/drivers/day/offline").ok();
    night.act("/v1/driver/online").ok();
    desk.act("/v1/drivers/night/suspend")
        .ok()
        .has(json!({"state": "offline", "approval": "suspended"}));
    day.act("/v1/driver/online").ok();
}

#[test]
fn a_sheet_of_drivers_reads_the_same_however_it_was_saved() {
    let pothik = Pothik::start();
    let admin = pothik.admin();
    let read = |sheet: &str| admin.send("POST", &format!("{IMPORT}?preview=true"), sheet);
    let registrations = |sheet: &str| {
        read(sheet).ok()["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["registration"].clone())
            .collect::<Value>()
    };
    let clean = registrations(
        "id,name,plate,vehicle,phone,rating\n007,\"Bond, J\",B 1,car,+8801711000111,4.5\nd2,করিম,ঢাকা ১১,cng,,\n",
    );
    clean.clone().has(
        json!([{"name": "Bond, J", "phone": "+8801711000111", "rating": 4.5}, {"vehicle": "cng"}]),
    );
    for sheet in [
        "\u{feff}Drivers, 2027;;;;;\r\n;;;;;\r\nDriver ID;Full name;Licence plate;Vehicle type;Mobile;Rating\r\n007;Bond, J;B 1;CAR;'+880 1711-000111;4,5\r\n\r\nd2;করিম;ঢাকা ১১;CNG;;\r\n",
        "sep=\t\rRATING\tPHONE\tNotes\tVEHICLE\tPLATE\tNAME\tID\r4.5\t+8801711000111\tx\tcar\tB 1\t Bond, J \t007\r\t\t\tcng\tঢাকা ১১\tকরিম\td2",
    ] {
        assert_eq!(registrations(sheet), clean);
    }
    for (sheet, cause) in [
        ("name,plate\nA,B", "no column \"id\""),
        ("id,name,plate,phone,mobile", "two columns"),
        ("a,b\n1,2", "no row names"),
        ("id,name,plate\n1,\"A,P\n2,B,Q", "quotation mark"),
    ] {
        assert!(
            text(&read(sheet).refused(422, "invalid_field")["detail"]).contains(cause),
            "{sheet}"
        );
    }
    admin.get("/v1/drivers/007").refused(404, "not_found");

    let mixed = "id,name,plate,phone\nok,A,P1,555 0100\n\nok,B,P2,\nx,C,P3,8.80171E+12\ny,Doe, J,P4,555 0101\nz,,P5,\n";
    let problem = |line, field| json!({"line": line, "problem": {"field": field}});
    let rows = json!([{"line": 2, "problem": null}, problem(4, "id"), problem(5, "phone"), problem(6, "row"), problem(7, "name")]);
    admin
        .send("POST", &format!("{IMPORT}?vehicle=bike"), mixed)
        .ok()
        .has(json!({"imported": 1, "refused": 4, "rows": rows}));
    admin.send("POST", IMPORT, "id,name,plate\nok,Anew,P1").ok();
    admin
        .get("/v1/drivers/ok")
        .ok()
        .has(json!({"name": "Anew", "vehicle": "bike", "phone": "5550100"}));
}

#[test]
fn a_receipt_keeps_the_plate_that_drove_the_ride() {
    let pothik = Pothik::start();
    let (karim, ana) = (pothik.driver("karim", at(5.0, 5.0)), pothik.rider("ana"));
    let ride = ana.book();
    karim.accept_next_offer();
    karim.steps(&ride, "arrive start complete");
    pothik.register("karim", json!({"plate": "NEW-1"}));
    ana.get(&format!("{ride}/receipt")).ok().has(json!({"plate": "DHK-karim"}));
}
