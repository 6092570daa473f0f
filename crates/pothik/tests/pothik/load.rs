use serde_json::json;

use crate::harness::{Has, Pothik};

#[test]
fn load_takes_whole_rides_and_counts_what_was_acknowledged() {
    let pothik = Pothik::with("positions.report_every_s = 1\npositions.stale_margin_s = 100");
    let load = |arguments: &str| pothik.run(&format!("load --drivers 40 --json {arguments}"));
    let url = format!("--url http://{}", pothik.address());
    let report = load(&format!("{url} --sockets 4 --bookings-per-s 2 --seconds 3")).json();
    let report = report.has(json!({"bookings_per_s": 2, "rides_completed": 6, "errors": 0}));
    assert!((36.0..=40.0).contains(&report["fixes_per_s"].as_f64().unwrap()), "{report}");
    assert!(report["first_offer_p99_s"].is_number(), "{report}");
    pothik.run("verify").ok();

    load(&format!("{url} --sockets 41 --bookings-per-s 2 --seconds 3")).fails(2, "--sockets");
    load(&format!("{url} --bookings-per-s nan --seconds 3")).fails(2, "--bookings-per-s");
    load("--url nowhere --bookings-per-s 2 --seconds 3").fails(2, "loopback");
}
