use async_trait::async_trait;
use pothik_geo::{Heading, Position};
use pothik_units::{DriverId, RideId, Timestamp};

use super::StoreResult;

/// A fix of a ride's driver. Positions are kept to ten-millionths of a degree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TripFix {
    /// On the server's clock.
    pub at: Timestamp,
    /// On the phone's clock. With the position, it identifies a fix that is sent again.
    pub phone_at: Timestamp,
    pub position: Position,
    pub accuracy_m: Option<f32>,
    pub speed_mps: Option<f32>,
    pub heading: Option<Heading>,
    /// Whether fares and traces may use it.
    pub plausible: bool,
}

/// The time for which a ride was a driver's current one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TripSpan {
    pub ride: RideId,
    pub from: Timestamp,
    pub until: Option<Timestamp>,
}

/// The part of a city's store that keeps where trips went.
#[async_trait]
pub trait TripStore: Send + Sync {
    /// One durable write for many trips. A fix that is already stored is skipped.
    async fn append_fixes(&self, fixes: &[(RideId, TripFix)]) -> StoreResult<()>;
    /// Oldest first.
    async fn fixes(&self, ride: &RideId) -> StoreResult<Vec<TripFix>>;
    /// The driver's spans that had not ended before `since`, oldest first.
    async fn trip_spans(&self, driver: &DriverId, since: Timestamp) -> StoreResult<Vec<TripSpan>>;
}
