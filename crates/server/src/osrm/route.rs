//! The `route` service.

use std::time::Duration;

use axum::response::Response;
use pothik_roads::{Leg, RoadPoint, Route, RoutePoint, Router};
use serde::Serialize;

use super::fault::{Code, Fault};
use super::trip::Trip;
use super::waypoints::Waypoint;
use super::{Job, ok};

#[derive(Serialize)]
struct Answer<'a> {
    routes: [Trip; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    waypoints: Option<Vec<Waypoint<'a>>>,
}

pub(super) fn answer(job: &Job) -> Result<Response, Fault> {
    let (router, options, count) =
        (&job.router, &job.request.options, job.request.coordinates.len());
    Fault::check_size("coordinates", count, job.limits.route_coordinates)?;
    let mut points = job.snap_all()?;
    if count > 2 && !options.turns_round_at_waypoints {
        points = driven_through(router, &points).unwrap_or(points);
    }
    let mut legs: Vec<Route> = Vec::new();
    for (index, [from, to]) in points.array_windows().enumerate() {
        let route = if options.needs_shapes() {
            router.route(from, to)
        } else {
            router.leg(from, to).map(shapeless)
        };
        let route = route.ok_or_else(|| {
            Fault::new(
                Code::NoRoute,
                format_args!("no route leads from coordinate {index} to the next"),
            )
        })?;
        let is_passed = options.waypoints.as_ref().is_some_and(|stops| !stops.contains(&index));
        match legs.last_mut().filter(|_| is_passed) {
            Some(leg) => extend(leg, route),
            None => legs.push(route),
        }
    }
    ok(Answer { routes: [Trip::new(&legs, options)], waypoints: job.waypoints(&points, 0..count) })
}

/// Gives each point between the ends the direction in which the fastest trip passes it without turning round.
fn driven_through(router: &Router, points: &[RoadPoint]) -> Option<Vec<RoadPoint>> {
    let mut best = vec![(Duration::ZERO, vec![points[0]])];
    for (index, point) in points.iter().enumerate().skip(1) {
        let is_last = index == points.len() - 1;
        let choices = if is_last { vec![*point] } else { router.directions(point).collect() };
        let best_to = |choice: RoadPoint| {
            let arrivals = best.iter().filter_map(|(so_far, passed)| {
                Some((*so_far + router.leg(passed.last()?, &choice)?.duration, passed))
            });
            let (total, passed) = arrivals.min_by_key(|&(total, _)| total)?;
            Some((total, [passed, &[choice][..]].concat()))
        };
        best = choices.into_iter().filter_map(best_to).collect();
    }
    best.pop().map(|(_, passed)| passed)
}

fn shapeless(Leg { duration, distance_m }: Leg) -> Route {
    Route { duration, distance_m, points: Vec::new(), spans: Vec::new() }
}

fn extend(leg: &mut Route, next: Route) {
    let later = |point: RoutePoint| RoutePoint { elapsed: point.elapsed + leg.duration, ..point };
    leg.points.extend(next.points.into_iter().skip(1).map(later));
    leg.duration += next.duration;
    leg.distance_m += next.distance_m;
}
