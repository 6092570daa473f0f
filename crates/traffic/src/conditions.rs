//! Usual speeds, live delays and closures, made into the metric that queries use.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use pothik_geo::{BoundingBox, Position};
use pothik_roads::{EdgeId, RoadMap, Roads, Router};
use pothik_units::Timestamp;

use crate::closure::Closure;
use crate::learned::LearnedSpeeds;
use crate::live::{Delays, Window};
use crate::usual::UsualSpeeds;
use crate::week::Slot;

/// What a city's metric is made from at the moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Directions of roads between junctions.
    pub closed_roads: usize,
    pub measured_roads: usize,
    /// How many times longer than usual driving takes across the city.
    pub city_slowdown: f32,
}

/// A road that takes less than this many times its usual time is not worth pointing out.
const NOTABLE_SLOWDOWN: f32 = 1.25;

/// One direction of the road between two junctions.
#[derive(Clone, Debug, PartialEq)]
pub struct HinderedRoad {
    /// In driving order.
    pub shape: Vec<Position>,
    /// Its time as a multiple of the usual; 1 when it is closed.
    pub slowdown: f32,
    pub is_closed: bool,
}

/// All that a metric depends on. While it stays the same, so does the metric.
#[derive(Clone, Default, PartialEq)]
struct Recipe {
    slot: Option<Slot>,
    closed: Vec<EdgeId>,
    /// Counts changes to the learned speeds and the delays.
    revision: u64,
}

pub struct Conditions {
    zone: TimeZone,
    half_life: Duration,
    learned: Option<Arc<LearnedSpeeds>>,
    /// The rest belongs to the map of these.
    usual: UsualSpeeds,
    closures: BTreeMap<String, (Closure, Vec<EdgeId>)>,
    delays: Delays,
    faded_at: Timestamp,
    revision: u64,
    installed: Recipe,
}

impl Conditions {
    /// `roads` has its map's own speeds, times its factor. From now on only this may change them, or the map.
    pub fn new(roads: &Roads, zone: TimeZone, half_life: Duration) -> Self {
        Self {
            zone,
            half_life,
            learned: None,
            usual: UsualSpeeds::new(roads, None),
            closures: BTreeMap::new(),
            delays: Delays::default(),
            faded_at: Timestamp::MIN,
            revision: 0,
            installed: Recipe::default(),
        }
    }

    /// Delays were measured against the old speeds, and go with them.
    pub fn set_learned(&mut self, roads: &Roads, learned: Option<LearnedSpeeds>) {
        self.learned = learned.map(Arc::new);
        self.usual = UsualSpeeds::new(roads, self.learned.clone());
        self.delays = Delays::default();
        self.revision += 1;
    }

    /// Forgets the closures that are not among `ids`, which are sorted, and returns the ids that it lacks.
    pub fn keep_closures(&mut self, mut ids: Vec<String>) -> Vec<String> {
        self.closures.retain(|id, _| ids.binary_search(id).is_ok());
        ids.retain(|id| !self.closures.contains_key(id));
        ids
    }

    pub fn add_closure(&mut self, roads: &Roads, closure: Closure) {
        let edges = closure.edges(roads);
        self.closures.insert(closure.id.clone(), (closure, edges));
    }

    /// Fades what earlier windows measured, and adds this one's. Returns whether the delays changed.
    pub fn add_window(&mut self, roads: &Roads, window: &Window, now: Timestamp) -> bool {
        let had_delays = self.delays.road_count() > 0;
        self.delays.fade(now.since(self.faded_at), self.half_life);
        self.faded_at = now;
        for router in roads.routers().iter().filter(|router| router.map_id() == window.map_id) {
            if let Some(passages) =
                window.passages.get(router.class()).filter(|passages| !passages.is_empty())
            {
                let usual = self.usual.times(router, Slot::at(now, &self.zone));
                passages.iter().for_each(|passage| self.delays.add(router, &usual, passage));
            }
        }
        let has_changed = had_delays || self.delays.road_count() > 0;
        self.revision += u64::from(has_changed);
        has_changed
    }

    /// Re-weights every class and swaps it in, if anything has changed. Queries go on meanwhile.
    pub fn install(&mut self, roads: &Roads, now: Timestamp) {
        let slot = Slot::at(now, &self.zone);
        let in_force = self.closures.values().filter(|(closure, _)| closure.is_in_force(now));
        let mut closed: Vec<EdgeId> = in_force.flat_map(|(_, edges)| edges).copied().collect();
        closed.sort_unstable();
        closed.dedup();
        let recipe = Recipe {
            slot: self.usual.changes_with_time().then_some(slot),
            closed,
            revision: self.revision,
        };
        if recipe == self.installed {
            return;
        }
        let city_slowdown = self.delays.city_slowdown(self.map());
        let reweight = |router: &Router| {
            let mut times = self.usual.times(router, slot);
            self.delays.blend_into(&mut times, city_slowdown);
            times.closed.clone_from(&recipe.closed);
            roads.install(router.reweighted(&times))
        };
        if roads.routers().iter().try_for_each(reweight).is_ok() {
            self.installed = recipe;
        }
    }

    /// No query ever sees the new map without the speeds, delays and closures.
    pub fn replace_map(&mut self, roads: &Roads, map: RoadMap, now: Timestamp) {
        roads.replace_map(map, |next| {
            self.delays = Delays::on_map(&next.map(), self.delays.by_road(self.map()));
            self.usual = UsualSpeeds::new(next, self.learned.clone());
            self.closures.values_mut().for_each(|(closure, edges)| *edges = closure.edges(next));
            self.installed = Recipe::default();
            self.install(next, now);
        });
    }

    fn map(&self) -> &RoadMap {
        self.usual.reference().map()
    }

    /// For other nodes and for a restart, on any map. The format carries no promise.
    pub fn saved_delays(&self) -> Vec<u8> {
        let saved = (self.faded_at.unix_ms(), self.delays.by_road(self.map()));
        postcard::to_stdvec(&saved).expect("numbers serialise")
    }

    /// Takes these in place of its own. What it cannot read is soon measured again, and is passed over.
    pub fn restore_delays(&mut self, saved: &[u8], now: Timestamp) {
        if let Ok((faded_at_ms, by_road)) = postcard::from_bytes(saved) {
            let had_delays = self.delays.road_count() > 0;
            self.delays = Delays::on_map(self.map(), by_road);
            self.delays.fade(now.since(Timestamp::from_unix_ms(faded_at_ms)), self.half_life);
            self.faded_at = now;
            self.revision += u64::from(had_delays || self.delays.road_count() > 0);
        }
    }

    /// The closed roads in the view, and then the slowest.
    pub fn hindered_roads(&self, view: BoundingBox, most: usize) -> Vec<HinderedRoad> {
        let (map, closed) = (self.map(), &self.installed.closed);
        let shape = |edge| map.edge(edge).shape().map(|point| point.position);
        let is_notable = |(edge, slowdown): &(EdgeId, f32)| {
            *slowdown >= NOTABLE_SLOWDOWN && closed.binary_search(edge).is_err()
        };
        let mut slow: Vec<_> = self.delays.slowdowns(map).filter(is_notable).collect();
        slow.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let roads = (closed.iter().map(|&edge| (edge, 1.0, true)))
            .chain(slow.into_iter().map(|(edge, slowdown)| (edge, slowdown, false)));
        let in_view = roads.filter(|&(edge, ..)| {
            BoundingBox::around(shape(edge)).is_some_and(|road| overlap(road, view))
        });
        let shown = |(edge, slowdown, is_closed)| HinderedRoad {
            shape: shape(edge).collect(),
            slowdown,
            is_closed,
        };
        in_view.take(most).map(shown).collect()
    }

    pub fn summary(&self) -> Summary {
        Summary {
            closed_roads: self.installed.closed.len(),
            measured_roads: self.delays.road_count(),
            city_slowdown: self.delays.city_slowdown(self.map()),
        }
    }
}

/// If two boxes meet, the south-west corner of what they share has its sides from theirs.
fn overlap(one: BoundingBox, other: BoundingBox) -> bool {
    let corners = [one.south_west(), other.south_west()];
    let south = corners[0].lat().max(corners[1].lat());
    let mut candidates = corners.into_iter().map(|corner| Position::wrapping(south, corner.lon()));
    candidates.any(|corner| one.contains(corner) && other.contains(corner))
}
