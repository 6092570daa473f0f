//! Reads areas from GeoJSON.

use geojson::feature::Id;
use geojson::{GeoJson, GeometryValue};
use serde_json::{Map, Value};

use crate::area::Polygon;
use crate::{Area, Position};

/// Features are numbered from 1, in the file's order.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidGeoJson {
    #[error("not GeoJSON: {0}")]
    Syntax(String),
    #[error(
        "feature {feature} has the coordinates [{x}, {y}], which are not degrees: \
         export it as WGS 84 (EPSG:4326)"
    )]
    Projected { feature: usize, x: f64, y: f64 },
    #[error(
        "feature {feature} has the coordinates [{x}, {y}], with the latitude first: \
         GeoJSON's order is [longitude, latitude]"
    )]
    Swapped { feature: usize, x: f64, y: f64 },
    #[error("feature {0} has a position with fewer than two numbers: write [longitude, latitude]")]
    ShortPosition(usize),
    #[error("feature {0} has a ring with fewer than three corners: draw it again")]
    ShortRing(usize),
    #[error("feature {0} is an open line, which has no inside: draw it as a polygon")]
    OpenLine(usize),
    #[error("it holds no polygon: draw the area as a Polygon or MultiPolygon")]
    NoPolygon,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    /// `None` for a point, and for a feature with no geometry.
    pub area: Option<Area>,
    pub id: Option<String>,
    pub properties: Map<String, Value>,
}

impl Feature {
    /// Reads a collection, a single feature or a bare geometry.
    pub fn all_from_geojson(text: &str) -> Result<Vec<Self>, InvalidGeoJson> {
        let read = |(number, feature): (usize, geojson::Feature)| {
            Ok(Self {
                area: Area::from_polygons(polygons_of(&feature, number)?),
                id: feature.id.map(|id| match id {
                    Id::String(text) => text,
                    Id::Number(number) => number.to_string(),
                }),
                properties: feature.properties.unwrap_or_default(),
            })
        };
        (1..).zip(parse(text)?).map(read).collect()
    }
}

impl Area {
    /// Every polygon of the file together. Points, such as a boundary's label, are passed over.
    pub fn from_geojson(text: &str) -> Result<Self, InvalidGeoJson> {
        let mut polygons = Vec::new();
        for (number, feature) in (1..).zip(parse(text)?) {
            polygons.extend(polygons_of(&feature, number)?);
        }
        Self::from_polygons(polygons).ok_or(InvalidGeoJson::NoPolygon)
    }
}

fn parse(text: &str) -> Result<Vec<geojson::Feature>, InvalidGeoJson> {
    let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| InvalidGeoJson::Syntax(error.to_string()))?;
    Ok(match parsed {
        GeoJson::FeatureCollection(collection) => collection.features,
        GeoJson::Feature(feature) => vec![feature],
        GeoJson::Geometry(geometry) => vec![geometry.into()],
    })
}

fn polygons_of(source: &geojson::Feature, feature: usize) -> Result<Vec<Polygon>, InvalidGeoJson> {
    let mut polygons = Vec::new();
    let mut unread: Vec<_> = source.geometry.iter().collect();
    while let Some(geometry) = unread.pop() {
        let closed = |line| match std::slice::from_ref::<Vec<_>>(line) {
            ring if ring[0].first() == ring[0].last() => Ok(ring),
            _ => Err(InvalidGeoJson::OpenLine(feature)),
        };
        let ring_sets: Vec<&[Vec<geojson::Position>]> = match &geometry.value {
            GeometryValue::Polygon { coordinates } => vec![coordinates],
            GeometryValue::MultiPolygon { coordinates } => {
                coordinates.iter().map(Vec::as_slice).collect()
            }
            // OpenStreetMap editors export an outline as a closed line.
            GeometryValue::LineString { coordinates } => vec![closed(coordinates)?],
            GeometryValue::MultiLineString { coordinates } => {
                coordinates.iter().map(closed).collect::<Result<_, _>>()?
            }
            GeometryValue::GeometryCollection { geometries } => {
                unread.extend(geometries);
                continue;
            }
            GeometryValue::Point { .. } | GeometryValue::MultiPoint { .. } => continue,
        };
        for rings in ring_sets {
            let rings: Vec<_> =
                rings.iter().map(|ring| read_ring(ring, feature)).collect::<Result<_, _>>()?;
            polygons.extend(Polygon::new(&rings));
        }
    }
    Ok(polygons)
}

fn read_ring(ring: &[geojson::Position], feature: usize) -> Result<Vec<Position>, InvalidGeoJson> {
    let read = |numbers: &geojson::Position| {
        let &[x, y, ..] = numbers.as_slice() else {
            return Err(InvalidGeoJson::ShortPosition(feature));
        };
        // Web maps count on past 180° when a shape is drawn across the date line.
        if x.abs() <= 360.0 && y.abs() <= 90.0 {
            Ok(Position::wrapping(y, x))
        } else if Position::new(x, y).is_ok() {
            Err(InvalidGeoJson::Swapped { feature, x, y })
        } else {
            Err(InvalidGeoJson::Projected { feature, x, y })
        }
    };
    let corners: Vec<_> = ring.iter().map(read).collect::<Result<_, _>>()?;
    let repeated_end = usize::from(corners.first() == corners.last());
    if corners.len() < 3 + repeated_end {
        return Err(InvalidGeoJson::ShortRing(feature));
    }
    Ok(corners)
}
