//! A street grid, and cars that drive along it at speeds of the test's choosing.

use std::time::Duration;

use fastrand::Rng;
use jiff::tz::TimeZone;
use pothik_geo::Position;
use pothik_roads::test_maps::StreetGrid;
use pothik_roads::{Leg, Roads, Router};
use pothik_traffic::{Conditions, TraceFix};
use pothik_units::{Timestamp, VehicleClass};

use crate::drives::blurred;

pub const GRID: StreetGrid = StreetGrid { columns: 21, rows: 21, block_m: 200.0 };
/// Of a residential street.
pub const USUAL_MPS: f64 = 25.0 / 3.6;

/// A Monday, in UTC.
pub fn monday(hour: f64) -> Timestamp {
    "2026-03-02T00:00:00Z".parse::<Timestamp>().unwrap() + Duration::from_secs_f64(hour * 3600.0)
}

pub fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn cars(roads: &Roads) -> Router {
    roads.router(&VehicleClass::CAR).unwrap()
}

pub fn conditions(roads: &Roads) -> Conditions {
    Conditions::new(roads, TimeZone::UTC, seconds(300))
}

pub fn leg(router: &Router, from: Position, to: Position) -> Option<Leg> {
    router.leg(&router.snap_stop(from, 300.0)?, &router.snap_stop(to, 300.0)?)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64) {
    assert!(
        (found - expected).abs() <= expected * share,
        "{found} is not within {share} of {expected}"
    );
}

/// Reports every 4 s.
pub struct Car {
    pub position: Position,
    pub now: Timestamp,
    pub noise_m: f64,
    pub fixes: Vec<TraceFix>,
    random: Rng,
}

impl Car {
    pub fn new(position: Position, now: Timestamp, seed: u64) -> Self {
        let mut car =
            Self { position, now, noise_m: 5.0, fixes: Vec::new(), random: Rng::with_seed(seed) };
        car.report();
        car
    }

    fn report(&mut self) {
        self.fixes
            .push(TraceFix::new(blurred(self.position, self.noise_m, &mut self.random), self.now));
    }

    /// In a straight line.
    pub fn drive(mut self, to: Position, speed_mps: f64) -> Self {
        let (from, start) = (self.position, self.now);
        let duration_s = from.distance_m(to) / speed_mps;
        let steps = (duration_s / 4.0).ceil() as u32;
        for share in (1..=steps).map(|step| f64::from(step) / f64::from(steps)) {
            (self.position, self.now) =
                (from.towards(to, share), start + Duration::from_secs_f64(duration_s * share));
            self.report();
        }
        self
    }

    pub fn stand(mut self, duration_s: u64) -> Self {
        for _ in 0..duration_s / 4 {
            self.now += seconds(4);
            self.report();
        }
        self
    }

    /// Whatever it does meanwhile goes unreported.
    pub fn unseen(self, doing: impl FnOnce(Self) -> Self) -> Self {
        let reported = self.fixes.len();
        let mut car = doing(self);
        car.fixes.truncate(reported);
        car
    }
}
