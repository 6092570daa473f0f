use async_trait::async_trait;
use pothik_traffic::Closure;
use pothik_units::Timestamp;

use super::StoreResult;

/// The part of a city's store that keeps road closures. A closure never changes, but for being lifted.
#[async_trait]
pub trait ClosureStore: Send + Sync {
    /// Does nothing if its id is taken.
    async fn add_closure(&self, closure: &Closure) -> StoreResult<()>;
    /// Does nothing if it is unknown, or already lifted.
    async fn lift_closure(&self, id: &str, now: Timestamp) -> StoreResult<()>;
    async fn closure(&self, id: &str) -> StoreResult<Option<Closure>>;
    /// Of those that are in force or still to come, in order.
    async fn open_closure_ids(&self, now: Timestamp) -> StoreResult<Vec<String>>;
}
