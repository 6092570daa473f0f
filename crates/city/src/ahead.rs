//! Watching the rides that are booked ahead, as their time comes near.

use std::time::Duration;

use futures_util::future::join_all;
use pothik_rides::{Command, Ride, RideStatus, Scope};
use pothik_units::Timestamp;

use crate::{Call, City, CityResult};

/// No driver is expected to be further than this from a pickup that they have claimed.
const HORIZON: Duration = Duration::from_mins(90);
const PAGE_RIDES: u32 = 200;

impl City {
    /// Releases each whose car must now set off, and flags those at risk. It needs the cars' positions,
    /// so the dispatcher calls it. Without one, a ride is still released at its own deadline.
    pub async fn review_bookings(&self, now: Timestamp) -> CityResult<()> {
        let (mut after, mut outcome) = (None, Ok(()));
        loop {
            let page = self
                .store()
                .records()
                .bookings_ahead(after.as_ref(), now + HORIZON, PAGE_RIDES)
                .await?;
            after =
                page.get(PAGE_RIDES as usize - 1).map(|last| (last.wanted_at(), last.id.clone()));
            // One ride's failure holds up no other.
            let results = join_all(page.into_iter().map(|ride| self.review(ride, now))).await;
            outcome = results.into_iter().fold(outcome, Result::and);
            if after.is_none() {
                return outcome;
            }
        }
    }

    async fn review(&self, ride: Ride, now: Timestamp) -> CityResult<()> {
        if !matches!(
            ride.status,
            RideStatus::Requested | RideStatus::Matching | RideStatus::Accepted
        ) {
            return Ok(());
        }
        let (id, driver) = (ride.id.clone(), ride.driver().cloned());
        let pickup_eta = match (&driver, self.router(&ride.needs.vehicle)) {
            (Some(driver), _) => self.eta_to_next_stop(driver, &ride).await?,
            (None, Ok(router)) => self.pickup_eta(&router, ride.pickup(), &ride.needs, now).await,
            (None, Err(_)) => None,
        };
        let longest_pickup = self.setup.dispatch.longest_pickup;
        let command = Command::Review { ride: id.clone(), driver, pickup_eta, longest_pickup };
        // Most reviews change nothing, which the row at hand can tell.
        let scope = Scope { rides: [(id, Some(ride))].into(), ..Scope::default() };
        if !self.prepare_command(&command, scope, now).await?.0.is_empty() {
            self.run(&Call::by_the_city(now), command).await?;
        }
        Ok(())
    }
}
