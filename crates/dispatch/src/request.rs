use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{Attribute, DriverId, RideId, Timestamp, VehicleClass};

use crate::Explanation;

/// A ride that has no driver and no open offer.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub ride: RideId,
    pub pickup: Position,
    pub vehicle: VehicleClass,
    pub seats: u8,
    pub attributes: Vec<Attribute>,
    pub waiting_since: Timestamp,
    /// When the search ends without a driver.
    pub gives_up_at: Timestamp,
    /// Declined or cancelled this ride: never asked again.
    pub refused_by: Vec<DriverId>,
    /// Let an offer of this ride expire: asked again only after everyone else.
    pub timed_out: Vec<DriverId>,
    /// Have claimed a booking that this ride would make them late for.
    pub booked_ahead: Vec<DriverId>,
    /// Rounds of offers so far.
    pub rounds: u32,
}

/// What a ride requires of a vehicle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Needs<'a> {
    pub vehicle: &'a VehicleClass,
    pub seats: u8,
    pub attributes: &'a [Attribute],
}

impl Request {
    pub fn needs(&self) -> Needs<'_> {
        Needs { vehicle: &self.vehicle, seats: self.seats, attributes: &self.attributes }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub driver: DriverId,
    /// To the pickup, any unfinished trip included.
    pub eta: Duration,
    /// For a back-to-back offer: how long the driver's trip should still take.
    pub free_in: Option<Duration>,
}

/// One round of offers for one ride. No driver is in two proposals' `offers`.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub ride: RideId,
    /// Best first: one, or several for a broadcast.
    pub offers: Vec<Choice>,
    /// The next best, whom this window gave to nobody: for when a commit finds a driver taken.
    pub fallbacks: Vec<Choice>,
    pub explanation: Explanation,
}
