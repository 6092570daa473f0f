//! Learned speeds: how much longer than the map says each road takes at each time of week.
//!
//! Each [`Layer`] sorts the roads into groups, and gives every group curves over the day or the
//! week. A road's time is the map's time, multiplied by e to the sum of its groups' curves. Groups
//! are known by place, name and OSM id, so a road or a map that is new still falls into most.

mod grouping;
mod stored;

use pothik_roads::{Edge, RoadClass};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::week::Slot;

pub(crate) use grouping::{Grouping, Key, Square};
pub use stored::UnreadableSpeeds;

/// The values of a group that a layer lacks: the first [`WIDEST`] weights, which are zero.
pub(crate) const NO_GROUP: u32 = 0;
const WIDEST: usize = 1024;

#[derive(Clone, Debug)]
pub struct LearnedSpeeds {
    pub(crate) layers: Vec<Layer>,
    pub(crate) weights: Vec<f32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub grouping: Grouping,
    pub curves: Vec<Curve>,
    /// Where each group's weights start: one for each knot of each curve.
    pub groups: FxHashMap<Key, u32>,
}

/// Straight lines between knots that are evenly spaced round a period, the first at Monday 00:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub period_h: u16,
    pub knots: u16,
}

/// A knot that counts at some time: its layer, its place among a group's weights, and its share.
#[derive(Clone, Copy)]
pub(crate) struct Knot {
    pub layer: usize,
    pub offset: usize,
    pub share: f32,
}

impl Layer {
    pub(crate) fn width(&self) -> usize {
        self.curves.iter().map(|curve| usize::from(curve.knots)).sum()
    }
}

/// What takes time on a route.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Road(Edge<'a>, f32),
    Turns,
}

impl Part<'_> {
    /// A ferry keeps to its timetable.
    pub(crate) fn key(self, grouping: Grouping) -> Option<Key> {
        match self {
            Self::Road(edge, _) if edge.road_class() == RoadClass::Ferry => None,
            Self::Road(edge, base_s) => grouping.key_of_road(edge, base_s),
            Self::Turns => {
                matches!(grouping, Grouping::City | Grouping::Turns).then_some(Key::default())
            }
        }
    }
}

impl LearnedSpeeds {
    pub(crate) fn blank(layers: impl Iterator<Item = (Grouping, Vec<Curve>)>) -> Self {
        let layers = layers.map(|(grouping, curves)| Layer {
            grouping,
            curves,
            groups: FxHashMap::default(),
        });
        Self { layers: layers.collect(), weights: vec![0.0; WIDEST] }
    }

    /// Where a part's weights start, for each layer.
    pub(crate) fn groups_of(&self, part: Part<'_>) -> impl Iterator<Item = u32> {
        let group = move |layer: &Layer| {
            part.key(layer.grouping).and_then(|key| layer.groups.get(&key).copied())
        };
        self.layers.iter().map(move |layer| group(layer).unwrap_or(NO_GROUP))
    }

    /// Where a group's weights start. A new group's are zero.
    pub(crate) fn ensure_group(&mut self, layer: usize, key: Key) -> u32 {
        let (width, weights) = (self.layers[layer].width(), &mut self.weights);
        *self.layers[layer].groups.entry(key).or_insert_with(|| {
            weights.resize(weights.len() + width, 0.0);
            (weights.len() - width) as u32
        })
    }

    pub(crate) fn knots_at(&self, slot: Slot) -> Vec<Knot> {
        let mut knots = Vec::new();
        for (layer, Layer { curves, .. }) in self.layers.iter().enumerate() {
            let mut first = 0;
            for curve in curves {
                let count = usize::from(curve.knots);
                let place =
                    (slot.hours_into_week() / f32::from(curve.period_h)).fract() * count as f32;
                let knot =
                    |number: usize, share| Knot { layer, offset: first + number % count, share };
                if count == 1 {
                    knots.push(knot(0, 1.0));
                } else {
                    knots.extend([
                        knot(place as usize, 1.0 - place.fract()),
                        knot(place as usize + 1, place.fract()),
                    ]);
                }
                first += count;
            }
        }
        knots
    }
}

/// How many times longer than the map says, for a part whose weights start at `groups`.
pub(crate) fn slowdown(weights: &[f32], groups: &[u32], knots: &[Knot]) -> f32 {
    knots
        .iter()
        .map(|knot| weights[groups[knot.layer] as usize + knot.offset] * knot.share)
        .sum::<f32>()
        .exp()
}
