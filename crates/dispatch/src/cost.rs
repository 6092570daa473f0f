//! What it costs to send a driver to a pickup, in milliseconds of the rider's wait.

use std::time::Duration;

use pothik_fleet::Duty;
use pothik_units::Timestamp;

use crate::{DispatchSettings, Weights};

const LONGEST_IDLE_MINUTES: f64 = 30.0;
/// Assumed of a driver who has none yet.
const USUAL_RATING: f32 = 4.5;
/// A new driver is taken to have accepted four offers of five, so that one refusal does not damn them.
const IMAGINED_OFFERS: (f64, f64) = (4.0, 5.0);

/// The part of the cost that is the same whichever the pickup. Never negative.
pub(crate) fn handicap_s(duty: &Duty, weights: &Weights, now: Timestamp) -> f64 {
    let stars_short = f64::from((5.0 - duty.rating.unwrap_or(USUAL_RATING)).max(0.0));
    let idle = if duty.state.has_ride() { Duration::ZERO } else { now.since(duty.free_since) };
    let minutes_short = (LONGEST_IDLE_MINUTES - idle.as_secs_f64() / 60.0).max(0.0);
    let accepts = (f64::from(duty.offers_accepted) + IMAGINED_OFFERS.0)
        / (f64::from(duty.offers_answered) + IMAGINED_OFFERS.1);
    weights.rating * stars_short
        + weights.idle * minutes_short
        + weights.acceptance * (1.0 - accepts).max(0.0)
}

/// `free_in` is the rest of the driver's trip, and `drive` the way from there to the pickup.
pub(crate) fn of_pickup_s(free_in: Duration, drive: Duration, settings: &DispatchSettings) -> f64 {
    let empty = if settings.levers().back_to_back { settings.weights.empty_driving } else { 0.0 };
    free_in.as_secs_f64() + (1.0 + empty) * drive.as_secs_f64()
}

pub(crate) fn of_longest_pickup(settings: &DispatchSettings) -> u32 {
    (1000.0 * of_pickup_s(Duration::ZERO, settings.longest_pickup, settings)) as u32
}
