//! What turning costs.

use pothik_geo::Heading;
use pothik_roads::test_maps::AsciiMap;
use pothik_roads::{DriveOn, ImportOptions};
use pothik_units::VehicleClass;

use crate::drive::{Drive, assert_near};

/// 100 m of residential street.
const BLOCK_S: f64 = 14.4;

#[test]
fn a_turn_across_oncoming_traffic_costs_more() {
    let crossing = AsciiMap::new(
        "
         n
        wxe
         s",
    )
    .ways("wxe nxs");
    for (drive_on, right_s, left_s) in [(DriveOn::Right, 2.1, 5.4), (DriveOn::Left, 5.4, 2.1)] {
        let options = ImportOptions { drive_on, ..ImportOptions::default() };
        let drive = Drive::new(&crossing, &options, &VehicleClass::CAR);
        assert_near(drive.seconds('s', 'n'), 2.0 * BLOCK_S, 0.1);
        assert_near(drive.seconds('s', 'e'), 2.0 * BLOCK_S + right_s, 0.1);
        assert_near(drive.seconds('s', 'w'), 2.0 * BLOCK_S + left_s, 0.1);
    }
}

#[test]
fn a_bend_is_no_turn() {
    let drawing = AsciiMap::new("ab\n.c").ways("ab bc");
    assert_near(Drive::car(&drawing).seconds('a', 'c'), 2.0 * BLOCK_S, 0.05);
}

#[test]
fn turning_round_at_a_dead_end_takes_twenty_seconds_more_than_the_sharpest_turn() {
    let drawing = AsciiMap::new("abc\n.d").ways("ab bc bd");
    let drive = Drive::car(&drawing.restriction("ab", "b", "bd", "restriction=no_right_turn"));
    assert_eq!(drive.path('a', 'd'), "abcbd");
    assert_near(drive.seconds('a', 'd'), 4.0 * BLOCK_S + 27.5 + 5.4, 0.1);
}

#[test]
fn a_moving_car_takes_time_to_turn_round() {
    let drive = Drive::car(&AsciiMap::new("a-1-2-----b").ways("ab"));
    let pickup = drive.point('1').unwrap();
    let eta_s = |degrees| {
        let car = drive.router.snap_car(drive.drawing.at('2'), Heading::new(degrees), 10.0);
        drive.router.leg(&car.unwrap(), &pickup).unwrap().duration.as_secs_f64()
    };
    assert_near(eta_s(270.0), 2.0 * BLOCK_S, 0.1);
    assert_near(eta_s(90.0), 2.0 * BLOCK_S + 27.5, 0.1);
}
