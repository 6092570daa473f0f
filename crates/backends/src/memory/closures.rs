use async_trait::async_trait;
use pothik_city::ports::{ClosureStore, StoreResult};
use pothik_traffic::Closure;
use pothik_units::Timestamp;

use super::MemoryStore;

#[async_trait]
impl ClosureStore for MemoryStore {
    async fn add_closure(&self, closure: &Closure) -> StoreResult<()> {
        self.closures.lock().entry(closure.id.clone()).or_insert_with(|| closure.clone());
        Ok(())
    }

    async fn lift_closure(&self, id: &str, now: Timestamp) -> StoreResult<()> {
        if let Some(closure) = self.closures.lock().get_mut(id) {
            closure.lifted_at.get_or_insert(now);
        }
        Ok(())
    }

    async fn closure(&self, id: &str) -> StoreResult<Option<Closure>> {
        Ok(self.closures.lock().get(id).cloned())
    }

    async fn open_closure_ids(&self, now: Timestamp) -> StoreResult<Vec<String>> {
        let closures = self.closures.lock();
        let open = closures
            .values()
            .filter(|closure| closure.lifted_at.is_none() && closure.ends_at > now);
        Ok(open.map(|closure| closure.id.clone()).collect())
    }
}
