//! Small worlds whose right answers can be worked out by hand.

use pothik_dispatch::{DispatchSettings, Policy};
use pothik_rides::{RideMark, RideStatus, Tariff};
use pothik_roads::test_maps::StreetGrid;

use super::*;
use crate::demand::{Demand, Stop};
use crate::results::Summary;

/// Streets at 25 km/h, which is 144 s a kilometre.
struct Grid {
    streets: StreetGrid,
    setup: CitySetup,
    router: Router,
}

impl Grid {
    fn new(policy: Policy) -> Self {
        let streets = StreetGrid::new(9, 9, 250.0);
        let roads = Arc::new(streets.roads());
        let [base, per_km, per_minute, minimum] = [2, 1, 0, 0].map(Into::into);
        let setup = CitySetup {
            id: "grid".parse().unwrap(),
            currency: "USD".parse().unwrap(),
            time_zone: jiff::tz::TimeZone::UTC,
            tariffs: [(VehicleClass::CAR, Tariff::plain(base, per_km, per_minute, minimum))].into(),
            payments: Default::default(),
            rides: Default::default(),
            positions: Default::default(),
            dispatch: DispatchSettings { policy, ..Default::default() },
            traffic: pothik_traffic::TrafficSettings { live: false, ..Default::default() },
            area: None,
            zones: Arc::default(),
            roads: roads.clone(),
            seed: 0,
        };
        Self { streets, setup, router: roads.router(&VehicleClass::CAR).unwrap() }
    }

    /// Along one street, between places given in blocks.
    fn request(&self, at_s: u64, from: f64, to: f64) -> Request {
        let stop = |column| Stop::near(&self.router, self.streets.at(column, 4.0)).unwrap();
        let at = Timestamp::from_unix_s(1.7e9) + Duration::from_secs(at_s);
        Request { at, pickup: stop(from), dropoff: stop(to), recorded: None }
    }

    fn scenario<'a>(
        &self,
        requests: &'a [Request],
        fleet: usize,
        behaviour: &'a Behaviour,
    ) -> Scenario<'a> {
        static CAR: VehicleClass = VehicleClass::CAR;
        let (policy, setup) = (String::new(), self.setup.clone());
        Scenario { policy, setup, vehicle: &CAR, requests, fleet, behaviour, seed: 1 }
    }

    fn run(&self, requests: &[Request], fleet: usize, behaviour: &Behaviour) -> Run {
        self.scenario(requests, fleet, behaviour).run(&|| ()).unwrap()
    }

    /// A busy quarter of an hour.
    fn rush(&self, behaviour: Behaviour) -> Summary {
        let demand =
            Demand::generate(&self.setup, &self.router, 60, Duration::from_mins(15), 1).unwrap();
        let summary = self.run(&demand.requests, 20, &behaviour).summary();
        assert_eq!((summary.counts.double_assignments, summary.counts.invariant_breaches), (0, 0));
        assert_eq!(summary.served + summary.lost, 60);
        summary
    }
}

fn waits_s(run: &Run) -> Vec<Result<u64, Loss>> {
    run.riders.iter().map(|rider| rider.wait.map(|wait| wait.as_secs())).collect()
}

#[test]
fn waits_distances_and_fares_are_those_of_the_map() {
    let grid = Grid::new(Policy::Eta);
    // The one car starts at the only pickup there is, and later has to come back for the third rider.
    let requests =
        [grid.request(0, 0.5, 4.5), grid.request(10, 0.5, 1.5), grid.request(400, 0.5, 2.5)];
    let run = grid.run(&requests, 1, &Behaviour::default());
    let [Ok(0), Err(Loss::NoDriver), Ok(back_s)] = waits_s(&run)[..] else { panic!("{run:?}") };
    assert!((144 + 10..144 + 30).contains(&back_s), "a kilometre and a turn, not {back_s} s");
    let summary = run.summary();
    assert_eq!((summary.empty_km, summary.with_rider_km, summary.fares), (1.0, 1.5, 300 + 250));
}

#[test]
fn a_queued_rider_waits_for_the_trip_ahead_and_its_stop() {
    let grid = Grid::new(Policy::Full);
    let requests = [grid.request(0, 0.5, 2.5), grid.request(40, 0.5, 7.5)];
    let run = grid.run(&requests, 1, &Behaviour::default());
    // Two stops, two blocks there, 27 s to turn round and two blocks back, less the later start.
    let expected_s = 2 * 30 + 72 + 27 + 72 - 40;
    assert!(waits_s(&run)[1].unwrap().abs_diff(expected_s) <= 1, "{run:?}");
    assert_eq!(run.counts.back_to_back, 1);
}

#[test]
fn a_rider_who_is_told_to_wait_tries_again_and_the_wait_counts_from_the_first_try() {
    let mut grid = Grid::new(Policy::Eta);
    let requests = [0, 0, 0, 0, 0, 0, 20].map(|at_s| grid.request(at_s, 0.5, 0.9));
    let last_wait_s = |grid: &Grid| waits_s(&grid.run(&requests, 1, &Behaviour::default()))[6];
    assert_eq!(last_wait_s(&grid), Err(Loss::NoDriver));
    grid.setup.dispatch.backlog_limit = 2;
    // The one car is back at the pickup after two rides.
    let served_after_s = last_wait_s(&grid);
    assert!(served_after_s.is_ok_and(|wait_s| (235..250).contains(&wait_s)), "{served_after_s:?}");
}

#[test]
fn live_traffic_tells_the_city_of_slow_drives_and_keeps_to_its_own_run() {
    let mut grid = Grid::new(Policy::Full);
    let uneven = || Behaviour { drive_spread: 0.5, ..Behaviour::default() };
    let (without, shared_metric) = (grid.rush(uneven()), grid.router.metric_id());
    grid.setup.traffic.live = true;
    let with = grid.rush(uneven());
    assert_ne!(with.empty_km, without.empty_km);
    assert_eq!(with.empty_km, grid.rush(uneven()).empty_km);
    assert_eq!(grid.setup.roads.router(&VehicleClass::CAR).unwrap().metric_id(), shared_metric);
}

#[test]
fn years_between_two_requests_take_no_time() {
    let grid = Grid::new(Policy::Full);
    let requests = [grid.request(0, 0.5, 1.5), grid.request(200_000_000, 0.5, 1.5)];
    let summary = grid.run(&requests, 3, &Behaviour::default()).summary();
    assert_eq!(summary.served, 2);
    assert!(summary.counts.fixes < 1000, "{summary:?}");
}

#[test]
fn each_imperfection_shows_and_none_breaks_a_rule() {
    let (grid, usual) = (Grid::new(Policy::Full), Behaviour::default);
    let ideal = grid.rush(usual());
    assert_eq!(ideal.counts.offers, (ideal.served as u64) + ideal.counts.reassigned);
    assert_eq!(grid.rush(usual()), ideal);

    let refusing = grid.rush(Behaviour { accept: 0.0, ..usual() });
    assert_eq!((refusing.lost_no_driver, refusing.score_s), (60, 600.0));
    let slow = grid.rush(Behaviour { answer: Duration::from_secs(20), ..usual() });
    assert!(slow.counts.offers > ideal.counts.offers * 3 / 2, "half the answers come too late");
    let hasty = grid.rush(Behaviour { patience: Some(Duration::from_secs(40)), ..usual() });
    assert!(hasty.lost_gave_up > 0 && hasty.wait_p90_s <= Some(60.0), "{hasty:?}");
    assert_eq!(grid.rush(Behaviour { follow: 0.0, ..usual() }).repositioning_km, 0.0);
    assert!(grid.rush(Behaviour { signal_loss: 0.5, ..usual() }).score_s > ideal.score_s);
    // The filter drops every fix that owns to so wide an error.
    assert_eq!(grid.rush(Behaviour { gps_error_m: 150.0, ..usual() }).served, 0);
}

#[test]
fn every_imperfection_at_once_still_ends_every_ride() {
    let summary = Grid::new(Policy::Full).rush(Behaviour {
        accept: 0.7,
        answer: Duration::from_secs(6),
        follow: 0.5,
        stop: Duration::from_secs(60),
        drive_spread: 0.6,
        signal_loss: 0.3,
        gps_error_m: 25.0,
        wild_fixes: 0.05,
        patience: Some(Duration::from_secs(240)),
    });
    assert!(summary.served > 10 && summary.lost_gave_up > 0, "{summary:?}");
}

/// Runs until the first of two rides has a driver, and then tells the world of one more assignment.
fn double_assignments_with(
    forge: impl Fn(&World, RideId, RideId) -> (EventKind, RideId, usize),
) -> u64 {
    let (grid, behaviour) = (Grid::new(Policy::Eta), Behaviour::default());
    let requests = [grid.request(0, 0.5, 4.5)];
    let scenario = grid.scenario(&requests, 2, &behaviour);
    pollster::block_on(async {
        let mut world = World::open(&scenario, &|| ()).await.unwrap();
        while world.riders.first().is_none_or(|rider| rider.wait.is_none()) {
            world.step().await.unwrap();
        }
        let ride = world.riders[0].ride.clone().unwrap();
        let other_ride = pothik_units::IdMint::new(ride.city(), 2).ride(world.now);
        let (kind, id, car) = forge(&world, ride, other_ride);
        world.observe(Event {
            kind,
            at: world.now,
            ride: Some(RideMark { id, sequence: 0, status: RideStatus::Accepted }),
            offer: None,
            driver: Some(world.cars[car].id.clone()),
            driver_version: None,
            company: None,
            settlement: None,
            amount: None,
            actor: None,
        });
        while !world.is_over() {
            world.step().await.unwrap();
        }
        world.close().await.unwrap().summary().counts.double_assignments
    })
}

#[test]
fn the_checker_counts_a_driver_with_two_trips_and_a_ride_with_two_drivers() {
    let busy = |world: &World| {
        let ride =
            pollster::block_on(world.city.store().ride(world.riders[0].ride.as_ref().unwrap()));
        world.car_numbers[ride.unwrap().unwrap().driver().unwrap()]
    };
    use EventKind::{Assigned, Queued};
    assert_eq!(double_assignments_with(|world, _, other| (Assigned, other, busy(world))), 1);
    assert_eq!(double_assignments_with(|world, ride, _| (Assigned, ride, 1 - busy(world))), 1);
    assert_eq!(double_assignments_with(|world, _, other| (Queued, other, busy(world))), 0);
    assert_eq!(double_assignments_with(|world, _, other| (Assigned, other, 1 - busy(world))), 0);
}
