//! The port behind rate limits.

use std::time::Duration;

use async_trait::async_trait;

/// A leaky bucket: `count` at once, refilled evenly over `period`.
#[derive(Clone, Debug)]
pub struct Allowance {
    /// Whose it is, and for what.
    pub key: String,
    pub count: u32,
    pub period: Duration,
}

impl Allowance {
    pub(crate) fn cost(&self) -> Duration {
        self.period / self.count
    }
}

/// Asking and spending are separate, so a retry can be free. An error is the time until there is room.
#[async_trait]
pub trait Allowances: Send + Sync {
    async fn check(&self, allowance: &Allowance) -> Result<(), Duration>;
    /// Spends one, if there is one to spend.
    async fn take(&self, allowance: &Allowance) -> Result<(), Duration>;
}
