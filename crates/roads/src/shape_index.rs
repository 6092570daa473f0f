//! Finds the straight pieces of road near a position.

use std::cell::RefCell;

use pothik_geo::{BoundingBox, Heading, METRES_PER_DEGREE, Position};
use static_aabb2d_index::{
    Control, NeighborPriorityQueue, StaticAABB2DIndex, StaticAABB2DIndexBuilder,
};

use crate::edge::EdgeId;
use crate::import::MapFault;
use crate::network::{Network, Point};

/// The point of a road that is nearest to some position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearEdge {
    pub edge: EdgeId,
    /// Of the edge's length, from its start.
    pub fraction: f32,
    pub distance_m: f32,
    /// The edge's direction there, as metres east and north.
    direction: [f32; 2],
}

impl NearEdge {
    /// The same point on the edge that runs the other way.
    pub fn reversed(self) -> Self {
        Self {
            edge: self.edge.reversed(),
            fraction: 1.0 - self.fraction,
            direction: self.direction.map(|metres| -metres),
            ..self
        }
    }

    pub fn heading(self) -> Heading {
        Heading::wrapping(self.direction[0].atan2(self.direction[1]).to_degrees())
    }
}

#[derive(Clone, Copy)]
struct Piece {
    segment: u32,
    first_point: u32,
}

pub(crate) struct ShapeIndex {
    bounds: BoundingBox,
    plane: Plane,
    tree: StaticAABB2DIndex<f32>,
    pieces: Vec<Piece>,
}

/// Covers the rounding of `f32` metres across a country.
const SLACK_M: f32 = 0.25;

thread_local! {
    static STACK: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static QUEUE: RefCell<NeighborPriorityQueue<f32>> = RefCell::default();
}

impl ShapeIndex {
    pub(crate) fn new(network: &Network) -> Result<Self, MapFault> {
        let bounds = BoundingBox::around(network.points.iter().map(|point| point.position()))
            .ok_or(MapFault::NoRoads)?;
        let plane = Plane::around(bounds.centre());
        let pieces: Vec<_> = (0..)
            .zip(&network.segments)
            .flat_map(|(segment, shape)| {
                (shape.points.start..shape.points.end - 1)
                    .map(move |first_point| Piece { segment, first_point })
            })
            .collect();
        let mut tree = StaticAABB2DIndexBuilder::new_with_node_size(pieces.len(), 8);
        for piece in &pieces {
            let [from, to] = piece
                .ends(network)
                .map(|point| plane.place(point.lat_e7, point.lon_e7).map(|metres| metres as f32));
            tree.add(
                from[0].min(to[0]),
                from[1].min(to[1]),
                from[0].max(to[0]),
                from[1].max(to[1]),
            );
        }
        Ok(Self { bounds, plane, tree: tree.build().map_err(|_| MapFault::TooLarge)?, pieces })
    }

    pub(crate) fn bounds(&self) -> BoundingBox {
        self.bounds
    }

    pub(crate) fn within(
        &self,
        network: &Network,
        position: Position,
        radius_m: f64,
        found: &mut Vec<NearEdge>,
    ) {
        found.clear();
        self.visit_within(network, position, radius_m as f32, |near| found.push(near));
        found.sort_unstable_by(|a, b| {
            a.edge.cmp(&b.edge).then(a.distance_m.total_cmp(&b.distance_m))
        });
        found.dedup_by_key(|near| near.edge);
        found.sort_by(|a, b| a.distance_m.total_cmp(&b.distance_m));
    }

    /// Visits every piece within `radius_m`, in no order.
    pub(crate) fn visit_within(
        &self,
        network: &Network,
        position: Position,
        radius_m: f32,
        mut visit: impl FnMut(NearEdge),
    ) {
        let (here, [x, y], stretch) = self.locate(position);
        let reach = radius_m * stretch + SLACK_M;
        let mut visit_piece = |piece: usize| {
            let near = self.pieces[piece].nearest_point(network, here);
            if near.distance_m <= radius_m {
                visit(near);
            }
        };
        STACK.with_borrow_mut(|stack| {
            self.tree.visit_query_with_stack(
                x - reach,
                y - reach,
                x + reach,
                y + reach,
                &mut visit_piece,
                stack,
            )
        });
    }

    /// Visits pieces roughly nearest first. `visit` answers how far away a piece may still matter.
    pub(crate) fn visit_outwards(
        &self,
        network: &Network,
        position: Position,
        mut radius_m: f32,
        mut visit: impl FnMut(NearEdge) -> f32,
    ) {
        let (here, [x, y], stretch) = self.locate(position);
        let mut visit_piece = |piece: usize, squared_m: f32| {
            if squared_m.sqrt() > radius_m * stretch + SLACK_M {
                return Control::Break(());
            }
            let near = self.pieces[piece].nearest_point(network, here);
            if near.distance_m <= radius_m {
                radius_m = radius_m.min(visit(near));
            }
            Control::Continue
        };
        QUEUE.with_borrow_mut(|queue| {
            self.tree.visit_neighbors_with_queue(x, y, &mut visit_piece, queue)
        });
    }

    /// A plane around the position; its place in the tree; and how much the tree can overstate distances there.
    fn locate(&self, position: Position) -> (Plane, [f32; 2], f32) {
        let here = Plane::around(position);
        let place = self.plane.place(here.lat_e7, here.lon_e7).map(|metres| metres as f32);
        (here, place, (self.plane.east_m_per_e7 / here.east_m_per_e7).max(1.0) as f32)
    }
}

impl Piece {
    fn ends(self, network: &Network) -> [Point; 2] {
        [0, 1].map(|end| network.points[self.first_point as usize + end])
    }

    fn nearest_point(self, network: &Network, here: Plane) -> NearEdge {
        let ends = self.ends(network);
        let [from, to] = ends.map(|point| here.place(point.lat_e7, point.lon_e7));
        let (east, north) = (to[0] - from[0], to[1] - from[1]);
        let share = (-(from[0] * east + from[1] * north)
            / (east * east + north * north).max(1e-12))
        .clamp(0.0, 1.0);
        let (off_east, off_north) = (from[0] + share * east, from[1] + share * north);
        let along_m = ends[0].along_m + share as f32 * (ends[1].along_m - ends[0].along_m);
        NearEdge {
            edge: EdgeId::forward(self.segment),
            fraction: (along_m / network.segments[self.segment as usize].length_m.max(1e-6))
                .min(1.0),
            distance_m: (off_east * off_east + off_north * off_north).sqrt() as f32,
            direction: [east as f32, north as f32],
        }
    }
}

/// Metres east and north of an origin.
#[derive(Clone, Copy)]
struct Plane {
    lat_e7: i32,
    lon_e7: i32,
    east_m_per_e7: f64,
}

impl Plane {
    const NORTH_M_PER_E7: f64 = METRES_PER_DEGREE / 1e7;

    fn around(origin: Position) -> Self {
        let (lat_e7, lon_e7) = origin.to_e7();
        Self {
            lat_e7,
            lon_e7,
            east_m_per_e7: Self::NORTH_M_PER_E7 * origin.lat().to_radians().cos().max(1e-3),
        }
    }

    fn place(self, lat_e7: i32, lon_e7: i32) -> [f64; 2] {
        let mut east_e7 = f64::from(lon_e7) - f64::from(self.lon_e7);
        if east_e7.abs() > 180e7 {
            east_e7 -= 360e7_f64.copysign(east_e7);
        }
        [
            east_e7 * self.east_m_per_e7,
            (f64::from(lat_e7) - f64::from(self.lat_e7)) * Self::NORTH_M_PER_E7,
        ]
    }
}
