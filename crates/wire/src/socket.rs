//! The driver's socket: JSON text frames, told apart by `t`.

use pothik_rides::Approval;
use pothik_units::{DriverState, RideId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Standing, State};
use crate::{DriverStatus, LocationReport, Offer, Problem, QueuePlace, Ride, Suggestion};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "t", rename_all = "snake_case")]
pub enum FromDriver {
    Loc(LocationReport),
    Accept { offer_id: String },
    Decline { offer_id: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "t", rename_all = "snake_case")]
pub enum ToDriver {
    /// The first message: all that the app needs to carry on after a reconnect.
    Snapshot {
        #[serde(flatten)]
        status: Box<DriverStatus>,
        rides: Vec<Ride>,
    },
    Offer(Box<Offer>),
    /// The offer was declined, ran out or was taken back.
    OfferGone {
        offer_id: String,
    },
    /// The ride is the driver's, now or after the running trip.
    Assigned {
        #[schema(value_type = String)]
        ride_id: RideId,
    },
    /// The ride is no longer the driver's: they cancelled, or it went to another.
    Unassigned {
        #[schema(value_type = String)]
        ride_id: RideId,
    },
    /// One of the driver's rides has changed.
    Ride(Box<Ride>),
    State {
        #[schema(value_type = State)]
        state: DriverState,
        last_ride: bool,
    },
    /// The driver's approval, balance or claimed bookings have changed.
    Standing {
        #[schema(value_type = Standing)]
        approval: Approval,
        balance: i64,
        over_debt_limit: bool,
        #[schema(value_type = Vec<String>)]
        claimed_ride_ids: Vec<RideId>,
    },
    /// A trip's fixes up to `seq` are stored.
    Ack {
        seq: u64,
    },
    /// How often to report.
    Rate {
        #[serde(serialize_with = "crate::whole_if_possible")]
        every_s: f64,
    },
    Move(Suggestion),
    /// The last suggestion no longer holds.
    MoveGone,
    /// Null on leaving the queue.
    Queue {
        queue: Option<QueuePlace>,
    },
    Error(Problem),
    /// A message from a newer server, which a client ignores.
    #[serde(other, skip_serializing)]
    Unknown,
}
