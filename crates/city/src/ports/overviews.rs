use std::ops::Range;
use std::time::Duration;

use async_trait::async_trait;
use pothik_geo::Position;
use pothik_rides::{Channel, PaymentStatus, Ride, RideStatus, Risk};
use pothik_units::{DriverId, RideId, Timestamp};

use super::StoreResult;

/// A ride in matching.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitingRide {
    pub id: RideId,
    pub wanted_at: Timestamp,
    pub pickup: Position,
}

/// Enough of a ride to place it on the job board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RideBrief {
    pub id: RideId,
    pub status: RideStatus,
    pub wanted_at: Timestamp,
    pub promised_pickup_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub deadline: Option<Timestamp>,
    pub driver: Option<DriverId>,
    pub risk: Option<Risk>,
    pub payment_status: PaymentStatus,
}

impl From<&Ride> for RideBrief {
    fn from(ride: &Ride) -> Self {
        Self {
            id: ride.id.clone(),
            status: ride.status,
            wanted_at: ride.wanted_at(),
            promised_pickup_at: ride.promised_pickup_at,
            ended_at: ride.ended_at,
            deadline: ride.deadline(),
            driver: ride.driver().cloned(),
            risk: ride.risk,
            payment_status: ride.payment_status(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BoardScope {
    /// How many of the rides in `REQUESTED` to give, earliest first, beside those at risk.
    pub soonest_later: u32,
    /// Rides in `COMPLETED` or `NO_DRIVER` count if they were wanted since then.
    pub wanted_since: Timestamp,
    /// The latter must also have ended since then.
    pub lost_since: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BoardRows {
    /// Every active ride and those of the scope, each once, by the time wanted and then by id.
    pub rides: Vec<RideBrief>,
    /// Of all the rides in `REQUESTED`.
    pub later_count: u64,
}

/// What a set of rides have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceGroup {
    /// When they were wanted, in whole slots from the period's start.
    pub slot: u32,
    pub status: RideStatus,
    pub is_picked_up: bool,
    /// From the time wanted to the car's arrival. `None` for a street hail, and until the trip starts.
    pub wait_s: Option<u32>,
}

impl ServiceGroup {
    pub fn of(ride: &Ride, start: Timestamp, slot: Duration) -> Self {
        let is_picked_up = ride.started_at.is_some();
        let arrived_at =
            ride.arrived_at.filter(|_| is_picked_up && ride.channel != Channel::Street);
        Self {
            slot: (ride.wanted_at().since(start).as_millis() / slot.as_millis()) as u32,
            status: ride.status,
            is_picked_up,
            wait_s: arrived_at.map(|at| at.since(ride.wanted_at()).as_secs_f64().round() as u32),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceTally {
    pub group: ServiceGroup,
    pub rides: u64,
    /// Their fares or fees, in minor units.
    pub charged: i64,
}

/// The part of a city's store that shows many rides at a glance, without loading each whole.
#[async_trait]
pub trait OverviewStore: Send + Sync {
    /// By the time wanted, and then by id.
    async fn waiting_rides(&self) -> StoreResult<Vec<WaitingRide>>;
    async fn board_rows(&self, scope: BoardScope) -> StoreResult<BoardRows>;
    /// Of the rides wanted in the period, in no order.
    async fn service_tallies(
        &self,
        period: Range<Timestamp>,
        slot: Duration,
    ) -> StoreResult<Vec<ServiceTally>>;
}
