use std::time::Duration;

use pothik_dispatch::PickupRefusal;
use pothik_rides::Refusal;
use pothik_traffic::{UnclearLine, UnreadableSpeeds};
use pothik_units::{VehicleClass, ZoneId};

use crate::MAX_STOPS;
use crate::ports::{CommitError, StoreError};
use crate::traffic::MOST_OPEN_CLOSURES;

pub type CityResult<T> = Result<T, CityError>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CityError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("this Idempotency-Key was used for another request: use a new key")]
    KeyReused,
    #[error("the pickup is outside the service area")]
    OutsideArea,
    #[error("pickups are not allowed in {}: move the pickup", .zone.as_ref().map_or("this area", ZoneId::as_str))]
    NoPickupZone { zone: Option<ZoneId> },
    #[error("too many riders are waiting near this pickup: try again in {} s", .wait.as_secs())]
    Backlogged { wait: Duration },
    #[error(
        "{stop} is over {limit_m} m from any road where the vehicle can stop: move it nearer a street"
    )]
    FarFromRoad { stop: &'static str, limit_m: f64 },
    #[error("no road that the vehicle may use joins these stops")]
    NoRoute,
    #[error("this city has no vehicle class \"{vehicle}\": it has {known}")]
    UnknownVehicle { vehicle: VehicleClass, known: String },
    #[error(
        "a ride has up to {MAX_STOPS} stops, the pickup and drop-off included, and none on the way without a drop-off"
    )]
    StopCount,
    #[error("a pickup time lies between now and {max_days} days ahead")]
    PickupTime { max_days: u32 },
    #[error("the car has not been seen lately: give the pickup, or report a position first")]
    NoPosition,
    #[error("the tariff for {vehicle}: {problem}")]
    BadTariff { vehicle: VehicleClass, problem: String },
    #[error(
        "the city's books are kept in {kept}, so its currency cannot change: set it back, or add a new city"
    )]
    CurrencyChanged { kept: String },
    #[error("it has changed and is now at version {version}: read it again")]
    StaleVersion { version: u64 },
    #[error("a ride has a route once its trip has started and ended")]
    NoFinishedTrip,
    #[error(transparent)]
    ClosureLine(#[from] UnclearLine),
    #[error("a closure must end after it starts, and in the future")]
    ClosurePeriod,
    #[error("{MOST_OPEN_CLOSURES} closures are in force or still to come: lift some first")]
    TooManyClosures,
    #[error("there is no such closure")]
    ClosureNotFound,
    #[error(transparent)]
    LearnedSpeeds(#[from] UnreadableSpeeds),
    #[error("too many requests are changing this ride at once: try again")]
    Contended,
    #[error("another dispatcher has taken over this city")]
    Fenced,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<CommitError> for CityError {
    fn from(error: CommitError) -> Self {
        match error {
            CommitError::Conflict => Self::Contended,
            CommitError::Fenced => Self::Fenced,
            CommitError::Store(error) => error.into(),
        }
    }
}

impl From<PickupRefusal> for CityError {
    fn from(refusal: PickupRefusal) -> Self {
        match refusal {
            PickupRefusal::OutsideServiceArea => Self::OutsideArea,
            PickupRefusal::NoPickupZone(zone) => Self::NoPickupZone { zone },
        }
    }
}
