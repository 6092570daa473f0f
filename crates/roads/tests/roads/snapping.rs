//! Putting riders and cars on the right road.

use pothik_geo::{Heading, Position};
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_roads::{Bearing, RoadPoint, Router, SnapFilter};
use pothik_units::VehicleClass;

use crate::drive::{Drive, assert_near};

const ANY_ROAD: SnapFilter =
    SnapFilter { max_distance_m: f64::INFINITY, bearing: None, skip_islands: false };

fn road_name(router: &Router, point: Option<RoadPoint>) -> &str {
    router.map().edge(point.unwrap().edge()).name()
}

#[test]
fn a_pickup_snaps_to_the_middle_of_an_edge_but_not_from_afar() {
    let drawing = AsciiMap::new("a-1---b\n..p").ways("ab");
    let router = drawing.car_router();
    let pickup = router.snap_stop(drawing.at('p'), 150.0).unwrap();
    assert_near(pickup.position().distance_m(drawing.at('1')), 0.0, 0.05);
    assert_near(pickup.distance_m(), 100.0, 0.05);
    assert_eq!(router.snap_stop(drawing.at('p'), 99.0), None);
    assert_eq!(router.snap_car(Position::wrapping(-40.0, -100.0), None, 500.0), None);
}

#[test]
fn a_pickup_is_where_a_car_can_stop() {
    for tags in
        ["highway=motorway", "highway=motorway_link", "tunnel=yes", "motorroad=yes", "route=ferry"]
    {
        let drawing =
            AsciiMap::new("a-p-b\n|\nc---d").cell_m(30.0).way("ab", tags).ways("ac cd db");
        let router = drawing.car_router();
        let near_it = drawing.at('p').moved_m(0.0, -8.0);
        assert_eq!(road_name(&router, router.snap_stop(near_it, 200.0)), "cd", "{tags}");
    }
}

#[test]
fn a_pickup_under_a_flyover_is_on_the_street() {
    let drawing = AsciiMap::new("a-----p-----b\nc-----------d").cell_m(10.0);
    let drawing = drawing.way("ab", "bridge=yes").ways("ac cd db");
    let router = drawing.car_router();
    assert_eq!(road_name(&router, router.snap_stop(drawing.at('p'), 200.0)), "cd");
}

#[test]
fn a_pickup_in_an_unconnected_car_park_is_served_from_the_street() {
    let drawing = AsciiMap::new("a----------b\n....xpy").cell_m(50.0);
    let drive = Drive::car(&drawing.ways("ab").way("xy", "highway=service"));
    let pickup = drive.router.snap_stop(drive.drawing.at('p'), 200.0);
    assert_eq!(road_name(&drive.router, pickup), "ab");
    assert!(drive.router.leg(&drive.point('a').unwrap(), &pickup.unwrap()).is_some());
    let parked = drive.router.snap_car(drive.drawing.at('p'), None, 200.0);
    assert_eq!(road_name(&drive.router, parked), "ab");
}

#[test]
fn a_pickup_is_not_on_a_street_that_cannot_be_left() {
    let drawing = AsciiMap::new("a---b---c\n....p\n....d").ways("abc").way("bd", "oneway=yes");
    let router = drawing.car_router();
    assert_eq!(road_name(&router, router.snap_stop(drawing.at('p'), 200.0)), "abc");
}

#[test]
fn heading_decides_between_carriageways() {
    let drawing = AsciiMap::new("a---------1---------2---------b\nd-----------------------------c");
    let one_ways = ["ab", "bc", "cd", "da"].into_iter();
    let drawing = one_ways.fold(drawing.cell_m(15.0), |map, way| map.way(way, "oneway=yes"));
    let drive = Drive::car(&drawing);
    let nearer_the_other = drawing.at('1').moved_m(0.0, -10.0);
    let snap = |heading| drive.router.snap_car(nearer_the_other, heading, 100.0);
    assert_eq!(road_name(&drive.router, snap(None)), "cd");
    assert_eq!(road_name(&drive.router, snap(Heading::new(260.0))), "cd");
    let eastbound = snap(Heading::new(100.0)).unwrap();
    let leg = drive.router.leg(&eastbound, &drive.point('2').unwrap()).unwrap();
    assert_near(leg.distance_m, 150.0, 0.1);
}

#[test]
fn a_bearing_keeps_to_roads_that_run_that_way() {
    let drawing = AsciiMap::new("a---b\n.p\n|\n|\nc").ways("ab ac").cell_m(20.0);
    let router = drawing.car_router();
    let snap = |degrees, range_degrees| {
        let bearing = Some(Bearing { heading: Heading::wrapping(degrees), range_degrees });
        router.snap_nearest(drawing.at('p'), SnapFilter { bearing, ..ANY_ROAD })
    };
    assert_eq!(road_name(&router, snap(85.0, 10.0)), "ab");
    assert_eq!(road_name(&router, snap(355.0, 10.0)), "ac");
    assert!(snap(355.0, 10.0).unwrap().edge().is_backward());
    assert_eq!(snap(45.0, 10.0), None);
}

#[test]
fn the_index_finds_what_a_look_at_every_road_finds() {
    let grid = StreetGrid::new(9, 7, 170.0);
    let router = grid.roads().router(&VehicleClass::CAR).unwrap();
    let (mut random, mut found) = (fastrand::Rng::with_seed(3), Vec::new());
    for _ in 0..300 {
        let position = grid.at(random.f64() * 14.0 - 3.0, random.f64() * 12.0 - 3.0);
        let forward_edges = router.map().edges().step_by(2);
        let mut distances_m: Vec<f64> = forward_edges
            .map(|edge| {
                let [from, to] = [0.0, 1.0].map(|end| position.east_north_m(edge.position_at(end)));
                let gap = |from: f64, to: f64| 0_f64.clamp(from.min(to), from.max(to));
                gap(from.0, to.0).hypot(gap(from.1, to.1))
            })
            .collect();
        distances_m.sort_by(f64::total_cmp);

        assert_near(
            router.snap_nearest(position, ANY_ROAD).unwrap().distance_m(),
            distances_m[0],
            0.1,
        );
        let several = router.snap_several(position, ANY_ROAD, 5);
        assert_eq!(several.len(), 5);
        for (point, &distance_m) in several.iter().zip(&distances_m) {
            assert_near(point.distance_m(), distance_m, 0.1);
        }
        router.map().edges_near(position, 200.0, &mut found);
        let within = |radius_m| distances_m.partition_point(|&distance_m| distance_m <= radius_m);
        assert!((within(199.9)..=within(200.1)).contains(&found.len()));
    }
}

#[test]
fn roads_work_on_the_date_line_the_equator_and_in_the_far_north() {
    for (lat, lon) in [(-16.8, 179.998), (0.0005, -0.001), (78.2, 15.6)] {
        let drawing = AsciiMap::new("a-1-2-b\n..p").origin(Position::wrapping(lat, lon)).ways("ab");
        let drive = Drive::car(&drawing);
        let pickup = drive.router.snap_stop(drawing.at('p'), 110.0).unwrap();
        let leg = drive.router.leg(&pickup, &drive.point('b').unwrap()).unwrap();
        assert_near(leg.distance_m, 400.0, 0.5);
    }
}
