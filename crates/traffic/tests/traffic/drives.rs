//! Simulated drives with a known route, and how much of it matching recovers.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use pothik_geo::Position;
use pothik_roads::{EdgeId, Route, Router, Stretch};
use pothik_traffic::{Gaps, TraceFix, match_trace};
use pothik_units::Timestamp;

pub fn gaussian(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

pub fn blurred(position: Position, noise_m: f64, random: &mut Rng) -> Position {
    position.moved_m(gaussian(random) * noise_m, gaussian(random) * noise_m)
}

/// The same roads, each of them up to twice as quick or slow as the matcher believes.
pub fn with_other_speeds(router: &Router, random: &mut Rng) -> Router {
    let mut times = router.base_times();
    for edge in router.map().edges() {
        let mut of_its_way = Rng::with_seed(edge.osm_way_id() as u64 ^ random.get_seed());
        times.travel_s[edge.id().index()] *= 2_f32.powf(of_its_way.f32() * 2.0 - 1.0);
    }
    router.reweighted(&times)
}

/// The quickest routes between random places 1 to 8 km apart as the crow flies.
pub fn routes(router: &Router, count: usize, random: &mut Rng) -> Vec<Route> {
    let edges: Vec<_> = router.map().edges().collect();
    let mut place = || {
        let position = random.choice(&edges)?.position_at(random.f32());
        router.snap_stop(position, 100.0)
    };
    let pairs = (0..count * 1000).filter_map(|_| place().zip(place()));
    pairs
        .filter(|(from, to)| (1000.0..8000.0).contains(&from.position().distance_m(to.position())))
        .filter_map(|(from, to)| router.route(&from, &to))
        .take(count)
        .collect()
}

pub fn position_after(route: &Route, elapsed: Duration) -> Position {
    let next = route.points.partition_point(|point| point.elapsed <= elapsed);
    let from = route.points[next - 1];
    route.points.get(next).map_or(from.position, |to| {
        let share = (elapsed - from.elapsed).div_duration_f64(to.elapsed - from.elapsed);
        from.position.towards(to.position, share)
    })
}

/// A fix at the start, one every `every`, and one at the end.
pub fn trace(
    route: &Route,
    start: Timestamp,
    every: Duration,
    noise_m: f64,
    random: &mut Rng,
) -> Vec<TraceFix> {
    let times = (0..).map(|count| every * count).take_while(|&elapsed| elapsed < route.duration);
    let fix = |elapsed| {
        TraceFix::new(blurred(position_after(route, elapsed), noise_m, random), start + elapsed)
    };
    times.chain([route.duration]).map(fix).collect()
}

#[derive(Clone, Copy, Debug)]
pub struct Recovery {
    /// Shares of the true directed length.
    pub recovered: f64,
    pub added: f64,
}

pub fn recovery(router: &Router, routes: &[Route], traces: &[Vec<TraceFix>]) -> Recovery {
    let (mut true_m, mut shared_m, mut matched_m) = (0.0, 0.0, 0.0);
    for (route, trace) in routes.iter().zip(traces) {
        let mut unclaimed: BTreeMap<EdgeId, Vec<(f32, f32)>> = BTreeMap::new();
        for span in &route.spans {
            unclaimed.entry(span.edge).or_default().push((span.from_fraction, span.to_fraction));
        }
        true_m += route.distance_m;
        for matching in match_trace(router, trace, Gaps::SplitOver(Duration::from_secs(60))) {
            matched_m += matching.distance_m;
            for Stretch { edge, from_fraction, to_fraction } in matching.stretches {
                if let Some((from, to)) = unclaimed.get_mut(&edge).and_then(Vec::pop) {
                    let share = (to.min(to_fraction) - from.max(from_fraction)).max(0.0);
                    shared_m += f64::from(share) * router.map().edge(edge).length_m();
                }
            }
        }
    }
    Recovery { recovered: shared_m / true_m, added: (matched_m - shared_m) / true_m }
}
