//! The model. Costs are negative log-likelihoods, in nats.

use pothik_geo::Heading;
use pothik_roads::{EdgeId, Router};

/// Calling a fix an outlier.
const OUTLIER: f32 = 16.0;
/// Giving up on joining two fixes by road.
pub(super) const BREAK: f32 = 50.0;
/// A history this much worse than the best is dropped.
pub(super) const BEAM: f32 = 10.0;
/// Turning round anywhere but at a road's end.
pub(super) const U_TURN: f32 = 9.0;
const BANNED_TURN: f32 = 7.0;
const ENTERING_WRONG_WAY: f32 = 8.0;
const ENTERING_LAST_RESORT: f32 = 2.0;

/// No metre of road counts for less than this, which lets a search aim at its goal.
pub(super) const LEAST_EFFORT_PER_M: f32 = 0.8;
const WRONG_WAY_EFFORT: f32 = 2.0;
/// On a road of this speed a metre's effort is one.
const ORDINARY_MPS: f32 = 12.0;
/// How much of a road's effort is its time; the rest is its length.
const WEIGHT_OF_TIME: f32 = 0.3;
const FASTEST_MPS: f32 = 50.0;

/// Drivers keep to short, quick roads. A road's effort is its length, weighted by its slowness.
#[derive(Clone, Copy)]
pub(super) struct Road {
    pub length_m: f32,
    pub effort_per_m: f32,
    pub is_lawful: bool,
}

impl Road {
    /// `None` where the class may drive neither way.
    pub(super) fn new(router: &Router, edge: EdgeId) -> Option<Self> {
        let lawful_s = router.base_travel_s(edge);
        let travel_s = lawful_s.or_else(|| router.base_travel_s(edge.reversed()))?;
        let length_m = router.map().edge(edge).length_m() as f32;
        let slowness = (ORDINARY_MPS * travel_s / length_m.max(0.01)).min(4.0);
        let effort_per_m = (1.0 + WEIGHT_OF_TIME * (slowness - 1.0)).max(LEAST_EFFORT_PER_M);
        let is_lawful = lawful_s.is_some();
        let effort_per_m = if is_lawful { effort_per_m } else { effort_per_m * WRONG_WAY_EFFORT };
        Some(Self { length_m, effort_per_m, is_lawful })
    }

    /// The cost of being on it with no history.
    pub(super) fn starting(self) -> f32 {
        if self.is_lawful { 0.0 } else { ENTERING_WRONG_WAY }
    }
}

/// The cost of a metre's effort between fixes this far apart: the further, the likelier a detour.
pub(super) fn per_effort(straight_m: f32) -> f32 {
    1.0 / (11.0 + 0.08 * straight_m).min(60.0)
}

/// `lawful_s` is the map's time for the turn, if it allows it.
pub(super) fn turn(
    router: &Router,
    from: (EdgeId, Road),
    to: (EdgeId, Road),
    lawful_s: Option<f32>,
    per_effort: f32,
) -> f32 {
    let is_u_turn = to.0 == from.0.reversed();
    let entering = if from.1.is_lawful { to.1.starting() } else { 0.0 };
    match lawful_s {
        Some(_) if is_u_turn => U_TURN / 2.0,
        None if is_u_turn => U_TURN + entering,
        Some(turn_s) => {
            let intrudes = router.is_last_resort(to.0) && !router.is_last_resort(from.0);
            turn_s.min(10.0) * WEIGHT_OF_TIME * ORDINARY_MPS * per_effort
                + if intrudes { ENTERING_LAST_RESORT } else { 0.0 }
        }
        None if from.1.is_lawful && to.1.is_lawful => BANNED_TURN,
        None => entering,
    }
}

/// Gaussian near the road, with the longer tail that reflections off buildings give.
pub(super) fn being_off(distance_m: f32, sigma_m: f32) -> f32 {
    const KNEE: f32 = 3.0;
    let sigmas = distance_m / sigma_m;
    if sigmas <= KNEE { sigmas * sigmas / 2.0 } else { KNEE * (sigmas - KNEE / 2.0) }
}

/// Passing over an observation. The fixes of one place err together, so only a few of them count.
pub(super) fn as_outlier(fix_count: u32) -> f32 {
    OUTLIER * (fix_count.min(9) as f32).sqrt()
}

/// Never large: a heading lags in a turn, and is noise in a crawl.
pub(super) fn facing(reported: Heading, road: Heading) -> f32 {
    3.0 * (reported.turn_to_degrees(road).abs() / 120.0).min(1.0).powi(2)
}

/// Driving further than the time allows. At worst the clock is wrong or fixes were lost, which
/// explains a trace that leaps and stays, but costs too much for one that leaps and returns.
pub(super) fn overreaching(too_far_m: f32) -> f32 {
    (too_far_m / 5.0).clamp(0.0, OUTLIER * 1.25)
}

/// The furthest that a vehicle goes in this time.
pub(super) fn reach_m(elapsed_s: f32) -> f32 {
    FASTEST_MPS * elapsed_s
}
