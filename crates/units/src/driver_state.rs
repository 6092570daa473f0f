use serde::{Deserialize, Serialize};

/// What a driver is doing, derived from their open offer and assignments.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DriverState {
    Offline,
    Available,
    Offered,
    /// On the way to a pickup, or waiting at it.
    EnRoute,
    OnTrip,
}

impl DriverState {
    /// Whether the driver's fixes belong to a ride, and so must be stored.
    pub fn has_ride(self) -> bool {
        matches!(self, Self::EnRoute | Self::OnTrip)
    }
}
