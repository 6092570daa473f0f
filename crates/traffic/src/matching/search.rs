//! An A* search from many places on the roads at once, towards one position.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use pothik_geo::{METRES_PER_DEGREE, Position};
use pothik_roads::{EdgeId, Router};
use rustc_hash::FxHashMap;

use super::costs::{self, LEAST_EFFORT_PER_M, Road};

/// Bounds the work for one fix, however far it lies from the last.
const MOST_LABELS: usize = 20_000;
/// Bounds the work for a trace: it may use this many labels beyond an ample share for each fix.
const SPARE_LABELS: usize = 1_000_000;
const LABELS_PER_FIX: usize = 500;
const NO_PARENT: u32 = u32::MAX;

/// The cheapest known way to the start of an edge.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub edge: EdgeId,
    pub road: Road,
    pub cost: f32,
    pub driven_m: f32,
    /// The caller's number for where it set off.
    pub source: u32,
    parent: u32,
    is_settled: bool,
}

impl Label {
    /// For a source, which lies past the start of its edge and so has negative metres there.
    pub(super) fn behind(source: u32, edge: EdgeId, road: Road, cost: f32, driven_m: f32) -> Self {
        Self { edge, road, cost, driven_m, source, parent: NO_PARENT, is_settled: false }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Goal {
    position: Position,
    east_m_per_degree: f64,
    /// Ending this far short of the position can be cheaper than reaching it.
    slack_m: f32,
    pub per_effort: f32,
}

impl Goal {
    pub(super) fn new(position: Position, sigma_m: f32, per_effort: f32) -> Self {
        let east_m_per_degree = METRES_PER_DEGREE * position.lat().to_radians().cos();
        Self { position, east_m_per_degree, slack_m: sigma_m, per_effort }
    }

    /// What is still to pay from there, at the least.
    pub(super) fn least_cost_from(&self, position: Position) -> f32 {
        let east_degrees = (position.lon() - self.position.lon()).abs();
        let east_m = east_degrees.min(360.0 - east_degrees) * self.east_m_per_degree;
        let north_m = (position.lat() - self.position.lat()) * METRES_PER_DEGREE;
        let straight_m = (east_m * east_m + north_m * north_m).sqrt() as f32;
        (straight_m - self.slack_m).max(0.0) * LEAST_EFFORT_PER_M * self.per_effort
    }
}

#[derive(Default)]
pub(super) struct Search {
    labels: Vec<Label>,
    label_of_edge: FxHashMap<EdgeId, u32>,
    /// Estimates in thousandths of a nat, with their labels.
    queue: BinaryHeap<Reverse<(i32, u32)>>,
    spares_used: usize,
}

impl Search {
    /// For the next fix.
    pub(super) fn clear(&mut self) {
        self.spares_used += self.labels.len().saturating_sub(LABELS_PER_FIX);
        self.labels.clear();
        self.label_of_edge.clear();
        self.label_of_edge.shrink_to(256);
        self.queue.clear();
    }

    /// Drives to the end of a label's edge and queues every turn there that may cost under `limit` in all.
    /// `place` is where [`Self::settle_next`] found the label; a source has none.
    pub(super) fn drive_on(
        &mut self,
        router: &Router,
        goal: &Goal,
        label: Label,
        place: Option<u32>,
        limit: f32,
    ) {
        let cost = label.cost + label.road.length_m * label.road.effort_per_m * goal.per_effort;
        let Some(junction) = router.map().edge(label.edge).shape().next_back() else { return };
        let remaining = goal.least_cost_from(junction.position);
        let most_labels =
            if self.spares_used < SPARE_LABELS { MOST_LABELS } else { LABELS_PER_FIX };
        if cost + remaining > limit || self.labels.len() > most_labels {
            return;
        }
        for (edge, lawful_s) in router.base_turns_from(label.edge) {
            let Some(road) = Road::new(router, edge) else { continue };
            let cost = cost
                + costs::turn(
                    router,
                    (label.edge, label.road),
                    (edge, road),
                    lawful_s,
                    goal.per_effort,
                );
            if cost + remaining <= limit {
                let (driven_m, parent) =
                    (label.driven_m + label.road.length_m, place.unwrap_or(NO_PARENT));
                self.offer(
                    Label { edge, road, cost, driven_m, parent, is_settled: false, ..label },
                    remaining,
                );
            }
        }
    }

    fn offer(&mut self, label: Label, remaining: f32) {
        let place = match self.label_of_edge.entry(label.edge) {
            Entry::Vacant(vacant) => {
                self.labels.push(label);
                *vacant.insert(self.labels.len() as u32 - 1)
            }
            Entry::Occupied(occupied) => {
                let known = &mut self.labels[*occupied.get() as usize];
                if known.is_settled || known.cost <= label.cost {
                    return;
                }
                *known = label;
                *occupied.get()
            }
        };
        self.queue.push(Reverse((((label.cost + remaining) * 1000.0) as i32, place)));
    }

    /// The most promising edge not yet driven, and its place, unless it will cost over `limit`.
    pub(super) fn settle_next(&mut self, limit: f32) -> Option<(Label, u32)> {
        loop {
            let Reverse((_, place)) = self
                .queue
                .pop()
                .filter(|Reverse((estimate, _))| *estimate as f32 <= limit * 1000.0)?;
            let label = &mut self.labels[place as usize];
            if !std::mem::replace(&mut label.is_settled, true) {
                return Some((*label, place));
            }
        }
    }

    /// Appends the edges entered on the way to a label, its own included.
    pub(super) fn append_path(&self, mut place: u32, path: &mut Vec<EdgeId>) {
        let start = path.len();
        while let Some(label) = self.labels.get(place as usize) {
            path.push(label.edge);
            place = label.parent;
        }
        path[start..].reverse();
    }
}
