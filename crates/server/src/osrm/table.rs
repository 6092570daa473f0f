//! The `table` service.

use axum::response::Response;
use pothik_roads::{Leg, RoadPoint};
use serde::Serialize;

use super::fault::Fault;
use super::options::Annotation;
use super::waypoints::Waypoint;
use super::{Job, ok};

/// A cell with no route is NaN, which JSON writes as null.
type Matrix = Vec<Vec<f32>>;

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    durations: Option<Matrix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distances: Option<Matrix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback_speed_cells: Option<Vec<[usize; 2]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<Waypoint<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    destinations: Option<Vec<Waypoint<'a>>>,
}

pub(super) fn answer(job: &Job) -> Result<Response, Fault> {
    let (options, coordinates) = (&job.request.options, &job.request.coordinates);
    let [rows, columns] = [&options.sources, &options.destinations]
        .map(|indexes| indexes.clone().unwrap_or_else(|| (0..coordinates.len()).collect()));
    Fault::check_size("cells", rows.len() * columns.len(), job.limits.table_cells)?;
    let points = job.snap_all()?;
    let [sources, targets] =
        [&rows, &columns].map(|indexes| Vec::from_iter(indexes.iter().map(|&index| points[index])));
    let (mut durations, mut distances) = measure(job, &sources, &targets);

    let fallback_speed_cells = options.fallback_speed_mps.map(|speed_mps| {
        let place = |index: usize| {
            if options.falls_back_from_snapped {
                points[index].position()
            } else {
                coordinates[index]
            }
        };
        let cells =
            (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |column| [row, column]));
        let unrouted: Vec<_> =
            cells.filter(|&[row, column]| durations[row][column].is_nan()).collect();
        for &[row, column] in &unrouted {
            let straight_m = place(rows[row]).distance_m(place(columns[column]));
            durations[row][column] = (straight_m / speed_mps) as f32;
            distances.iter_mut().for_each(|distances| distances[row][column] = straight_m as f32);
        }
        unrouted
    });
    let wants_durations = options.annotations.is_empty() || options.annotates(Annotation::Duration);
    ok(Answer {
        durations: wants_durations
            .then(|| rounded(durations, options.scale_factor.unwrap_or(1.0) as f32)),
        distances: distances.map(|distances| rounded(distances, 1.0)),
        fallback_speed_cells,
        sources: job.waypoints(&points, rows),
        destinations: job.waypoints(&points, columns),
    })
}

/// Seconds and, if asked for, metres.
fn measure(job: &Job, sources: &[RoadPoint], targets: &[RoadPoint]) -> (Matrix, Option<Matrix>) {
    if !job.request.options.annotates(Annotation::Distance) {
        let rows = job.router.duration_rows(sources, targets);
        return (rows.map(|row| cells(&row, |duration| duration.as_secs_f32())).collect(), None);
    }
    let both = |row: Vec<Option<Leg>>| {
        (cells(&row, |leg| leg.duration.as_secs_f32()), cells(&row, |leg| leg.distance_m as f32))
    };
    let (durations, distances) = job.router.leg_rows(sources, targets).map(both).unzip();
    (durations, Some(distances))
}

fn cells<T: Copy>(row: &[Option<T>], value: impl Fn(T) -> f32) -> Vec<f32> {
    row.iter().map(|cell| cell.map_or(f32::NAN, &value)).collect()
}

fn rounded(mut matrix: Matrix, scale: f32) -> Matrix {
    matrix.iter_mut().flatten().for_each(|cell| *cell = (*cell * scale * 10.0).round() / 10.0);
    matrix
}
