//! What is believed before any trip is seen: the layers, and how far each is likely to stray from zero.

use super::objective::Sample;
use crate::learned::{Curve, Grouping, Key, LearnedSpeeds};

const ALWAYS: Curve = daily(1);

const fn daily(knots: u16) -> Curve {
    Curve { period_h: 24, knots }
}

const fn weekly(knots_a_day: u16) -> Curve {
    Curve { period_h: 168, knots: knots_a_day * 7 }
}

/// Each curve with the standard deviation of its knots. Wide groups come first and take up what
/// many trips share; a narrow group departs from them only as far as its own trips insist.
const LAYERS: [(Grouping, &[(Curve, f32)]); 11] = [
    (Grouping::City, &[(ALWAYS, 2.0), (daily(24), 0.12), (daily(96), 0.02), (weekly(12), 0.04)]),
    (Grouping::Turns, &[(ALWAYS, 0.5), (daily(8), 0.1)]),
    (Grouping::Class, &[(ALWAYS, 0.3), (daily(12), 0.06)]),
    (Grouping::Speed, &[(ALWAYS, 0.2)]),
    (Grouping::Square { side_m: 3000 }, &[(ALWAYS, 0.15), (daily(24), 0.07), (weekly(4), 0.04)]),
    (Grouping::Square { side_m: 800 }, &[(ALWAYS, 0.1), (daily(24), 0.07), (weekly(4), 0.03)]),
    (Grouping::Square { side_m: 250 }, &[(ALWAYS, 0.1), (daily(12), 0.09)]),
    (Grouping::Flow { side_m: 1300 }, &[(ALWAYS, 0.08), (daily(24), 0.07)]),
    (Grouping::Street { side_m: 1000 }, &[(ALWAYS, 0.1), (daily(24), 0.1)]),
    (Grouping::Way, &[(ALWAYS, 0.08)]),
    (Grouping::Edge, &[(ALWAYS, 0.15), (daily(6), 0.12)]),
];

/// How far roads have emptied at each hour, from the working day (0) to the small hours (1).
const QUIET: [f32; 24] = [
    0.8, 0.9, 1.0, 1.0, 1.0, 0.95, 0.7, 0.3, 0.0, 0.0, 0.05, 0.05, 0.05, 0.05, 0.05, 0.0, 0.0, 0.0,
    0.0, 0.15, 0.35, 0.5, 0.6, 0.7,
];

/// One slowdown for the whole city, easing at night. Hours that no trip covers stay near this.
pub(super) fn first_guess(samples: &[Sample]) -> Option<LearnedSpeeds> {
    let median = |relief: f32| {
        let quiet = |sample: &Sample| QUIET[usize::from(sample.slot.hour_of_day())];
        let mut logs: Vec<f32> =
            samples.iter().map(|sample| sample.log_slowdown() + relief * quiet(sample)).collect();
        logs.sort_by(f32::total_cmp);
        logs.get(logs.len() / 2).copied()
    };
    // The more a city is congested, the more the night relieves it.
    let relief = (0.1 + 0.45 * median(0.0)?).clamp(0.1, 0.7);
    let mut speeds =
        LearnedSpeeds::blank(LAYERS.into_iter().map(|(grouping, curves)| {
            (grouping, curves.iter().map(|&(curve, _)| curve).collect())
        }));
    // The first layer starts with a constant and a knot for each hour.
    let city = speeds.ensure_group(0, Key::default()) as usize;
    let guess = std::iter::once(median(relief)?).chain(QUIET.map(|quiet| -relief * quiet));
    speeds.weights[city..].iter_mut().zip(guess).for_each(|(weight, guess)| *weight = guess);
    Some(speeds)
}

/// One over the variance of each weight; zero for those that belong to no group.
pub(super) fn precisions(speeds: &LearnedSpeeds, samples: &[Sample], freedom: f32) -> Vec<f32> {
    // What one day shows is taken to hold for every day. Only several can show how they differ.
    let on_weekday = |day| samples.iter().filter(|sample| sample.slot.weekday() == day).count();
    let weekdays = (0..7).filter(|&day| on_weekday(day) * 25 > samples.len()).count();
    let weekly_freedom = 1.0 + weekdays.saturating_sub(1) as f32 / 3.0;
    let mut precisions = vec![0.0; speeds.weights.len()];
    for (layer, (_, curves)) in speeds.layers.iter().zip(LAYERS) {
        let of_knots = curves.iter().flat_map(|&(curve, spread)| {
            let freedom = if curve.period_h > 24 { freedom * weekly_freedom } else { freedom };
            std::iter::repeat_n((spread * freedom).powi(-2), curve.knots.into())
        });
        let of_group: Vec<f32> = of_knots.collect();
        for &start in layer.groups.values() {
            precisions[start as usize..][..of_group.len()].copy_from_slice(&of_group);
        }
    }
    precisions
}
