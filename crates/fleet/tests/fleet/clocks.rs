//! Messages out of order, and phones whose clocks are wrong.

use pothik_fleet::RawFix;
use pothik_fleet::Verdict::{Late, Live, Repeated};

use crate::{Phone, fix, time};

const YEAR_S: f64 = 365.0 * 86_400.0;

#[test]
fn a_delayed_message_joins_the_trace_without_rewinding_the_position() {
    for (delay_s, has_seq, has_sent) in [
        (0.0, true, true),
        (9.0, true, true),
        (90.0, true, true),
        (9.0, false, true),
        (9.0, false, false),
    ] {
        let phone = Phone::new();
        phone.report(4.0, has_seq.then_some(5000), has_sent.then_some(4.0), &[fix(4.0, 40.0)]);
        let (seq, sent_s) = (has_seq.then_some(4999), has_sent.then_some(0.0));
        assert_eq!(phone.report(4.0 + delay_s, seq, sent_s, &[fix(0.0, 0.0)]), [Late]);
        assert_eq!(phone.east_m(), 40.0);
    }
}

#[test]
fn a_reinstalled_app_counts_from_one() {
    for (last_seq, elapsed_s) in [(5000, 4.0), (5000, 0.0), (7, 4.0)] {
        let phone = Phone::new();
        phone.report(0.0, Some(last_seq), Some(0.0), &[fix(0.0, 0.0)]);
        assert_eq!(
            phone.report(elapsed_s, Some(1), Some(elapsed_s), &[fix(elapsed_s, 40.0)]),
            [Live]
        );
    }
}

#[test]
fn fixes_in_one_whole_second_keep_their_order() {
    let phone = Phone::new();
    assert_eq!(phone.report(0.2, Some(1), None, &[fix(0.0, 0.0), fix(0.0, 5.0)]), [Live, Live]);
    assert_eq!(phone.report(0.7, Some(3), None, &[fix(0.0, 15.0)]), [Live]);
    assert_eq!(phone.report(0.8, Some(2), None, &[fix(0.0, 10.0)]), [Late]);
    assert_eq!(phone.report(0.9, Some(3), None, &[fix(0.0, 15.0)]), [Repeated]);
    assert_eq!(phone.east_m(), 15.0);
}

#[test]
fn one_fix_dated_ahead_does_not_freeze_the_position() {
    for ahead_s in [3.0 * YEAR_S, 3600.0, 300.0] {
        for stray_sent_s in [None, Some(4.0), Some(ahead_s)] {
            let phone = Phone::new();
            phone.send(0.0, fix(0.0, 0.0));
            phone.report(4.6, None, stray_sent_s, &[fix(ahead_s, 40.0)]);
            for (now_s, east_m) in [(4.9, 45.0), (8.0, 80.0), (12.0, 120.0)] {
                assert_eq!(phone.send(now_s, fix(now_s.floor(), east_m)), Live);
                assert_eq!(phone.east_m(), east_m);
            }
            assert!(phone.can_be_matched(20.0) && !phone.can_be_matched(23.0));
        }
    }
}

#[test]
fn a_stray_date_does_not_age_the_rest_of_its_message() {
    let phone = Phone::new();
    let report = pothik_fleet::Report {
        fixes: vec![fix(0.0, 0.0), fix(YEAR_S, 60.0), fix(4.0, 40.0)],
        ..Default::default()
    };
    let fixes = phone.fleet.ingest(&phone.driver, &report, time(5.0)).fixes;
    assert_eq!(fixes.iter().map(|fix| fix.at).collect::<Vec<_>>(), [0.0, 4.0, 5.0].map(time));
}

#[test]
fn sent_corrects_a_wrong_clock_at_once_whenever_it_changes() {
    for has_seq in [true, false] {
        let phone = Phone::new();
        for (seq, error_s) in (0..).zip([-600.0, -600.0, 600.0, 0.0, -600.0]) {
            let now_s = seq as f64 * 4.0;
            let fixes = [fix(now_s + error_s - 1.0, now_s * 10.0)];
            let seq = has_seq.then_some(seq);
            assert_eq!(phone.report(now_s, seq, Some(now_s + error_s), &fixes), [Live]);
            assert_eq!(phone.fleet.latest(&phone.driver).unwrap().at, time(now_s - 1.0));
        }
    }
}

#[test]
fn a_wrong_clock_without_sent_is_learned_in_three_reports() {
    for error_s in [-600.0, 600.0, -20.0, -20.0 * YEAR_S] {
        let phone = Phone::new();
        for step in 0..10 {
            let now_s = f64::from(step) * 4.0;
            assert_eq!(phone.send(now_s + 0.3, fix(now_s + error_s, now_s * 10.0)), Live);
            phone.fleet.expire(time(now_s + 1.0));
            assert_eq!(phone.can_be_matched(now_s + 4.0), step >= 2 || error_s > 0.0);
        }
        assert_eq!(phone.send(40.0, fix(40.0, 400.0)), Live, "the clock is set right");
        assert!(phone.can_be_matched(49.0) && !phone.can_be_matched(51.0));
    }
}

#[test]
fn a_backlog_is_not_taken_for_a_slow_clock() {
    let phone = Phone::new();
    for step in (0..100).map(f64::from) {
        assert_eq!(phone.send(600.0 + step * 0.2, fix(step * 4.0, step * 40.0)), Live);
        assert_eq!(phone.fleet.latest(&phone.driver).unwrap().at, time(step * 4.0));
    }
}

#[test]
fn a_stuck_tracker_does_not_stay_fresh() {
    let phone = Phone::new();
    phone.send(0.0, fix(0.0, 0.0));
    for step in 1..=5 {
        assert_eq!(phone.send(f64::from(step) * 4.0, fix(0.0, 0.0)), Repeated);
    }
    assert!(!phone.can_be_matched(20.0));
}

#[test]
fn milliseconds_are_recognised() {
    let phone = Phone::new();
    phone.send(3.0, RawFix { ts_s: fix(1.5, 0.0).ts_s * 1000.0, ..fix(0.0, 0.0) });
    assert_eq!(phone.fleet.latest(&phone.driver).unwrap().at, time(1.5));
}
