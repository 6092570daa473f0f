//! Why a ride went to whom it did.

use pothik_rides::{AssignmentEnd, OfferState};
use pothik_units::{DriverId, OfferId, RideId, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Answer, Ending, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DispatchHistory {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    /// Oldest first.
    pub rounds: Vec<DispatchRound>,
    /// Oldest first, whether by an offer or by staff.
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DispatchRound {
    pub round: u32,
    #[schema(value_type = Time)]
    pub at: Timestamp,
    /// Several for a broadcast.
    pub offers: Vec<OfferRecord>,
    /// As the dispatcher stored it: `method`, `waited_s`, `candidates`, `left_out`, `farther_for`, `queue`.
    #[schema(value_type = Object)]
    pub explanation: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OfferRecord {
    #[schema(value_type = String)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub driver_id: DriverId,
    #[schema(value_type = Answer)]
    pub state: OfferState,
    pub pickup_eta_s: u32,
    #[schema(value_type = Option<Time>)]
    pub closed_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Assignment {
    #[schema(value_type = String)]
    pub driver_id: DriverId,
    #[schema(value_type = Time)]
    pub assigned_at: Timestamp,
    #[schema(value_type = Option<Time>)]
    pub ended_at: Option<Timestamp>,
    #[schema(value_type = Option<Ending>)]
    pub end: Option<AssignmentEnd>,
}
