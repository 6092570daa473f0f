//! Joins points in the middle of edges to a hierarchy whose vertices are the starts of edges.

use smallvec::SmallVec;

use crate::edge::EdgeId;
use crate::hierarchy::{Seed, Side};
use crate::road_point::{Facing, RoadPoint};
use crate::router::Router;
use crate::weight::{self, LAST_RESORT, Weight};

/// One edge by which a point is left or reached.
#[derive(Clone, Copy)]
pub(crate) struct Approach {
    pub edge: EdgeId,
    pub fraction: f32,
    /// What it costs to set off this way.
    pub penalty: Weight,
}

pub(crate) struct Ends {
    pub point: RoadPoint,
    pub approaches: SmallVec<[Approach; 4]>,
    pub seeds: SmallVec<[Seed; 4]>,
    /// A source lies past its seeds, whose costs would be negative. They are raised by this much.
    pub head_start: Weight,
    pub head_start_cm: u32,
}

impl Router {
    /// The ways of leaving a point (`Side::Up`) or of reaching it.
    pub(crate) fn ends(&self, side: Side, point: &RoadPoint) -> Ends {
        let adopted = self.adopt(point);
        let approaches = adopted.map(|point| self.approaches(side, &point)).unwrap_or_default();
        let mut ends = Ends {
            point: adopted.unwrap_or(*point),
            approaches,
            seeds: SmallVec::new(),
            head_start: 0,
            head_start_cm: 0,
        };
        for &approach in ends.approaches.iter().filter(|_| side == Side::Up) {
            let (weight, length_cm) = self.before(approach);
            ends.head_start = ends.head_start.max(weight);
            ends.head_start_cm = ends.head_start_cm.max(length_cm);
        }
        for &approach in &ends.approaches {
            let (weight, length_cm) = self.before(approach);
            match side {
                Side::Up => ends.seeds.push(Seed {
                    state: approach.edge.0,
                    weight: ends.head_start - weight + approach.penalty,
                    length_cm: ends.head_start_cm - length_cm,
                }),
                Side::Down => ends.seeds.extend(
                    self.map().graph().states_of(approach.edge).map(|state| Seed {
                        state,
                        weight,
                        length_cm,
                    }),
                ),
            }
        }
        ends
    }

    /// The weight and length of an approach's edge up to its point.
    pub(crate) fn before(&self, Approach { edge, fraction, .. }: Approach) -> (Weight, u32) {
        (
            weight::share(self.metric().travel[edge.index()], fraction),
            weight::share(self.map().network().length_cm(edge), fraction),
        )
    }

    fn approaches(&self, side: Side, point: &RoadPoint) -> SmallVec<[Approach; 4]> {
        let (network, metric) = (self.map().network(), self.metric());
        let ahead = Approach { edge: point.edge, fraction: point.fraction, penalty: 0 };
        let back =
            Approach { edge: point.edge.reversed(), fraction: 1.0 - point.fraction, penalty: 0 };
        let exits = network.leaving[network.start_junction(point.edge)].iter().copied();
        let mut approaches: SmallVec<[Approach; 4]> = match (point.facing, side) {
            (Facing::Ahead, _) => SmallVec::from_slice(&[ahead]),
            (Facing::AheadOrRound, Side::Up) => {
                SmallVec::from_slice(&[ahead, Approach { penalty: metric.turn_round, ..back }])
            }
            (Facing::Either | Facing::AheadOrRound, _) => SmallVec::from_slice(&[ahead, back]),
            (Facing::Junction, Side::Up) => exits
                .filter(|&edge| metric.is_open(edge))
                .map(|edge| Approach {
                    edge,
                    fraction: 0.0,
                    penalty: if self.is_last_resort(edge) { LAST_RESORT } else { 0 },
                })
                .collect(),
            (Facing::Junction, Side::Down) => exits
                .map(|edge| Approach { edge: edge.reversed(), fraction: 1.0, penalty: 0 })
                .collect(),
        };
        approaches.retain(|approach| metric.is_drivable(approach.edge));
        approaches
    }
}
