use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use async_trait::async_trait;
use pothik_city::ports::{
    BoardRows, BoardScope, OverviewStore, RideBrief, ServiceGroup, ServiceTally, StoreResult,
    WaitingRide,
};
use pothik_rides::{Ride, RideStatus};
use pothik_units::Timestamp;

use super::MemoryStore;

fn by_time_wanted<'a>(rides: impl Iterator<Item = &'a Ride>) -> impl Iterator<Item = &'a Ride> {
    rides.map(|ride| ((ride.wanted_at(), &ride.id), ride)).collect::<BTreeMap<_, _>>().into_values()
}

#[async_trait]
impl OverviewStore for MemoryStore {
    async fn waiting_rides(&self) -> StoreResult<Vec<WaitingRide>> {
        let tables = self.tables.lock();
        let waiting = tables.rides.values().filter(|ride| ride.status == RideStatus::Matching);
        let shown = |ride: &Ride| WaitingRide {
            id: ride.id.clone(),
            wanted_at: ride.wanted_at(),
            pickup: ride.pickup(),
        };
        Ok(by_time_wanted(waiting).map(shown).collect())
    }

    async fn board_rows(&self, scope: BoardScope) -> StoreResult<BoardRows> {
        let (tables, mut rows) = (self.tables.lock(), BoardRows::default());
        for ride in by_time_wanted(tables.rides.values()) {
            let is_recent = ride.wanted_at() >= scope.wanted_since;
            let is_in_scope = match ride.status {
                RideStatus::Requested => {
                    rows.later_count += 1;
                    rows.later_count <= scope.soonest_later.into() || ride.risk.is_some()
                }
                RideStatus::Completed => is_recent,
                RideStatus::NoDriver => is_recent && ride.ended_at >= Some(scope.lost_since),
                status => status.is_active(),
            };
            rows.rides.extend(is_in_scope.then(|| RideBrief::from(ride)));
        }
        Ok(rows)
    }

    async fn service_tallies(
        &self,
        period: Range<Timestamp>,
        slot: Duration,
    ) -> StoreResult<Vec<ServiceTally>> {
        let (tables, mut tallies) = (self.tables.lock(), BTreeMap::new());
        for ride in tables.rides.values().filter(|ride| period.contains(&ride.wanted_at())) {
            let group = ServiceGroup::of(ride, period.start, slot);
            let tally =
                tallies.entry(group).or_insert(ServiceTally { group, rides: 0, charged: 0 });
            tally.rides += 1;
            tally.charged += ride.fare.as_ref().map_or(0, |fare| fare.total().minor_units);
        }
        Ok(tallies.into_values().collect())
    }
}
