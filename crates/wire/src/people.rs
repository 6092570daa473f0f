//! What passes between a ride's people.

use pothik_geo::Position;
use pothik_rides::{Party, RideStatus};
use pothik_units::{CityId, Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::PositionEvent;
use crate::schema::{LatLon, Side, Status, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    pub text: String,
}

/// Also the data of a ride's `message` event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Message {
    /// Rises with each message of a ride, with gaps.
    pub sequence: u32,
    #[schema(value_type = Side)]
    pub from: Party,
    pub text: String,
    #[schema(value_type = Time)]
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rating {
    /// From 1 to 5.
    pub stars: u8,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ShareLink {
    /// A page that shows the trip to anyone, until it ends.
    pub url: String,
    /// For `GET /v1/shares/{token}`.
    pub token: String,
}

/// What a share link shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SharedTrip {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = Status)]
    pub status: RideStatus,
    #[schema(value_type = LatLon)]
    pub pickup: Position,
    #[schema(value_type = Option<LatLon>)]
    pub dropoff: Option<Position>,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub driver_name: Option<String>,
    pub plate: Option<String>,
    pub car: Option<PositionEvent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MaskedCall {
    /// The service's number to ring. Null when the service rings both people itself.
    pub dial: Option<String>,
}
