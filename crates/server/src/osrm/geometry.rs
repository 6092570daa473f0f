//! Lines as polylines or GeoJSON.

use geo::Coord;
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

/// Drops the points of a line that move it by less than a pixel when it fills a screen, by
/// Douglas and Peucker's method. `geo` has it too, but there it took a fifth of a whole request.
pub(super) fn simplified(line: &[Position]) -> Vec<Position> {
    const SCREEN_PIXELS: f64 = 1000.0;
    let (start, shrink) = (line[0], line[0].lat().to_radians().cos());
    let flatten = |position: &Position| {
        let east = position.lon() - start.lon();
        let east = if east.abs() > 180.0 { east - 360_f64.copysign(east) } else { east };
        Coord { x: east * shrink, y: position.lat() - start.lat() }
    };
    let flat: Vec<_> = line.iter().map(flatten).collect();
    let extent = flat.iter().map(|point| point.x.abs().max(point.y.abs())).fold(0.0, f64::max);

    let (mut kept, mut from, mut ends) = (vec![start], 0, vec![line.len() - 1]);
    while let Some(&to) = ends.last() {
        let mut farthest = (None, (extent / SCREEN_PIXELS).powi(2));
        for index in from + 1..to {
            let squared = squared_distance(flat[index] - flat[from], flat[to] - flat[from]);
            if squared > farthest.1 {
                farthest = (Some(index), squared);
            }
        }
        if let Some(index) = farthest.0 {
            ends.push(index);
        } else {
            kept.push(line[to]);
            ends.pop();
            from = to;
        }
    }
    kept
}

/// From a point to the piece between the origin and `end`.
fn squared_distance(point: Coord, end: Coord) -> f64 {
    let dot = |first: Coord, second: Coord| first.x * second.x + first.y * second.y;
    let off =
        point - end * (dot(point, end) / dot(end, end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    dot(off, off)
}

#[cfg(test)]
mod tests {
    use geo::{LineString, Simplify};

    use super::*;

    #[test]
    fn a_line_is_simplified_as_geo_does_it() {
        let wander = |step: f64| {
            Position::wrapping((step / 40.0).sin() * (step / 9.0).cos() / 90.0, step / 500.0)
        };
        let line: Vec<_> = (0..=500).map(f64::from).map(wander).collect();
        let flat: LineString =
            line.iter().map(|position| (position.lon(), position.lat())).collect();
        let expected: Vec<_> =
            flat.simplify_idx(0.001).into_iter().map(|index| line[index]).collect();
        assert!((20..100).contains(&expected.len()));
        assert_eq!(simplified(&line), expected);
    }
}
