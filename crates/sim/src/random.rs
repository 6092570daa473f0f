//! Seeded draws.

use std::time::Duration;

use fastrand::Rng;

/// What a stream of draws decides. Each car and rider has a stream of its own for each, so that
/// two policies meet the same luck.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Demand,
    StartingPlaces,
    Receiver,
    Signal,
    Choices,
    Patience,
}

pub(crate) fn stream(seed: u64, topic: Topic, index: usize) -> Rng {
    let mix = |state: u64, value: u64| Rng::with_seed(state ^ value).u64(..);
    Rng::with_seed([seed, topic as u64, index as u64].into_iter().fold(0, mix))
}

pub(crate) fn chance(random: &mut Rng, probability: f64) -> bool {
    random.f64() < probability
}

/// The time until something that is as likely at any moment.
pub(crate) fn exponential(random: &mut Rng, mean: Duration) -> Duration {
    mean.mul_f64(-(1.0 - random.f64()).ln())
}

/// Bell-shaped with mean 0 and deviation 1, from one draw: the sum of four uniform numbers.
pub(crate) fn bell(random: &mut Rng) -> f64 {
    let bits = random.u64(..);
    let sum: u64 = (0..4).map(|part| bits >> (16 * part) & 0xffff).sum();
    (sum as f64 / 65_535.0 - 2.0) * 3_f64.sqrt()
}
