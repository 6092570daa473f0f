//! What a ride's two parties may see of each other.

use std::time::Duration;

use parking_lot::Mutex;
use pothik_geo::{Heading, Position};
use pothik_rides::{Caller, Refusal, Ride};
use pothik_units::{DriverId, RideId, Timestamp};
use rustc_hash::FxHashMap;

use crate::ports::Topic;
use crate::upkeep::RIDER_POSITION_RETENTION;
use crate::{City, CityResult};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub at: Timestamp,
    pub position: Position,
    pub heading: Option<Heading>,
    pub speed_mps: Option<f32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tracking {
    /// The rider, for the driver; the car, for anyone else.
    pub other_party: Option<Sighting>,
    /// Until the car reaches the ride's next stop.
    pub eta: Option<Duration>,
}

/// Held in memory only, and only while the ride is active.
#[derive(Default)]
pub(crate) struct RiderPositions(Mutex<FxHashMap<RideId, Sighting>>);

impl RiderPositions {
    pub(crate) fn forget_older_than(&self, cutoff: Timestamp) {
        self.0.lock().retain(|_, sighting| sighting.at >= cutoff);
    }
}

impl City {
    pub async fn share_rider_position(
        &self,
        caller: &Caller,
        id: &RideId,
        position: Position,
        now: Timestamp,
    ) -> CityResult<()> {
        let Caller::Rider(_) = caller else { return Err(Refusal::RideNotFound.into()) };
        let ride = self.ride_for(caller, id).await?;
        if !ride.status.is_active() {
            return Err(Refusal::IllegalStep { status: ride.status }.into());
        }
        let sighting = Sighting { at: now, position, heading: None, speed_mps: None };
        self.rider_positions.0.lock().insert(id.clone(), sighting);
        if let Some(shared) = &self.ports.positions {
            shared.put_rider(id, sighting, RIDER_POSITION_RETENTION);
        }
        self.ports.push.wake(&Topic::Ride(ride.id));
        Ok(())
    }

    pub(crate) fn forget_rider_position(&self, ride: &RideId) {
        // Every node hears that the ride has ended, and the one that shared the position takes it back.
        let was_here = self.rider_positions.0.lock().remove(ride).is_some();
        if let Some(shared) = self.ports.positions.as_ref().filter(|_| was_here) {
            shared.forget_rider(ride);
        }
    }

    async fn rider_position(&self, ride: &RideId) -> Option<Sighting> {
        let shared = match &self.ports.positions {
            Some(shared) => shared.rider(ride).await,
            None => None,
        };
        let own = self.rider_positions.0.lock().get(ride).copied();
        shared.into_iter().chain(own).max_by_key(|sighting| sighting.at)
    }

    /// `None` before acceptance and after the end. While the ride is queued there is only an ETA,
    /// since the car's position would give away another rider's trip.
    pub async fn tracking(&self, caller: &Caller, ride: &Ride) -> CityResult<Option<Tracking>> {
        let is_shown = ride.status.is_active() && ride.is_visible_to(caller);
        let Some(assignment) = ride.live_assignment().filter(|_| is_shown) else {
            return Ok(None);
        };
        // First, since it brings the car's position up to date.
        let eta = self.eta_to_next_stop(&assignment.driver, ride).await?;
        let other_party = match caller {
            _ if ride.is_queued() => None,
            Caller::Driver(_) => self.rider_position(&ride.id).await,
            Caller::Rider(_) | Caller::Staff(_) => {
                self.fleet().latest(&assignment.driver).map(|live| Sighting {
                    at: live.at,
                    position: live.position,
                    heading: live.heading,
                    speed_mps: live.speed_mps,
                })
            }
        };
        Ok(Some(Tracking { other_party, eta }))
    }

    /// By way of whatever is left of another trip that the driver is on.
    pub(crate) async fn eta_to_next_stop(
        &self,
        driver: &DriverId,
        ride: &Ride,
    ) -> CityResult<Option<Duration>> {
        self.gather_driver(driver).await;
        let running =
            match self.roster.standing(driver).current.filter(|current| *current != ride.id) {
                Some(current) => self.store().ride(&current).await?,
                None => None,
            };
        // To a driver who is not the ride's own, the next stop is the pickup.
        let next_stop =
            if ride.driver() == Some(driver) { ride.stops_ahead() } else { &ride.stops }.first();
        let stops = running.iter().flat_map(Ride::stops_ahead).chain(next_stop);
        let (Some(live), Ok(router)) =
            (self.fleet().latest(driver), self.router(&ride.needs.vehicle))
        else {
            return Ok(None);
        };
        let limit_m = self.setup.rides.max_snap_distance_m;
        let drive = || {
            let (mut from, mut eta) =
                (router.snap_car(live.position, live.heading, limit_m)?, Duration::ZERO);
            for stop in stops {
                let to = router.snap_stop(*stop, limit_m)?;
                eta += router.durations_to(&[from], &to).pop()??;
                from = to;
            }
            Some(eta)
        };
        Ok(drive())
    }
}
