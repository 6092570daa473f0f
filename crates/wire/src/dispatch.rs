//! Why a ride went to whom it did.

use pothik_dispatch::{Exclusion, Method};
use pothik_rides::{AssignmentEnd, OfferState};
use pothik_units::{DriverId, OfferId, RideId, Timestamp, ZoneId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Answer, Ending, Matching, Time, Unfit};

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
    pub explanation: Explanation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    #[schema(value_type = Matching)]
    pub method: Method,
    /// How long the rider had waited.
    pub waited_s: u32,
    /// Drivers who could have had the ride, best first.
    pub candidates: Vec<Candidate>,
    /// Drivers nearby who could not, nearest first.
    pub left_out: Vec<LeftOut>,
    /// The ride that the best candidate went to instead.
    #[schema(value_type = Option<String>)]
    pub farther_for: Option<RideId>,
    /// The queue whose order ranked the candidates.
    #[schema(value_type = Option<String>)]
    pub queue: Option<ZoneId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    #[schema(value_type = String)]
    pub driver: DriverId,
    /// In a straight line, from the car or from its drop-off.
    pub distance_m: u32,
    pub eta_s: u32,
    /// What was compared: the ETA with the city's weights, or metres when ranking by straight line.
    pub cost: u32,
    /// For a driver on a trip: how long it should still take.
    pub free_in_s: Option<u32>,
    /// The ride that the driver was given at the same moment, if not this one.
    #[schema(value_type = Option<String>)]
    pub given_to: Option<RideId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    #[schema(value_type = String)]
    pub driver: DriverId,
    pub distance_m: u32,
    #[schema(value_type = Unfit)]
    pub reason: Exclusion,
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
