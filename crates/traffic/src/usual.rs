//! The usual travel times on one map at a time of week.

use std::sync::Arc;

use pothik_roads::{EdgeTimes, Roads, Router};
use pothik_units::VehicleClass;

use crate::learned::{LearnedSpeeds, Part, slowdown};
use crate::week::Slot;

/// Whatever was learned, no road becomes this many times quicker, or slower, than the map says.
const SLOWDOWNS: (f32, f32) = (0.25, 40.0);

/// The router of the class that speeds are learned for: cars or, without them, the first.
pub fn reference_router(roads: &Roads) -> Router {
    let mut routers = roads.routers();
    let cars = routers.iter().position(|router| *router.class() == VehicleClass::CAR);
    routers.swap_remove(cars.unwrap_or(0))
}

pub struct UsualSpeeds {
    reference: Router,
    source: Source,
}

enum Source {
    /// The map's own speeds, times this.
    Scaled(f32),
    /// With each edge's groups in a row, and after them those of the turns.
    Learned(Arc<LearnedSpeeds>, Vec<u32>),
}

impl UsualSpeeds {
    /// Learned speeds take the place of the roads' own speed factor.
    pub fn new(roads: &Roads, learned: Option<Arc<LearnedSpeeds>>) -> Self {
        let reference = reference_router(roads);
        match learned {
            Some(learned) => Self::learned(reference, learned),
            None => Self { reference, source: Source::Scaled(roads.speed_factor() as f32) },
        }
    }

    pub(crate) fn learned(reference: Router, learned: Arc<LearnedSpeeds>) -> Self {
        let mut groups =
            Vec::with_capacity((reference.map().edge_count() + 1) * learned.layers.len());
        for edge in reference.map().edges() {
            let id = edge.id();
            // A road that cars may not drive can be open to another class.
            let base_s = reference.base_travel_s(id).or(reference.base_travel_s(id.reversed()));
            groups.extend(learned.groups_of(Part::Road(edge, base_s.unwrap_or(f32::INFINITY))));
        }
        groups.extend(learned.groups_of(Part::Turns));
        Self { reference, source: Source::Learned(learned, groups) }
    }

    pub(crate) fn reference(&self) -> &Router {
        &self.reference
    }

    pub(crate) fn changes_with_time(&self) -> bool {
        matches!(self.source, Source::Learned(..))
    }

    /// For a router of the same map. A slower class is held up like the cars, and no further.
    pub fn times(&self, router: &Router, slot: Slot) -> EdgeTimes {
        let mut times = router.base_times();
        match &self.source {
            Source::Scaled(speed_factor) => {
                times.travel_s.iter_mut().for_each(|travel_s| *travel_s /= speed_factor);
                times.turn_scale /= speed_factor;
            }
            Source::Learned(learned, groups) => {
                let (knots, layers) = (learned.knots_at(slot), learned.layers.len());
                let slowdown = |row: usize| {
                    slowdown(&learned.weights, &groups[row * layers..], &knots)
                        .clamp(SLOWDOWNS.0, SLOWDOWNS.1)
                };
                for (edge, own_s) in router
                    .map()
                    .edges()
                    .zip(&mut times.travel_s)
                    .filter(|(_, own_s)| own_s.is_finite())
                {
                    let (slowdown, cars_s) =
                        (slowdown(edge.id().index()), self.reference.base_travel_s(edge.id()));
                    *own_s = (cars_s.unwrap_or(*own_s) * slowdown).max(*own_s * slowdown.min(1.0));
                }
                times.turn_scale = slowdown(times.travel_s.len());
            }
        }
        times
    }

    /// The reference class's router at that time of week.
    pub(crate) fn router_at(&self, slot: Slot) -> Router {
        self.reference.reweighted(&self.times(&self.reference, slot))
    }
}
