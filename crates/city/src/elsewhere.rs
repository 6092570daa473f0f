//! Positions that drivers sent to other nodes.
//!
//! A node that follows the location stream has them all in its index. Any other gathers from the
//! shared copy what a search is about to need, and then searches its own index in just the same way.

use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use pothik_dispatch::Request;
use pothik_fleet::{Fix, NearQuery, Verdict};
use pothik_geo::{Geohash, Position};
use pothik_units::{DriverId, Timestamp, VehicleClass};

use crate::City;
use crate::ports::{SharedPositions, StreamedFix, Topic, TripFix};

/// A rider sees where their car last was, however long ago.
const KEEP_ON_A_RIDE: Duration = Duration::from_hours(1);
/// The copy examines all of the area that it is asked about, so a search starts small.
const FIRST_RADIUS_M: f64 = 500.0;
const WIDENING: usize = 3;
const MOST_GATHERED: usize = 16_384;
const REQUESTS_PER_WINDOW: usize = 1024;
const CONCURRENT_SEARCHES: usize = 16;

impl City {
    /// Says whether the index follows the location stream just now. It does until told otherwise.
    pub fn set_has_every_fix(&self, has_every_fix: bool) {
        self.has_every_fix.store(has_every_fix, Ordering::Relaxed);
    }

    /// Takes a fix from the location stream. Returns whether it was news.
    pub fn adopt(&self, StreamedFix { driver, fix, .. }: &StreamedFix) -> bool {
        let has_moved = fix.plausible && self.fleet().adopt(driver, &live_fix(fix));
        if has_moved {
            let standing = self.roster.standing(driver);
            for ride in [standing.current, standing.next].into_iter().flatten() {
                self.ports.push.wake_here(&Topic::Ride(ride));
            }
        }
        has_moved
    }

    pub(crate) fn share_position(
        &self,
        shared: &dyn SharedPositions,
        driver: &DriverId,
        fix: TripFix,
        now: Timestamp,
    ) {
        let seen = self.fleet().with_car(driver, now, |car| {
            (car.duty.vehicle.clone(), car.duty.state.has_ride(), car.live.heading)
        });
        if let Some((vehicle, has_ride, heading)) = seen {
            let keep_for = if has_ride { KEEP_ON_A_RIDE } else { Duration::ZERO };
            shared.put_driver(driver, &vehicle, TripFix { heading, ..fix }, keep_for);
        }
    }

    /// `None` while the index needs no help.
    fn copy_to_gather_from(&self) -> Option<&dyn SharedPositions> {
        self.ports.positions.as_deref().filter(|_| !self.has_every_fix.load(Ordering::Relaxed))
    }

    pub(crate) async fn gather_driver(&self, driver: &DriverId) {
        if let Some(shared) = self.copy_to_gather_from()
            && let Some(fix) = shared.driver(driver).await
        {
            self.fleet().adopt(driver, &live_fix(&fix));
        }
    }

    /// Call it before searching the fleet.
    pub async fn gather_near(&self, query: &NearQuery, now: Timestamp) {
        let Some(shared) = self.copy_to_gather_from() else { return };
        let is_asked_for =
            |class: &&VehicleClass| query.vehicle.as_ref().is_none_or(|v| v == *class);
        for vehicle in self.setup.tariffs.keys().filter(is_asked_for) {
            self.gather_class(shared, vehicle, query, now).await;
        }
    }

    /// Call it before a look at the whole fleet. Returns false if there were too many cars, and
    /// those farthest from `centre` were left out.
    pub(crate) async fn gather_all(&self, centre: Position, now: Timestamp) -> bool {
        let Some(shared) = self.copy_to_gather_from() else { return true };
        let bounds = self.setup.roads.map().bounds();
        let radius_m = centre.distance_m(bounds.centre())
            + bounds.south_west().distance_m(bounds.north_east());
        let mut is_whole = true;
        for vehicle in self.setup.tariffs.keys() {
            let found = shared.drivers_near(vehicle, centre, radius_m, MOST_GATHERED, now).await;
            is_whole &= found.len() < MOST_GATHERED;
            for (driver, fix) in &found {
                self.fleet().adopt(driver, &live_fix(fix));
            }
        }
        is_whole
    }

    /// The copy knows nothing of who is free, so the search widens until it has passed enough who are.
    async fn gather_class(
        &self,
        shared: &dyn SharedPositions,
        vehicle: &VehicleClass,
        query: &NearQuery,
        now: Timestamp,
    ) {
        // Riders' searches put cars on a grid first, which can bring in one from this much further out.
        let slack_m = 2.0 * Geohash::reach_m(self.setup.positions.rider_grid_geohash_length);
        let farthest_m = query.radius_m + slack_m;
        let (mut radius_m, mut most) = (FIRST_RADIUS_M.min(farthest_m), query.limit * WIDENING);
        loop {
            let found = shared.drivers_near(vehicle, query.centre, radius_m, most, now).await;
            let last = found.last().filter(|_| found.len() >= most);
            let cut_off_m = last.map(|(_, fix)| query.centre.distance_m(fix.position));
            for (driver, fix) in &found {
                self.fleet().adopt(driver, &live_fix(fix));
            }
            let sure_m = (cut_off_m.unwrap_or(radius_m) - slack_m).max(0.0);
            let sure = NearQuery { radius_m: sure_m, vehicle: Some(vehicle.clone()), ..*query };
            if self.fleet().search(&sure, now, |_| true, |_, _| ()).len() >= query.limit {
                return;
            }
            match cut_off_m {
                Some(_) if most < MOST_GATHERED => most *= WIDENING,
                None if radius_m < farthest_m => {
                    radius_m = farthest_m.min(radius_m * WIDENING as f64);
                }
                _ => return,
            }
        }
    }

    pub(crate) async fn gather_for_pickup(
        &self,
        pickup: Position,
        vehicle: &VehicleClass,
        now: Timestamp,
    ) {
        if self.copy_to_gather_from().is_some()
            && let Ok(router) = self.router(vehicle)
        {
            let settings = &self.setup.dispatch;
            let radius_m = router.top_speed_mps() * settings.longest_pickup.as_secs_f64();
            let query =
                NearQuery::available(pickup, radius_m, settings.candidates, Some(vehicle.clone()));
            self.gather_near(&query, now).await;
        }
    }

    /// Keeps offers going, oldest request first, while the location stream is down.
    pub(crate) async fn gather_for_requests(&self, requests: &[Request], now: Timestamp) {
        if self.copy_to_gather_from().is_some() {
            let searches = stream::iter(requests.iter().take(REQUESTS_PER_WINDOW));
            searches
                .for_each_concurrent(CONCURRENT_SEARCHES, |request| {
                    self.gather_for_pickup(request.pickup, &request.vehicle, now)
                })
                .await;
        }
    }
}

fn live_fix(fix: &TripFix) -> Fix {
    let TripFix { at, phone_at, position, accuracy_m, speed_mps, heading, .. } = *fix;
    Fix { at, phone_at, position, accuracy_m, speed_mps, heading, verdict: Verdict::Live }
}
