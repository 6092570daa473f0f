//! Nodes that stop or slow a vehicle.

use pothik_roads::ImportOptions;
use pothik_roads::test_maps::AsciiMap;
use pothik_units::VehicleClass;

use crate::drive::{Drive, assert_near, taxi, with_detour};

fn through(tags: &str) -> AsciiMap {
    with_detour().ways("b1c").node('1', tags)
}

#[test]
fn barriers_block_unless_a_car_can_pass() {
    for tags in [
        "barrier=bollard",
        "barrier=block",
        "barrier=yes",
        "barrier=kerb",
        "barrier=gate access=no",
        "barrier=gate access=private",
        "barrier=toll_booth motorcar=no",
        "barrier=height_restrictor maxheight=1.8",
    ] {
        assert_eq!(Drive::car(&through(tags)).path('a', 'd'), "abefcd", "{tags}");
    }
    for tags in [
        "barrier=cattle_grid",
        "barrier=toll_booth",
        "barrier=border_control",
        "barrier=entrance",
        "barrier=sally_port",
        "barrier=arch",
        "barrier=no",
        "barrier=height_restrictor",
        "barrier=bollard bollard=rising",
        "barrier=kerb kerb=lowered",
        "barrier=gate",
        "barrier=bollard motor_vehicle=yes",
    ] {
        assert_eq!(Drive::car(&through(tags)).path('a', 'd'), "ab1cd", "{tags}");
    }
}

#[test]
fn a_barrier_lets_through_the_vehicles_that_it_names() {
    let drawing = through("barrier=bollard motorcycle=yes taxi=yes");
    let path = |options, class| Drive::new(&drawing, &options, &class).path('a', 'd');
    assert_eq!(path(ImportOptions::default(), VehicleClass::CAR), "abefcd");
    assert_eq!(path(ImportOptions::default(), VehicleClass::BIKE), "ab1cd");
    assert_eq!(path(taxi(), VehicleClass::CAR), "ab1cd");
}

#[test]
fn each_side_of_a_barrier_is_reached_from_that_side() {
    let drive = Drive::car(&AsciiMap::new("a1b2c").ways("abc").node('b', "barrier=bollard"));
    assert_eq!([drive.path('a', 'b'), drive.path('c', 'b')], ["ab", "cb"]);
    assert_eq!(drive.route('1', '2'), None);
}

#[test]
fn a_private_gate_opens_for_a_trip_that_ends_behind_it() {
    let drawing = AsciiMap::new("abc").ways("abc").node('b', "barrier=gate access=private");
    assert_eq!(Drive::car(&drawing).path('a', 'c'), "abc");
}

#[test]
fn gates_signals_and_stop_signs_take_time() {
    let clear = Drive::car(&through(""));
    for (tags, forward_s, backward_s) in [
        ("barrier=gate", 60.0, 60.0),
        ("barrier=lift_gate", 60.0, 60.0),
        ("barrier=gate access=yes", 0.0, 0.0),
        ("highway=traffic_signals", 2.0, 2.0),
        ("highway=traffic_signals traffic_signals:direction=forward", 2.0, 0.0),
        ("highway=stop direction=backward", 0.0, 2.0),
        ("highway=crossing", 0.0, 0.0),
    ] {
        let drive = Drive::car(&through(tags));
        assert_near(drive.seconds('a', 'd') - clear.seconds('a', 'd'), forward_s, 0.05);
        assert_near(drive.seconds('d', 'a') - clear.seconds('d', 'a'), backward_s, 0.05);
    }
    let at_junction = Drive::car(&through("").node('b', "highway=traffic_signals"));
    assert_near(at_junction.seconds('a', 'd') - clear.seconds('a', 'd'), 2.0, 0.05);
}
