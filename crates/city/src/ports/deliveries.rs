use async_trait::async_trait;
use pothik_rides::Event;
use pothik_units::Timestamp;

use super::StoreResult;

/// One reader of the feed that passes events on: a webhook's endpoint, push, or SMS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outlet {
    pub id: String,
    /// Only a webhook has one.
    pub url: Option<String>,
    /// The events up to here have been queued, or passed over.
    pub cursor: u64,
    pub is_paused: bool,
    pub created_at: Timestamp,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryState {
    Pending,
    Delivered,
    /// Given up on.
    Failed,
}

/// One event on its way through one outlet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    /// The event's place in the feed.
    pub cursor: u64,
    /// Of those that share a line, one is tried at a time, in order.
    pub line: String,
    pub state: DeliveryState,
    pub attempts: u32,
    /// Set while it is first in its line.
    pub due_at: Option<Timestamp>,
    pub tried_at: Option<Timestamp>,
    pub last_result: Option<String>,
}

/// The part of a city's store that queues and logs deliveries.
#[async_trait]
pub trait DeliveryStore: Send + Sync {
    /// Does nothing if the id is taken.
    async fn add_outlet(&self, outlet: &Outlet) -> StoreResult<()>;
    /// In id order.
    async fn outlets(&self) -> StoreResult<Vec<Outlet>>;
    /// What is `None` stays as it is.
    async fn change_outlet(
        &self,
        id: &str,
        url: Option<&str>,
        is_paused: Option<bool>,
    ) -> StoreResult<()>;
    /// With its deliveries.
    async fn remove_outlet(&self, id: &str) -> StoreResult<()>;

    /// Queues events, given by cursor and line, and moves the outlet's cursor up to `read_to`. With none,
    /// it is a replay: those that were dealt with are queued again, and the first of each line is due at once.
    async fn enqueue(
        &self,
        outlet: &str,
        events: &[(u64, String)],
        read_to: Option<u64>,
        now: Timestamp,
    ) -> StoreResult<()>;
    async fn pending_count(&self, outlet: &str) -> StoreResult<u32>;
    /// Earliest first.
    async fn deliveries_due(
        &self,
        outlet: &str,
        now: Timestamp,
        limit: u32,
    ) -> StoreResult<Vec<(Delivery, Event)>>;
    /// Stores an attempt's result. Once the delivery is no longer pending, the next in its line is due.
    async fn note_attempt(&self, outlet: &str, delivery: &Delivery) -> StoreResult<()>;
    /// Latest first.
    async fn deliveries(
        &self,
        outlet: &str,
        state: Option<DeliveryState>,
        before_cursor: u64,
        limit: u32,
    ) -> StoreResult<Vec<(Delivery, Event)>>;
    /// Deletes the log of what was dealt with before then.
    async fn purge_deliveries(&self, before: Timestamp) -> StoreResult<()>;
}
