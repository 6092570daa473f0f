use pothik_geo::Position;
use pothik_rides::Approval;
use pothik_units::{
    Attribute, CityId, DriverId, DriverState, OfferId, Phone, RideId, VehicleClass, ZoneId,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{LatLon, Standing, State};
use crate::{Fare, Problem, Trip};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Registration {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = String, example = "car")]
    pub vehicle: VehicleClass,
    pub name: String,
    pub plate: String,
    /// For passengers; by default, what the vehicle class usually has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seats: Option<u8>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub attributes: Vec<Attribute>,
    /// From 1 to 5. If left out, it stays as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<f32>,
    /// For staff and masked calls. Riders never see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub phone: Option<Phone>,
    /// Printed on receipts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tax_number: Option<String>,
    /// If left out, a new driver is approved and any other stays as they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Standing>)]
    pub approval: Option<Approval>,
    /// The driver's version as last read, or 0 for a driver who must be new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
}

impl Registration {
    pub fn new(city: CityId, vehicle: VehicleClass, name: String, plate: String) -> Self {
        Self {
            city,
            vehicle,
            name,
            plate,
            seats: None,
            attributes: Vec::new(),
            rating: None,
            phone: None,
            tax_number: None,
            approval: None,
            version: None,
        }
    }
}

/// A driver as staff see them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Driver {
    #[schema(value_type = String)]
    pub id: DriverId,
    #[schema(value_type = String)]
    pub city: CityId,
    pub version: u64,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub name: String,
    pub plate: String,
    pub seats: u8,
    #[schema(value_type = Vec<String>)]
    pub attributes: Vec<Attribute>,
    /// Riders' ratings, which start from the one in the registration.
    pub rating: Option<f32>,
    pub ratings: u32,
    #[schema(value_type = Option<String>)]
    pub phone: Option<Phone>,
    pub tax_number: Option<String>,
    #[schema(value_type = Standing)]
    pub approval: Approval,
    /// In minor units. Below zero they owe the firm.
    pub balance: i64,
    #[schema(value_type = State)]
    pub state: DriverState,
    #[schema(value_type = Option<String>)]
    pub ride_id: Option<RideId>,
    #[schema(value_type = Option<String>)]
    pub next_ride_id: Option<RideId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DriverPage {
    pub drivers: Vec<Driver>,
    /// Null on the last page.
    #[schema(value_type = Option<String>)]
    pub next_cursor: Option<DriverId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DriversQuery {
    /// Part of a name, id, plate or phone number.
    pub q: Option<String>,
    #[param(value_type = Option<Standing>)]
    pub approval: Option<Approval>,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub cursor: Option<DriverId>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// Checks the rows, and stores nothing.
    pub preview: Option<bool>,
    /// For a sheet with no such column.
    #[param(value_type = Option<String>)]
    pub vehicle: Option<VehicleClass>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    pub imported: usize,
    pub refused: usize,
    pub ignored_columns: Vec<String>,
    pub rows: Vec<ImportedRow>,
}

/// One of `registration` and `problem` is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportedRow {
    /// Of the file, from 1.
    pub line: u64,
    pub id: String,
    /// How the row was read.
    pub registration: Option<Registration>,
    pub problem: Option<Problem>,
}

/// What a driver's app shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DriverStatus {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub name: String,
    pub plate: String,
    #[schema(value_type = State)]
    pub state: DriverState,
    pub offer: Option<Offer>,
    #[schema(value_type = Option<String>)]
    pub ride_id: Option<RideId>,
    /// The ride that follows the running one.
    #[schema(value_type = Option<String>)]
    pub next_ride_id: Option<RideId>,
    /// The bookings that they have claimed, earliest first.
    #[schema(value_type = Vec<String>)]
    pub claimed_ride_ids: Vec<RideId>,
    pub last_ride: bool,
    #[schema(value_type = Standing)]
    pub approval: Approval,
    /// In minor units. Below zero they owe the firm.
    pub balance: i64,
    /// Whether they get no offers until they settle.
    pub over_debt_limit: bool,
    pub queue: Option<QueuePlace>,
    /// Where the driver is more likely to get a ride.
    #[serde(rename = "move")]
    pub suggestion: Option<Suggestion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Offer {
    #[schema(value_type = String)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub ride_id: RideId,
    pub pickup_eta_min: u32,
    pub pickup_eta_s: u32,
    /// Count down from when it arrives: the phone's clock may be wrong.
    pub expires_in_s: u32,
    /// Whether the ride would follow the driver's running trip.
    pub back_to_back: bool,
    /// As quoted.
    pub fare: Fare,
    #[serde(flatten)]
    pub trip: Trip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OfferReceipt {
    #[schema(value_type = String)]
    pub ride_id: RideId,
}

/// A driver's place in the queue of an airport, station or rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuePlace {
    #[schema(value_type = String)]
    pub zone: ZoneId,
    /// 1 is next.
    pub place: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    #[schema(value_type = LatLon)]
    pub to: Position,
    /// The drive there, from where the car was when it was suggested.
    pub eta_s: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LastRide {
    /// Take no further ride, and go offline after this one. False takes that back.
    pub last_ride: bool,
}

impl Default for LastRide {
    fn default() -> Self {
        Self { last_ride: true }
    }
}
