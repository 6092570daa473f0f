//! Puts a request's coordinates on roads, by OSRM's rules.

use pothik_geo::Position;
use pothik_roads::{DriveOn, RoadPoint, SnapFilter};
use serde::Serialize;

use super::Job;
use super::fault::{Code, Fault};
use super::geometry::lon_lat;
use super::options::Approach;

/// What `unlimited` means. A coordinate further from every road is a mistake, most often lat,lon.
const WIDEST_RADIUS_M: f64 = 50_000.0;

#[derive(Serialize)]
pub(super) struct Waypoint<'a> {
    name: &'a str,
    location: [f64; 2],
    distance: f64,
    /// Empty, for clients that require the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

impl Job {
    /// Points move off a small, cut-off network unless all of them lie on the same one.
    pub(super) fn snap_all(&self) -> Result<Vec<RoadPoint>, Fault> {
        let (router, coordinates) = (&self.router, &self.request.coordinates);
        let snap = |index: usize, skip_islands| {
            router
                .snap_nearest(coordinates[index], SnapFilter { skip_islands, ..self.filter(index) })
        };
        let nearest = (0..coordinates.len())
            .map(|index| snap(index, false).ok_or_else(|| self.no_segment(index)));
        let mut points = nearest.collect::<Result<Vec<_>, _>>()?;
        let first_island = router.island(&points[0]);
        let are_together = points.iter().all(|point| router.island(point) == first_island);
        for (index, point) in points.iter_mut().enumerate() {
            if !are_together
                && !self.request.options.snaps_to_islands
                && router.island(point).is_some()
            {
                *point = snap(index, true).unwrap_or(*point);
            }
            *point = self.approached(index, *point);
        }
        Ok(points)
    }

    pub(super) fn filter(&self, index: usize) -> SnapFilter {
        let options = &self.request.options;
        let radius_m = options.radiuses_m.get(index).copied().flatten();
        SnapFilter {
            max_distance_m: radius_m.unwrap_or(f64::INFINITY).min(WIDEST_RADIUS_M),
            bearing: options.bearings.get(index).copied().flatten(),
            skip_islands: false,
        }
    }

    pub(super) fn no_segment(&self, index: usize) -> Fault {
        let SnapFilter { max_distance_m, bearing, .. } = self.filter(index);
        let road = if bearing.is_some() { "road with that bearing" } else { "road" };
        let order = "coordinates are longitude,latitude";
        let message =
            format_args!("no {road} is within {max_distance_m} m of coordinate {index} ({order})");
        Fault::new(Code::NoSegment, message)
    }

    /// Keeps the direction that has the coordinate on the side asked for. One-way roads have no choice.
    fn approached(&self, index: usize, point: RoadPoint) -> RoadPoint {
        let wants_kerb = match self.request.options.approaches.get(index) {
            Some(Some(Approach::Curb)) => true,
            Some(Some(Approach::Opposite)) => false,
            _ => return point,
        };
        let towards = point.position().heading_to(self.request.coordinates[index]);
        let is_as_asked = |directed: &RoadPoint| {
            let heading = self.router.map().edge(directed.edge()).heading_at(directed.fraction());
            let is_on_the_right = heading.turn_to_degrees(towards) > 0.0;
            (is_on_the_right == (self.drive_on == DriveOn::Right)) == wants_kerb
        };
        self.router.directions(&point).find(is_as_asked).unwrap_or(point)
    }

    pub(super) fn waypoint(&self, coordinate: Position, point: &RoadPoint) -> Waypoint<'_> {
        Waypoint {
            name: self.router.map().edge(point.edge()).name(),
            location: lon_lat(point.position()),
            distance: (coordinate.distance_m(point.position()) * 100.0).round() / 100.0,
            hint: (!self.request.options.skips_hints).then_some(""),
        }
    }

    /// For these of the coordinates. `None` when the client wants none.
    pub(super) fn waypoints(
        &self,
        points: &[RoadPoint],
        indexes: impl IntoIterator<Item = usize>,
    ) -> Option<Vec<Waypoint<'_>>> {
        let waypoint =
            |index: usize| self.waypoint(self.request.coordinates[index], &points[index]);
        (!self.request.options.skips_waypoints).then(|| indexes.into_iter().map(waypoint).collect())
    }
}
