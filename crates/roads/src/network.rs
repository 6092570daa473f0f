//! The roads as imported: plain arrays, which are also what the cache holds.

use std::ops::Range;

use pothik_geo::Position;
use pothik_units::VehicleClass;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::edge::EdgeId;
use crate::lists::Lists;

/// One bit for each vehicle class, in the order of [`Network::classes`].
pub(crate) type ClassSet = u16;

/// OSM's `highway`, biggest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoadClass {
    Motorway,
    Trunk,
    Primary,
    Secondary,
    Tertiary,
    Unclassified,
    Residential,
    LivingStreet,
    Service,
    /// A track or path whose tags let motor vehicles in.
    Other,
    Ferry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Way {
    pub osm_id: i64,
    pub name: SmolStr,
    pub class: RoadClass,
    pub is_link: bool,
    pub is_roundabout: bool,
    pub is_tunnel: bool,
    pub is_bridge: bool,
    pub is_motorroad: bool,
    /// A driveway or yard that is not the public's.
    pub is_private_service: bool,
}

/// A way's stretch between two junctions. It is two edges, one in each direction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub way: u32,
    pub points: Range<u32>,
    pub junctions: [u32; 2],
    pub length_m: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    pub lat_e7: i32,
    pub lon_e7: i32,
    /// From the start of its segment.
    pub along_m: f32,
}

impl Point {
    pub(crate) fn position(self) -> Position {
        Position::from_e7(self.lat_e7, self.lon_e7)
    }
}

/// What one vehicle class may do on each edge.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ClassRoads {
    pub class: VehicleClass,
    /// Infinite where it may not drive.
    pub travel_s: Vec<f32>,
    pub is_last_resort: Vec<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Network {
    pub ways: Vec<Way>,
    pub segments: Vec<Segment>,
    pub points: Vec<Point>,
    /// Beside `points`.
    pub osm_node_ids: Vec<i64>,
    /// For each junction, an edge along every segment that meets there, drivable that way or not.
    pub leaving: Lists<EdgeId>,
    pub classes: Vec<ClassRoads>,
}

impl Network {
    pub(crate) fn edge_count(&self) -> usize {
        self.segments.len() * 2
    }

    pub(crate) fn edge_ids(&self) -> impl Iterator<Item = EdgeId> + Clone + use<> {
        (0..self.edge_count() as u32).map(EdgeId)
    }

    pub(crate) fn segment(&self, edge: EdgeId) -> &Segment {
        &self.segments[edge.segment() as usize]
    }

    pub(crate) fn way(&self, edge: EdgeId) -> &Way {
        &self.ways[self.segment(edge).way as usize]
    }

    pub(crate) fn start_junction(&self, edge: EdgeId) -> u32 {
        self.segment(edge).junctions[usize::from(edge.is_backward())]
    }

    pub(crate) fn end_junction(&self, edge: EdgeId) -> u32 {
        self.start_junction(edge.reversed())
    }

    pub(crate) fn length_cm(&self, edge: EdgeId) -> u32 {
        (self.segment(edge).length_m * 100.0 + 0.5) as u32
    }

    /// The classes that may drive an edge.
    pub(crate) fn open_to(&self, edge: EdgeId) -> ClassSet {
        class_set(self.classes.iter().map(|class| class.travel_s[edge.index()].is_finite()))
    }
}

pub(crate) fn class_set(members: impl Iterator<Item = bool>) -> ClassSet {
    members.enumerate().map(|(class, is_member)| ClassSet::from(is_member) << class).sum()
}

/// A step from the start of one edge onto the next.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub to_state: u32,
    pub cost_s: f32,
    pub allowed: ClassSet,
    /// For a U-turn: the classes that may make it when nothing else leads on.
    pub allowed_if_stuck: ClassSet,
    pub last_resort: ClassSet,
}

/// The graph that routes are found in. A state is an edge, numbered like it, or a copy of one for
/// vehicles that are partway through a restriction via ways.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TurnGraph {
    pub turns: Lists<Turn>,
    /// The edges of the states that follow the plain ones, sorted.
    pub copied_edges: Vec<EdgeId>,
}

impl TurnGraph {
    fn edge_count(&self) -> u32 {
        (self.turns.len() - self.copied_edges.len()) as u32
    }

    pub(crate) fn edge_of(&self, state: u32) -> EdgeId {
        state
            .checked_sub(self.edge_count())
            .map_or(EdgeId(state), |copy| self.copied_edges[copy as usize])
    }

    pub(crate) fn states_of(&self, edge: EdgeId) -> impl Iterator<Item = u32> {
        let first = self.copied_edges.partition_point(|&copied| copied < edge);
        let copies = self.copied_edges[first..].iter().take_while(move |&&copied| copied == edge);
        std::iter::once(edge.0)
            .chain((self.edge_count() + first as u32..).zip(copies).map(|(state, _)| state))
    }
}
