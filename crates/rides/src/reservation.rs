//! The room that a claimed booking takes in a driver's day.

use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{RideId, Timestamp};

use crate::{Ride, RideSettings};

/// How many bookings ahead a driver may have claimed, and a rider may have made.
pub const MAX_CLAIMS: usize = 20;
/// Assumed of a trip with an open destination.
const UNKNOWN_TRIP: Duration = Duration::from_mins(30);

/// When and where a ride should begin and end.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub ride: RideId,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    pub from: Position,
    pub to: Position,
}

impl Reservation {
    /// `None` for a ride that was not booked ahead.
    pub fn of(ride: &Ride) -> Option<Self> {
        Some(Self::starting(ride, ride.pickup_at?))
    }

    /// For a pickup at that time or, if it is later, at the booked one.
    pub fn starting(ride: &Ride, at: Timestamp) -> Self {
        let starts_at = ride.pickup_at.map_or(at, |booked| booked.max(at));
        let lasts = if ride.dropoff().is_some() { ride.price.duration } else { UNKNOWN_TRIP };
        let from = ride.pickup();
        Self {
            ride: ride.id.clone(),
            starts_at,
            ends_at: starts_at + lasts,
            from,
            to: ride.dropoff().unwrap_or(from),
        }
    }

    pub(crate) fn under_way(ride: &Ride, now: Timestamp) -> Self {
        let expected_start = ride.promised_pickup_at.map_or(now, |promised| promised.max(now));
        let span = Self::starting(ride, ride.started_at.unwrap_or(expected_start));
        Self { starts_at: span.starts_at.min(now), ends_at: span.ends_at.max(now), ..span }
    }

    /// Whether a driver who has finished this can be at `next` with the margin to spare.
    pub fn leaves_room_for(&self, next: &Self, settings: &RideSettings) -> bool {
        let drive_s = self.to.distance_m(next.from) * 3.6 / settings.transfer_speed_kmh;
        self.ends_at + Duration::from_secs_f64(drive_s) + settings.release_margin <= next.starts_at
    }

    pub(crate) fn clashes_with(&self, other: &Self, settings: &RideSettings) -> bool {
        !self.leaves_room_for(other, settings) && !other.leaves_room_for(self, settings)
    }
}
