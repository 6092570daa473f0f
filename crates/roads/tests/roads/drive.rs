//! Drives between the places of a drawn map.

use pothik_roads::test_maps::AsciiMap;
use pothik_roads::{ImportOptions, RoadPoint, Roads, Route, Router};
use pothik_units::VehicleClass;

pub(crate) struct Drive {
    pub drawing: AsciiMap,
    pub router: Router,
}

impl Drive {
    pub(crate) fn car(drawing: &AsciiMap) -> Self {
        Self::new(drawing, &ImportOptions::default(), &VehicleClass::CAR)
    }

    pub(crate) fn new(drawing: &AsciiMap, options: &ImportOptions, class: &VehicleClass) -> Self {
        let router = Roads::new(drawing.import(options)).router(class).unwrap();
        Self { drawing: drawing.clone(), router }
    }

    /// `None` when the place is on no road that the vehicle may drive.
    pub(crate) fn point(&self, place: char) -> Option<RoadPoint> {
        self.router.snap_car(self.drawing.at(place), None, 0.5)
    }

    pub(crate) fn route(&self, from: char, to: char) -> Option<Route> {
        self.router.route(&self.point(from)?, &self.point(to)?)
    }

    /// The nodes on the best route, or nothing when there is none.
    pub(crate) fn path(&self, from: char, to: char) -> String {
        self.route(from, to).map(|route| self.nodes(&route)).unwrap_or_default()
    }

    pub(crate) fn nodes(&self, route: &Route) -> String {
        let node_at = |position| {
            let mut nodes = self.router.map().edges().flat_map(|edge| edge.shape());
            let node = nodes.find(|node| node.position.distance_m(position) < 0.5)?;
            char::from_u32(node.osm_node_id as u32)
        };
        route.points.iter().filter_map(|point| node_at(point.position)).collect()
    }

    pub(crate) fn seconds(&self, from: char, to: char) -> f64 {
        self.route(from, to).unwrap().duration.as_secs_f64()
    }
}

#[track_caller]
pub(crate) fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

pub(crate) fn taxi() -> ImportOptions {
    ImportOptions { taxi_lanes: true, ..ImportOptions::default() }
}

pub(crate) fn taxi_in_bus_lanes() -> ImportOptions {
    ImportOptions { bus_lanes: true, ..taxi() }
}

/// From `a` to `d` the short way is `b1c`, which the caller adds; `befc` is a slow way round.
pub(crate) fn with_detour() -> AsciiMap {
    AsciiMap::new(
        "
        ab1cd
         | |
         e-f",
    )
    .ways("ab cd")
    .way("befc", "maxspeed=3")
}
