//! What a dispatch desk sees of the whole city, and of one ride's past.

use pothik_rides::{Concern, EventKind, RideStatus};
use pothik_units::{Currency, DriverId, DriverState, RideId, Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{Change, State, Status, Time, Trouble};
use crate::{Ride, RideDriver};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ViewQuery {
    /// West, south, east and north, with commas between. The whole map, if left out.
    #[param(example = "90.35,23.72,90.43,23.82")]
    pub bbox: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LiveMap {
    /// Those in view. Empty when there are over 500, and `clusters` stand for them.
    pub cars: Vec<LiveCar>,
    pub clusters: Vec<LiveCluster>,
    /// The 500 in view who have waited longest for a driver.
    pub waiting: Vec<LiveRider>,
    pub totals: LiveTotals,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LiveCar {
    /// The driver's.
    #[schema(value_type = String)]
    pub id: DriverId,
    pub lat: f64,
    pub lon: f64,
    /// Degrees clockwise from north.
    pub hdg: Option<f32>,
    /// In m/s.
    pub spd: Option<f32>,
    #[schema(value_type = State)]
    pub state: DriverState,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    /// Since the fix was taken.
    pub age_s: f64,
    #[schema(value_type = Option<String>)]
    pub ride_id: Option<RideId>,
}

/// The cars in view in one cell of a grid that a pan does not move, at their mean position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LiveCluster {
    pub lat: f64,
    pub lon: f64,
    pub count: u32,
    pub available: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LiveRider {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    pub lat: f64,
    pub lon: f64,
    /// Since the time that the ride was wanted for; 0 before it.
    pub waited_s: u32,
}

/// In the whole city, whatever the view. A car counts while it has a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LiveTotals {
    pub available: usize,
    pub offered: usize,
    pub en_route: usize,
    pub on_trip: usize,
    pub waiting: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Board {
    /// `MATCHING`.
    pub waiting: BoardColumn,
    /// `REQUESTED`.
    pub later: BoardColumn,
    /// `ACCEPTED`, `ARRIVED` and `ON_TRIP`.
    pub running: BoardColumn,
    pub attention: AttentionColumn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BoardColumn {
    pub count: u64,
    /// The first 50, by the time that each was wanted for.
    pub rides: Vec<Ride>,
}

/// A ride that has not ended is in its own column too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttentionColumn {
    pub count: u64,
    /// The first 50, by reason and then by the time that each was wanted for.
    pub rides: Vec<Attention>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attention {
    #[schema(value_type = Trouble)]
    pub reason: Concern,
    pub ride: Ride,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Timeline {
    /// Oldest first.
    pub events: Vec<TimelineEvent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineEvent {
    /// When the server heard of it.
    #[schema(value_type = Time)]
    pub at: Timestamp,
    #[schema(value_type = Change)]
    pub kind: EventKind,
    /// After the event.
    #[schema(value_type = Status)]
    pub status: RideStatus,
    /// Who did it: a role and an id, such as `operator:mina`. Null for the server itself.
    pub actor: Option<String>,
    /// The driver that it concerns.
    pub driver: Option<RideDriver>,
    /// A `CancelledBy` for `cancelled`, an `AssignmentEnd` for `unassigned` and `unreserved`, a `Risk` for
    /// an `at_risk` that still holds, and the text for `message_sent`.
    pub detail: Option<String>,
    /// The fare, fee or payment that came with it, in minor units.
    pub amount: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ServiceQuery {
    /// On the city's clocks, such as `2027-03-14`. Today, if left out.
    pub date: Option<String>,
    /// From 5 to 1440; 60 if left out.
    pub every_min: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ServiceLevels {
    #[schema(value_type = String)]
    pub currency: Currency,
    pub total: ServicePeriod,
    /// They cover the day, its coming hours included.
    pub periods: Vec<ServicePeriod>,
}

/// Of the rides that were wanted from `from` to the next period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ServicePeriod {
    #[schema(value_type = Time)]
    pub from: Timestamp,
    pub booked: u64,
    /// Picked up.
    pub served: u64,
    /// Ended in `NO_DRIVER`.
    pub lost: u64,
    /// Before the pickup.
    pub cancelled: u64,
    /// `served` ÷ (`served` + `lost`).
    pub match_rate: Option<f64>,
    /// From the time wanted to the car's arrival, for those served. Street hails are left out.
    pub wait_mean_s: Option<f64>,
    pub wait_p90_s: Option<u32>,
    /// Of the completed trips, in minor units, before tips and refunds.
    pub fares: i64,
}
