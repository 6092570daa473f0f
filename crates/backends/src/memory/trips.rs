use async_trait::async_trait;
use pothik_city::ports::{StoreResult, TripFix, TripRoute, TripSpan, TripStore};
use pothik_geo::Position;
use pothik_units::{DriverId, RideId, Timestamp};
use rustc_hash::FxHashMap;

use super::MemoryStore;

#[derive(Default)]
pub(super) struct Trips {
    /// Sorted by [`identity`].
    fixes: FxHashMap<RideId, Vec<TripFix>>,
    routes: FxHashMap<RideId, TripRoute>,
}

fn identity(fix: &TripFix) -> (Timestamp, (i32, i32)) {
    (fix.phone_at, fix.position.to_e7())
}

#[async_trait]
impl TripStore for MemoryStore {
    async fn append_fixes(&self, fixes: &[(RideId, TripFix)]) -> StoreResult<()> {
        if self.discards_traces {
            return Ok(());
        }
        let mut trips = self.trips.lock();
        for (ride, fix) in fixes {
            let stored = trips.fixes.entry(ride.clone()).or_default();
            if let Err(place) = stored.binary_search_by_key(&identity(fix), identity) {
                let (lat_e7, lon_e7) = fix.position.to_e7();
                stored
                    .insert(place, TripFix { position: Position::from_e7(lat_e7, lon_e7), ..*fix });
            }
        }
        Ok(())
    }

    async fn fixes(&self, ride: &RideId) -> StoreResult<Vec<TripFix>> {
        let mut fixes = self.trips.lock().fixes.get(ride).cloned().unwrap_or_default();
        fixes.sort_by_key(|fix| fix.at);
        Ok(fixes)
    }

    async fn put_trip_route(&self, ride: &RideId, route: &TripRoute) -> StoreResult<()> {
        let routes = &mut self.trips.lock().routes;
        if !self.discards_traces
            && routes.get(ride).is_none_or(|stored| stored.fix_count < route.fix_count)
        {
            routes.insert(ride.clone(), route.clone());
        }
        Ok(())
    }

    async fn trip_route(&self, ride: &RideId) -> StoreResult<Option<TripRoute>> {
        Ok(self.trips.lock().routes.get(ride).cloned())
    }

    async fn trip_spans(&self, driver: &DriverId, since: Timestamp) -> StoreResult<Vec<TripSpan>> {
        let tables = self.tables.lock();
        let mut spans = Vec::new();
        for ride in tables.rides_by_driver.get(driver).into_iter().flatten() {
            for assignment in tables.rides[ride]
                .assignments
                .iter()
                .filter(|assignment| assignment.driver == *driver)
            {
                let until = assignment.ended.map(|(at, _)| at);
                let from =
                    assignment.current_at.filter(|_| until.is_none_or(|until| until >= since));
                spans.extend(from.map(|from| TripSpan { ride: ride.clone(), from, until }));
            }
        }
        spans.sort_by_key(|span| span.from);
        Ok(spans)
    }
}
