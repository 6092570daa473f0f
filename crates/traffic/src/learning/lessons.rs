//! Gathers what past trips have to teach, in bounded memory.

use std::time::Duration;

use fastrand::Rng;
use jiff::tz::TimeZone;
use pothik_roads::{RoadPoint, Roads, Router, Stretch};

use super::objective::Sample;
use crate::matching::{Gaps, match_trace};
use crate::passages::Cutting;
use crate::past_trip::{NEAR_A_ROAD_M, PastTrip, Unusable};
use crate::usual::reference_router;
use crate::week::Slot;

/// Beyond these, a fair sample is kept.
const MOST_JOURNEYS: usize = 250_000;
const MOST_PASSAGES: usize = 750_000;

const BELIEVABLE_DURATIONS: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(30)..=Duration::from_hours(3);
/// As the crow flies. A slower trip went round in a circle, or waited.
const BELIEVABLE_KMH: std::ops::Range<f64> = 1.0..140.0;
/// A trace that is this much longer than the route between its ends was not one trip to one place.
const GREATEST_DETOUR: f64 = 1.7;
const LONGEST_SILENCE: Duration = Duration::from_secs(150);
const CUTTING: Cutting<'_> = Cutting {
    shortest: Duration::from_secs(45),
    longest_stand: Duration::from_secs(180),
    kerb_times: &[],
};

/// A trip between two ends, by roads that are not known.
pub(super) struct Journey {
    pub slot: Slot,
    from: RoadPoint,
    to: RoadPoint,
    duration: Duration,
}

impl Journey {
    pub(super) fn routed(&self, router: &Router) -> Option<Sample> {
        let spans = router.route(&self.from, &self.to)?.spans;
        let stretches = spans.iter().map(|span| Stretch {
            edge: span.edge,
            from_fraction: span.from_fraction,
            to_fraction: span.to_fraction,
        });
        Sample::new(router, stretches, self.slot, self.duration, false)
    }
}

/// Every item has the same chance of being among those kept.
pub(super) struct Reservoir<T> {
    items: Vec<T>,
    room: usize,
    offered: usize,
    random: Rng,
}

impl<T> Reservoir<T> {
    fn new(room: usize) -> Self {
        Self { items: Vec::new(), room, offered: 0, random: Rng::with_seed(1) }
    }

    fn offer(&mut self, item: T) {
        self.offered += 1;
        if self.items.len() < self.room {
            self.items.push(item);
        } else if let Some(kept) = self.items.get_mut(self.random.usize(..self.offered)) {
            *kept = item;
        }
    }

    pub(super) fn items(&self) -> &[T] {
        &self.items
    }
}

pub struct Lessons {
    /// With the map's own speeds.
    pub(super) router: Router,
    zone: TimeZone,
    pub(super) journeys: Reservoir<Journey>,
    pub(super) passages: Reservoir<Sample>,
}

impl Lessons {
    pub fn new(roads: &Roads, zone: TimeZone) -> Self {
        let router = reference_router(roads);
        let router = router.reweighted(&router.base_times());
        Self {
            router,
            zone,
            journeys: Reservoir::new(MOST_JOURNEYS),
            passages: Reservoir::new(MOST_PASSAGES),
        }
    }

    pub fn add(&mut self, trip: &PastTrip) -> Result<(), Unusable> {
        let (passages_before, mut matched_m) = (self.passages.offered, 0.0);
        for matching in match_trace(&self.router, &trip.trace, Gaps::SplitOver(LONGEST_SILENCE)) {
            matched_m += matching.distance_m;
            for passage in CUTTING.passages(&trip.trace, &matching) {
                let (slot, duration) =
                    (Slot::at(passage.from, &self.zone), passage.until.since(passage.from));
                Sample::new(&self.router, passage.stretches.into_iter(), slot, duration, true)
                    .into_iter()
                    .for_each(|sample| self.passages.offer(sample));
            }
        }
        match self.journey(trip, matched_m) {
            Ok(journey) => self.journeys.offer(journey),
            Err(unusable) if self.passages.offered == passages_before => return Err(unusable),
            Err(_) => {}
        }
        Ok(())
    }

    fn journey(&self, trip: &PastTrip, matched_m: f64) -> Result<Journey, Unusable> {
        let duration = trip.duration_within(BELIEVABLE_DURATIONS)?;
        let snap =
            |position| self.router.snap_stop(position, NEAR_A_ROAD_M).ok_or(Unusable::FarFromRoad);
        let (from, to) = (snap(trip.pickup)?, snap(trip.dropoff)?);
        let routed_m = self.router.leg(&from, &to).ok_or(Unusable::NoRoute)?.distance_m;
        let straight_kmh = trip.pickup.distance_m(trip.dropoff) / duration.as_secs_f64() * 3.6;
        if !BELIEVABLE_KMH.contains(&straight_kmh) || matched_m > routed_m * GREATEST_DETOUR {
            return Err(Unusable::OddSpeed);
        }
        Ok(Journey { slot: Slot::at(trip.started_at, &self.zone), from, to, duration })
    }
}
