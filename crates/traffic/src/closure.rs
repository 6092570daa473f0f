//! Roads that staff have closed. They are kept as lines on the ground, which outlive any one map.

use pathfinding::prelude::dijkstra;
use pothik_geo::Position;
use pothik_roads::{EdgeId, NearEdge, RoadMap, Roads, Router};
use pothik_units::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const MOST_CLOSURE_POINTS: usize = 100;
const NEAR_A_ROAD_M: f64 = 30.0;
const LONGEST_CLOSURE_M: f64 = 50_000.0;
/// A line that runs along less of a road than this, and less than half of it, only touches it.
const LEAST_OVERLAP_M: f64 = 15.0;
/// How far a newer map may have moved a road, and how far turned it.
const REDRAWN_M: f64 = 12.0;
const REDRAWN_DEGREES: f32 = 35.0;
const SAMPLE_EVERY_M: f64 = 5.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Closure {
    pub id: String,
    pub roads: Vec<ClosedRoad>,
    pub reason: String,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    pub created_by: String,
    pub created_at: Timestamp,
    pub lifted_at: Option<Timestamp>,
}

/// One direction of the road between two junctions. This is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClosedRoad {
    /// Empty when it has none.
    pub name: String,
    /// In driving order.
    pub shape: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnclearLine {
    #[error("give 1 to {MOST_CLOSURE_POINTS} points along the road")]
    PointCount,
    #[error("point {0} is over {NEAR_A_ROAD_M} m from any road: move it onto one")]
    FarFromRoad(usize),
    #[error("no direct road leads from point {0} to the next: add points between them")]
    NoRoad(usize),
    #[error("the line is over {} km long: close it in parts", LONGEST_CLOSURE_M / 1000.0)]
    TooLong,
    #[error(
        "closing one direction needs two points some way apart, in an order that the road may be driven"
    )]
    NoDirection,
}

impl Closure {
    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.lifted_at.is_none() && (self.starts_at..self.ends_at).contains(&now)
    }

    /// The edges that it covers on the map of `roads`.
    pub(crate) fn edges(&self, roads: &Roads) -> Vec<EdgeId> {
        let network = Network::of(roads);
        self.roads.iter().flat_map(|road| network.edges_under(&road.shape)).collect()
    }
}

/// The roads that a line follows, each from junction to junction. One point names one road.
pub fn roads_along(
    roads: &Roads,
    line: &[Position],
    both_ways: bool,
) -> Result<Vec<ClosedRoad>, UnclearLine> {
    if !(1..=MOST_CLOSURE_POINTS).contains(&line.len()) {
        return Err(UnclearLine::PointCount);
    }
    if line.array_windows().map(|[from, to]| from.distance_m(*to)).sum::<f64>() > LONGEST_CLOSURE_M
    {
        return Err(UnclearLine::TooLong);
    }
    let network = Network::of(roads);
    let snap =
        |(number, &position)| network.nearest(position).ok_or(UnclearLine::FarFromRoad(number));
    let points: Vec<NearEdge> = line.iter().enumerate().map(snap).collect::<Result<_, _>>()?;
    let mut overlaps = Vec::new();
    for (number, &[from, to]) in points.array_windows().enumerate() {
        overlaps.extend(network.shortest_way(from, to).ok_or(UnclearLine::NoRoad(number))?);
    }
    let mut edges = network.covered(overlaps);
    if both_ways {
        edges.extend(Some(points[0].edge).filter(|_| edges.is_empty()));
        edges = network.covered(
            edges
                .iter()
                .flat_map(|edge| [*edge, edge.reversed()])
                .map(|edge| (edge, f64::INFINITY)),
        );
    }
    let closed = edges.into_iter().filter(|&edge| network.is_drivable(edge)).map(|edge| {
        let edge = network.map.edge(edge);
        ClosedRoad {
            name: edge.name().to_owned(),
            shape: edge.shape().map(|point| point.position).collect(),
        }
    });
    Some(closed.collect::<Vec<_>>())
        .filter(|closed| !closed.is_empty())
        .ok_or(UnclearLine::NoDirection)
}

/// The roads of every class together.
struct Network {
    map: RoadMap,
    routers: Vec<Router>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    Start,
    Leaving(EdgeId),
    Entering(EdgeId),
    End,
}

impl Network {
    fn of(roads: &Roads) -> Self {
        let routers = roads.routers();
        Self { map: routers[0].map().clone(), routers }
    }

    fn is_drivable(&self, edge: EdgeId) -> bool {
        self.routers.iter().any(|router| router.base_travel_s(edge).is_some())
    }

    fn is_road(&self, edge: EdgeId) -> bool {
        self.is_drivable(edge) || self.is_drivable(edge.reversed())
    }

    fn nearest(&self, position: Position) -> Option<NearEdge> {
        let mut near = Vec::new();
        self.map.edges_near(position, NEAR_A_ROAD_M, &mut near);
        near.into_iter().find(|near| self.is_road(near.edge))
    }

    /// Each edge with the metres of it that are passed, whatever the traffic rules say.
    fn shortest_way(&self, from: NearEdge, to: NearEdge) -> Option<Vec<(EdgeId, f64)>> {
        let length_m = |edge| self.map.edge(edge).length_m();
        let before_m = |near: NearEdge, edge| {
            let near = [near, near.reversed()].into_iter().find(|near| near.edge == edge)?;
            Some(f64::from(near.fraction) * length_m(edge))
        };
        if from.edge == to.edge {
            let edge = if from.fraction <= to.fraction { from.edge } else { from.edge.reversed() };
            return Some(vec![(edge, before_m(to, edge)? - before_m(from, edge)?)]);
        }
        let passed_m = |progress| match progress {
            Progress::Leaving(edge) => Some((edge, length_m(edge) - before_m(from, edge)?)),
            Progress::Entering(edge) => Some((edge, before_m(to, edge).unwrap_or(length_m(edge)))),
            Progress::Start | Progress::End => None,
        };
        let [start, end] =
            [from, to].map(|near| self.map.edge(near.edge).position_at(near.fraction));
        let longest_m = start.distance_m(end) * 2.0 + 100.0;
        let onward = |&progress: &Progress| -> Vec<(Progress, u64)> {
            let Some((edge, passed_m)) = passed_m(progress) else {
                return [from.edge, from.edge.reversed()]
                    .map(|edge| (Progress::Leaving(edge), 0))
                    .into();
            };
            let passed_cm = (passed_m * 100.0) as u64;
            if before_m(to, edge).is_some() {
                return vec![(Progress::End, passed_cm)];
            }
            let is_near = self.map.edge(edge).position_at(1.0).distance_m(end) <= longest_m;
            let exits = self.routers[0]
                .base_turns_from(edge)
                .filter(|&(exit, _)| is_near && self.is_road(exit));
            exits.map(|(exit, _)| (Progress::Entering(exit), passed_cm)).collect()
        };
        let (way, length_cm) =
            dijkstra(&Progress::Start, onward, |&progress| progress == Progress::End)?;
        (length_cm as f64 <= longest_m * 100.0)
            .then(|| way.into_iter().filter_map(passed_m).collect())
    }

    fn edges_under(&self, shape: &[Position]) -> Vec<EdgeId> {
        let (mut overlaps, mut near) = (Vec::new(), Vec::new());
        for &[from, to] in shape.array_windows() {
            let (length_m, heading) = (from.distance_m(to), from.heading_to(to));
            let samples = (length_m / SAMPLE_EVERY_M).ceil();
            for sample in 0..samples as usize {
                self.map.edges_near(
                    from.towards(to, (sample as f64 + 0.5) / samples),
                    REDRAWN_M,
                    &mut near,
                );
                let mut both_ways = near.iter().flat_map(|&near| [near, near.reversed()]);
                let under = both_ways.find(|near| {
                    self.is_drivable(near.edge)
                        && heading.turn_to_degrees(near.heading()).abs() <= REDRAWN_DEGREES
                });
                overlaps.extend(under.map(|near| (near.edge, length_m / samples)));
            }
        }
        self.covered(overlaps)
    }

    /// The edges that are more than touched, once each, in the order in which they come.
    fn covered(&self, overlaps: impl IntoIterator<Item = (EdgeId, f64)>) -> Vec<EdgeId> {
        let (mut totals_m, mut edges) = (FxHashMap::default(), Vec::new());
        for (edge, overlap_m) in overlaps {
            *totals_m.entry(edge).or_insert_with(|| {
                edges.push(edge);
                0.0
            }) += overlap_m;
        }
        edges.retain(|&edge| {
            totals_m[&edge] >= LEAST_OVERLAP_M.min(self.map.edge(edge).length_m() / 2.0)
        });
        edges
    }
}
