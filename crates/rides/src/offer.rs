//! The rows that tie a ride to drivers.

use std::time::Duration;

use pothik_units::{DriverId, OfferId, Timestamp, VehicleId};

use crate::named_enum;

named_enum!(
    "snake_case",
    OfferState {
        Open,
        Accepted,
        Declined,
        Expired,
        /// Taken back: another driver won, the ride was cancelled, or the driver went offline.
        Withdrawn,
    }
);

/// A lease on a driver: while it is open they get no other offer.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub id: OfferId,
    pub driver: DriverId,
    /// Counts from 1. A broadcast's offers share a round.
    pub round: u32,
    pub state: OfferState,
    pub pickup_eta: Duration,
    /// When the driver's running trip should end, for a back-to-back offer.
    pub free_at: Option<Timestamp>,
    pub offered_at: Timestamp,
    pub expires_at: Timestamp,
    pub closed_at: Option<Timestamp>,
}

impl Offer {
    pub fn is_open(&self) -> bool {
        self.state == OfferState::Open
    }
}

named_enum!(
    "snake_case",
    Slot {
        Current,
        /// Queued behind the driver's running trip.
        Next,
        /// Claimed ahead, and not released yet.
        Reserved,
    }
);

named_enum!(
    "snake_case",
    AssignmentEnd {
        Completed,
        RideCancelled,
        DriverCancelled,
        /// The trip ahead of it ran too late.
        Overrun,
        /// Staff took the ride away, or an edit did.
        Reassigned,
        /// A claim became the driver's current or next ride.
        Released,
        /// The driver could not go when the time came, or is no longer approved.
        ClaimLapsed,
    }
);

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub driver: DriverId,
    pub vehicle: VehicleId,
    pub slot: Slot,
    pub assigned_at: Timestamp,
    /// When it became the driver's current ride.
    pub current_at: Option<Timestamp>,
    /// When it goes back to matching, should it still be queued.
    pub overrun_at: Option<Timestamp>,
    pub ended: Option<(Timestamp, AssignmentEnd)>,
    /// Set when the ride ended in their hands.
    pub papers: Option<Box<Papers>>,
}

/// What a receipt says of a driver, as it was at the time.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Papers {
    pub plate: String,
    pub tax_number: Option<String>,
}
