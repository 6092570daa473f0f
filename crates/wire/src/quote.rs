use pothik_geo::Position;
use pothik_rides::Pricing;
use pothik_units::{CityId, Currency, QuoteId, Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Fare;
use crate::schema::{LatLon, PriceKind, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct QuoteRequest {
    #[schema(value_type = LatLon)]
    pub pickup: Position,
    /// Staff may leave it out, for a caller who will direct the driver. The ride is then metered.
    #[schema(value_type = Option<LatLon>)]
    pub dropoff: Option<Position>,
    #[schema(value_type = String, example = "car")]
    pub vehicle: VehicleClass,
    /// Stops on the way, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<LatLon>>)]
    pub via: Option<Vec<Position>>,
    /// For a ride booked ahead: RFC 3339, or without an offset for the time on the city's clocks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(example = "2027-03-14T08:30")]
    pub pickup_at: Option<String>,
    /// One, if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seats: Option<u8>,
    /// What the vehicle must have, such as `wheelchair`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub attributes: Vec<pothik_units::Attribute>,
}

impl QuoteRequest {
    /// One rider, now, with no stop on the way.
    pub fn direct(pickup: Position, dropoff: Position, vehicle: VehicleClass) -> Self {
        let attributes = Vec::new();
        Self {
            pickup,
            dropoff: Some(dropoff),
            vehicle,
            via: None,
            pickup_at: None,
            seats: None,
            attributes,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quote {
    #[schema(value_type = String)]
    pub quote_id: QuoteId,
    #[schema(value_type = String)]
    pub city: CityId,
    /// In minor units. The two are equal for an upfront fare.
    pub fare_min: i64,
    pub fare_max: i64,
    #[schema(value_type = String, example = "BDT")]
    pub currency: Currency,
    #[schema(value_type = PriceKind)]
    pub pricing: Pricing,
    /// Whether the meter is a sealed one in the car.
    pub taximeter: bool,
    /// The fare by the quoted distance and time.
    pub fare: Fare,
    #[schema(value_type = Option<Time>)]
    pub pickup_at: Option<Timestamp>,
    /// The multiplier that is already in the fare; 1 without surge.
    pub surge: f64,
    /// Null with no car near, and for a pickup that is not soon.
    pub pickup_eta_min: Option<u32>,
    pub pickup_eta_s: Option<u32>,
    /// How long a match is likely to take, when requests here have piled up.
    pub backlog_wait_s: Option<u32>,
    pub expires_in_s: u32,
    pub distance_m: u32,
    pub duration_s: u32,
}
