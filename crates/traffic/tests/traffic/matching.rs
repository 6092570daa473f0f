use std::time::Duration;

use fastrand::Rng;
use pothik_geo::{Heading, Position};
use pothik_roads::Router;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_traffic::{Gaps, Matching, TraceFix, match_trace};
use pothik_units::{Timestamp, VehicleClass};

use crate::drives;

const MINUTE: Gaps = Gaps::SplitOver(Duration::from_secs(60));

pub fn timed(positions: impl IntoIterator<Item = Position>, every_s: f64) -> Vec<TraceFix> {
    let at = |count: u32| Timestamp::from_unix_s(f64::from(count) * every_s);
    positions
        .into_iter()
        .zip(0..)
        .map(|(position, count)| TraceFix::new(position, at(count)))
        .collect()
}

fn through(map: &AsciiMap, places: &str) -> Vec<TraceFix> {
    timed(places.chars().map(|place| map.at(place)), 10.0)
}

/// The junctions that a matching's edges run between, as the map's letters.
fn junctions(router: &Router, matching: &Matching) -> String {
    let ends =
        matching.stretches.iter().map(|stretch| router.map().edge(stretch.edge).osm_node_ids());
    let first = ends.clone().take(1).map(|[start, _]| start);
    first.chain(ends.map(|[_, end]| end)).map(|id| char::from(id as u8)).collect()
}

fn only(router: &Router, trace: &[TraceFix]) -> Matching {
    let [matching] = match_trace(router, trace, MINUTE).try_into().expect("one matching");
    matching
}

fn indexes(matching: &Matching) -> Vec<usize> {
    matching.fixes.iter().map(|fix| fix.index).collect()
}

#[test]
fn follows_the_fixes_round_a_block_rather_than_the_short_way() {
    let map = AsciiMap::new(
        "
         a1b---c5d
           2   4
           e-3-f",
    )
    .ways("abcd be ef fc");
    let router = map.car_router();
    let matching = only(&router, &through(&map, "12345"));
    assert_eq!(junctions(&router, &matching), "abefcd");
    assert!((matching.distance_m - 1000.0).abs() < 1.0);
    let legs_m: Vec<f64> = matching.legs(&router).map(|leg| leg.distance_m.round()).collect();
    assert_eq!(legs_m, [200.0, 300.0, 300.0, 200.0]);
    assert!(matching.confidence > 0.5);
}

#[test]
fn keeps_to_its_own_carriageway_though_the_other_is_nearer() {
    let map = AsciiMap::new(
        "
         a------------------b
          1   2   3   4   5
         .
         c------------------d",
    )
    .cell_m(8.0)
    .way("ba", "highway=primary oneway=yes")
    .way("cd", "highway=primary oneway=yes");
    let router = map.car_router();
    assert_eq!(junctions(&router, &only(&router, &through(&map, "12345"))), "cd");
    assert_eq!(junctions(&router, &only(&router, &through(&map, "54321"))), "ba");
}

#[test]
fn follows_a_driver_who_breaks_a_one_way_or_a_turn_ban() {
    let map = AsciiMap::new(
        "
         a1b23c4d
           5
           6
           e",
    )
    .ways("ab cd be")
    .way("cb", "oneway=yes")
    .restriction("ab", "b", "be", "restriction=no_right_turn");
    let router = map.car_router();
    assert_eq!(junctions(&router, &only(&router, &through(&map, "1234"))), "abcd");
    assert_eq!(junctions(&router, &only(&router, &through(&map, "a156"))), "abe");
}

#[test]
fn a_car_may_turn_round_in_the_middle_of_a_road() {
    let map = AsciiMap::new("a12345----b").ways("ab");
    let router = map.car_router();
    let matching = only(&router, &through(&map, "1234543"));
    assert_eq!(junctions(&router, &matching), "aba");
    assert!((matching.distance_m - 600.0).abs() < 1.0);
}

#[test]
fn outliers_are_left_out_wherever_they_stand() {
    let map = AsciiMap::new(
        "
         a123456b
         |
         |
         |
         |
         |
         |
         |
         |
         c--x---d    y",
    )
    .ways("ab ac cd");
    let router = map.car_router();
    for (places, kept) in [
        ("12x456", [0, 1, 3, 4, 5]),
        ("x23456", [1, 2, 3, 4, 5]),
        ("12345x", [0, 1, 2, 3, 4]),
        ("123y56", [0, 1, 2, 4, 5]),
    ] {
        let matching = only(&router, &through(&map, places));
        assert_eq!(
            (junctions(&router, &matching), indexes(&matching)),
            ("ab".to_owned(), kept.to_vec()),
            "{places}"
        );
    }
    let [clean, spoilt] =
        ["123456", "12x456"].map(|places| only(&router, &through(&map, places)).confidence);
    assert!(spoilt < clean);
}

#[test]
fn a_silence_splits_the_trace_unless_gaps_are_ignored() {
    let map = AsciiMap::new("a12------34b").ways("ab");
    let router = map.car_router();
    let mut trace = through(&map, "1234");
    trace[2..].iter_mut().for_each(|fix| fix.at = fix.at.map(|at| at + Duration::from_secs(90)));
    let split = match_trace(&router, &trace, MINUTE);
    assert_eq!(split.iter().map(indexes).collect::<Vec<_>>(), [[0, 1], [2, 3]]);
    let whole = match_trace(&router, &trace, Gaps::Ignore);
    assert_eq!(whole.iter().map(indexes).collect::<Vec<_>>(), [[0, 1, 2, 3]]);
}

#[test]
fn roads_that_do_not_meet_are_never_joined() {
    let map = AsciiMap::new("a12345b c67890d").ways("ab cd");
    let router = map.car_router();
    let matchings = match_trace(&router, &through(&map, "1234567890"), Gaps::Ignore);
    assert_eq!(
        matchings.iter().map(|matching| junctions(&router, matching)).collect::<Vec<_>>(),
        ["ab", "cd"]
    );
}

#[test]
fn needs_no_times_and_a_wide_error_reaches_further() {
    let map = AsciiMap::new(
        "
         a------b
          1 2 3",
    )
    .ways("ab");
    let router = map.car_router();
    let bare = |accuracy_m| {
        through(&map, "123")
            .into_iter()
            .map(|fix| TraceFix { at: None, accuracy_m, ..fix })
            .collect::<Vec<_>>()
    };
    assert_eq!(match_trace(&router, &bare(None), MINUTE), []);
    assert_eq!(indexes(&only(&router, &bare(Some(40.0)))), [0, 1, 2]);
    assert_eq!(match_trace(&router, &[], MINUTE), []);
    assert_eq!(match_trace(&router, &through(&map, "a"), MINUTE), []);
}

#[test]
fn a_heading_settles_which_way_a_crawling_car_faces() {
    let map = AsciiMap::new("a-1-b").ways("ab");
    let router = map.car_router();
    for (degrees, expected) in [(90.0, "ab"), (270.0, "ba")] {
        let mut trace = timed([map.at('1').moved_m(0.0, 9.0), map.at('1').moved_m(0.0, -9.0)], 4.0);
        trace.iter_mut().for_each(|fix| fix.heading = Heading::new(degrees));
        assert_eq!(junctions(&router, &only(&router, &trace)), expected);
    }
}

#[test]
fn closures_and_speeds_change_nothing() {
    let map = AsciiMap::new("a1b2c3d").ways("ab bc cd");
    let (router, trace) = (map.car_router(), through(&map, "123"));
    let mut times = router.base_times();
    times.closed = router.map().edges().map(|edge| edge.id()).collect();
    times.travel_s.iter_mut().for_each(|travel_s| *travel_s *= 9.0);
    assert_eq!(only(&router.reweighted(&times), &trace), only(&router, &trace));
}

/// Whatever the fixes, the parts of a matching agree with each other and with the map.
#[test]
fn matchings_of_wild_traces_are_well_formed() {
    let grid = StreetGrid::new(12, 12, 90.0);
    let router = grid.roads().router(&VehicleClass::CAR).unwrap();
    let (mut random, mut matched) = (Rng::with_seed(5), 0);
    for _ in 0..300 {
        let mut place = grid.at(random.f64() * 11.0, random.f64() * 11.0);
        let positions = (0..random.usize(0..60)).map(|_| {
            place = drives::blurred(
                place,
                random.choice([0.0, 4.0, 20.0, 60.0, 300.0]).unwrap(),
                &mut random,
            );
            place
        });
        let trace =
            timed(positions.collect::<Vec<_>>(), random.choice([0.0, 1.0, 15.0, 70.0]).unwrap());
        let matchings = match_trace(&router, &trace, MINUTE);
        assert!(matchings.iter().flat_map(indexes).is_sorted_by(|a, b| a < b));
        for matching in &matchings {
            matched += matching.fixes.len();
            assert!((0.0..=1.0).contains(&matching.confidence));
            assert!(matching.fixes.is_sorted_by_key(|fix| (fix.along_m, fix.stretch)));
            for [before, after] in matching.stretches.array_windows() {
                let end = router.map().edge(before.edge).position_at(before.to_fraction);
                assert!(
                    end.distance_m(router.map().edge(after.edge).position_at(after.from_fraction))
                        < 0.1
                );
            }
            let legs_m: f64 = matching.legs(&router).map(|leg| leg.distance_m).sum();
            assert!(
                (legs_m - matching.distance_m).abs() < 0.5,
                "{legs_m} against {}",
                matching.distance_m
            );
        }
    }
    assert!(matched > 2000, "{matched}");
}

/// Without noise the router's own route is the oracle.
#[test]
fn exact_fixes_give_back_the_route() {
    let router = StreetGrid::new(15, 15, 130.0).roads().router(&VehicleClass::CAR).unwrap();
    let mut random = Rng::with_seed(6);
    let routes = drives::routes(&drives::with_other_speeds(&router, &mut random), 40, &mut random);
    let exact = |route| {
        drives::trace(route, Timestamp::default(), Duration::from_secs(4), 0.0, &mut random)
    };
    let recovery =
        drives::recovery(&router, &routes, &routes.iter().map(exact).collect::<Vec<_>>());
    assert!(recovery.recovered > 0.99 && recovery.added < 0.002, "{recovery:?}");
}
