use pothik_geo::Position;

use crate::edge::EdgeId;
use crate::map::MapId;

/// How a vehicle may leave or reach a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Facing {
    /// Along its road in either direction.
    Either,
    /// By any road of the junction at the start of its edge.
    Junction,
    /// Along its edge only.
    Ahead,
    /// Along its edge, or back after turning round on the spot.
    AheadOrRound,
}

/// A place on a road. A router of another map snaps it afresh, so it outlives a change of map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoadPoint {
    pub(crate) map_id: MapId,
    pub(crate) edge: EdgeId,
    pub(crate) fraction: f32,
    pub(crate) facing: Facing,
    pub(crate) position: Position,
    pub(crate) distance_m: f32,
}

impl RoadPoint {
    /// On the road.
    pub fn position(&self) -> Position {
        self.position
    }

    /// From the position that was snapped.
    pub fn distance_m(&self) -> f64 {
        f64::from(self.distance_m)
    }

    pub fn map_id(&self) -> MapId {
        self.map_id
    }

    /// The edge that it lies on: with a heading, the one that it drives along.
    pub fn edge(&self) -> EdgeId {
        self.edge
    }

    /// Of the edge's length, from its start.
    pub fn fraction(&self) -> f32 {
        self.fraction
    }
}
