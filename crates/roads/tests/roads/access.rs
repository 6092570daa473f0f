//! Who may drive a way, and in which direction.

use pothik_roads::{Dropped, ImportOptions, TravelMode, VehicleProfile};
use pothik_units::VehicleClass;

use self::Passage::{Closed, LastResort, Open};
use crate::drive::{Drive, taxi, taxi_in_bus_lanes, with_detour};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Passage {
    Open,
    LastResort,
    Closed,
}

/// Along the way, and against it.
fn passages(tags: &str, options: &ImportOptions, class: &VehicleClass) -> [Passage; 2] {
    let drive = Drive::new(&with_detour().way("b1c", tags), options, class);
    [('a', 'd', "ab1"), ('d', 'a', "dc1")].map(|(from, to, direct)| {
        match (drive.path(from, to).contains('1'), drive.path(from, '1') == direct) {
            (true, _) => Open,
            (false, true) => LastResort,
            (false, false) => Closed,
        }
    })
}

fn for_car(tags: &str) -> [Passage; 2] {
    passages(tags, &ImportOptions::default(), &VehicleClass::CAR)
}

#[test]
fn each_value_of_access_opens_or_closes_a_road() {
    for (values, expected) in [
        ("yes permissive designated no;yes private;designated Yes", Open),
        ("private destination delivery customers permit residents no;delivery Private", LastResort),
        (
            "no agricultural forestry emergency military psv taxi bus agricultural;forestry NO",
            Closed,
        ),
    ] {
        for value in values.split(' ') {
            for key in ["access", "vehicle", "motor_vehicle", "motorcar"] {
                assert_eq!(for_car(&format!("{key}={value}")), [expected; 2], "{key}={value}");
            }
        }
    }
}

#[test]
fn the_most_specific_key_decides_for_each_vehicle() {
    for (tags, expected) in [
        ("access=no vehicle=yes", [Open, Open, Open]),
        ("vehicle=yes motor_vehicle=no", [Closed, Closed, Closed]),
        ("motor_vehicle=no motorcar=yes", [Open, Closed, Closed]),
        ("motor_vehicle=no motorcycle=yes", [Closed, Open, Closed]),
        ("access=private auto_rickshaw=yes", [LastResort, LastResort, Open]),
        ("motorcar=no", [Closed, Open, Open]),
        ("auto_rickshaw=no", [Open, Open, Closed]),
        ("foot=no bicycle=no hgv=no", [Open, Open, Open]),
        ("width=1.9", [Closed, Open, Open]),
        ("width=2", [Open, Open, Open]),
        ("maxwidth=1,2 m", [Closed, Open, Closed]),
        ("maxheight=6'2\"", [Closed, Open, Open]),
        ("maxheight=default", [Open, Open, Open]),
        ("maxweight=1.5", [Closed, Open, Open]),
        ("maxweight=10,000 lbs", [Open, Open, Open]),
        ("highway=path motorcycle=yes", [Closed, Open, Closed]),
        ("highway=track", [Closed, Closed, Closed]),
        ("highway=track motor_vehicle=yes", [Open, Open, Open]),
        ("highway=footway access=yes", [Closed, Closed, Closed]),
        ("highway=pedestrian motor_vehicle=delivery", [Closed, Closed, Closed]),
        ("highway=service service=emergency_access", [Closed, Closed, Closed]),
        ("route=ferry motor_vehicle=no", [Closed, Closed, Closed]),
    ] {
        let actual = [VehicleClass::CAR, VehicleClass::BIKE, VehicleClass::CNG]
            .map(|class| passages(tags, &ImportOptions::default(), &class)[0]);
        assert_eq!(actual, expected, "{tags}");
    }
}

#[test]
fn an_operators_own_class_obeys_the_key_that_it_drives_as() {
    let scooter: VehicleClass = "scooter".parse().unwrap();
    let mut options = ImportOptions::for_classes([scooter.clone()]);
    assert_eq!(passages("motorcycle=no", &options, &scooter), [Open; 2]);
    let profile = VehicleProfile { drives_as: TravelMode::Motorcycle, top_speed_kmh: None };
    options.vehicles.insert(scooter.clone(), profile);
    assert_eq!(passages("motorcycle=no", &options, &scooter), [Closed; 2]);
}

#[test]
fn taxi_and_bus_lanes_are_a_city_setting() {
    // Against the way, for a private car, a taxi, and a taxi that may use bus lanes.
    for (tags, expected) in [
        ("access=no taxi=yes", [Closed, Open, Open]),
        ("motor_vehicle=no psv=designated", [Closed, Open, Open]),
        ("access=psv", [Closed, Open, Open]),
        ("access=no psv=yes taxi=no", [Closed, Closed, Closed]),
        ("access=no bus=yes", [Closed, Closed, Open]),
        ("highway=busway", [Closed, Closed, Open]),
        ("bus=no", [Open, Open, Open]),
        ("oneway=yes oneway:psv=no", [Closed, Open, Open]),
        ("oneway=yes oneway:bus=no", [Closed, Closed, Open]),
        ("oneway=yes busway=opposite_lane", [Closed, Closed, Open]),
    ] {
        let actual = [ImportOptions::default(), taxi(), taxi_in_bus_lanes()]
            .map(|options| passages(tags, &options, &VehicleClass::CAR)[1]);
        assert_eq!(actual, expected, "{tags}");
    }
    assert_eq!(passages("access=no taxi=yes", &taxi(), &VehicleClass::BIKE), [Closed; 2]);
}

#[test]
fn every_form_of_one_way() {
    for (tags, expected) in [
        ("oneway=yes", [Open, Closed]),
        ("oneway=1", [Open, Closed]),
        ("oneway=true", [Open, Closed]),
        ("oneway=True", [Open, Closed]),
        ("oneway=-1", [Closed, Open]),
        ("oneway=no", [Open, Open]),
        ("oneway=False", [Open, Open]),
        ("oneway=nan", [Open, Open]),
        ("oneway=alternating", [Open, Open]),
        ("oneway=reversible", [Closed, Closed]),
        ("highway=motorway", [Open, Closed]),
        ("highway=motorway oneway=no", [Open, Open]),
        ("highway=motorway oneway=-1", [Closed, Open]),
        ("highway=motorway_link", [Open, Open]),
        ("junction=roundabout", [Open, Closed]),
        ("junction=circular", [Open, Closed]),
        ("junction=roundabout oneway=no", [Open, Open]),
        ("oneway=yes oneway:motorcar=no", [Open, Open]),
        ("oneway=yes oneway:motorcycle=no oneway:bicycle=no", [Open, Closed]),
        ("oneway=no oneway:motor_vehicle=yes", [Open, Closed]),
        ("motor_vehicle:backward=no", [Open, Closed]),
        ("vehicle:forward=no", [Closed, Open]),
    ] {
        assert_eq!(for_car(tags), expected, "{tags}");
    }
}

#[test]
fn the_report_says_why_a_way_was_dropped() {
    for (tags, expected) in [
        ("area=yes", Some(Dropped::Area)),
        ("highway=construction", Some(Dropped::NotBuilt)),
        ("highway=proposed access=yes", Some(Dropped::NotBuilt)),
        ("construction=yes", Some(Dropped::NotBuilt)),
        ("construction=no", None),
        ("construction=minor", None),
        ("construction=widening", None),
        ("highway=steps motor_vehicle=yes", Some(Dropped::NotForMotorVehicles)),
        ("highway=cycleway", Some(Dropped::NotForMotorVehicles)),
        ("access=no", Some(Dropped::NoAccess)),
        ("oneway=reversible", Some(Dropped::Reversible)),
        ("smoothness=impassable", Some(Dropped::Impassable)),
        ("width=0.8", Some(Dropped::TooNarrowOrLow)),
    ] {
        let drive = Drive::car(&with_detour().way("b1c", tags));
        let dropped = drive.router.map().report().dropped.clone();
        assert_eq!(Vec::from_iter(dropped), Vec::from_iter(expected.zip(Some(1))), "{tags}");
        assert_eq!(drive.path('a', 'd'), if expected.is_some() { "abefcd" } else { "ab1cd" });
    }
}

#[test]
fn a_road_of_last_resort_is_driven_when_nothing_else_leads_on_and_takes_its_usual_time() {
    let drawing = pothik_roads::test_maps::AsciiMap::new("abcd").ways("ab cd");
    let private = Drive::car(&drawing.clone().way("bc", "access=private"));
    assert_eq!(private.seconds('a', 'd'), Drive::car(&drawing.ways("bc")).seconds('a', 'd'));
}
