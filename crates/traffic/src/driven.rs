//! The way that one trip went, from its fixes: what a meter would have measured.

use std::time::Duration;

use pothik_geo::Position;
use pothik_roads::{RoadPoint, Route, Router};
use pothik_units::Timestamp;

use crate::matching::{Gaps, MatchedFix, Observation, TraceFix, gather, match_trace};

/// Across a longer silence the router finds the way.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// A trip whose first or last fix is further than this from its own start or end has a gap there.
const LONGEST_END_SILENCE: Duration = Duration::from_secs(20);
/// Places this near each other differ only by noise.
const SAME_PLACE_M: f64 = 40.0;
const ON_A_ROAD_M: f64 = 50.0;
const AT_A_STOP_M: f64 = 150.0;
const STOP_TO_ROAD_M: f64 = 1000.0;
/// A route that needs a higher mean speed was not driven.
const FASTEST_MEAN_MPS: f64 = 40.0;
const SHORTEST_STAY: Duration = Duration::from_secs(150);
/// Fixes of this accuracy are merged within 75 m.
const STAY_ACCURACY_M: f32 = 42.0;
/// Fewer places than this in a row, that match no road, are outliers.
const PLACES_OFF_THE_MAP: usize = 3;

pub struct FinishedTrip<'a> {
    /// Those that it reached, from the pickup on.
    pub stops: &'a [Position],
    /// Whether it ended at the last of them, and was not cut short.
    pub is_complete: bool,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    /// From that time, in order.
    pub fixes: &'a [TraceFix],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrivenRoute {
    pub distance_m: f64,
    /// The part of the distance where fixes are missing, and the quickest route stands in.
    pub routed_m: f64,
    /// The part measured in straight lines, where the map has no road.
    pub off_road_m: f64,
    pub shape: Vec<Position>,
}

/// Where the vehicle is known to have been.
#[derive(Clone, Copy)]
struct Sighting {
    position: Position,
    at: Timestamp,
    /// `None` off the map's roads.
    point: Option<RoadPoint>,
}

struct Tracer<'a> {
    router: &'a Router,
    /// Stops on the way that no fix came near, and so lie in some gap. The next is last.
    unseen_stops: Vec<RoadPoint>,
    last: Option<Sighting>,
    driven: DrivenRoute,
}

impl FinishedTrip<'_> {
    /// With fewer than two fixes, the quickest route through the stops.
    pub fn driven_route(&self, router: &Router) -> DrivenRoute {
        let trace = if self.fixes.len() < 2 { Vec::new() } else { stilled(self.fixes) };
        let kerb = |stop: &Position| router.snap_stop(*stop, STOP_TO_ROAD_M);
        let is_unseen = |stop: &RoadPoint| {
            trace.iter().all(|fix| fix.position.distance_m(stop.position()) > AT_A_STOP_M)
        };
        let on_the_way = self
            .stops
            .get(1..self.stops.len().saturating_sub(self.is_complete.into()))
            .unwrap_or_default();
        let unseen_stops = on_the_way.iter().rev().filter_map(kerb).filter(is_unseen).collect();
        let mut tracer =
            Tracer { router, unseen_stops, last: None, driven: DrivenRoute::default() };

        let at_stop = |stop: &Position, at| {
            let point = kerb(stop);
            Sighting { position: point.map_or(*stop, |point| point.position()), at, point }
        };
        let (first_at, last_at) =
            (trace.first().and_then(|fix| fix.at), trace.last().and_then(|fix| fix.at));
        if first_at.is_none_or(|at| at.since(self.started_at) > LONGEST_END_SILENCE) {
            self.stops
                .first()
                .into_iter()
                .for_each(|pickup| tracer.reach(at_stop(pickup, self.started_at)));
        }
        tracer.follow(&trace);
        if self.is_complete
            && last_at.is_none_or(|at| self.ended_at.since(at) > LONGEST_END_SILENCE)
        {
            // With no fix to say otherwise, a trip was driven however short its times are.
            let at = if trace.is_empty() { Timestamp::MAX } else { self.ended_at };
            self.stops.last().into_iter().for_each(|drop_off| tracer.reach(at_stop(drop_off, at)));
        }
        tracer.driven.shape.dedup_by(|next, last| next.distance_m(*last) < 0.1);
        tracer.driven
    }
}

/// Puts every fix of a long stay at its middle. Over minutes, jitter reaches further than the
/// matcher may allow a car that is only waiting at a light.
fn stilled(fixes: &[TraceFix]) -> Vec<TraceFix> {
    let widened = |fix: &TraceFix| TraceFix {
        accuracy_m: Some(fix.accuracy_m.unwrap_or(0.0).max(STAY_ACCURACY_M)),
        ..*fix
    };
    let mut trace = fixes.to_vec();
    for place in gather(&fixes.iter().map(widened).collect::<Vec<_>>(), Gaps::Ignore) {
        if Gaps::SplitOver(SHORTEST_STAY).splits(place.first_at, place.last_at) {
            trace[place.fixes]
                .iter_mut()
                .for_each(|fix| (fix.position, fix.heading) = (place.position, None));
        }
    }
    trace
}

impl Tracer<'_> {
    fn follow(&mut self, trace: &[TraceFix]) {
        let sighting = |fix: &MatchedFix| {
            Some(Sighting {
                position: fix.point.position(),
                at: trace[fix.index].at?,
                point: Some(fix.point),
            })
        };
        let mut next = 0;
        for matching in match_trace(self.router, trace, Gaps::SplitOver(LONGEST_SILENCE)) {
            let Some((first, last)) = matching.fixes.first().zip(matching.fixes.last()) else {
                continue;
            };
            self.follow_unmatched(trace, next..first.index);
            sighting(first).into_iter().for_each(|start| self.reach(start));
            self.router.route_along(&matching.stretches).iter().for_each(|route| self.drive(route));
            (self.last, next) = (sighting(last), last.index + 1);
        }
        self.follow_unmatched(trace, next..trace.len());
    }

    /// Fixes in no matching are outliers, unless they are alone in a silence or there is a run of them.
    fn follow_unmatched(&mut self, trace: &[TraceFix], unmatched: std::ops::Range<usize>) {
        let is_silent = |before: Option<usize>| {
            let pair = before.and_then(|before| trace.get(before..=before + 1));
            pair.is_none_or(|pair| Gaps::SplitOver(LONGEST_SILENCE).splits(pair[0].at, pair[1].at))
        };
        let is_alone =
            is_silent(unmatched.start.checked_sub(1)) && is_silent(unmatched.end.checked_sub(1));
        let places = gather(&trace[unmatched], Gaps::Ignore);
        if !is_alone && places.len() < PLACES_OFF_THE_MAP {
            return;
        }
        for (number, Observation { position, first_at, last_at, count, .. }) in
            places.iter().enumerate()
        {
            let (before, after) = (
                self.last.map(|last| last.position),
                places.get(number + 1).map(|next| next.position),
            );
            let is_spike = *count == 1
                && before.zip(after).is_some_and(|(before, after)| {
                    before.distance_m(after) < before.distance_m(*position) / 2.0
                });
            if let Some((at, left_at)) = first_at.zip(*last_at).filter(|_| !is_spike) {
                self.reach(Sighting {
                    position: *position,
                    at,
                    point: self.router.snap_car(*position, None, ON_A_ROAD_M),
                });
                self.last = self.last.map(|last| Sighting { at: left_at, ..last });
            }
        }
    }

    /// Goes on from the last sighting: by road if time allows that, or else in a straight line.
    fn reach(&mut self, next: Sighting) {
        let Some(last) = self.last else {
            self.driven.shape.push(next.position);
            self.last = Some(next);
            return;
        };
        let (straight_m, elapsed) =
            (last.position.distance_m(next.position), next.at.since(last.at));
        let reach_m = FASTEST_MEAN_MPS * elapsed.as_secs_f64() + SAME_PLACE_M;
        let routes = last.point.zip(next.point).and_then(|(from, to)| {
            let past_stops = self.past_unseen_stops(from, to, reach_m);
            past_stops.or_else(|| {
                Some(vec![
                    self.shortest(from, to)
                        .filter(|route| straight_m > SAME_PLACE_M && route.distance_m <= reach_m)?,
                ])
            })
        });
        match routes {
            Some(routes) => {
                self.unseen_stops.truncate(self.unseen_stops.len() + 1 - routes.len());
                for route in &routes {
                    self.drive(route);
                    self.driven.routed_m += route.distance_m;
                }
            }
            None if straight_m <= SAME_PLACE_M => {
                self.last = Some(Sighting { at: next.at, ..last });
                return;
            }
            None => {
                // A leap that no vehicle could make is the receiver's.
                let driven_m = if straight_m <= reach_m { straight_m } else { 0.0 };
                self.driven.distance_m += driven_m;
                self.driven.off_road_m += driven_m;
                self.driven.shape.push(next.position);
            }
        }
        self.last = Some(next);
    }

    /// By way of as many of the next unseen stops as `reach_m` allows, if that is any.
    fn past_unseen_stops(
        &self,
        from: RoadPoint,
        to: RoadPoint,
        reach_m: f64,
    ) -> Option<Vec<Route>> {
        (0..self.unseen_stops.len()).find_map(|left_out| {
            let stops = self.unseen_stops[left_out..].iter().rev().copied();
            let points: Vec<RoadPoint> = [from].into_iter().chain(stops).chain([to]).collect();
            let routes: Vec<Route> = points
                .array_windows()
                .map(|&[from, to]| self.shortest(from, to))
                .collect::<Option<_>>()?;
            (routes.iter().map(|route| route.distance_m).sum::<f64>() <= reach_m).then_some(routes)
        })
    }

    /// The vehicle may have turned round unseen, and the rider gets the benefit of the doubt.
    fn shortest(&self, from: RoadPoint, to: RoadPoint) -> Option<Route> {
        let either_way =
            |point: RoadPoint| self.router.snap_car(point.position(), None, 1.0).unwrap_or(point);
        let routes =
            [self.router.route(&from, &to), self.router.route(&either_way(from), &either_way(to))];
        routes.into_iter().flatten().min_by(|a, b| a.distance_m.total_cmp(&b.distance_m))
    }

    fn drive(&mut self, route: &Route) {
        self.driven.distance_m += route.distance_m;
        self.driven.shape.extend(route.points.iter().map(|point| point.position));
    }
}
