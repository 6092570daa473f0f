use std::time::Duration;

use async_trait::async_trait;

use super::StoreResult;

/// A live node that is able to dispatch the city.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub name: String,
    /// How many cities it said that it dispatches.
    pub cities_held: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Candidates {
    /// None when the lease is free or has run out.
    pub holder: Option<String>,
    /// In name order.
    pub nodes: Vec<Candidate>,
}

/// The part of a city's store that says who dispatches. Terms run on the database's clock, so the nodes' clocks
/// need not agree. Time only decides when another node may take over: it is the lease's number that fences.
#[async_trait]
pub trait LeaseStore: Send + Sync {
    /// A new number, which fences every earlier holder; or none, while another node's term runs.
    /// A node that has restarted under the same name does not wait for its own old term.
    async fn take_lease(&self, node: &str, term: Duration) -> StoreResult<Option<u64>>;
    /// Starts a new term. False once the lease has been released or taken again.
    async fn renew_lease(&self, lease: u64, term: Duration) -> StoreResult<bool>;
    /// Frees the lease and fences its holder. An old number does nothing.
    async fn release_lease(&self, lease: u64) -> StoreResult<()>;

    /// Lists the node as a candidate for one term, and tells it of the others.
    async fn stand_by(
        &self,
        node: &str,
        cities_held: u32,
        term: Duration,
    ) -> StoreResult<Candidates>;
    async fn stand_down(&self, node: &str) -> StoreResult<()>;
}
