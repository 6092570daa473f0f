use pothik_geo::Position;
use pothik_rides::{CancelledBy, FareLineKind, PaymentMethod, PaymentStatus, Pricing, RideStatus};
use pothik_units::{
    Attribute, CityId, Currency, DriverId, QuoteId, RideId, RiderId, Timestamp, VehicleClass,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{Canceller, LatLon, LineKind, Method, PriceKind, Settlement, Status, Time};

/// It carries no price, so a client cannot change one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Booking {
    pub quote_id: String,
    #[serde(default = "cash")]
    #[schema(value_type = Method)]
    pub payment: String,
}

fn cash() -> String {
    PaymentMethod::Cash.to_string()
}

impl Booking {
    pub fn cash(quote: &QuoteId) -> Self {
        Self { quote_id: quote.to_string(), payment: cash() }
    }
}

/// Where a command left the ride.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RideReceipt {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    #[schema(value_type = Status)]
    pub status: RideStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ride {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = Status)]
    pub status: RideStatus,
    pub version: u64,
    /// For staff only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub rider_id: Option<RiderId>,
    #[serde(flatten)]
    pub trip: Trip,
    pub driver: Option<RideDriver>,
    /// Whether the driver must finish another trip first.
    pub queued: bool,
    #[schema(value_type = Method)]
    pub payment: PaymentMethod,
    #[schema(value_type = Settlement)]
    pub payment_status: PaymentStatus,
    /// What is charged. Null until the trip is complete.
    pub fare: Option<Fare>,
    #[schema(value_type = Time)]
    pub booked_at: Timestamp,
    #[schema(value_type = Option<Time>)]
    pub promised_pickup_at: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    pub arrived_at: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    pub started_at: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    pub ended_at: Option<Timestamp>,
    #[schema(value_type = Option<Canceller>)]
    pub cancelled_by: Option<CancelledBy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RidePage {
    /// Oldest first.
    pub rides: Vec<Ride>,
    /// Null on the last page.
    #[schema(value_type = Option<String>)]
    pub next_cursor: Option<RideId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RidesQuery {
    /// One of the active statuses. Without it, every active ride is listed.
    #[param(value_type = Option<Status>)]
    pub status: Option<RideStatus>,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<RideId>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HistoryPage {
    /// Newest first.
    pub rides: Vec<Ride>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    /// Cities that did not answer, whose rides this page lacks.
    #[schema(value_type = Vec<String>)]
    pub missing_cities: Vec<CityId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    pub limit: Option<usize>,
}

/// What was asked for and quoted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trip {
    #[schema(value_type = LatLon)]
    pub pickup: Position,
    #[schema(value_type = Vec<LatLon>)]
    pub via: Vec<Position>,
    #[schema(value_type = LatLon)]
    pub dropoff: Position,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub seats: u8,
    #[schema(value_type = Vec<String>)]
    pub attributes: Vec<Attribute>,
    #[schema(value_type = PriceKind)]
    pub pricing: Pricing,
    pub quoted_fare: Fare,
    pub surge: f64,
    pub distance_m: u32,
    pub duration_s: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RideDriver {
    #[schema(value_type = String)]
    pub id: DriverId,
    pub name: String,
    pub plate: String,
    pub rating: Option<f32>,
}

/// In minor units. The lines sum to the total.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fare {
    pub total: i64,
    #[schema(value_type = String)]
    pub currency: Currency,
    pub lines: Vec<FareLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FareLine {
    #[schema(value_type = LineKind)]
    pub kind: FareLineKind,
    pub amount: i64,
}

/// Both fields are null when the rider has no active ride.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RiderStatus {
    #[schema(value_type = Option<String>)]
    pub ride_id: Option<RideId>,
    pub ride: Option<Ride>,
}

/// The optional body of `arrive`, `start` and `complete`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StepRequest {
    /// 0, the default, is the pickup; 1 is the first `via`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<u8>,
    /// For a step taken offline. The server keeps it between the step before and now.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Time>)]
    pub occurred_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelRequest {
    /// The ride's version as last read; the cancel is refused if it has changed since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignRequest {
    #[schema(value_type = String)]
    pub driver_id: DriverId,
    /// The ride's version as last read.
    pub version: u64,
}

/// The rider's own position, for the driver who is coming.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RiderLocation {
    pub lat: f64,
    pub lon: f64,
}
