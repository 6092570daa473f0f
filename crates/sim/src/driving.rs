//! Where a car truly is, as it follows routes along the roads.

use std::time::Duration;

use pothik_geo::{Heading, Position};
use pothik_roads::{EdgeId, RoadPoint, RouteSpan, Router};
use pothik_units::Timestamp;

const SAME_PLACE_M: f64 = 1.0;

/// What a perfect receiver would report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub position: Position,
    /// `None` while it stands.
    pub heading: Option<Heading>,
    pub speed_mps: f64,
}

/// A straight piece at one speed, or a wait. Most fixes fall on the same one as the last, and so
/// need neither the route nor the map.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: Pose,
    end: Position,
    starts_s: f64,
    ends_s: f64,
}

impl Stretch {
    fn standing(position: Position, ends_s: f64) -> Self {
        let start = Pose { position, heading: None, speed_mps: 0.0 };
        Self { start, end: position, starts_s: 0.0, ends_s }
    }
}

/// One car. The times that it is asked about must not go back.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    stretch: Stretch,
    /// Where it last stood: at a kerb, or at a junction while it waits to turn.
    rest: Position,
    /// The edge that it came there by, and how far along it. `None` until it first drives.
    facing: Option<(EdgeId, f32)>,
    /// What is left of its route, last span first.
    spans: Vec<RouteSpan>,
    span_started_s: f64,
    /// Driven up to `rest`, since the odometer was last read.
    driven_m: f64,
}

impl Motion {
    pub(crate) fn parked(position: Position) -> Self {
        Self {
            stretch: Stretch::standing(position, f64::INFINITY),
            rest: position,
            facing: None,
            spans: Vec::new(),
            span_started_s: 0.0,
            driven_m: 0.0,
        }
    }

    pub(crate) fn pose(&mut self, router: &Router, now: Timestamp) -> Pose {
        if now.unix_s() >= self.stretch.ends_s {
            self.stretch = self.stretch_from(router, now);
        }
        let Stretch { start, end, starts_s, ends_s } = self.stretch;
        let part = (now.unix_s() - starts_s) / (ends_s - starts_s).max(f64::MIN_POSITIVE);
        Pose { position: start.position.towards(end, part), ..start }
    }

    fn stretch_from(&mut self, router: &Router, now: Timestamp) -> Stretch {
        let Some((span, fraction)) = self.catch_up(router, now) else {
            let turn_s = self.spans.last().map_or(f64::INFINITY, |span| span.turn.as_secs_f64());
            return Stretch::standing(self.rest, self.span_started_s + turn_s);
        };
        let edge = router.map().edge(span.edge);
        let [_, bend] = edge.piece_at(fraction);
        let end_fraction =
            ((bend.along_m / edge.length_m()) as f32).min(span.to_fraction).max(fraction);
        let speed_mps = length_m(router, &span, span.to_fraction) / span.travel.as_secs_f64();
        let ahead_m = f64::from(end_fraction - fraction) * edge.length_m();
        let heading = Some(edge.heading_at(fraction));
        Stretch {
            start: Pose { position: edge.position_at(fraction), heading, speed_mps },
            end: edge.position_at(end_fraction),
            starts_s: now.unix_s(),
            ends_s: now.unix_s() + ahead_m / speed_mps.max(f64::MIN_POSITIVE),
        }
    }

    /// Stops where it is. Returns the metres driven since it was last stopped.
    pub(crate) fn halt(&mut self, router: &Router, now: Timestamp) -> f64 {
        if let Some((span, fraction)) = self.catch_up(router, now) {
            self.rest_at(router, &span, fraction);
        }
        self.spans.clear();
        self.stretch = Stretch::standing(self.rest, f64::INFINITY);
        std::mem::take(&mut self.driven_m)
    }

    /// From a halt. The drive takes `slowness` times what the router expects. Returns when it
    /// arrives, or `None` when no road leads there.
    pub(crate) fn set_off(
        &mut self,
        router: &Router,
        to: &RoadPoint,
        slowness: f64,
        now: Timestamp,
    ) -> Option<Timestamp> {
        // Or it would go round the block for a point a few centimetres behind it.
        if self.rest.distance_m(to.position()) < SAME_PLACE_M {
            return Some(now);
        }
        let route = self.ways_to_leave(router).find_map(|from| router.route(&from, to))?;
        let slowed = |span: RouteSpan| RouteSpan {
            turn: span.turn.mul_f64(slowness),
            travel: span.travel.mul_f64(slowness),
            ..span
        };
        self.spans = route.spans.into_iter().rev().map(slowed).collect();
        self.span_started_s = now.unix_s();
        self.stretch.ends_s = now.unix_s();
        let duration: Duration = self.spans.iter().map(|span| span.turn + span.travel).sum();
        Some(now + duration + Duration::from_millis(1))
    }

    /// Best first. Snapping lets it turn round where that is allowed, but must not move it to
    /// another road, such as the one under its bridge.
    fn ways_to_leave(&self, router: &Router) -> impl Iterator<Item = RoadPoint> {
        let ahead = self.facing.map(|(edge, fraction)| {
            let heading = router.map().edge(edge).heading_at(fraction);
            let snapped = router.snap_car(self.rest, Some(heading), SAME_PLACE_M);
            snapped.filter(|point| point.edge() == edge).unwrap_or(router.point_on(edge, fraction))
        });
        let any_way = std::iter::once_with(|| router.snap_stop(self.rest, SAME_PLACE_M));
        ahead.into_iter().chain(any_way.flatten())
    }

    /// The span that it is driving along, and where on its edge. `None` while it stands.
    fn catch_up(&mut self, router: &Router, now: Timestamp) -> Option<(RouteSpan, f32)> {
        loop {
            let span = *self.spans.last()?;
            let (turn_s, travel_s) = (span.turn.as_secs_f64(), span.travel.as_secs_f64());
            let rolling_s = now.unix_s() - self.span_started_s - turn_s;
            if rolling_s < 0.0 {
                return None;
            }
            if rolling_s < travel_s {
                let part = (rolling_s / travel_s) as f32;
                return Some((
                    span,
                    span.from_fraction + (span.to_fraction - span.from_fraction) * part,
                ));
            }
            self.rest_at(router, &span, span.to_fraction);
            self.span_started_s += turn_s + travel_s;
            self.spans.pop();
        }
    }

    fn rest_at(&mut self, router: &Router, span: &RouteSpan, fraction: f32) {
        self.driven_m += length_m(router, span, fraction);
        self.rest = router.map().edge(span.edge).position_at(fraction);
        self.facing = Some((span.edge, fraction));
    }
}

fn length_m(router: &Router, span: &RouteSpan, to_fraction: f32) -> f64 {
    f64::from(to_fraction - span.from_fraction) * router.map().edge(span.edge).length_m()
}

#[cfg(test)]
mod tests {
    use pothik_roads::test_maps::StreetGrid;
    use pothik_units::VehicleClass;

    use super::*;

    #[test]
    fn a_car_covers_its_route_in_the_routers_time_and_never_jumps() {
        let grid = StreetGrid::new(6, 6, 200.0);
        let router = grid.roads().router(&VehicleClass::CAR).unwrap();
        let [from, to] =
            [grid.at(0.5, 0.0), grid.at(4.0, 3.5)].map(|at| router.snap_stop(at, 10.0).unwrap());
        let (leg, start) = (router.leg(&from, &to).unwrap(), Timestamp::from_unix_s(1.7e9));
        let mut motion = Motion::parked(from.position());
        let arrival = motion.set_off(&router, &to, 2.0, start).unwrap();
        assert!(arrival.since(start).abs_diff(leg.duration * 2) < Duration::from_millis(100));

        let (mut now, mut last) = (start, from.position());
        while now < arrival {
            now += Duration::from_secs(1);
            let pose = motion.pose(&router, now);
            assert!(last.distance_m(pose.position) < 4.0, "at half of 25 km/h");
            last = pose.position;
        }
        assert!(last.distance_m(to.position()) < 0.1);
        assert!((motion.halt(&router, now) - leg.distance_m).abs() < 1.0);
    }

    #[test]
    fn a_car_called_back_pays_for_turning_round() {
        let grid = StreetGrid::new(3, 3, 500.0);
        let router = grid.roads().router(&VehicleClass::CAR).unwrap();
        let [from, to] =
            [grid.at(0.1, 0.0), grid.at(0.9, 0.0)].map(|at| router.snap_stop(at, 10.0).unwrap());
        let (start, out) = (Timestamp::from_unix_s(1.7e9), Duration::from_secs(18));
        let mut motion = Motion::parked(from.position());
        motion.set_off(&router, &to, 1.0, start).unwrap();
        assert!((motion.halt(&router, start + out) - 125.0).abs() < 1.0);
        let back = motion.set_off(&router, &from, 1.0, start + out).unwrap().since(start + out);
        assert!(back > out + Duration::from_secs(5), "{back:?}");
    }
}
