//! From the outbox to the feed, and from the feed to whoever is listening.

use std::sync::atomic::{AtomicU64, Ordering};

use pothik_rides::Event;
use tokio::sync::Notify;

use crate::ports::{Placed, Topic};
use crate::{City, CityResult};

const BATCH_EVENTS: u32 = 2048;

pub(crate) struct Relay {
    cursor: AtomicU64,
    has_work: Notify,
}

impl Relay {
    pub(crate) fn from_cursor(cursor: u64) -> Self {
        Self { cursor: cursor.into(), has_work: Notify::new() }
    }

    pub(crate) fn signal(&self) {
        self.has_work.notify_one();
    }
}

impl City {
    /// Waits for a commit of this process. Relay on a timer as well, for those of others and for retries.
    pub async fn outbox_filled(&self) {
        self.relay.has_work.notified().await;
    }

    /// Relays one batch of events, and returns it. After a failure the batch is relayed again.
    pub async fn relay(&self) -> CityResult<Vec<Event>> {
        self.store().extend_feed(BATCH_EVENTS).await?;
        let batch =
            self.store().feed(self.relay.cursor.load(Ordering::Relaxed), BATCH_EVENTS).await?;
        for Placed { event, .. } in &batch {
            self.deliver(event).await?;
        }
        if let Some(last) = batch.last() {
            self.relay.cursor.fetch_max(last.cursor, Ordering::Relaxed);
        }
        if batch.len() == BATCH_EVENTS as usize {
            self.relay.signal();
        }
        Ok(batch.into_iter().map(|placed| placed.event).collect())
    }

    async fn deliver(&self, event: &Event) -> CityResult<()> {
        if let Some(driver) = &event.driver {
            if event
                .driver_version
                .is_some_and(|version| self.roster.standing(driver).version < version)
            {
                self.store()
                    .driver(driver)
                    .await?
                    .iter()
                    .for_each(|driver| self.note_driver(driver));
            }
            self.ports.push.wake(&Topic::Driver(driver.clone()));
        }
        if let Some(ride) = &event.ride {
            if !ride.status.is_active() {
                self.rider_positions.forget(&ride.id);
            }
            self.ports.push.wake(&Topic::Ride(ride.id.clone()));
        }
        Ok(())
    }
}
