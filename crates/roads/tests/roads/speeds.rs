//! How fast a road is before anything has been learned.

use pothik_roads::ImportOptions;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_units::VehicleClass;

use crate::drive::{Drive, assert_near};

fn kilometre(tags: &str) -> AsciiMap {
    AsciiMap::new("ab").cell_m(1000.0).way("ab", tags)
}

#[track_caller]
fn assert_speeds(rows: &[(&str, f64)]) {
    for &(tags, expected_kmh) in rows {
        let actual_kmh = 3600.0 / Drive::car(&kilometre(tags)).seconds('a', 'b');
        assert!((actual_kmh - expected_kmh).abs() < 0.1, "{tags}: {actual_kmh} km/h");
    }
}

#[test]
fn each_class_of_road_has_its_speed() {
    assert_speeds(&[
        ("highway=motorway", 90.0),
        ("highway=motorway_link", 45.0),
        ("highway=trunk", 85.0),
        ("highway=trunk_link", 40.0),
        ("highway=primary", 65.0),
        ("highway=primary_link", 30.0),
        ("highway=secondary", 55.0),
        ("highway=secondary_link", 25.0),
        ("highway=tertiary", 40.0),
        ("highway=tertiary_link", 20.0),
        ("highway=unclassified", 25.0),
        ("highway=residential", 25.0),
        ("highway=service", 15.0),
        ("highway=living_street", 10.0),
    ]);
}

#[test]
fn four_fifths_of_the_limit_replaces_it() {
    assert_speeds(&[
        ("maxspeed=100", 80.0),
        ("highway=motorway maxspeed=50", 40.0),
        ("maxspeed=50 km/h", 40.0),
        ("maxspeed=50;30", 40.0),
        ("maxspeed=30 mph", 38.6),
        ("maxspeed=30mph", 38.6),
        ("maxspeed=none", 112.0),
        ("maxspeed=IT:urban", 40.0),
        ("maxspeed=BD:rural", 72.0),
        ("maxspeed=BR:trunk", 88.0),
        ("maxspeed=IT:motorway", 104.0),
        ("maxspeed=RU:urban", 48.0),
        ("maxspeed=RU:motorway", 88.0),
        ("maxspeed=RU:living_street", 16.0),
        ("maxspeed=DE:zone30", 24.0),
        ("source:maxspeed=IT:urban", 40.0),
    ]);
}

#[test]
fn a_limit_that_is_no_speed_is_ignored() {
    for value in ["walk", "signals", "nan", "0", "-30", "9999", "fast"] {
        assert_speeds(&[(&format!("maxspeed={value}"), 25.0)]);
    }
}

#[test]
fn each_direction_has_its_own_limit() {
    let drive = Drive::car(&kilometre("maxspeed=75 maxspeed:backward=50"));
    assert_near(drive.seconds('a', 'b'), 60.0, 0.1);
    assert_near(drive.seconds('b', 'a'), 90.0, 0.1);
    assert_speeds(&[("maxspeed=75 maxspeed:forward=50", 40.0)]);
}

#[test]
fn a_poor_or_narrow_road_is_slower() {
    assert_speeds(&[
        ("maxspeed=100 surface=asphalt", 80.0),
        ("maxspeed=100 surface=unpaved", 40.0),
        ("maxspeed=100 surface=cobblestone", 30.0),
        ("maxspeed=100 surface=mud", 10.0),
        ("surface=unpaved", 25.0),
        ("oneway=alternating", 10.0),
        ("lanes=1", 12.5),
        ("lanes=1 oneway=yes", 25.0),
    ]);
}

#[test]
fn a_ferry_takes_its_stated_time_or_sails_at_walking_pace() {
    assert_speeds(&[
        ("route=ferry", 5.0),
        ("route=ferry duration=soon", 5.0),
        ("route=ferry duration=6", 10.0),
        ("route=ferry duration=00:03", 20.0),
        ("route=ferry duration=0:01:30", 40.0),
        ("route=ferry duration=PT2M", 30.0),
    ]);
}

#[test]
fn an_auto_rickshaw_keeps_to_its_top_speed() {
    let drive =
        Drive::new(&kilometre("highway=trunk"), &ImportOptions::default(), &VehicleClass::CNG);
    assert_near(drive.seconds('a', 'b'), 72.0, 0.1);
}

#[test]
fn speeds_scale_to_a_citys_typical_speed() {
    let grid = StreetGrid::new(12, 12, 300.0);
    let roads = grid.roads();
    for speed_kmh in [12.0, 40.0] {
        roads.scale_to_typical_speed(speed_kmh);
        let router = roads.router(&VehicleClass::CAR).unwrap();
        let [from, to] = [grid.at(1.5, 1.0), grid.at(8.0, 6.5)]
            .map(|position| router.snap_stop(position, 1.0).unwrap());
        let leg = router.leg(&from, &to).unwrap();
        assert_near(leg.distance_m / leg.duration.as_secs_f64() * 3.6 / speed_kmh, 1.0, 0.03);
    }
}
