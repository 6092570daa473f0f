//! Lines as polylines or GeoJSON.

use geo::{Coord, LineString, Simplify};
use pothik_geo::Position;
use serde::Serialize;

use super::options::Geometries;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Geometry {
    Encoded(String),
    GeoJson { r#type: &'static str, coordinates: Vec<[f64; 2]> },
}

impl Geometry {
    pub(super) fn new(line: impl Iterator<Item = Position>, format: Geometries) -> Self {
        let decimals = match format {
            Geometries::Polyline => 5,
            Geometries::Polyline6 => 6,
            Geometries::GeoJson => {
                return Self::GeoJson {
                    r#type: "LineString",
                    coordinates: line.map(lon_lat).collect(),
                };
            }
        };
        let coordinates = line.map(|position| Coord { x: position.lon(), y: position.lat() });
        Self::Encoded(
            polyline::encode_coordinates(coordinates, decimals).expect("positions are on Earth"),
        )
    }
}

/// To six decimals, as OSRM gives them.
pub(super) fn lon_lat(position: Position) -> [f64; 2] {
    [position.lon(), position.lat()].map(|degrees| (degrees * 1e6).round() / 1e6)
}

/// Drops the points that move a line of two or more by less than `tolerance_m`. Its ends stay.
pub(super) fn simplified(line: &[Position], tolerance_m: f64) -> impl Iterator<Item = Position> {
    let flat: LineString = line.iter().map(|&position| line[0].east_north_m(position)).collect();
    flat.simplify_idx(tolerance_m).into_iter().map(|index| line[index])
}
