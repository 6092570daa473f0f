//! What OSRM calls a route: legs, with their geometry and annotations.

use pothik_geo::Position;
use pothik_roads::{Route, RoutePoint};
use serde::Serialize;

use super::geometry::{Geometry, simplified};
use super::options::{Annotation, Options, Overview};
use super::tenths;

#[derive(Serialize)]
pub(super) struct Trip {
    #[serde(flatten)]
    totals: Totals,
    weight_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    geometry: Option<Geometry>,
    legs: Vec<Leg>,
}

#[derive(Serialize)]
struct Leg {
    #[serde(flatten)]
    totals: Totals,
    summary: &'static str,
    steps: [(); 0],
    #[serde(skip_serializing_if = "Option::is_none")]
    geometry: Option<Geometry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotation: Option<Annotations>,
}

#[derive(Serialize)]
struct Totals {
    distance: f64,
    duration: f64,
    weight: f64,
}

/// One entry for each pair of points, but `nodes`, which has one for each point.
#[derive(Serialize)]
struct Annotations {
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    datasources: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<serde_json::Value>,
}

impl Options {
    /// If not, routes may come without their points.
    pub(super) fn needs_shapes(&self) -> bool {
        self.overview != Overview::False || !self.annotations.is_empty()
    }
}

impl Trip {
    pub(super) fn new(legs: &[Route], options: &Options) -> Self {
        let geometry = match options.overview {
            Overview::Full => Some(Geometry::new(joined(legs, positions), options.geometries)),
            Overview::Simplified => {
                let line = joined(legs, |leg| simplified(&positions(leg)));
                Some(Geometry::new(line, options.geometries))
            }
            Overview::ByLegs | Overview::False => None,
        };
        let leg = |leg: &Route| Leg {
            totals: Totals::of(std::slice::from_ref(leg)),
            summary: "",
            steps: [],
            geometry: (options.overview == Overview::ByLegs)
                .then(|| Geometry::new(positions(leg).into_iter(), options.geometries)),
            annotation: (!options.annotations.is_empty())
                .then(|| Annotations::new(&leg.points, options)),
        };
        Self {
            totals: Totals::of(legs),
            weight_name: "duration",
            geometry,
            legs: legs.iter().map(leg).collect(),
        }
    }
}

impl Totals {
    fn of(legs: &[Route]) -> Self {
        let duration = tenths(legs.iter().map(|leg| leg.duration.as_secs_f64()).sum());
        Self {
            distance: tenths(legs.iter().map(|leg| leg.distance_m).sum()),
            duration,
            weight: duration,
        }
    }
}

impl Annotations {
    fn new(points: &[RoutePoint], options: &Options) -> Self {
        let metres = |[from, to]: &[RoutePoint; 2]| from.position.distance_m(to.position);
        let seconds =
            |[from, to]: &[RoutePoint; 2]| to.elapsed.saturating_sub(from.elapsed).as_secs_f64();
        // Rounding each end keeps the sum equal to the leg's duration.
        let rounded_s = |ends: &[RoutePoint; 2]| {
            let [from, to] = ends.map(|end| tenths(end.elapsed.as_secs_f64()));
            tenths(to - from).max(0.0)
        };
        let each = |kind, value: &dyn Fn(&[RoutePoint; 2]) -> f64| {
            options.annotates(kind).then(|| points.array_windows().map(value).collect())
        };
        let names_sources = options.annotates(Annotation::Datasources);
        Self {
            nodes: (options.annotates(Annotation::Nodes))
                .then(|| points.iter().map(|point| point.osm_node_id).collect()),
            distance: each(Annotation::Distance, &|ends| (metres(ends) * 1000.0).round() / 1000.0),
            duration: each(Annotation::Duration, &rounded_s),
            weight: each(Annotation::Weight, &rounded_s),
            speed: each(Annotation::Speed, &|ends| tenths(metres(ends) / seconds(ends).max(0.01))),
            datasources: names_sources.then(|| vec![0; points.len() - 1]),
            metadata: names_sources.then(|| serde_json::json!({ "datasource_names": ["pothik"] })),
        }
    }
}

fn positions(leg: &Route) -> Vec<Position> {
    leg.points.iter().map(|point| point.position).collect()
}

/// Each leg starts where the last one ends, and that point is given once.
fn joined(
    legs: &[Route],
    line: impl Fn(&Route) -> Vec<Position>,
) -> impl Iterator<Item = Position> {
    legs.iter().enumerate().flat_map(move |(place, leg)| line(leg).into_iter().skip(place.min(1)))
}
