//! The `match` service.

use std::time::Duration;

use axum::response::Response;
use pothik_traffic::{Gaps, MatchedFix, Matching, TraceFix, match_trace};
use pothik_units::Timestamp;
use serde::Serialize;

use super::fault::{Code, Fault};
use super::trip::Trip;
use super::waypoints::Waypoint;
use super::{Job, ok};

const LONGEST_GAP: Duration = Duration::from_secs(60);
/// Joining fixes this far apart searches much of the city.
const JUMP_M: f64 = 2000.0;
/// A trace that never comes this near a road is off the map, rather than hard to match.
const OFF_THE_MAP_M: f64 = 200.0;

#[derive(Serialize)]
struct Answer<'a> {
    matchings: Vec<MatchedTrip>,
    /// An outlier is null.
    #[serde(skip_serializing_if = "Option::is_none")]
    tracepoints: Option<Vec<Option<Tracepoint<'a>>>>,
}

#[derive(Serialize)]
struct MatchedTrip {
    confidence: f32,
    #[serde(flatten)]
    trip: Trip,
}

#[derive(Serialize)]
struct Tracepoint<'a> {
    #[serde(flatten)]
    waypoint: Waypoint<'a>,
    matchings_index: usize,
    /// Null where no leg ends.
    waypoint_index: Option<usize>,
    alternatives_count: u32,
}

pub(super) fn answer(job: &Job) -> Result<Response, Fault> {
    let (router, options, coordinates) =
        (&job.router, &job.request.options, &job.request.coordinates);
    Fault::check_size("coordinates", coordinates.len(), job.limits.match_coordinates)?;
    let jumps = coordinates.array_windows().filter(|[from, to]| from.distance_m(*to) > JUMP_M);
    Fault::check_size("jumps of over 2 km", jumps.count(), job.limits.match_jumps)?;
    let gaps = if options.ignores_gaps { Gaps::Ignore } else { Gaps::SplitOver(LONGEST_GAP) };
    let matchings = match_trace(router, &trace(job), gaps);
    check(job, &matchings)?;

    let mut tracepoints: Vec<_> = coordinates.iter().map(|_| None).collect();
    let mut trips = Vec::new();
    for (matchings_index, matching) in matchings.iter().enumerate() {
        let mut stops: Vec<&MatchedFix> = Vec::new();
        for fix in &matching.fixes {
            let is_stop = options
                .waypoints
                .as_ref()
                .is_none_or(|stops| stops.binary_search(&fix.index).is_ok());
            tracepoints[fix.index] = Some(Tracepoint {
                waypoint: job.waypoint(coordinates[fix.index], &fix.point),
                matchings_index,
                waypoint_index: is_stop.then_some(stops.len()),
                alternatives_count: fix.alternatives,
            });
            stops.extend(is_stop.then_some(fix));
        }
        let leg = |[from, to]: &[&MatchedFix; 2]| {
            router.route_along(&matching.stretches_between(from, to))
        };
        let legs: Vec<_> = stops.array_windows().filter_map(leg).collect();
        trips
            .push(MatchedTrip { confidence: matching.confidence, trip: Trip::new(&legs, options) });
    }
    ok(Answer { matchings: trips, tracepoints: (!options.skips_waypoints).then_some(tracepoints) })
}

fn trace(job: &Job) -> Vec<TraceFix> {
    let options = &job.request.options;
    let since_1970 = |&seconds: &u32| Timestamp::default() + Duration::from_secs(seconds.into());
    let fix = |(index, &position): (usize, _)| TraceFix {
        position,
        at: options.timestamps_s.get(index).map(since_1970),
        accuracy_m: options.radiuses_m.get(index).copied().flatten().map(|metres| metres as f32),
        heading: options.bearings.get(index).copied().flatten().map(|bearing| bearing.heading),
    };
    job.request.coordinates.iter().enumerate().map(fix).collect()
}

fn check(job: &Job, matchings: &[Matching]) -> Result<(), Fault> {
    let Some(first) = matchings.first() else {
        let is_on_map = |&position| job.router.snap_car(position, None, OFF_THE_MAP_M).is_some();
        return Err(if job.request.coordinates.iter().any(is_on_map) {
            Fault::new(Code::NoMatch, "no two coordinates could be joined along roads")
        } else {
            Fault::new(
                Code::NoSegment,
                "no coordinate is near a road (coordinates are longitude,latitude)",
            )
        });
    };
    let is_lost = |stop: &&usize| first.fixes.binary_search_by_key(*stop, |fix| fix.index).is_err();
    match job.request.options.waypoints.iter().flatten().find(is_lost) {
        Some(stop) => {
            let message =
                format_args!("waypoint {stop} is an outlier, or lies after a break in the trace");
            Err(Fault::new(Code::NoMatch, message))
        }
        None => Ok(()),
    }
}
