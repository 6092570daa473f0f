//! Routes and ETAs between points in the middle of roads.

use std::time::Duration;

use pothik_roads::test_maps::AsciiMap;

use crate::drive::{Drive, assert_near};

#[test]
fn a_driver_across_the_railway_is_further_than_one_down_the_road() {
    let drawing = AsciiMap::new(
        "
        a1---------b
                   |
        ###########|
                   |
        cp--------2d",
    );
    let drive = Drive::car(&drawing.ways("abdc"));
    let drivers = ['1', '2'].map(|place| drive.point(place).unwrap());
    let etas = drive.router.durations_to(&drivers, &drive.point('p').unwrap());
    assert_near(etas[0].unwrap().as_secs_f64(), 24.0 * 14.4, 0.2);
    assert_near(etas[1].unwrap().as_secs_f64(), 9.0 * 14.4, 0.2);
}

#[test]
fn no_route_is_none_and_never_zero() {
    let drive = Drive::car(&AsciiMap::new("a1b c2d").ways("ab cd"));
    let points = ['1', '2'].map(|place| drive.point(place).unwrap());
    assert_eq!(drive.router.leg(&points[0], &points[1]), None);
    assert_eq!(drive.router.durations_to(&points, &points[1]), [None, Some(Duration::ZERO)]);
    assert_eq!(drive.router.leg_rows(&points[..1], &points[1..]).next().unwrap(), [None]);
}

#[test]
fn a_place_just_behind_on_a_one_way_street_is_reached_round_the_block() {
    let block = AsciiMap::new("a12b\nd--c");
    let one_loop = block.clone().way("abcda", "oneway=yes");
    let two_ways = block.way("ab", "oneway=yes").way("bcda", "oneway=yes");
    for drawing in [one_loop, two_ways] {
        let drive = Drive::car(&drawing);
        assert_near(drive.route('1', '2').unwrap().distance_m, 100.0, 0.1);
        assert_near(drive.route('2', '1').unwrap().distance_m, 700.0, 0.1);
        assert_eq!(drive.path('2', '1'), "bcda");
    }
}

#[test]
fn the_fastest_route_wins_over_the_shortest() {
    let drawing = AsciiMap::new("a-----b\nc-----d").ways("ab").way("acdb", "highway=primary");
    assert_eq!(Drive::car(&drawing).path('a', 'b'), "acdb");
}

#[test]
fn a_route_says_when_it_passes_each_point() {
    let drive = Drive::car(&AsciiMap::new("a1b-c2d").ways("abc").way("cd", "maxspeed=125"));
    let route = drive.route('1', '2').unwrap();
    assert_eq!(route.points.len(), 4);
    for (point, (place, seconds)) in
        route.points.iter().zip([('1', 0.0), ('b', 14.4), ('c', 43.2), ('2', 46.8)])
    {
        assert_near(point.position.distance_m(drive.drawing.at(place)), 0.0, 0.05);
        assert_near(point.elapsed.as_secs_f64(), seconds, 0.05);
    }
}

#[test]
fn a_gap_left_by_clipping_is_never_bridged() {
    let drive = Drive::car(&AsciiMap::new("ab cd").ways("abXcd"));
    assert_eq!([drive.path('a', 'b'), drive.path('c', 'd')], ["ab", "cd"]);
    assert_eq!(drive.route('a', 'd'), None);
    assert!(drive.router.map().report().to_string().contains("whose nodes the file lacks"));
}

#[test]
fn roads_that_cross_without_a_node_do_not_meet() {
    let drive = Drive::car(&AsciiMap::new(".n\nw+e\n.s").ways("we ns"));
    assert_eq!(drive.route('w', 'n'), None);
}
