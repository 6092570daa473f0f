//! What time alone brings about.

use std::time::Duration;

use futures_util::future::join_all;
use pothik_rides::Command;
use pothik_units::Timestamp;

use crate::{Call, City, CityResult};

/// How long an `Idempotency-Key` is remembered, and an expired quote with it.
pub const ANSWER_RETENTION: Duration = Duration::from_hours(48);
pub(crate) const RIDER_POSITION_RETENTION: Duration = Duration::from_hours(1);
const DEADLINES_PER_CALL: u32 = 1024;

impl City {
    /// Expires offers, ends searches, meters trips, and releases bookings and rides whose driver has overrun.
    /// Call it a few times a second.
    /// It needs no dispatcher, and any number of nodes may run it.
    pub async fn apply_deadlines(&self, now: Timestamp) -> CityResult<()> {
        let call = Call::by_the_city(now);
        let due = self.store().rides_due(now, DEADLINES_PER_CALL).await?;
        // Together, so that they share syncs, and one ride's failure holds up no other.
        let results =
            join_all(due.into_iter().map(|ride| self.run(&call, Command::Expire { ride }))).await;
        results.into_iter().try_for_each(|result| result.map(drop))
    }

    /// Drops silent drivers from the index. Searches already pass them over, so every few seconds is enough.
    pub fn expire_positions(&self, now: Timestamp) {
        self.fleet().expire(now);
        self.guidance.forget_old_suggestions(now);
        self.rider_positions.forget_older_than(now - RIDER_POSITION_RETENTION);
    }

    /// Deletes old quotes and idempotency records. Call it about once a minute, so each delete is small.
    pub async fn purge(&self, now: Timestamp) -> CityResult<()> {
        Ok(self.store().purge(now - ANSWER_RETENTION).await?)
    }
}
