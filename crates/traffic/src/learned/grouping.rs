//! Ways of sorting roads into groups. The keys are stored, so none of them may ever change.

use pothik_geo::{METRES_PER_DEGREE, Position};
use pothik_roads::{Edge, RoadClass};
use serde::{Deserialize, Serialize};

pub(crate) type Key = [i64; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub(crate) enum Grouping {
    /// Every road, and the turns between them.
    City,
    Turns,
    /// OSM's `highway`, slip roads apart.
    Class,
    /// The map's own speed, in steps of 10 km/h.
    Speed,
    Square {
        side_m: u32,
    },
    /// Roads in a square that lead the same way, to the nearest of eight points of the compass.
    Flow {
        side_m: u32,
    },
    /// Roads of one name in a square that lead the same way, to the nearest of four.
    Street {
        side_m: u32,
    },
    /// One direction of an OSM way.
    Way,
    /// One direction of the road between two junctions.
    Edge,
}

/// A cell of a grid that covers the Earth, and so is the same on every map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Square {
    row: i64,
    column: i64,
}

impl Square {
    pub(crate) fn around(position: Position, side_m: u32) -> Self {
        let per_degree = METRES_PER_DEGREE / f64::from(side_m.max(1));
        let row = (position.lat() * per_degree).floor();
        let shrink = ((row + 0.5) / per_degree).to_radians().cos();
        Self { row: row as i64, column: (position.lon() * per_degree * shrink).floor() as i64 }
    }
}

impl Grouping {
    pub(super) fn key_of_road(self, edge: Edge<'_>, base_s: f32) -> Option<Key> {
        let square = |side_m| Square::around(edge.position_at(0.5), side_m);
        let point_of = |points: i64| {
            let turns = edge.position_at(0.0).heading_to(edge.position_at(1.0)).degrees() / 360.0;
            (turns * points as f32).round() as i64 % points
        };
        let in_square = |Square { row, column }, third, fourth| [row, column, third, fourth];
        Some(match self {
            Self::City => [0; 4],
            Self::Turns => return None,
            Self::Class => [class_number(edge.road_class()), i64::from(edge.is_link()), 0, 0],
            Self::Speed => [(edge.length_m() / f64::from(base_s) * 0.36 + 0.25) as i64, 0, 0, 0],
            Self::Square { side_m } => in_square(square(side_m), 0, 0),
            Self::Flow { side_m } => in_square(square(side_m), point_of(8), 0),
            Self::Street { .. } if edge.name().is_empty() => return None,
            Self::Street { side_m } => in_square(
                square(side_m),
                point_of(4),
                crc32fast::hash(edge.name().as_bytes()).into(),
            ),
            Self::Way => [edge.osm_way_id(), i64::from(edge.id().is_backward()), 0, 0],
            Self::Edge => {
                let [start, end] = edge.osm_node_ids();
                [start, end, 0, 0]
            }
        })
    }
}

fn class_number(class: RoadClass) -> i64 {
    match class {
        RoadClass::Motorway => 1,
        RoadClass::Trunk => 2,
        RoadClass::Primary => 3,
        RoadClass::Secondary => 4,
        RoadClass::Tertiary => 5,
        RoadClass::Unclassified => 6,
        RoadClass::Residential => 7,
        RoadClass::LivingStreet => 8,
        RoadClass::Service => 9,
        RoadClass::Other | RoadClass::Ferry => 10,
    }
}
