use std::collections::HashMap;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{Allowance, Allowances};

/// When each allowance is whole again.
#[derive(Default)]
pub struct InProcessAllowances(Mutex<HashMap<String, Instant>>);

impl InProcessAllowances {
    /// Call it now and then.
    pub fn forget_whole(&self, now: Instant) {
        self.0.lock().retain(|_, whole_at| *whole_at > now);
    }

    fn take_at(&self, allowance: &Allowance, now: Instant) -> Result<(), Duration> {
        let mut allowances = self.0.lock();
        let whole_at = allowances.entry(allowance.key.clone()).or_insert(now);
        has_room(allowance, *whole_at, now)?;
        *whole_at = now.max(*whole_at) + allowance.cost();
        Ok(())
    }
}

fn has_room(allowance: &Allowance, whole_at: Instant, now: Instant) -> Result<(), Duration> {
    let owed = whole_at.saturating_duration_since(now) + allowance.cost();
    if owed <= allowance.period { Ok(()) } else { Err(owed - allowance.period) }
}

#[async_trait]
impl Allowances for InProcessAllowances {
    async fn check(&self, allowance: &Allowance) -> Result<(), Duration> {
        let whole_at = self.0.lock().get(&allowance.key).copied();
        whole_at.map_or(Ok(()), |whole_at| has_room(allowance, whole_at, Instant::now()))
    }

    async fn take(&self, allowance: &Allowance) -> Result<(), Duration> {
        self.take_at(allowance, Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_refills_evenly_and_is_forgotten_when_whole() {
        let (allowances, start) = (InProcessAllowances::default(), Instant::now());
        let tries = Allowance { key: "ana".into(), count: 3, period: Duration::from_secs(30) };
        let wait_at = |second| {
            let taken = allowances.take_at(&tries, start + Duration::from_secs(second));
            taken.err().map(|wait| wait.as_secs())
        };
        assert_eq!(
            [0, 0, 0, 0, 9, 10, 10].map(wait_at),
            [None, None, None, Some(10), Some(1), None, Some(10)]
        );
        allowances.forget_whole(start + Duration::from_secs(39));
        assert_eq!(allowances.0.lock().len(), 1);
        allowances.forget_whole(start + Duration::from_secs(40));
        assert!(allowances.0.lock().is_empty());
    }
}
