//! Each finished trip's driven route, kept in step with its fixes.

use pothik_rides::{Ride, RideStatus};
use pothik_traffic::{FinishedTrip, TraceFix};

use crate::ports::{TripFix, TripRoute};
use crate::{City, CityError, CityResult};

/// Phones claim more accuracy than they have among buildings.
const BEST_ACCURACY_M: f32 = 8.0;
/// A slower vehicle's heading is noise.
const LEAST_SPEED_FOR_A_HEADING_MPS: f32 = 2.0;

pub(super) fn trace_fix(fix: &TripFix) -> TraceFix {
    TraceFix {
        position: fix.position,
        at: Some(fix.at),
        accuracy_m: fix.accuracy_m.map(|accuracy_m| accuracy_m.max(BEST_ACCURACY_M)),
        heading: fix.heading.filter(|_| fix.speed_mps >= Some(LEAST_SPEED_FOR_A_HEADING_MPS)),
    }
}

impl City {
    /// From the start of the trip to its end, by every fix stored so far. The stored route is
    /// returned as it is unless fixes have come since, so a newer map changes no past trip.
    pub async fn driven_route(&self, ride: &Ride) -> CityResult<TripRoute> {
        let Some((started_at, ended_at)) = ride.started_at.zip(ride.ended_at) else {
            return Err(CityError::NoFinishedTrip);
        };
        let mut fixes = self.store().fixes(&ride.id).await?;
        fixes.retain(|fix| fix.plausible && (started_at..=ended_at).contains(&fix.at));
        let fix_count = fixes.len() as u32;
        if let Some(stored) =
            self.store().trip_route(&ride.id).await?.filter(|stored| stored.fix_count >= fix_count)
        {
            return Ok(stored);
        }
        let fixes: Vec<TraceFix> = fixes.iter().map(trace_fix).collect();
        let is_complete = ride.status != RideStatus::Cancelled;
        let not_reached = if is_complete { 0 } else { ride.stops_ahead().len() };
        let stops = &ride.stops[..ride.stops.len() - not_reached];
        let trip = FinishedTrip { stops, is_complete, started_at, ended_at, fixes: &fixes };
        let driven = trip.driven_route(&self.router(&ride.needs.vehicle)?);
        let route = TripRoute::new(fix_count, driven);
        self.store().put_trip_route(&ride.id, &route).await?;
        Ok(route)
    }
}
