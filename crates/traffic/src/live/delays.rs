//! How much slower than usual each road has lately been driven.

use std::collections::BTreeMap;
use std::time::Duration;

use pothik_roads::{Edge, EdgeId, EdgeTimes, RoadMap, Router};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::check::median;
use crate::learned::Square;
use crate::passages::Passage;

/// The usual speed counts as this many vehicles that have just passed.
const USUAL_AS_PASSES: f32 = 1.0;
/// However busy a road was, its past weighs no more than this against a new window.
const MOST_OLD_PASSES: f32 = 4.0;
const FORGOTTEN_PASSES: f32 = 0.03;
/// This much of a long edge is a whole pass.
const WHOLE_PASS_M: f32 = 200.0;
const SLOWDOWNS: (f32, f32) = (1.0 / 3.0, 20.0);
/// One vehicle may be slow for reasons of its own, so each adds at most this many times the usual time.
const MOST_DELAY_PER_PASS: f32 = 2.0;

const DISTRICT_M: u32 = 1000;
const DISTRICT_PASSES: f32 = 5.0;
/// Fewer districts than this say nothing about the rest of the city.
const LEAST_DISTRICTS: usize = 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    passes: f32,
    /// The passes' times, each in units of the usual time.
    slowdowns: f32,
}

impl Evidence {
    fn add(&mut self, more: Self) {
        self.passes += more.passes;
        self.slowdowns += more.slowdowns;
    }

    fn scaled(self, scale: f32) -> Self {
        Self { passes: self.passes * scale, slowdowns: self.slowdowns * scale }
    }

    /// How many times slower than the rest of the city the road is taken to be.
    fn beyond(self, city_slowdown: f32) -> f32 {
        let measured = self.blended_with(city_slowdown, USUAL_AS_PASSES) / city_slowdown;
        measured.min(1.0 + MOST_DELAY_PER_PASS * self.passes)
    }

    fn blended_with(self, expected: f32, as_passes: f32) -> f32 {
        (self.slowdowns + expected * as_passes) / (self.passes + as_passes)
    }
}

#[derive(Default)]
pub(crate) struct Delays(FxHashMap<EdgeId, Evidence>);

impl Delays {
    pub(crate) fn road_count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn fade(&mut self, elapsed: Duration, half_life: Duration) {
        let left = 0.5_f32.powf(elapsed.div_duration_f32(half_life));
        self.0.retain(|_, evidence| {
            *evidence = evidence.scaled(left * (MOST_OLD_PASSES / evidence.passes).min(1.0));
            evidence.passes > FORGOTTEN_PASSES
        });
    }

    /// Turns are taken to have cost their usual time, so all of a delay falls on the roads.
    pub(crate) fn add(&mut self, router: &Router, usual: &EdgeTimes, passage: &Passage) {
        let shares = || {
            passage
                .stretches
                .iter()
                .map(|stretch| (stretch.edge, stretch.to_fraction - stretch.from_fraction))
        };
        let usual_s: f32 = shares().map(|(edge, share)| usual.travel_s[edge.index()] * share).sum();
        let turns_s: f32 = passage
            .stretches
            .array_windows()
            .map(|[from, to]| router.base_turn_s(from.edge, to.edge))
            .sum();
        // Not finite against a one-way road.
        if !usual_s.is_normal() {
            return;
        }
        let driving_s =
            passage.until.since(passage.from).as_secs_f32() - turns_s * usual.turn_scale;
        let slowdown = (driving_s / usual_s).clamp(SLOWDOWNS.0, SLOWDOWNS.1);
        for (edge, share) in shares().filter(|&(_, share)| share > 0.0) {
            let passes =
                share * (router.map().edge(edge).length_m() as f32 / WHOLE_PASS_M).max(1.0);
            self.0.entry(edge).or_default().add(Evidence { passes, slowdowns: passes * slowdown });
        }
    }

    /// What the typical district shows: rain, or a holiday, reaches roads that no car has passed.
    pub(crate) fn city_slowdown(&self, map: &RoadMap) -> f32 {
        let mut districts: BTreeMap<Square, Evidence> = BTreeMap::new();
        for (&edge, &evidence) in &self.0 {
            districts
                .entry(Square::around(map.edge(edge).position_at(0.5), DISTRICT_M))
                .or_default()
                .add(evidence);
        }
        let measured = districts.values().filter(|district| district.passes >= DISTRICT_PASSES);
        let slowdowns: Vec<f64> =
            measured.map(|district| district.blended_with(1.0, DISTRICT_PASSES).into()).collect();
        Some(slowdowns)
            .filter(|slowdowns| slowdowns.len() >= LEAST_DISTRICTS)
            .and_then(median)
            .map_or(1.0, |median| median as f32)
    }

    pub(crate) fn blend_into(&self, times: &mut EdgeTimes, city_slowdown: f32) {
        times.travel_s.iter_mut().for_each(|travel_s| *travel_s *= city_slowdown);
        for (edge, evidence) in &self.0 {
            times.travel_s[edge.index()] *= evidence.beyond(city_slowdown);
        }
    }

    /// Each measured road's time as a multiple of the usual, as [`Self::blend_into`] makes it.
    pub(crate) fn slowdowns(&self, map: &RoadMap) -> impl Iterator<Item = (EdgeId, f32)> {
        let city = self.city_slowdown(map);
        self.0.iter().map(move |(&edge, evidence)| (edge, city * evidence.beyond(city)))
    }

    pub(crate) fn by_road(&self, map: &RoadMap) -> Vec<(Road, Evidence)> {
        self.0.iter().map(|(&edge, &evidence)| (road_of(map.edge(edge)), evidence)).collect()
    }

    /// Roads that this map lacks are left out.
    pub(crate) fn on_map(map: &RoadMap, by_road: Vec<(Road, Evidence)>) -> Self {
        let known: FxHashMap<Road, Evidence> = by_road.into_iter().collect();
        Self(
            map.edges().filter_map(|edge| Some((edge.id(), *known.get(&road_of(edge))?))).collect(),
        )
    }
}

/// An edge as every map knows it: its OSM way, its end nodes, and whether it runs backward.
type Road = (i64, [i64; 2], bool);

fn road_of(edge: Edge<'_>) -> Road {
    (edge.osm_way_id(), edge.osm_node_ids(), edge.id().is_backward())
}
