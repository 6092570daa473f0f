//! The `nearest` service.

use axum::response::Response;
use pothik_roads::RoadPoint;
use serde::Serialize;

use super::fault::Fault;
use super::waypoints::Waypoint;
use super::{Job, ok};

#[derive(Serialize)]
struct Answer<Waypoints> {
    #[serde(skip_serializing_if = "Option::is_none")]
    waypoints: Option<Waypoints>,
}

#[derive(Serialize)]
struct Nearby<'a> {
    #[serde(flatten)]
    waypoint: Waypoint<'a>,
    /// The OSM nodes on either side.
    nodes: [i64; 2],
}

/// One coordinate gets a list, and several a list of lists.
pub(super) fn answer(job: &Job) -> Result<Response, Fault> {
    let (options, coordinates) = (&job.request.options, &job.request.coordinates);
    let number = options.number.unwrap_or(1);
    Fault::check_size(
        "results",
        number.saturating_mul(coordinates.len()),
        job.limits.nearest_results,
    )?;
    let mut lists = Vec::new();
    for (index, &coordinate) in coordinates.iter().enumerate() {
        let points = job.router.snap_several(coordinate, job.filter(index), number);
        if points.is_empty() {
            return Err(job.no_segment(index));
        }
        let nearby = |point: &RoadPoint| {
            let piece = job.router.map().edge(point.edge()).piece_at(point.fraction());
            Nearby {
                waypoint: job.waypoint(coordinate, point),
                nodes: piece.map(|end| end.osm_node_id),
            }
        };
        lists.push(Vec::from_iter(points.iter().map(nearby)));
    }
    let is_wanted = !options.skips_waypoints;
    match &lists[..] {
        [list] => ok(Answer { waypoints: is_wanted.then_some(list) }),
        lists => ok(Answer { waypoints: is_wanted.then_some(lists) }),
    }
}
