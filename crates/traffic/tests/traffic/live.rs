use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use pothik_roads::Roads;
use pothik_roads::test_maps::StreetGrid;
use pothik_traffic::{Conditions, Probes, TraceFix, TrafficSettings};
use pothik_units::{Timestamp, VehicleClass};

use crate::drives;
use crate::town::{Car, GRID, USUAL_MPS, assert_near, cars, conditions, leg, monday, seconds};

struct Watched {
    roads: Roads,
    probes: Probes,
    conditions: Conditions,
    now: Timestamp,
    has_rides: bool,
}

impl Watched {
    fn new(settings: TrafficSettings) -> Self {
        let (roads, now) = (GRID.roads(), monday(9.0));
        Self {
            conditions: conditions(&roads),
            roads,
            probes: Probes::new(settings, now),
            now,
            has_rides: true,
        }
    }

    /// Gives each trace's fixes as their times come, second by second.
    fn run(&mut self, traces: &[Vec<TraceFix>], duration_s: u64) {
        for _ in 0..duration_s {
            let second = Some(self.now)..Some(self.now + seconds(1));
            for (number, trace) in traces.iter().enumerate() {
                for &fix in trace.iter().filter(|fix| second.contains(&fix.at)) {
                    self.probes.add(
                        &format!("d{number}").parse().unwrap(),
                        self.has_rides,
                        fix,
                        || Some(VehicleClass::CAR),
                    );
                }
            }
            self.now += seconds(1);
            if let Some(window) = self.probes.close_window(&self.roads, self.now) {
                self.conditions.add_window(&self.roads, &window, self.now);
            }
            self.conditions.install(&self.roads, self.now);
        }
    }

    /// Against the usual time, for the block east of a junction or, backwards, towards it.
    fn slowdown(&self, column: f64, row: f64, is_eastward: bool) -> f64 {
        let (router, heading) =
            (cars(&self.roads), pothik_geo::Heading::new(if is_eastward { 90.0 } else { 270.0 }));
        let edge = router.snap_car(GRID.at(column + 0.5, row), heading, 5.0).unwrap().edge();
        f64::from(router.travel_s(edge).unwrap() / router.base_travel_s(edge).unwrap())
    }
}

/// Eastwards along row 5, from junction 5 to 7.
fn crawlers(count: u64, speed_mps: f64) -> Vec<Vec<TraceFix>> {
    (0..count)
        .map(|seed| {
            Car::new(GRID.at(5.0, 5.0), monday(9.0), seed).drive(GRID.at(7.0, 5.0), speed_mps).fixes
        })
        .collect()
}

#[test]
fn a_jam_slows_its_own_direction_once_the_window_closes_and_then_fades() {
    let (mut town, jam) = (Watched::new(TrafficSettings::default()), crawlers(12, USUAL_MPS / 4.0));
    let first_metric = cars(&town.roads).metric_id();
    town.run(&jam, 119);
    assert_eq!(cars(&town.roads).metric_id(), first_metric);
    town.run(&jam, 1);
    assert_near(town.slowdown(5.0, 5.0, true), 3.75, 0.1);
    assert_near(town.slowdown(5.0, 5.0, false), 1.0, 0.001);
    assert_near(town.slowdown(5.0, 6.0, true), 1.0, 0.001);
    town.run(&jam, 120);
    let round = leg(&cars(&town.roads), GRID.at(4.5, 5.0), GRID.at(7.5, 5.0)).unwrap();
    assert_near(round.distance_m, 1000.0, 0.01);

    let mut last = town.slowdown(6.0, 5.0, true);
    for _ in 0..4 {
        town.run(&[], 360);
        let now = town.slowdown(6.0, 5.0, true);
        assert!(now < last);
        last = now;
    }
    assert!(last < 1.4, "{last} after 24 minutes");
    town.run(&[], 1200);
    assert_eq!(town.conditions.summary().measured_roads, 0);
    assert_near(town.slowdown(6.0, 5.0, true), 1.0, 0.001);
    let last_metric = cars(&town.roads).metric_id();
    town.run(&[], 600);
    assert_eq!(cars(&town.roads).metric_id(), last_metric);
}

#[test]
fn cars_that_flow_again_clear_a_jam() {
    let mut town = Watched::new(TrafficSettings::default());
    town.run(&crawlers(30, USUAL_MPS / 4.0), 240);
    let flowing = (0..20).map(|seed| {
        Car::new(GRID.at(4.0, 5.0), town.now, seed).drive(GRID.at(8.0, 5.0), USUAL_MPS).fixes
    });
    town.run(&flowing.collect::<Vec<_>>(), 120);
    assert!(town.slowdown(5.0, 5.0, true) < 1.5);
}

#[test]
fn one_dawdler_cannot_shut_a_road() {
    let mut town = Watched::new(TrafficSettings::default());
    town.run(&crawlers(1, 0.6), 360);
    assert!((1.5..=3.0).contains(&town.slowdown(5.0, 5.0, true)));
}

fn with_a_stand(stand_s: u64) -> Vec<Vec<TraceFix>> {
    let car = |seed| {
        Car::new(GRID.at(4.0, 5.0), monday(9.0), seed)
            .drive(GRID.at(5.5, 5.0), USUAL_MPS)
            .stand(stand_s)
            .drive(GRID.at(8.0, 5.0), USUAL_MPS)
    };
    (0..8).map(|seed| car(seed).fixes).collect()
}

#[test]
fn a_stand_is_traffic_unless_it_is_parking_or_a_pickup() {
    let after = |stand_s, has_rides, is_pickup| {
        let (mut town, traces) = (
            Watched { has_rides, ..Watched::new(TrafficSettings::default()) },
            with_a_stand(stand_s),
        );
        town.run(&traces, 60);
        for number in (0..traces.len()).filter(|_| is_pickup) {
            town.probes.note_kerb_time(&format!("d{number}").parse().unwrap(), town.now);
        }
        town.run(&traces, stand_s.div_ceil(120) * 120 + 60);
        town.slowdown(5.0, 5.0, true)
    };
    assert!(after(100, true, false) > 2.5, "a queue");
    for (stand_s, has_rides, is_pickup) in
        [(100, true, true), (100, false, false), (400, true, false), (900, false, false)]
    {
        let slowdown = after(stand_s, has_rides, is_pickup);
        assert!(slowdown < 1.35, "{slowdown} for {stand_s} s, {has_rides}, {is_pickup}");
    }
}

#[test]
fn fixes_uploaded_long_after_are_no_news() {
    let mut town = Watched::new(TrafficSettings::default());
    town.run(&[], 840);
    for fix in crawlers(1, 2.0).remove(0) {
        town.probes.add(&"late".parse().unwrap(), true, fix, || Some(VehicleClass::CAR));
    }
    town.run(&[], 120);
    assert_eq!(town.conditions.summary().measured_roads, 0);
}

#[test]
fn when_places_are_short_parked_cars_give_way() {
    let mut town = Watched::new(TrafficSettings { max_drivers: 2, ..TrafficSettings::default() });
    let parked = |seed| Car::new(GRID.at(9.5, 9.0), monday(9.0), seed).stand(200).fixes;
    let mut traces = vec![parked(1), parked(2)];
    traces.extend(crawlers(20, 1.0));
    town.run(&traces, 120);
    assert_eq!(town.conditions.summary().measured_roads, 0);
    traces[..2].iter_mut().for_each(Vec::clear);
    town.run(&traces, 120);
    assert!((1.5..4.0).contains(&town.slowdown(5.0, 5.0, true)), "two of the twenty");
}

#[test]
fn delays_carry_over_to_a_newer_map() {
    let mut town = Watched::new(TrafficSettings::default());
    town.run(&crawlers(12, USUAL_MPS / 4.0), 120);
    let before = town.slowdown(5.0, 5.0, true);
    town.conditions.replace_map(
        &town.roads,
        StreetGrid { rows: 23, ..GRID }.roads().map(),
        town.now,
    );
    assert_eq!(town.slowdown(5.0, 5.0, true), before);
}

/// Cars drive at the true speeds, which the city does not know. Its ETAs should come near the truth's.
#[test]
fn a_fleet_finds_rain_and_a_jammed_quarter_while_queries_run() {
    let mut town = Watched::new(TrafficSettings::default());
    let (usual, mut random) = (cars(&town.roads), Rng::with_seed(4));
    let mut times = usual.base_times();
    for edge in usual.map().edges() {
        let is_jammed = edge.position_at(0.5).distance_m(GRID.at(10.0, 10.0)) < 700.0;
        times.travel_s[edge.id().index()] *= if is_jammed { 3.0 } else { 1.5 };
    }
    let (truth, trips) = (usual.reweighted(&times), drives::routes(&usual, 600, &mut random));
    let traces: Vec<_> = trips[..400]
        .iter()
        .map(|trip| {
            let stretches = trip.spans.iter().map(|span| pothik_roads::Stretch {
                edge: span.edge,
                from_fraction: span.from_fraction,
                to_fraction: span.to_fraction,
            });
            drives::trace(
                &truth.route_along(&stretches.collect::<Vec<_>>()).unwrap(),
                monday(9.0),
                seconds(4),
                8.0,
                &mut random,
            )
        })
        .collect();
    let mean_error = |router: &pothik_roads::Router| {
        let errors = trips[400..].iter().map(|trip| {
            let (from, to) = (trip.points[0].position, trip.points[trip.points.len() - 1].position);
            (leg(router, from, to)
                .unwrap()
                .duration
                .div_duration_f64(leg(&truth, from, to).unwrap().duration)
                - 1.0)
                .abs()
        });
        errors.sum::<f64>() / 200.0
    };
    let Watched { roads, probes, conditions, .. } = &mut town;
    let (roads, is_over) = (&*roads, AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                assert!(mean_error(&cars(roads)) < 0.5);
            }
        });
        for window in 1..=3 {
            let now = monday(9.0) + seconds(120 * window);
            for (number, trace) in traces.iter().enumerate() {
                let driver = format!("d{number}").parse().unwrap();
                let due = trace
                    .iter()
                    .filter(|fix| (Some(now - seconds(120))..Some(now)).contains(&fix.at));
                due.for_each(|&fix| probes.add(&driver, true, fix, || Some(VehicleClass::CAR)));
            }
            conditions.add_window(roads, &probes.close_window(roads, now).unwrap(), now);
            conditions.install(roads, now);
        }
        is_over.store(true, Ordering::Relaxed);
    });
    let (before, after) = (mean_error(&usual), mean_error(&cars(roads)));
    assert!(before > 0.3 && after < 0.05, "{before} before, {after} after");
    assert_near(conditions.summary().city_slowdown.into(), 1.5, 0.08);
}
