//! Bad fixes, silence and rates.

use std::time::Duration;

use pothik_fleet::Verdict::{Impossible, Inaccurate, Live};
use pothik_fleet::{FleetSettings, RawFix};
use pothik_units::DriverState;

use crate::{Phone, duty, fix, time};

#[test]
fn jumps_wide_errors_and_zeroes_are_kept_out() {
    let bad = [
        (fix(4.0, 500.0), Impossible),
        (RawFix { accuracy_m: Some(100.0), ..fix(4.0, 500.0) }, Impossible),
        (RawFix { accuracy_m: Some(900.0), ..fix(4.0, 40.0) }, Inaccurate),
        (RawFix { accuracy_m: Some(-1.0), ..fix(4.0, 40.0) }, Inaccurate),
        (RawFix { lat: 0.0, lon: 0.0, ..fix(4.0, 0.0) }, Impossible),
        (fix(-4.0, 500.0), Impossible),
    ];
    for (bad_fix, verdict) in bad {
        let phone = Phone::new();
        phone.send(0.0, fix(0.0, 0.0));
        for _resent in 0..4 {
            assert_eq!(phone.send(4.0, bad_fix), verdict);
        }
        assert_eq!((phone.east_m(), verdict.is_plausible()), (0.0, false));
        assert_eq!(phone.send(8.0, fix(8.0, 280.0)), Live, "126 km/h");
    }
}

#[test]
fn numbers_that_mean_nothing_are_dropped_or_unknown() {
    let phone = Phone::new();
    let good = RawFix { speed_mps: Some(-1.0), heading_degrees: Some(-1.0), ..fix(0.0, 0.0) };
    let fixes = [RawFix { lat: 91.0, ..good }, RawFix { ts_s: f64::NAN, ..good }, good];
    assert_eq!(phone.report(0.0, Some(u64::MAX), Some(f64::INFINITY), &fixes), [Live]);
    let live = phone.fleet.latest(&phone.driver).unwrap();
    assert_eq!((live.speed_mps, live.heading), (None, None));
    for extreme in [f64::MAX, f64::MIN] {
        phone.report(1.0, Some(0), Some(-extreme), &[RawFix { ts_s: extreme, ..good }]);
    }
    assert_eq!(phone.send(4.0, fix(4.0, 40.0)), Live);
}

#[test]
fn a_bad_first_fix_does_not_lock_out_the_good_ones() {
    let phone = Phone::new();
    let fixes = [fix(0.0, 90_000.0), fix(4.0, 0.0), fix(8.0, 40.0), fix(12.0, 80.0)];
    assert_eq!(phone.report(12.0, None, None, &fixes), [Live, Impossible, Live, Live]);
    let jumps = [fix(16.0, 9000.0), fix(20.0, 9000.0), fix(24.0, 200.0), fix(28.0, 9000.0)];
    assert_eq!(phone.report(28.0, None, None, &jumps), [Impossible, Impossible, Live, Impossible]);
}

#[test]
fn a_silent_idle_driver_gets_no_offer_and_then_leaves_the_index() {
    let phone = Phone::new();
    phone.send(0.0, RawFix { speed_mps: Some(8.0), ..fix(0.0, 0.0) });
    assert!(phone.can_be_matched(10.0) && !phone.can_be_matched(10.1));
    phone.fleet.expire(time(30.0));
    assert!(phone.fleet.latest(&phone.driver).is_some());
    phone.fleet.expire(time(30.1));
    assert_eq!(phone.fleet.latest(&phone.driver), None);
    phone.send(60.0, fix(60.0, 0.0));
    assert!(phone.can_be_matched(60.0));
}

#[test]
fn a_silent_driver_on_a_trip_keeps_their_position_and_its_age() {
    let phone = Phone::new();
    phone.send(0.0, fix(0.0, 0.0));
    phone.fleet.set_duty(&phone.driver, duty(2, DriverState::OnTrip));
    phone.fleet.expire(time(3600.0));
    assert_eq!(phone.fleet.latest(&phone.driver).unwrap().at, time(0.0));
}

#[test]
fn a_parked_driver_reports_less_often_and_stays_fresh() {
    for speed_mps in [Some(0.0), None] {
        let phone = Phone::new();
        phone.send(0.0, RawFix { speed_mps, ..fix(0.0, 0.0) });
        phone.send(4.0, RawFix { speed_mps, ..fix(4.0, 6.0) });
        let every = || phone.fleet.report_every(&phone.driver).as_secs();
        assert_eq!(every(), 8);
        assert!(phone.can_be_matched(22.0) && !phone.can_be_matched(22.1));
        phone.send(12.0, RawFix { speed_mps, ..fix(12.0, 90.0) });
        assert_eq!(every(), 4);
        phone.fleet.set_duty(&phone.driver, duty(2, DriverState::EnRoute));
        assert_eq!(every(), 3);
    }
}

#[test]
fn heading_comes_from_movement_and_outlasts_a_stop() {
    let phone = Phone::new();
    let degrees = || phone.fleet.latest(&phone.driver).unwrap().heading.unwrap().degrees().round();
    phone.report(4.0, None, None, &[fix(0.0, 0.0), fix(4.0, 60.0)]);
    assert_eq!(degrees(), 90.0);
    phone.send(8.0, RawFix { speed_mps: Some(0.0), heading_degrees: Some(0.0), ..fix(8.0, 70.0) });
    assert_eq!(degrees(), 90.0);
}

#[test]
fn a_position_reported_just_before_going_online_counts() {
    let phone = Phone { driver: "new".parse().unwrap(), ..Phone::new() };
    phone.send(0.0, fix(0.0, 0.0));
    phone.fleet.expire(time(1.0));
    assert!(!phone.can_be_matched(1.0));
    phone.fleet.set_duty(&phone.driver, duty(5, DriverState::Available));
    phone.fleet.set_duty(&phone.driver, duty(4, DriverState::Offline));
    assert!(phone.can_be_matched(1.0));
    phone.fleet.set_duty(&phone.driver, duty(6, DriverState::Offline));
    assert!(!phone.can_be_matched(1.0));
    let counts = phone.fleet.counts();
    assert_eq!((counts.of(DriverState::Available), counts.of(DriverState::Offline)), (1, 1));
}

#[test]
fn a_bad_setting_is_named() {
    assert_eq!(FleetSettings::default().validate(), Ok(()));
    let slow = FleetSettings { parked_report_every: Duration::from_secs(60), ..Default::default() };
    assert_eq!(slow.validate().unwrap_err().key, "expire_after_s");
    let odd = FleetSettings { worst_accuracy_m: f64::NAN, ..Default::default() };
    assert_eq!(odd.validate().unwrap_err().key, "worst_accuracy_m");
}
