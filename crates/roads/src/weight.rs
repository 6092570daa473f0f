//! What routes minimise. The low bits of a weight count hundredths of a second and the high bits
//! count entries into roads of last resort, so one `u32` both ranks routes and yields their time.

use std::time::Duration;

pub(crate) type Weight = u32;

/// Half the range, so that the sum of two weights never overflows.
pub(crate) const UNREACHABLE: Weight = u32::MAX / 2;
/// Outweighs 93 hours of driving.
pub(crate) const LAST_RESORT: Weight = 1 << 25;

const TICKS_PER_S: f32 = 100.0;
const LONGEST_STEP: Weight = LAST_RESORT / 4;

pub(crate) fn from_seconds(seconds: f32) -> Weight {
    ((seconds * TICKS_PER_S + 0.5) as Weight).min(LONGEST_STEP)
}

pub(crate) fn seconds(weight: Weight) -> f32 {
    (weight % LAST_RESORT) as f32 / TICKS_PER_S
}

pub(crate) fn duration(weight: Weight) -> Duration {
    Duration::from_millis(u64::from(weight % LAST_RESORT) * 10)
}

/// The share of an edge's weight, or of its length, that lies before `fraction`.
pub(crate) fn share(whole: u32, fraction: f32) -> u32 {
    (f64::from(whole) * f64::from(fraction) + 0.5) as u32
}
