//! The best route between two points.

use std::time::Duration;

use pothik_geo::Position;

use crate::edge::EdgeId;
use crate::ends::{Approach, Ends};
use crate::hierarchy::{Path, Seed, Side};
use crate::road_point::{Facing, RoadPoint};
use crate::router::Router;
use crate::weight::{self, Weight};

const SAME_POINT_M: f64 = 0.02;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Leg {
    pub duration: Duration,
    pub distance_m: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub duration: Duration,
    pub distance_m: f64,
    /// At least two, from start to end. A turn's time is spent on the way to the point after it.
    pub points: Vec<RoutePoint>,
    /// The edges driven; none when the ends are one junction.
    pub spans: Vec<RouteSpan>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoutePoint {
    pub position: Position,
    pub elapsed: Duration,
    /// For an end between two nodes, the one beyond it. 0 on a route with no spans.
    pub osm_node_id: i64,
}

/// The part of one edge that a route drives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RouteSpan {
    pub edge: EdgeId,
    pub from_fraction: f32,
    pub to_fraction: f32,
    /// Spent turning onto it.
    pub turn: Duration,
    pub travel: Duration,
}

struct Found {
    weight: Weight,
    length_cm: u64,
    course: Course,
}

enum Course {
    Stay,
    /// Within one edge, up to this fraction.
    Along(Approach, f32),
    /// The path starts on the approach's edge or, if `starts_after`, on the next.
    Through {
        start: Approach,
        starts_after: bool,
        path: Box<Path>,
        end_fraction: f32,
    },
}

/// Labels cannot tell which of two points on one edge comes first, nor that a trip is over before it starts.
pub(crate) fn needs_own_search(from: &RoadPoint, to: &RoadPoint) -> bool {
    from.edge.segment() == to.edge.segment() || from.position == to.position
}

impl Router {
    /// `None` when there is no route.
    pub fn leg(&self, from: &RoadPoint, to: &RoadPoint) -> Option<Leg> {
        self.search(&self.ends(Side::Up, from), &self.ends(Side::Down, to)).map(|found| found.leg())
    }

    /// [`Self::leg`] with its shape and edges.
    pub fn route(&self, from: &RoadPoint, to: &RoadPoint) -> Option<Route> {
        let (from, to) = (self.ends(Side::Up, from), self.ends(Side::Down, to));
        let found = self.search(&from, &to)?;
        let ends = [from.point.position, to.point.position];
        Some(self.shaped(ends, self.spans(&found.course), found.leg()))
    }

    pub(crate) fn shaped(
        &self,
        [from, to]: [Position; 2],
        spans: Vec<RouteSpan>,
        leg: Leg,
    ) -> Route {
        let Leg { duration, distance_m } = leg;
        let node_behind = |edge: EdgeId, fraction: f32| {
            let edge = self.map().edge(edge);
            let reach_m = f64::from(fraction) * edge.length_m() + SAME_POINT_M;
            edge.shape().take_while(|point| point.along_m <= reach_m).last()
        };
        let [first_node, last_node] = [
            spans.first().and_then(|span| node_behind(span.edge, span.from_fraction)),
            spans.last().and_then(|span| node_behind(span.edge.reversed(), 1.0 - span.to_fraction)),
        ]
        .map(|node| node.map_or(0, |node| node.osm_node_id));
        let mut points =
            vec![RoutePoint { position: from, elapsed: Duration::ZERO, osm_node_id: first_node }];
        let mut elapsed = Duration::ZERO;
        for (number, span) in (1..).zip(&spans) {
            let edge = self.map().edge(span.edge);
            let [from_m, to_m] = [span.from_fraction, span.to_fraction]
                .map(|fraction| f64::from(fraction) * edge.length_m());
            elapsed += span.turn;
            points.extend(
                edge.shape()
                    .filter(|point| point.along_m > from_m + SAME_POINT_M && point.along_m <= to_m)
                    .map(|point| RoutePoint {
                        position: point.position,
                        osm_node_id: point.osm_node_id,
                        elapsed: elapsed
                            + span.travel.mul_f64((point.along_m - from_m) / (to_m - from_m)),
                    }),
            );
            elapsed += span.travel;
            if span.to_fraction < 1.0 && number < spans.len() {
                // It turns round in the middle of the road.
                let position = edge.position_at(span.to_fraction);
                let [_, beyond] = edge.piece_at(span.to_fraction);
                points.push(RoutePoint { position, elapsed, osm_node_id: beyond.osm_node_id });
            }
        }
        if points.len() > 1 {
            points.pop_if(|last| last.position.distance_m(to) < SAME_POINT_M);
        }
        points.push(RoutePoint { position: to, elapsed: duration, osm_node_id: last_node });
        Route { duration, distance_m, points, spans }
    }

    fn search(&self, from: &Ends, to: &Ends) -> Option<Found> {
        let is_at_junction =
            from.point.facing == Facing::Junction || to.point.facing == Facing::Junction;
        if is_at_junction && from.point.position == to.point.position {
            return Some(Found { weight: 0, length_cm: 0, course: Course::Stay });
        }
        if is_at_junction || from.point.edge.segment() != to.point.edge.segment() {
            let path = self.hierarchy().path(&from.seeds, &to.seeds)?;
            let start = *from.approaches.iter().find(|start| start.edge.0 == path.source.state)?;
            let mut found = self.through(start, false, path, to)?;
            found.weight -= from.head_start;
            found.length_cm = found.length_cm.saturating_sub(u64::from(from.head_start_cm));
            return Some(found);
        }
        from.approaches
            .iter()
            .filter_map(|&start| self.search_on_one_road(start, to))
            .min_by_key(|found| found.weight)
    }

    fn search_on_one_road(&self, start: Approach, to: &Ends) -> Option<Found> {
        let (driven, driven_cm) = self.before(start);
        let length_m = self.map().network().segment(start.edge).length_m;
        let is_ahead = |end: &&Approach| {
            end.edge == start.edge && (start.fraction - end.fraction) * length_m < 0.01
        };
        if let Some(&end) = to.approaches.iter().find(is_ahead) {
            let (weight, length_cm) = self.before(end);
            return Some(Found {
                weight: start.penalty + weight.saturating_sub(driven),
                length_cm: u64::from(length_cm.saturating_sub(driven_cm)),
                course: Course::Along(start, end.fraction.max(start.fraction)),
            });
        }
        // The target is behind: drive off the edge and come round. The next edges share a junction.
        let (whole, whole_cm) = self.before(Approach { fraction: 1.0, ..start });
        let seeds: Vec<_> = self
            .turns_after(start.edge.0)
            .map(|(state, turn)| Seed {
                state,
                weight: start.penalty + whole - driven + turn,
                length_cm: whole_cm - driven_cm,
            })
            .collect();
        self.through(start, true, self.hierarchy().path(&seeds, &to.seeds)?, to)
    }

    fn through(&self, start: Approach, starts_after: bool, path: Path, to: &Ends) -> Option<Found> {
        let last_edge = self.map().graph().edge_of(path.target.state);
        let end_fraction = to.approaches.iter().find(|end| end.edge == last_edge)?.fraction;
        let (weight, length_cm) = (path.weight, self.hierarchy().length_cm(&path));
        Some(Found {
            weight,
            length_cm,
            course: Course::Through { start, starts_after, path: Box::new(path), end_fraction },
        })
    }

    fn spans(&self, course: &Course) -> Vec<RouteSpan> {
        let (start, states, end_fraction) = match course {
            Course::Stay => return Vec::new(),
            Course::Along(start, end_fraction) => (start, vec![start.edge.0], end_fraction),
            Course::Through { start, starts_after, path, end_fraction } => {
                let first = starts_after.then_some(start.edge.0);
                (
                    start,
                    first.into_iter().chain(self.hierarchy().states(path)).collect(),
                    end_fraction,
                )
            }
        };
        let span = |(place, &state): (usize, &u32)| {
            let edge = self.map().graph().edge_of(state);
            let from_fraction = if place == 0 { start.fraction } else { 0.0 };
            let to_fraction = if place == states.len() - 1 { *end_fraction } else { 1.0 };
            let turn = place.checked_sub(1).and_then(|before| {
                self.turns_after(states[before]).find(|&(next, _)| next == state)
            });
            let [from, to] = [from_fraction, to_fraction]
                .map(|fraction| weight::share(self.metric().travel[edge.index()], fraction));
            let turn = weight::duration(turn.map_or(start.penalty, |(_, turn)| turn));
            RouteSpan {
                edge,
                from_fraction,
                to_fraction,
                turn,
                travel: weight::duration(to - from),
            }
        };
        states.iter().enumerate().map(span).collect()
    }
}

impl Found {
    fn leg(&self) -> Leg {
        Leg { duration: weight::duration(self.weight), distance_m: self.length_cm as f64 / 100.0 }
    }
}
