use std::fmt;
use std::time::Duration;

use pothik_units::{DriverId, OfferId, RideId, RiderId, Timestamp};

use crate::DriverProfile;

/// Who is asking, as far as ownership goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Rider(RiderId),
    Driver(DriverId),
    /// An operator, admin or service, by a name that no other one has.
    Staff(String),
}

impl fmt::Display for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rider(rider) => write!(formatter, "rider:{rider}"),
            Self::Driver(driver) => write!(formatter, "driver:{driver}"),
            Self::Staff(name) => write!(formatter, "staff:{name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OfferTerms {
    pub id: OfferId,
    pub driver: DriverId,
    pub pickup_eta: Duration,
    /// How long the driver's running trip should still take, for a back-to-back offer.
    pub free_in: Option<Duration>,
}

/// What a driver reports along a ride. Stop 0 is the pickup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Arrive { stop: u8 },
    Start { stop: u8 },
    Complete,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// One round of offers, all or none.
    Offer {
        ride: RideId,
        offers: Vec<OfferTerms>,
    },
    Accept {
        ride: RideId,
        offer: OfferId,
        driver: DriverId,
    },
    Decline {
        ride: RideId,
        offer: OfferId,
        driver: DriverId,
    },
    /// Staff choose the driver, in place of any that the ride has.
    Assign {
        ride: RideId,
        driver: DriverId,
        seen_version: Option<u64>,
        pickup_eta: Option<Duration>,
    },
    Advance {
        ride: RideId,
        driver: DriverId,
        step: Step,
        occurred_at: Option<Timestamp>,
    },
    Cancel {
        ride: RideId,
        caller: Caller,
        seen_version: Option<u64>,
    },
    /// Applies whichever of the ride's deadlines have passed.
    Expire {
        ride: RideId,
    },
    Register {
        driver: DriverId,
        profile: DriverProfile,
    },
    Retire {
        driver: DriverId,
    },
    GoOnline {
        driver: DriverId,
    },
    GoOffline {
        driver: DriverId,
    },
    SetLastRide {
        driver: DriverId,
        last_ride: bool,
    },
}

impl Command {
    /// The ride that it is about.
    pub fn ride(&self) -> Option<&RideId> {
        match self {
            Self::Offer { ride, .. }
            | Self::Accept { ride, .. }
            | Self::Decline { ride, .. }
            | Self::Assign { ride, .. }
            | Self::Advance { ride, .. }
            | Self::Cancel { ride, .. }
            | Self::Expire { ride } => Some(ride),
            Self::Register { .. }
            | Self::Retire { .. }
            | Self::GoOnline { .. }
            | Self::GoOffline { .. }
            | Self::SetLastRide { .. } => None,
        }
    }
}
