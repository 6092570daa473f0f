use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use super::Redis;
use crate::{Allowance, Allowances, InProcessAllowances};

/// The key holds when the allowance is whole again, in microseconds by Redis's own clock.
const BUCKET: &str = "
    local cost, period, time = tonumber(ARGV[1]), tonumber(ARGV[2]), redis.call('TIME')
    local now = time[1] * 1e6 + time[2]
    local owed = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0) + cost
    if owed > period then return owed - period end
    if ARGV[3] == '1' then
        redis.call('SET', KEYS[1], string.format('%.0f', now + owed), 'PX', math.floor(owed / 1000) + 1)
    end
    return 0";

/// The node keeps its own count too. That turns a flood away without a round trip, and still limits
/// each person on each node when Redis is down or has been emptied.
pub struct RedisAllowances {
    redis: Arc<Redis>,
    here: Arc<InProcessAllowances>,
}

impl RedisAllowances {
    pub fn new(redis: Arc<Redis>, here: Arc<InProcessAllowances>) -> Self {
        Self { redis, here }
    }

    async fn ask(&self, allowance: &Allowance, spends: bool) -> Result<(), Duration> {
        self.here.check(allowance).await?;
        let mut script = redis::pipe();
        script.cmd("EVAL").arg(BUCKET).arg(1);
        script.arg(format!("{}:limit:{}", self.redis.prefix, allowance.key));
        script.arg(&[allowance.cost(), allowance.period].map(|span| span.as_micros() as u64));
        match self.redis.run(script.arg(spends)).await {
            Some((wait_us @ 1u64..,)) => Err(Duration::from_micros(wait_us)),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Allowances for RedisAllowances {
    async fn check(&self, allowance: &Allowance) -> Result<(), Duration> {
        self.ask(allowance, false).await
    }

    async fn take(&self, allowance: &Allowance) -> Result<(), Duration> {
        self.ask(allowance, true).await?;
        self.here.take(allowance).await
    }
}
