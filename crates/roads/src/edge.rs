//! A read-only view of the directed edges.

use pothik_geo::{Heading, Position};
use serde::{Deserialize, Serialize};

use crate::network::{Network, RoadClass};

/// One direction of the road between two junctions. Ids belong to one map: across maps, an edge
/// is known by its OSM way and nodes. A one-way road has two ids too, one of them never drivable.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct EdgeId(pub(crate) u32);

impl EdgeId {
    pub(crate) fn forward(segment: u32) -> Self {
        Self(segment * 2)
    }

    pub(crate) fn segment(self) -> u32 {
        self.0 / 2
    }

    /// Below [`crate::RoadMap::edge_count`], for arrays by edge.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The same road the other way.
    pub fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// Whether it runs against the order of its OSM way's nodes.
    pub fn is_backward(self) -> bool {
        self.0 % 2 == 1
    }

    /// Turns a fraction of the forward edge into one of this edge, and back.
    pub(crate) fn orient(self, fraction: f32) -> f32 {
        if self.is_backward() { 1.0 - fraction } else { fraction }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShapePoint {
    pub position: Position,
    /// From the start of the edge.
    pub along_m: f64,
    pub osm_node_id: i64,
}

#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub(crate) network: &'a Network,
    pub(crate) id: EdgeId,
}

impl<'a> Edge<'a> {
    pub fn id(self) -> EdgeId {
        self.id
    }

    pub fn length_m(self) -> f64 {
        f64::from(self.network.segment(self.id).length_m)
    }

    pub fn road_class(self) -> RoadClass {
        self.network.way(self.id).class
    }

    /// A slip road of its class.
    pub fn is_link(self) -> bool {
        self.network.way(self.id).is_link
    }

    /// Empty when the road has none.
    pub fn name(self) -> &'a str {
        &self.network.way(self.id).name
    }

    pub fn osm_way_id(self) -> i64 {
        self.network.way(self.id).osm_id
    }

    /// Where it starts and where it ends.
    pub fn osm_node_ids(self) -> [i64; 2] {
        [0, self.point_count() - 1].map(|index| self.point(index).osm_node_id)
    }

    /// At least two points, in driving order.
    pub fn shape(
        self,
    ) -> impl DoubleEndedIterator<Item = ShapePoint> + ExactSizeIterator + Clone + 'a {
        (0..self.point_count()).map(move |index| self.point(index))
    }

    pub fn position_at(self, fraction: f32) -> Position {
        let [from, to] = self.piece_at(fraction);
        let past_m = f64::from(fraction) * self.length_m() - from.along_m;
        let share = past_m / (to.along_m - from.along_m).max(1e-9);
        from.position.towards(to.position, share.clamp(0.0, 1.0))
    }

    pub fn heading_at(self, fraction: f32) -> Heading {
        let [from, to] = self.piece_at(fraction);
        from.position.heading_to(to.position)
    }

    /// The shape points on either side of `fraction`.
    pub fn piece_at(self, fraction: f32) -> [ShapePoint; 2] {
        let segment = self.network.segment(self.id);
        let inner = &self.network.points
            [segment.points.start as usize + 1..segment.points.end as usize - 1];
        let along_m = self.id.orient(fraction) * segment.length_m;
        let before = inner.partition_point(|point| point.along_m <= along_m);
        let first = if self.id.is_backward() { inner.len() - before } else { before };
        [self.point(first), self.point(first + 1)]
    }

    fn point_count(self) -> usize {
        self.network.segment(self.id).points.len()
    }

    #[inline]
    fn point(self, index: usize) -> ShapePoint {
        let segment = self.network.segment(self.id);
        let backward = self.id.is_backward();
        let at = if backward {
            segment.points.end as usize - 1 - index
        } else {
            segment.points.start as usize + index
        };
        let point = self.network.points[at];
        ShapePoint {
            position: point.position(),
            along_m: f64::from(if backward {
                segment.length_m - point.along_m
            } else {
                point.along_m
            }),
            osm_node_id: self.network.osm_node_ids[at],
        }
    }
}
