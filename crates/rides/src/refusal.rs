use pothik_units::{DriverId, RideId};
use serde::{Deserialize, Serialize};

use crate::RideStatus;

/// Why the rules said no. Stored in idempotency records, so it holds ids only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Refusal {
    #[error("there is no such ride")]
    RideNotFound,
    #[error("there is no such offer")]
    OfferNotFound,
    #[error("there is no such quote")]
    QuoteNotFound,
    #[error("driver {driver} is not registered in this city")]
    DriverNotFound { driver: DriverId },
    #[error("the quote has expired: ask for a new one")]
    QuoteExpired,
    #[error("the quote is already booked: ask for a new one")]
    QuoteUsed,
    #[error("the rider already has an active ride, {ride}")]
    ActiveRideExists { ride: RideId },
    #[error("the offer is no longer open")]
    OfferGone,
    #[error("that cannot be done while the ride is {status}")]
    IllegalStep { status: RideStatus },
    #[error("the ride is queued: finish the running trip first")]
    RideQueued,
    #[error("the ride has no stop {stop} for that step")]
    NoSuchStop { stop: u8 },
    #[error("the ride has changed and is now at version {version}: read it again")]
    StaleVersion { version: u64 },
    #[error("driver {driver} is offline or cannot take another ride")]
    DriverUnavailable { driver: DriverId },
    #[error(
        "the vehicle of driver {driver} lacks the class, seats or attributes that the ride needs"
    )]
    VehicleUnsuitable { driver: DriverId },
    #[error("the driver has a ride: finish or cancel it first")]
    DriverHasRide,
}
