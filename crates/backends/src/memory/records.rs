use std::collections::BTreeMap;
use std::ops::Range;

use async_trait::async_trait;
use pothik_city::ports::{
    RATED_RIDES, RecordStore, RideCursor, RideFilter, RidePage, RiderRecord, StoreResult,
    search_terms, search_text,
};
use pothik_rides::{Approval, Channel, Driver, Ride, RideStatus};
use pothik_units::{DriverId, RideId, RiderId, Timestamp};

use super::MemoryStore;
use super::store::page;

fn cursor_of(ride: &Ride) -> RideCursor {
    (ride.wanted_at(), ride.id.clone())
}

#[async_trait]
impl RecordStore for MemoryStore {
    async fn history(
        &self,
        filter: &RideFilter,
        before: Option<&RideCursor>,
        limit: u32,
    ) -> StoreResult<RidePage> {
        let tables = self.tables.lock();
        let is_wanted = |ride: &&Ride| {
            filter.period().contains(&ride.wanted_at())
                && before.is_none_or(|before| cursor_of(ride) < *before)
                && filter.admits(&RideFilter::describing(ride))
        };
        let found: BTreeMap<_, _> =
            tables.rides.values().filter(is_wanted).map(|ride| (cursor_of(ride), ride)).collect();
        let rides: Vec<Ride> =
            found.values().rev().take(limit as usize).copied().cloned().collect();
        Ok(RidePage {
            next: rides.last().filter(|_| found.len() > rides.len()).map(cursor_of),
            rides,
        })
    }

    async fn rides_by_id(&self, ids: &[RideId]) -> StoreResult<Vec<Ride>> {
        let tables = self.tables.lock();
        Ok(ids.iter().filter_map(|id| tables.rides.get(id)).cloned().collect())
    }

    async fn bookings_ahead(
        &self,
        after: Option<&RideCursor>,
        until: Timestamp,
        limit: u32,
    ) -> StoreResult<Vec<Ride>> {
        let tables = self.tables.lock();
        let ahead = tables.ahead.iter().filter(|cursor| Some(*cursor) > after && cursor.0 < until);
        Ok(ahead.take(limit as usize).map(|(_, id)| tables.rides[id].clone()).collect())
    }

    async fn ride_counts(
        &self,
        period: Range<Timestamp>,
    ) -> StoreResult<Vec<(Channel, RideStatus, u64)>> {
        let mut counts = BTreeMap::new();
        for ride in
            self.tables.lock().rides.values().filter(|ride| period.contains(&ride.wanted_at()))
        {
            *counts.entry((ride.channel, ride.status)).or_default() += 1;
        }
        Ok(counts.into_iter().map(|((channel, status), count)| (channel, status, count)).collect())
    }

    async fn rider_record(&self, rider: &RiderId) -> StoreResult<RiderRecord> {
        let tables = self.tables.lock();
        let mut rides: Vec<_> = tables.rides_of(rider).collect();
        rides.sort_by_key(|ride| cursor_of(ride));
        let latest = rides.iter().rev().take(RATED_RIDES as usize);
        let stars: Vec<u32> = latest
            .filter_map(|ride| Some(ride.details.rating_by_driver.as_ref()?.stars.into()))
            .collect();
        Ok(RiderRecord {
            owed: rides.iter().map(|ride| ride.owed()).sum(),
            bookings_ahead: rides
                .iter()
                .filter(|ride| ride.pickup_at.is_some() && ride.ended_at.is_none())
                .count() as u32,
            stars: stars.iter().sum(),
            ratings: stars.len() as u32,
        })
    }

    async fn card_calls_due(&self, now: Timestamp, limit: u32) -> StoreResult<Vec<RideId>> {
        let tables = self.tables.lock();
        let due = tables.card_calls.iter().take_while(|(due_at, _)| *due_at <= now);
        Ok(due.take(limit as usize).map(|(_, id)| id.clone()).collect())
    }

    async fn drivers_by_id(&self, ids: &[DriverId]) -> StoreResult<Vec<Driver>> {
        let tables = self.tables.lock();
        Ok(ids
            .iter()
            .filter_map(|id| tables.drivers.get(id))
            .map(|driver| tables.with_work(driver))
            .collect())
    }

    async fn driver_online_with(&self, plate_key: &str) -> StoreResult<Option<DriverId>> {
        Ok(self.tables.lock().online_plates.get(plate_key).cloned())
    }

    async fn search_drivers(
        &self,
        query: &str,
        approval: Option<Approval>,
        after: Option<&DriverId>,
        limit: u32,
    ) -> StoreResult<Vec<Driver>> {
        let (tables, terms) = (self.tables.lock(), search_terms(query));
        let found = page(&tables.drivers, after, u32::MAX).filter(|driver| {
            !driver.retired
                && approval.is_none_or(|approval| driver.approval == approval)
                && terms.iter().any(|term| search_text(driver).contains(term))
        });
        Ok(found.take(limit as usize).map(|driver| tables.with_work(driver)).collect())
    }
}
