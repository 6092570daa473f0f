//! Making a ride, and changing one.

use pothik_geo::Position;
use pothik_rides::{PaymentMethod, RideStatus};
use pothik_units::{Attribute, CompanyId, DriverId, Phone, QuoteId, RideId, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{LatLon, Method, Status};
use crate::{Problem, Trip};

/// It carries no price, so a client cannot change one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Booking {
    pub quote_id: String,
    /// Cash, if left out.
    #[schema(value_type = Option<Method>)]
    pub payment: Option<String>,
    /// With `card`. Without it, the card that was saved last.
    pub card_id: Option<String>,
    /// With `account`.
    #[schema(value_type = Option<String>)]
    pub account_id: Option<CompanyId>,
    /// Staff must give one, with a phone number.
    pub contact: Option<Contact>,
    /// To the driver.
    pub note: Option<String>,
    pub pickup_address: Option<String>,
    pub dropoff_address: Option<String>,
    /// Asks for a start code, where the city does not demand one.
    pub start_code: Option<bool>,
}

impl Booking {
    pub fn cash(quote: &QuoteId) -> Self {
        Self {
            quote_id: quote.to_string(),
            payment: Some(PaymentMethod::Cash.to_string()),
            ..Self::default()
        }
    }
}

/// The person to be picked up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Contact {
    pub name: String,
    /// Never shown to the driver.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub phone: Option<Phone>,
}

/// What is left out stays as it is. Empty text clears a note or an address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditRequest {
    /// The ride's version as last read. Staff must give it.
    pub version: Option<u64>,
    /// Answers with the ride as it would be, and changes nothing.
    pub preview: Option<bool>,
    #[schema(value_type = Option<LatLon>)]
    pub pickup: Option<Position>,
    /// All the stops on the way, those already reached included.
    #[schema(value_type = Option<Vec<LatLon>>)]
    pub via: Option<Vec<Position>>,
    #[schema(value_type = Option<LatLon>)]
    pub dropoff: Option<Position>,
    /// As in a quote.
    pub pickup_at: Option<String>,
    #[schema(value_type = Option<String>)]
    pub vehicle: Option<VehicleClass>,
    pub seats: Option<u8>,
    #[schema(value_type = Option<Vec<String>>)]
    pub attributes: Option<Vec<Attribute>>,
    #[schema(value_type = Option<Method>)]
    pub payment: Option<String>,
    pub card_id: Option<String>,
    #[schema(value_type = Option<String>)]
    pub account_id: Option<CompanyId>,
    pub contact: Option<Contact>,
    pub note: Option<String>,
    pub pickup_address: Option<String>,
    pub dropoff_address: Option<String>,
    pub waive_start_code: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StreetHail {
    /// Without it, where the car last reported from.
    #[schema(value_type = Option<LatLon>)]
    pub pickup: Option<Position>,
    #[schema(value_type = Option<LatLon>)]
    pub dropoff: Option<Position>,
    /// `cash`, the default, or `external`.
    #[schema(value_type = Option<Method>)]
    pub payment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BookingsQuery {
    /// For staff: only those that are at risk.
    pub at_risk: Option<bool>,
}

/// Rides booked ahead that a driver could claim, earliest first. A page may be short and still have a next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenBookings {
    pub bookings: Vec<OpenBooking>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenBooking {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    #[serde(flatten)]
    pub trip: Trip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RideActions {
    pub actions: Vec<RideAction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Assign,
    Unassign,
    Cancel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RideAction {
    pub ride_id: String,
    pub action: ActionKind,
    pub version: Option<u64>,
    /// For `assign`.
    #[schema(value_type = Option<String>)]
    pub driver_id: Option<DriverId>,
}

/// In the order of the actions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActionResults {
    pub results: Vec<ActionResult>,
}

/// One of `status` and `problem` is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActionResult {
    pub ride_id: String,
    #[schema(value_type = Option<Status>)]
    pub status: Option<RideStatus>,
    pub problem: Option<Problem>,
}
