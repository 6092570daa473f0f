//! First-in, first-out queues of drivers at airports, stations and ranks.

use std::collections::BTreeMap;
use std::sync::Arc;

use pothik_fleet::{Car, Fleet, NearQuery};
use pothik_units::{DriverId, DriverState, Timestamp, VehicleClass, ZoneId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{QueueSettings, Zones};

/// Among the zone's drivers with the same class of vehicle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueuePlace {
    pub zone: ZoneId,
    /// From 1.
    pub place: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueChange {
    pub driver: DriverId,
    /// `None` when the driver has left the queue.
    pub place: Option<QueuePlace>,
}

/// Each zone's drivers, first in line first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedQueues(BTreeMap<ZoneId, Vec<Member>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Member {
    driver: DriverId,
    vehicle: VehicleClass,
    /// How many offers the driver had ever refused when they joined.
    refused_before: u32,
}

pub(crate) type Places = Arc<FxHashMap<DriverId, QueuePlace>>;

#[derive(Debug, Default)]
pub(crate) struct Queues {
    lines: SavedQueues,
    /// For every member: when they were last seen waiting in their zone.
    seen_at: FxHashMap<DriverId, Timestamp>,
    places: Places,
}

impl Member {
    fn new(car: Car<'_>) -> Self {
        Self {
            driver: car.driver.clone(),
            vehicle: car.duty.vehicle.clone(),
            refused_before: car.duty.offers_answered.saturating_sub(car.duty.offers_accepted),
        }
    }
}

impl Queues {
    pub(crate) fn saved(&self) -> SavedQueues {
        self.lines.clone()
    }

    /// Everyone's grace starts again, which gives their phones time to reconnect.
    pub(crate) fn restore(&mut self, saved: SavedQueues, now: Timestamp) {
        let members = saved.0.values().flatten();
        self.seen_at = members.map(|member| (member.driver.clone(), now)).collect();
        self.lines = saved;
    }

    pub(crate) fn places(&self) -> &Places {
        &self.places
    }

    pub(crate) fn line(&self, zone: &ZoneId) -> impl Iterator<Item = &DriverId> {
        self.lines.0.get(zone).into_iter().flatten().map(|member| &member.driver)
    }

    pub(crate) fn holds(&self, driver: &DriverId) -> bool {
        self.seen_at.contains_key(driver)
    }

    /// Lets drivers leave and join.
    pub(crate) fn update(
        &mut self,
        fleet: &Fleet,
        zones: &Zones,
        settings: &QueueSettings,
        now: Timestamp,
    ) {
        let present = drivers_present(fleet, zones, now);
        for (zone, line) in &mut self.lines.0 {
            let inside: FxHashSet<_> =
                present.get(zone).into_iter().flatten().map(|member| &member.driver).collect();
            line.retain(|member| {
                let seen_at = self.seen_at.entry(member.driver.clone()).or_insert(now);
                if inside.contains(&member.driver) {
                    *seen_at = now;
                }
                // A driver on the way to a pickup keeps their place, in case the rider cancels.
                let has_had_their_turn = fleet.with_car(&member.driver, now, |car| {
                    if car.duty.state == DriverState::EnRoute {
                        *seen_at = now;
                    }
                    let refused =
                        Member::new(car).refused_before.saturating_sub(member.refused_before);
                    car.duty.state == DriverState::OnTrip
                        || car.duty.vehicle != member.vehicle
                        || refused >= settings.refusals
                });
                let stays = present.contains_key(zone)
                    && now <= *seen_at + settings.grace
                    && has_had_their_turn != Some(true);
                if !stays {
                    self.seen_at.remove(&member.driver);
                }
                stays
            });
        }
        self.lines.0.retain(|_, line| !line.is_empty());
        for (zone, members) in present {
            for member in members {
                if !self.holds(&member.driver) {
                    self.seen_at.insert(member.driver.clone(), now);
                    self.lines.0.entry(zone.clone()).or_default().push(member);
                }
            }
        }
    }

    /// Numbers everyone again, and returns whose place is not what it was.
    pub(crate) fn renumber(&mut self) -> Vec<QueueChange> {
        let (mut places, mut changes) = (FxHashMap::default(), Vec::new());
        for (zone, line) in &self.lines.0 {
            let mut lengths = FxHashMap::<_, u32>::default();
            for Member { driver, vehicle, .. } in line {
                let length = lengths.entry(vehicle).or_default();
                *length += 1;
                let place = QueuePlace { zone: zone.clone(), place: *length };
                if self.places.get(driver) != Some(&place) {
                    changes
                        .push(QueueChange { driver: driver.clone(), place: Some(place.clone()) });
                }
                places.insert(driver.clone(), place);
            }
        }
        let gone = self.places.keys().filter(|driver| !places.contains_key(*driver));
        changes.extend(gone.map(|driver| QueueChange { driver: driver.clone(), place: None }));
        self.places = Arc::new(places);
        changes
    }
}

/// For every queue, the drivers without a ride who are in its waiting areas, longest idle first.
fn drivers_present<'a>(
    fleet: &Fleet,
    zones: &'a Zones,
    now: Timestamp,
) -> BTreeMap<&'a ZoneId, Vec<Member>> {
    let mut present = BTreeMap::<_, Vec<_>>::new();
    for (zone, area) in zones.waiting_areas() {
        let (bounds, centre) = (area.bounds(), area.bounds().centre());
        let radius_m =
            centre.distance_m(bounds.south_west()).max(centre.distance_m(bounds.north_east()));
        let query = NearQuery {
            states: &[DriverState::Available, DriverState::Offered],
            ..NearQuery::available(centre, radius_m + 1.0, usize::MAX, None)
        };
        let is_inside = |car: Car<'_>| area.contains(car.live.position);
        let mut found =
            fleet.search(&query, now, is_inside, |car, _| (car.duty.free_since, Member::new(car)));
        found.sort_by_key(|(free_since, _)| *free_since);
        present.entry(zone).or_default().extend(found.into_iter().map(|(_, member)| member));
    }
    present
}
