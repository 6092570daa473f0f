//! Changing travel times and maps under running queries.

use std::sync::atomic::{AtomicBool, Ordering};

use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_roads::{ImportOptions, StaleRouter};
use pothik_units::VehicleClass;

use crate::drive::{Drive, assert_near, with_detour};

#[test]
fn a_closed_road_is_driven_round_but_may_be_left() {
    let mut drive = Drive::car(&with_detour().ways("b1c"));
    let (on_it, beyond) = (drive.point('1').unwrap(), drive.point('d').unwrap());
    let mut times = drive.router.base_times();
    times.closed = vec![on_it.edge(), on_it.edge().reversed()];
    drive.router = drive.router.reweighted(&times);
    assert_eq!(drive.path('a', 'd'), "abefcd");
    assert_eq!(drive.nodes(&drive.router.route(&on_it, &beyond).unwrap()), "1cd");
}

#[test]
fn times_that_are_no_times_leave_the_maps_own() {
    let mut drive = Drive::car(&AsciiMap::new("ab").way("ab", "oneway=yes"));
    let base = drive.router.clone();
    for travel_s in [vec![], vec![f32::NAN, 1.0], vec![-1.0, 1.0], vec![f32::INFINITY, 1.0]] {
        drive.router = base.reweighted(&pothik_roads::EdgeTimes { travel_s, ..base.base_times() });
        assert_near(drive.seconds('a', 'b'), 14.4, 0.02);
        assert_eq!(drive.route('b', 'a'), None);
    }
}

#[test]
fn points_and_half_queries_outlive_their_map() {
    let old = with_detour();
    let roads = old.roads();
    let old_router = roads.router(&VehicleClass::CAR).unwrap();
    let [from, to] = ['a', 'd'].map(|place| old_router.snap_stop(old.at(place), 1.0).unwrap());
    let (departure, arrival) = (old_router.departure(&from), old_router.arrival(&to));

    roads.replace_map(old.ways("b1c").import(&ImportOptions::default()), |_| ());
    let router = roads.router(&VehicleClass::CAR).unwrap();
    let leg = router.leg(&from, &to).unwrap();
    assert_near(leg.distance_m, 400.0, 0.1);
    assert_eq!(router.duration_between(&departure, &arrival), Some(leg.duration));
    assert_near(old_router.leg(&from, &to).unwrap().distance_m, 800.0, 0.1);
    assert_eq!(roads.install(old_router), Err(StaleRouter));
}

#[test]
fn a_query_sees_one_metric_while_metrics_are_swapped() {
    let grid = StreetGrid::new(6, 6, 100.0);
    let (roads, is_done) = (grid.roads(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..40).for_each(|round| roads.scale_speeds([2.0, 1.0][round % 2]));
            is_done.store(true, Ordering::Relaxed);
        });
        while !is_done.load(Ordering::Relaxed) {
            let router = roads.router(&VehicleClass::CAR).unwrap();
            let [from, to] =
                [0.0, 5.0].map(|column| router.snap_stop(grid.at(column, 2.0), 1.0).unwrap());
            let seconds = router.leg(&from, &to).unwrap().duration.as_secs_f64();
            assert!([72.0, 36.0].iter().any(|whole| (seconds - whole).abs() < 0.2), "{seconds}");
        }
    });
}
