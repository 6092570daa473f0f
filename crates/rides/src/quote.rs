use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{Attribute, QuoteId, RiderId, Timestamp, VehicleClass, seconds};
use serde::{Deserialize, Serialize};

use crate::{Fare, Surge, named_enum};

/// What a ride requires of a vehicle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    pub vehicle: VehicleClass,
    pub seats: u8,
    pub attributes: Vec<Attribute>,
}

impl Needs {
    /// One seat and nothing special.
    pub fn any(vehicle: VehicleClass) -> Self {
        Self { vehicle, seats: 1, attributes: Vec::new() }
    }
}

named_enum!(
    "snake_case",
    Pricing {
        /// The rider pays what was quoted.
        Upfront,
    }
);

/// A quoted fare and what it was worked out from. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub pricing: Pricing,
    pub fare: Fare,
    pub surge: Surge,
    pub tariff_version: u32,
    pub distance_m: u32,
    #[serde(with = "seconds", rename = "duration_s")]
    pub duration: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub id: QuoteId,
    pub rider: RiderId,
    pub needs: Needs,
    /// The pickup, any stops on the way, and the drop-off.
    pub stops: Vec<Position>,
    pub price: Price,
    pub expires_at: Timestamp,
}
