use std::sync::LazyLock;

use fastrand::Rng;
use pothik_geo::Position;
use pothik_roads::Router;
use pothik_roads::test_maps::AsciiMap;
use pothik_traffic::{DrivenRoute, FinishedTrip};

use crate::drives::blurred;
use crate::town::{Car, GRID, assert_near, cars, monday};

static ROUTER: LazyLock<Router> = LazyLock::new(|| cars(&GRID.roads()));

fn car_at(column: f64, row: f64) -> Car {
    Car::new(GRID.at(column, row), monday(9.0), 1)
}

fn trip<'a>(car: &'a Car, stops: &'a [Position]) -> FinishedTrip<'a> {
    FinishedTrip {
        stops,
        is_complete: true,
        started_at: monday(9.0),
        ended_at: car.now,
        fixes: &car.fixes,
    }
}

fn driven(car: &Car, stops: &[(f64, f64)]) -> DrivenRoute {
    let stops: Vec<_> = stops.iter().map(|&(column, row)| GRID.at(column, row)).collect();
    let route = trip(car, &stops).driven_route(&ROUTER);
    let shape_m: f64 = route.shape.array_windows().map(|[from, to]| from.distance_m(*to)).sum();
    assert!(shape_m >= route.distance_m - 1.0, "{shape_m} m drawn, {} m counted", route.distance_m);
    route
}

#[test]
fn a_detour_counts_as_it_was_driven() {
    let corners = [(3.0, 1.0), (3.0, 4.0), (6.0, 4.0), (6.0, 1.0), (8.5, 1.0)];
    let car = corners
        .into_iter()
        .fold(car_at(0.5, 1.0), |car, (column, row)| car.drive(GRID.at(column, row), 8.0));
    let route = driven(&car, &[(0.5, 1.0), (8.5, 1.0)]);
    assert_near(route.distance_m, 2800.0, 0.01);
    assert_eq!((route.routed_m, route.off_road_m), (0.0, 0.0));
}

#[test]
fn a_gap_counts_the_routed_distance_and_not_the_straight_line() {
    let car = car_at(0.5, 1.0).drive(GRID.at(2.5, 1.0), 8.0);
    let car =
        car.unseen(|car| car.drive(GRID.at(7.0, 1.0), 8.0).drive(GRID.at(7.0, 6.5), 8.0)).stand(4);
    let route = driven(&car.drive(GRID.at(7.0, 8.5), 8.0), &[(0.5, 1.0), (7.0, 8.5)]);
    assert_near(route.distance_m, 2800.0, 0.01);
    assert_near(route.routed_m, 2000.0, 0.02);
}

#[test]
fn a_phone_that_dies_or_wakes_late_is_made_good_from_the_stops() {
    let stops = [(0.5, 1.0), (10.5, 1.0)];
    let dies = car_at(0.5, 1.0)
        .drive(GRID.at(4.5, 1.0), 8.0)
        .unseen(|car| car.drive(GRID.at(10.5, 1.0), 8.0));
    let mut wakes = car_at(0.5, 1.0)
        .unseen(|car| car.drive(GRID.at(6.5, 1.0), 8.0))
        .drive(GRID.at(10.5, 1.0), 8.0);
    wakes.fixes.remove(0);
    for car in [dies, wakes] {
        let route = driven(&car, &stops);
        assert_near(route.distance_m, 2000.0, 0.01);
        assert_near(route.routed_m, 1200.0, 0.05);
    }
}

#[test]
fn with_no_fixes_it_is_the_route_through_the_stops() {
    let route = driven(&car_at(0.5, 1.0), &[(0.5, 1.0), (5.5, 1.0), (2.5, 1.0)]);
    assert_near(route.distance_m, 1600.0, 0.001);
    assert_eq!(route.routed_m, route.distance_m);
}

#[test]
fn a_gap_goes_by_way_of_a_stop_that_no_fix_came_near() {
    let car = car_at(0.5, 1.0).drive(GRID.at(2.5, 1.0), 8.0);
    let car = car.unseen(|car| car.drive(GRID.at(7.5, 1.0), 8.0).drive(GRID.at(3.5, 1.0), 8.0));
    let route = driven(&car.drive(GRID.at(1.5, 1.0), 8.0), &[(0.5, 1.0), (7.5, 1.0), (1.5, 1.0)]);
    assert_near(route.distance_m, 2600.0, 0.01);
}

#[test]
fn a_trip_that_ends_early_is_not_carried_on_to_its_drop_off() {
    let car = car_at(0.5, 1.0).drive(GRID.at(4.5, 1.0), 8.0);
    assert_near(driven(&car, &[(0.5, 1.0), (15.5, 1.0)]).distance_m, 800.0, 0.02);
    let (car, pickup) = (car.unseen(|car| car.stand(600)), [GRID.at(0.5, 1.0)]);
    assert_near(
        FinishedTrip { is_complete: false, ..trip(&car, &pickup) }.driven_route(&ROUTER).distance_m,
        800.0,
        0.02,
    );
}

#[test]
fn fixes_minutes_apart_are_joined_by_road() {
    let mut car = car_at(0.5, 1.0).drive(GRID.at(10.0, 1.0), 8.0).drive(GRID.at(10.0, 11.5), 8.0);
    let last = car.fixes.len() - 1;
    car.fixes = (0..last).step_by(25).chain([last]).map(|index| car.fixes[index]).collect();
    assert_near(driven(&car, &[(0.5, 1.0), (10.0, 11.5)]).distance_m, 4000.0, 0.02);
}

#[test]
fn driving_beyond_the_map_is_measured_in_straight_lines() {
    let car = car_at(15.5, 1.0).drive(GRID.at(30.0, 1.0), 10.0);
    let route = driven(&car, &[(15.5, 1.0), (30.0, 1.0)]);
    assert_near(route.distance_m, 2900.0, 0.03);
    assert_near(route.off_road_m, 2000.0, 0.05);
}

#[test]
fn a_road_that_the_map_lacks_is_not_billed_as_the_long_way_round() {
    let map = AsciiMap::new(
        "
        a---b c---d
            | |
            | |
            | |
            | |
            | |
            | |
            | |
            | |
            | |
            e-f",
    )
    .ways("abefcd");
    let (car, stops) = (
        Car::new(map.at('a'), monday(9.0), 1).drive(map.at('d'), 10.0),
        [map.at('a'), map.at('d')],
    );
    assert_near(trip(&car, &stops).driven_route(&map.car_router()).distance_m, 1000.0, 0.03);
}

/// On a street, at a junction and in a yard; with the jump anywhere in the ten minutes, near or far.
#[test]
fn ten_minutes_parked_with_jitter_and_one_jump_is_next_to_no_distance() {
    let mut random = Rng::with_seed(3);
    let mut distances_m = Vec::new();
    for seed in 0..600 {
        let (column, row) =
            random.choice([(5.5, 5.0), (5.0, 5.0), (5.5, 5.5), (5.1, 5.1)]).unwrap();
        let mut car = Car::new(GRID.at(column, row), monday(9.0), seed);
        car.noise_m = random.choice([3.0, 6.0, 10.0, 15.0]).unwrap();
        let mut car = car.stand(600);
        let every = random.choice([1, 2, 4]).unwrap();
        car.fixes = car.fixes.into_iter().step_by(every).collect();
        let (jump_m, place) = (
            random.choice([80.0, 200.0, 500.0, 3000.0]).unwrap(),
            random.usize(1..car.fixes.len() - 1),
        );
        let along_the_street = car.position.moved_m(jump_m, 0.0);
        car.fixes[place].position = if random.bool() {
            along_the_street
        } else {
            blurred(car.position, jump_m, &mut random)
        };
        distances_m.push(driven(&car, &[(column, row), (15.0, 5.0)]).distance_m);
    }
    distances_m.sort_by(f64::total_cmp);
    assert!(distances_m[570] < 10.0 && distances_m[599] < 80.0, "{:?}", &distances_m[540..]);
}

#[test]
fn a_long_wait_on_the_way_adds_nothing() {
    for seed in 0..50 {
        let mut car = Car::new(GRID.at(0.5, 1.0), monday(9.0), seed);
        car.noise_m = 10.0;
        let car = car.drive(GRID.at(5.0, 1.0), 8.0).stand(600).drive(GRID.at(10.5, 1.0), 8.0);
        assert_near(driven(&car, &[(0.5, 1.0), (10.5, 1.0)]).distance_m, 2000.0, 0.025);
    }
}
