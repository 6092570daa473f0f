use pothik_roads::Roads;
use pothik_roads::test_maps::AsciiMap;
use pothik_traffic::{Closure, Conditions, UnclearLine, roads_along};

use crate::real_maps::real_roads;
use crate::town::{assert_near, cars, conditions, leg, monday};

const LADDER: &str = "
    a1b2c3d4e
      | | |
      f-g-h";

fn ladder() -> AsciiMap {
    AsciiMap::new(LADDER).ways("abcde bf fgh hd cg")
}

fn closure(roads: &Roads, line: &[pothik_geo::Position], both_ways: bool) -> Closure {
    Closure {
        id: "works".into(),
        roads: roads_along(roads, line, both_ways).unwrap(),
        reason: String::new(),
        starts_at: monday(9.0),
        ends_at: monday(10.0),
        created_by: "staff:desk".into(),
        created_at: monday(8.0),
        lifted_at: None,
    }
}

fn closed(map: &AsciiMap, roads: &Roads, line: &str, both_ways: bool) -> Conditions {
    let line: Vec<_> = line.chars().map(|place| map.at(place)).collect();
    let mut conditions = conditions(roads);
    conditions.add_closure(roads, closure(roads, &line, both_ways));
    conditions.install(roads, monday(9.5));
    conditions
}

/// From 1 to 4, and back.
fn distances_m(map: &AsciiMap, roads: &Roads) -> [f64; 2] {
    [('1', '4'), ('4', '1')].map(|(from, to)| {
        (leg(&cars(roads), map.at(from), map.at(to)).unwrap().distance_m / 10.0).round() * 10.0
    })
}

#[test]
fn a_closure_holds_for_its_period_and_for_every_class() {
    let (map, roads) = (ladder(), ladder().roads());
    let mut conditions = closed(&map, &roads, "2", true);
    assert_eq!(conditions.summary().closed_roads, 2);
    for router in roads.routers() {
        assert_near(leg(&router, map.at('1'), map.at('4')).unwrap().distance_m, 1000.0, 0.01);
    }
    for (hour, expected_m) in [(8.99, 600.0), (9.0, 1000.0), (9.99, 1000.0), (10.0, 600.0)] {
        conditions.install(&roads, monday(hour));
        assert_eq!(distances_m(&map, &roads), [expected_m; 2], "at {hour}");
    }
}

#[test]
fn one_direction_closes_alone() {
    let (map, roads) = (ladder(), ladder().roads());
    closed(&map, &roads, "bc", false);
    assert_eq!(distances_m(&map, &roads), [1000.0, 600.0]);
}

#[test]
fn a_line_closes_what_it_runs_along_and_not_what_it_touches() {
    let (map, roads) = (ladder(), ladder().roads());
    let names = |line: &[_]| {
        roads_along(&roads, line, false)
            .unwrap()
            .into_iter()
            .map(|road| road.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names(&[map.at('b').moved_m(-8.0, 0.0), map.at('d').moved_m(0.0, -8.0)]),
        ["abcde", "abcde"]
    );
    assert_eq!(names(&[map.at('b'), map.at('f'), map.at('g'), map.at('c')]), ["bf", "fgh", "cg"]);
}

#[test]
fn the_other_carriageway_stays_open() {
    let map = AsciiMap::new(
        "
        a-1----------2-b
        c--------------d",
    )
    .cell_m(10.0)
    .way("ab", "oneway=yes")
    .way("dc", "oneway=yes")
    .ways("ac bd");
    for line in ["12", "21", "1"] {
        assert_eq!(closed(&map, &map.roads(), line, true).summary().closed_roads, 1);
    }
    assert_eq!(
        roads_along(&map.roads(), &[map.at('2'), map.at('1')], false),
        Err(UnclearLine::NoDirection)
    );
}

#[test]
fn an_unclear_line_is_refused() {
    let map = AsciiMap::new(
        "
        a1b c2d

          x",
    )
    .ways("ab cd");
    let along = |line: &str, both_ways| {
        roads_along(
            &map.roads(),
            &line.chars().map(|place| map.at(place)).collect::<Vec<_>>(),
            both_ways,
        )
    };
    assert_eq!(along("", true), Err(UnclearLine::PointCount));
    assert_eq!(along(&"1".repeat(101), true), Err(UnclearLine::PointCount));
    assert_eq!(along("1x", true), Err(UnclearLine::FarFromRoad(1)));
    assert_eq!(along("a12", true), Err(UnclearLine::NoRoad(1)));
    assert_eq!(along(&"ad".repeat(50), true), Err(UnclearLine::TooLong));
    assert_eq!(along("1", false), Err(UnclearLine::NoDirection));
}

#[test]
fn a_pickup_on_a_closed_road_moves_to_an_open_one() {
    let (map, roads) = (ladder(), ladder().roads());
    closed(&map, &roads, "2", true);
    assert_near(cars(&roads).snap_stop(map.at('2'), 300.0).unwrap().distance_m(), 100.0, 0.01);
}

#[test]
fn a_closure_survives_a_map_that_moves_splits_and_renumbers_its_road() {
    let (map, roads) = (ladder(), ladder().roads());
    let mut conditions = closed(&map, &roads, "2", true);
    let newer =
        AsciiMap::new("\n A1B2C3D4E\n   |x| |\n   F-G-H").origin(map.at('a').moved_m(3.0, 6.0));
    let newer = newer.ways("CG HD FGH BF 2x ED DC C2 2B BA");
    conditions.replace_map(&roads, newer.roads().map(), monday(9.5));
    assert_eq!(roads.map().id(), newer.roads().map().id());
    assert_eq!((conditions.summary().closed_roads, distances_m(&newer, &roads)), (4, [1000.0; 2]));
}

/// A closure is stored as a shape, so finding its edges again must give just those that were meant.
#[test]
fn on_a_real_map_a_closure_covers_the_roads_that_it_lists() {
    let Some(roads) = real_roads("moscow.osm.gz") else { return };
    let (map, mut wrong, mut tried) = (roads.map(), 0, 0);
    for edge in map.edges().filter(|edge| cars(&roads).travel_s(edge.id()).is_some()).step_by(23) {
        let closure = closure(&roads, &[edge.position_at(0.5)], true);
        let (listed, mut conditions) = (closure.roads.len(), conditions(&roads));
        conditions.add_closure(&roads, closure);
        conditions.install(&roads, monday(9.5));
        (wrong, tried) =
            (wrong + usize::from(conditions.summary().closed_roads != listed), tried + 1);
    }
    assert!(tried > 50 && wrong == 0, "{wrong} of {tried}");
}
