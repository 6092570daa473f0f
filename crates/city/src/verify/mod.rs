//! Checks a store against every invariant. It shares no code with the rules, and is safe while a server runs.

mod books;
mod ride;
mod timeline;

use pothik_rides::EventKind;
use serde::Serialize;

use crate::ports::{Placed, Store, StoreResult};
use timeline::Timeline;

const PAGE_ROWS: u32 = 500;
const MAX_BREACHES_LISTED: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Breach {
    /// A stable name, such as `one_trip_per_driver`.
    pub rule: &'static str,
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Verification {
    pub rides: u64,
    pub events: u64,
    pub postings: u64,
    /// The first thousand.
    pub breaches: Vec<Breach>,
}

impl Verification {
    fn require(&mut self, holds: bool, rule: &'static str, detail: impl FnOnce() -> String) {
        if !holds && self.breaches.len() < MAX_BREACHES_LISTED {
            self.breaches.push(Breach { rule, detail: detail() });
        }
    }
}

/// Each ride's rows are held to its own events, and all events to each other, which between them cover the rows
/// of different rides without needing one snapshot of them all.
pub async fn verify(store: &dyn Store) -> StoreResult<Verification> {
    let mut verification = Verification::default();
    let mut last_ride = None;
    loop {
        let mut page = store.rides(last_ride.as_ref(), PAGE_ROWS).await?;
        for ride in &page {
            verification.rides += 1;
            ride::check(ride, &store.events_of_ride(&ride.id, 0).await?, &mut verification);
            books::check_ride(store, ride, &mut verification).await?;
        }
        let Some(ride) = page.pop() else { break };
        last_ride = Some(ride.id);
    }

    books::check_ledger(store.books(), &mut verification).await?;

    let (mut timeline, mut cursor) = (Timeline::default(), 0);
    loop {
        // Only the feed can be paged while commits land out of order. A running server has extended it already.
        store.extend_feed(PAGE_ROWS).await?;
        let page = store.feed(cursor, PAGE_ROWS).await?;
        for Placed { event, .. } in &page {
            verification.events += 1;
            if let Some(id) = &event.settlement {
                books::check_settlement(
                    &store.books().postings_of(id.as_str()).await?,
                    event.amount,
                    &mut verification,
                );
            }
            let Some(mark) = &event.ride else { continue };
            let mut rider = None;
            if event.kind == EventKind::Booked || mark.status.has_ended() {
                let ride = store.ride(&mark.id).await?;
                let is_kept = ride.as_ref().is_some_and(|ride| ride.last_event >= mark.sequence);
                verification.require(is_kept, "no_ride_is_lost", || {
                    format!("ride {} is missing, or behind its events", mark.id)
                });
                // Rides booked ahead are exempt, and a ride never stops being one.
                rider = ride.filter(|ride| ride.pickup_at.is_none()).and_then(|ride| ride.rider);
            }
            timeline.apply(event, mark, rider, &mut verification);
        }
        let Some(last) = page.get(PAGE_ROWS as usize - 1) else { return Ok(verification) };
        cursor = last.cursor;
    }
}
