//! Puts positions on roads.

use pothik_geo::{Heading, Position};

use crate::edge::EdgeId;
use crate::network::RoadClass;
use crate::road_point::{Facing, RoadPoint};
use crate::router::Router;
use crate::shape_index::NearEdge;

// Each handicap makes a road count as that many metres further away.
const STOP_ON_BRIDGE_M: f32 = 30.0;
const STOP_ON_PRIVATE_SERVICE_M: f32 = 50.0;
const CAR_ON_ISLAND_M: f32 = 100.0;
const CAR_ON_FERRY_M: f32 = 50.0;
/// Phones get no fix underground.
const CAR_IN_TUNNEL_M: f32 = 15.0;
const CAR_AGAINST_TRAFFIC_M: f32 = 60.0;

/// Most positions are settled by one look this far around.
const FIRST_LOOK_M: f32 = 30.0;
/// A point this near a junction is at it.
const AT_JUNCTION_M: f32 = 0.1;
const LOOK_AGAIN_ON_NEW_MAP_M: f64 = 300.0;

/// Roads that run within `range_degrees` of a heading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bearing {
    pub heading: Heading,
    pub range_degrees: f32,
}

/// Which roads [`Router::snap_nearest`] may choose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SnapFilter {
    pub max_distance_m: f64,
    pub bearing: Option<Bearing>,
    /// Passes over small networks that are cut off, if the map has a large one.
    pub skip_islands: bool,
}

impl Router {
    /// Where a car can come, stop and leave again: never a motorway, tunnel, ferry or unconnected island.
    pub fn snap_stop(&self, position: Position, max_distance_m: f64) -> Option<RoadPoint> {
        let near = self.least_handicapped(position, max_distance_m, |near| {
            let way = self.map().network().way(near.edge);
            let may_stop = !matches!(way.class, RoadClass::Motorway | RoadClass::Ferry)
                && !way.is_tunnel
                && !way.is_motorroad;
            (may_stop && self.metric().components.of(near.edge).is_main).then(|| {
                handicap(way.is_bridge, STOP_ON_BRIDGE_M)
                    + handicap(way.is_private_service, STOP_ON_PRIVATE_SERVICE_M)
            })
        })?;
        Some(self.point(near, Facing::Either))
    }

    /// The road that a car is most likely on. With a heading it drives on that way, or takes the
    /// time to turn round where the road is two-way and no trunk road.
    pub fn snap_car(
        &self,
        position: Position,
        heading: Option<Heading>,
        max_distance_m: f64,
    ) -> Option<RoadPoint> {
        let network = self.map().network();
        let near = self.least_handicapped(position, max_distance_m, |near| {
            let way = network.way(near.edge);
            let askew = heading.map_or(0.0, |heading| {
                (heading.turn_to_degrees(near.heading()).abs() / 120.0).min(1.0)
            });
            Some(
                askew * askew * CAR_AGAINST_TRAFFIC_M
                    + handicap(
                        !self.metric().components.of(near.edge).leads_to_main,
                        CAR_ON_ISLAND_M,
                    )
                    + handicap(way.class == RoadClass::Ferry, CAR_ON_FERRY_M)
                    + handicap(way.is_tunnel, CAR_IN_TUNNEL_M),
            )
        })?;
        let facing = match (heading, network.way(near.edge).class) {
            (None, _) => Facing::Either,
            (Some(_), RoadClass::Motorway | RoadClass::Trunk | RoadClass::Ferry) => Facing::Ahead,
            (Some(_), _) => Facing::AheadOrRound,
        };
        Some(self.point(near, facing))
    }

    /// The plainly nearest road that a route can start on.
    pub fn snap_nearest(&self, position: Position, filter: SnapFilter) -> Option<RoadPoint> {
        let near = self.least_handicapped(position, filter.max_distance_m, |near| {
            self.passes(near, filter).then_some(0.0)
        })?;
        Some(self.filtered_point(near, filter))
    }

    /// The nearest points of up to `count` straight pieces of road, nearest first.
    pub fn snap_several(
        &self,
        position: Position,
        filter: SnapFilter,
        count: usize,
    ) -> Vec<RoadPoint> {
        let mut found: Vec<NearEdge> = Vec::new();
        self.map().shapes().visit_outwards(
            self.map().network(),
            position,
            filter.max_distance_m as f32,
            |near| {
                if let Some(near) =
                    self.open_directions(near).find(|&near| self.passes(near, filter))
                {
                    found.insert(
                        found.partition_point(|other| other.distance_m <= near.distance_m),
                        near,
                    );
                    found.truncate(count);
                }
                found
                    .last()
                    .filter(|_| found.len() == count)
                    .map_or(f32::INFINITY, |last| last.distance_m)
            },
        );
        found.into_iter().map(|near| self.filtered_point(near, filter)).collect()
    }

    /// A point from which a vehicle drives on along `edge`, or that it reaches along it.
    pub fn point_on(&self, edge: EdgeId, fraction: f32) -> RoadPoint {
        let fraction = fraction.clamp(0.0, 1.0);
        let position = self.map().edge(edge).position_at(fraction);
        RoadPoint {
            map_id: self.map_id(),
            edge,
            fraction,
            facing: Facing::Ahead,
            position,
            distance_m: 0.0,
        }
    }

    /// A point that may be passed either way, once for each direction that is drivable. Any other, as it is.
    pub fn directions(&self, point: &RoadPoint) -> impl Iterator<Item = RoadPoint> {
        let is_two_way =
            point.facing == Facing::Either && self.metric().is_drivable(point.edge.reversed());
        let ahead = if is_two_way { RoadPoint { facing: Facing::Ahead, ..*point } } else { *point };
        let back =
            RoadPoint { edge: point.edge.reversed(), fraction: 1.0 - point.fraction, ..ahead };
        std::iter::once(ahead).chain(is_two_way.then_some(back))
    }

    /// Names the small, cut-off network that a point of this map lies on, if it does.
    pub fn island(&self, point: &RoadPoint) -> Option<u32> {
        let components = &self.metric().components;
        let is_on_large =
            [point.edge, point.edge.reversed()].iter().any(|&edge| components.of(edge).is_large);
        (components.has_large && !is_on_large).then(|| components.id(point.edge))
    }

    /// The point itself, or its place on this map if it was snapped on another.
    pub(crate) fn adopt(&self, point: &RoadPoint) -> Option<RoadPoint> {
        if point.map_id == self.map_id() {
            Some(*point)
        } else {
            self.snap_car(point.position, None, LOOK_AGAIN_ON_NEW_MAP_M)
        }
    }

    fn passes(&self, near: NearEdge, filter: SnapFilter) -> bool {
        let (way, components) = (self.map().network().way(near.edge), &self.metric().components);
        way.class != RoadClass::Ferry
            && !way.is_private_service
            && !(filter.skip_islands && components.has_large && !components.of(near.edge).is_large)
            && filter.bearing.is_none_or(|bearing| {
                bearing.heading.turn_to_degrees(near.heading()).abs() <= bearing.range_degrees
            })
    }

    fn filtered_point(&self, near: NearEdge, filter: SnapFilter) -> RoadPoint {
        let is_directed = filter.bearing.is_some() && !self.passes(near.reversed(), filter);
        self.point(near, if is_directed { Facing::Ahead } else { Facing::Either })
    }

    fn open_directions(&self, near: NearEdge) -> impl Iterator<Item = NearEdge> {
        [near, near.reversed()].into_iter().filter(|near| self.metric().is_open(near.edge))
    }

    /// The open edge whose distance plus handicap is least. `None` rules an edge out.
    fn least_handicapped(
        &self,
        position: Position,
        max_distance_m: f64,
        handicap_m: impl Fn(NearEdge) -> Option<f32>,
    ) -> Option<NearEdge> {
        let (shapes, network, max_distance_m) =
            (self.map().shapes(), self.map().network(), max_distance_m as f32);
        let (mut best, mut best_m) = (None, f32::INFINITY);
        let mut consider = |near: NearEdge| {
            if near.distance_m < best_m {
                for near in self.open_directions(near) {
                    if let Some(score_m) = handicap_m(near)
                        .map(|handicap_m| near.distance_m + handicap_m)
                        .filter(|&score_m| score_m < best_m)
                    {
                        (best, best_m) = (Some(near), score_m);
                    }
                }
            }
            best_m
        };
        let mut least_m = f32::INFINITY;
        shapes.visit_within(network, position, FIRST_LOOK_M.min(max_distance_m), |near| {
            least_m = consider(near)
        });
        if least_m.min(max_distance_m) > FIRST_LOOK_M {
            shapes.visit_outwards(network, position, least_m.min(max_distance_m), consider);
        }
        best.filter(|near| near.distance_m <= max_distance_m)
    }

    fn point(&self, near: NearEdge, facing: Facing) -> RoadPoint {
        let length_m = self.map().network().segment(near.edge).length_m;
        let from_nearer_end = if near.fraction < 0.5 { near } else { near.reversed() };
        let point =
            if facing == Facing::Either && from_nearer_end.fraction * length_m < AT_JUNCTION_M {
                RoadPoint { facing: Facing::Junction, ..self.point_on(from_nearer_end.edge, 0.0) }
            } else {
                RoadPoint { facing, ..self.point_on(near.edge, near.fraction) }
            };
        RoadPoint { distance_m: near.distance_m, ..point }
    }
}

fn handicap(applies: bool, metres: f32) -> f32 {
    if applies { metres } else { 0.0 }
}
