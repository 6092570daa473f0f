//! Turn restrictions.

use pothik_roads::test_maps::AsciiMap;
use pothik_roads::{Dropped, ImportOptions};
use pothik_units::VehicleClass;

use crate::drive::{Drive, taxi};

fn crossing() -> AsciiMap {
    AsciiMap::new(
        "
         n
        wxe
         s",
    )
    .ways("nx ex sx wx")
}

/// The arms that are reached from `from` without turning round at the end of another.
fn exits(drive: &Drive, from: char) -> String {
    "nesw".chars().filter(|&to| drive.path(from, to).len() == 3).collect()
}

#[test]
fn no_bans_one_turn_and_only_bans_the_others() {
    for (to, tags, expected) in [
        ("wx", "restriction=no_left_turn", "ne"),
        ("ex", "restriction=no_right_turn", "nw"),
        ("nx", "restriction=no_straight_on", "ew"),
        ("wx", "restriction=only_left_turn", "w"),
        ("nx", "restriction=only_straight_on", "n"),
        ("ex", "restriction=no_right_turn_on_red", "new"),
        ("wx ex", "restriction=no_exit", "n"),
    ] {
        let drive = Drive::car(&crossing().restriction("sx", "x", to, tags));
        assert_eq!(exits(&drive, 's'), expected, "{tags}");
        assert_eq!(exits(&drive, 'n'), "esw", "{tags}");
    }
}

#[test]
fn no_entry_may_have_several_froms() {
    let drive = Drive::car(&crossing().restriction("sx wx", "x", "ex", "restriction=no_entry"));
    assert_eq!(['s', 'w', 'n'].map(|from| exits(&drive, from)), ["nw", "ns", "esw"]);
}

#[test]
fn a_restriction_binds_the_vehicles_that_it_names() {
    // A private car, a taxi, a motorcycle.
    for (tags, expected) in [
        ("restriction=no_left_turn", [true, true, true]),
        ("restriction=no_left_turn except=bicycle;motorcycle", [true, true, false]),
        ("restriction=no_left_turn except=bus; psv", [true, false, true]),
        ("restriction=no_left_turn except=motorcar", [false, false, true]),
        ("restriction:motorcar=no_left_turn", [true, true, false]),
        ("restriction:motor_vehicle=no_left_turn", [true, true, true]),
        ("restriction:hgv=no_left_turn", [false, false, false]),
        ("restriction=no_left_turn type=restriction:hgv", [false, false, false]),
    ] {
        let drawing = crossing().restriction("sx", "x", "wx", tags);
        let is_bound = [
            (ImportOptions::default(), VehicleClass::CAR),
            (taxi(), VehicleClass::CAR),
            (taxi(), VehicleClass::BIKE),
        ]
        .map(|(options, class)| exits(&Drive::new(&drawing, &options, &class), 's') == "ne");
        assert_eq!(is_bound, expected, "{tags}");
    }
}

#[test]
fn a_restriction_that_cannot_be_applied_is_reported_and_binds_nobody() {
    let banned = "restriction=no_left_turn";
    for (from, via, to, tags, expected) in [
        ("sx", "", "wx", banned, Dropped::BrokenRestriction),
        ("sx", "x", "", banned, Dropped::BrokenRestriction),
        ("sx", "n", "wx", banned, Dropped::BrokenRestriction),
        ("sx nx", "x", "wx", banned, Dropped::BrokenRestriction),
        ("sx", "x", "absent", "restriction=only_left_turn", Dropped::RestrictionOffRoads),
        (
            "sx",
            "x",
            "wx",
            "restriction:conditional=no_left_turn @ (7:00-9:00)",
            Dropped::ConditionalRestriction,
        ),
    ] {
        let drive = Drive::car(&crossing().restriction(from, via, to, tags));
        assert_eq!(exits(&drive, 's'), "new");
        assert_eq!(Vec::from_iter(&drive.router.map().report().dropped), [(&expected, &1)]);
    }
}

/// Two carriageways, joined at `be` and further on at `cf`; side streets cross at `b` and `e`.
fn dual_carriageway() -> AsciiMap {
    let drawing = AsciiMap::new(
        "
          n
        a-b---c
          m
        d-e---f
          s",
    );
    let one_ways = ["ab", "bc", "cf", "fe", "ed"].into_iter();
    one_ways.fold(drawing, |map, way| map.way(way, "oneway=yes")).ways("nb es")
}

#[test]
fn a_restriction_via_ways_binds_only_those_who_drive_all_of_it() {
    for (ways, via) in [("bme", "bme"), ("emb", "emb"), ("bm em", "bm em"), ("bm em", "em bm")] {
        let drawing = dual_carriageway().ways(ways);
        let drive = Drive::car(&drawing.restriction("ab", via, "ed", "restriction=no_u_turn"));
        assert_eq!(drive.path('a', 'd'), "abmesed", "{via}");
        assert_eq!(drive.path('a', 's'), "abmes");
        assert_eq!(drive.path('a', 'm'), "abm");
        assert_eq!(drive.path('n', 'd'), "nbmed");
        assert_eq!(drive.path('m', 'd'), "med");
    }
}

#[test]
fn restrictions_via_one_way_add_up() {
    let drawing = dual_carriageway()
        .ways("bme")
        .restriction("ab", "bme", "ed", "restriction=no_u_turn")
        .restriction("bme", "e", "es", "restriction=no_straight_on");
    let drive = Drive::car(&drawing.restriction("ab", "b", "nb", "restriction=no_left_turn"));
    assert_eq!(drive.path('a', 'd'), "abcfed");
    assert_eq!(drive.path('n', 'd'), "nbmed");
}

#[test]
fn only_via_a_way_commands_the_whole_path() {
    let drawing = dual_carriageway().ways("bme");
    let drive = Drive::car(&drawing.restriction("nb", "bme", "es", "restriction=only_straight_on"));
    assert_eq!(drive.path('n', 'd'), "nbmesed");
    assert_eq!(drive.path('n', 'c'), "nbmesembc");
    assert_eq!(drive.path('a', 'd'), "abmed");
}

#[test]
fn a_banned_u_turn_closes_a_dead_end() {
    let drawing = AsciiMap::new("abc\n.d")
        .ways("ab bc bd")
        .restriction("ab", "b", "bd", "restriction=no_right_turn")
        .restriction("bc", "c", "bc", "restriction=no_u_turn");
    assert_eq!(Drive::car(&drawing).route('a', 'd'), None);
}
