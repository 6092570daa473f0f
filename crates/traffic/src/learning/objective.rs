//! How badly a set of weights explains the samples, and which way it gets better.

use std::time::Duration;

use pothik_roads::{EdgeId, Router, Stretch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::minimise::minimise;
use super::priors;
use crate::learned::{Knot, LearnedSpeeds, NO_GROUP, Part, slowdown};
use crate::week::Slot;

/// Of Student's t: few, so that a trip with a long wait or a wrong clock has little say.
const DEGREES_OF_FREEDOM: f32 = 4.0;
/// How much drivers differ, as a standard deviation of the logarithm of their times.
const TRIP_SPREAD: f32 = 0.13;
/// Adds this variance over the map's seconds for a drive: one red light is much of a short one.
const LUCK_S: f32 = 3.0;
/// Whole trips take longer than their passages suggest, since drivers miss the quickest way.
/// Passages therefore share an offset, with this standard deviation, which is then forgotten.
const PASSAGE_OFFSET_SPREAD: f32 = 0.1;
/// Fixed, so that sums are made in one order whatever the number of threads.
const SHARES_OF_WORK: usize = 4;

/// Some driving whose time is known.
#[derive(Clone)]
pub(super) struct Sample {
    pub slot: Slot,
    /// Each edge with the map's own seconds for the part of it driven.
    roads: Vec<(EdgeId, f32)>,
    turns_s: f32,
    actual_s: f32,
    is_passage: bool,
}

impl Sample {
    /// `None` where it breaks a one-way, or goes nowhere.
    pub(super) fn new(
        router: &Router,
        stretches: impl Iterator<Item = Stretch>,
        slot: Slot,
        duration: Duration,
        is_passage: bool,
    ) -> Option<Self> {
        let timed = |Stretch { edge, from_fraction, to_fraction }| {
            Some((edge, router.base_travel_s(edge)? * (to_fraction - from_fraction)))
        };
        let roads: Vec<_> = stretches.map(timed).collect::<Option<_>>()?;
        let turns_s =
            roads.array_windows().map(|[from, to]| router.base_turn_s(from.0, to.0)).sum();
        Some(Self { slot, roads, turns_s, actual_s: duration.as_secs_f32(), is_passage })
            .filter(|sample| sample.base_s() >= 1.0)
    }

    fn base_s(&self) -> f32 {
        self.turns_s + self.roads.iter().map(|(_, base_s)| base_s).sum::<f32>()
    }

    pub(super) fn log_slowdown(&self) -> f32 {
        (self.actual_s / self.base_s()).ln()
    }
}

/// A sample whose parts are numbered within its batch.
struct Row {
    parts: Vec<(u32, f32)>,
    log_actual: f32,
    /// Of its log error.
    variance: f32,
    is_passage: bool,
}

/// The samples of one slot, which share the slowdown of each part.
struct Batch {
    knots: Vec<Knot>,
    /// Where each part's groups stand in [`Objective::groups`].
    parts: Vec<u32>,
    rows: Vec<Row>,
}

pub(super) struct Objective {
    batches: Vec<Batch>,
    groups: Vec<u32>,
    /// For each weight, and last for the passages' offset. A weight that is fixed has zero.
    precisions: Vec<f32>,
    means: Vec<f32>,
}

impl Objective {
    /// Gives `speeds` a group for every part of the samples. `freedom` scales the priors' spreads.
    pub(super) fn new(
        router: &Router,
        speeds: &mut LearnedSpeeds,
        first_guess: &[f32],
        mut samples: Vec<Sample>,
        freedom: f32,
    ) -> Self {
        let (mut groups, mut known) = (Vec::new(), FxHashMap::default());
        let mut groups_of = |edge: Option<EdgeId>, speeds: &mut LearnedSpeeds| {
            *known.entry(edge).or_insert_with(|| {
                let road =
                    |edge| Some(Part::Road(router.map().edge(edge), router.base_travel_s(edge)?));
                let (part, start) =
                    (edge.and_then(road).unwrap_or(Part::Turns), groups.len() as u32);
                for layer in 0..speeds.layers.len() {
                    groups.push(
                        part.key(speeds.layers[layer].grouping)
                            .map_or(NO_GROUP, |key| speeds.ensure_group(layer, key)),
                    );
                }
                start
            })
        };
        samples.sort_by_key(|sample| sample.slot);
        let mut batches = Vec::new();
        for samples in samples.chunk_by_mut(|one, next| one.slot == next.slot) {
            let (knots, mut parts, mut numbers) =
                (speeds.knots_at(samples[0].slot), Vec::new(), FxHashMap::default());
            let rows = samples.iter_mut().map(|sample| {
                let roads = std::mem::take(&mut sample.roads)
                    .into_iter()
                    .map(|(edge, base_s)| (Some(edge), base_s));
                let numbered = roads.chain([(None, sample.turns_s)]).map(|(edge, base_s)| {
                    let number = *numbers.entry(edge).or_insert_with(|| {
                        parts.push(groups_of(edge, speeds));
                        parts.len() as u32 - 1
                    });
                    (number, base_s)
                });
                let parts: Vec<_> = numbered.collect();
                let base_s: f32 = parts.iter().map(|&(_, base_s)| base_s).sum();
                let variance = TRIP_SPREAD.powi(2) + LUCK_S / base_s.max(20.0);
                Row {
                    parts,
                    log_actual: sample.actual_s.ln(),
                    variance,
                    is_passage: sample.is_passage,
                }
            });
            let rows = rows.collect();
            batches.push(Batch { knots, parts, rows });
        }
        let mut precisions = priors::precisions(speeds, &samples, freedom);
        precisions.push(PASSAGE_OFFSET_SPREAD.powi(-2));
        let mut means = first_guess.to_vec();
        means.resize(precisions.len(), 0.0);
        Self { batches, groups, precisions, means }
    }

    pub(super) fn fit(&self, speeds: &mut LearnedSpeeds, steps: usize) {
        speeds.weights.push(0.0);
        let (_, curvatures) = self.over_rows::<true>(&speeds.weights);
        let scale = |(curvature, &precision): (f32, &f32)| {
            if precision > 0.0 { 1.0 / (curvature + precision) } else { 0.0 }
        };
        let scales: Vec<f32> = curvatures.into_iter().zip(&self.precisions).map(scale).collect();
        minimise(&mut speeds.weights, &scales, steps, |weights| self.loss_and_gradient(weights));
        speeds.weights.pop();
    }

    fn loss_and_gradient(&self, weights: &[f32]) -> (f64, Vec<f32>) {
        let (mut loss, mut gradient) = self.over_rows::<false>(weights);
        for (((slope, weight), mean), &precision) in
            gradient.iter_mut().zip(weights).zip(&self.means).zip(&self.precisions)
        {
            loss += f64::from(precision * (weight - mean).powi(2) / 2.0);
            *slope = if precision > 0.0 { *slope + precision * (weight - mean) } else { 0.0 };
        }
        (loss, gradient)
    }

    /// The samples' loss with its gradient or, for `CURVATURE`, an estimate of each weight's second derivative.
    fn over_rows<const CURVATURE: bool>(&self, weights: &[f32]) -> (f64, Vec<f32>) {
        let share = |first: usize| {
            let mut sums = vec![0.0; weights.len()];
            let batches = self.batches.iter().skip(first).step_by(SHARES_OF_WORK);
            (
                batches
                    .map(|batch| self.over_batch::<CURVATURE>(batch, weights, &mut sums))
                    .sum::<f64>(),
                sums,
            )
        };
        let mut shares: Vec<(f64, Vec<f32>)> =
            (0..SHARES_OF_WORK).into_par_iter().map(share).collect();
        let (mut loss, mut sums) = shares.swap_remove(0);
        for (more_loss, more) in shares {
            loss += more_loss;
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        (loss, sums)
    }

    fn over_batch<const CURVATURE: bool>(
        &self,
        batch: &Batch,
        weights: &[f32],
        sums: &mut [f32],
    ) -> f64 {
        let offset = weights.len() - 1;
        let groups = |part: &u32| &self.groups[*part as usize..];
        let slowdowns: Vec<f32> =
            batch.parts.iter().map(|part| slowdown(weights, groups(part), &batch.knots)).collect();
        let (mut loss, mut pulls) = (0.0, vec![0.0; slowdowns.len()]);
        for row in &batch.rows {
            let predicted_s: f32 =
                row.parts.iter().map(|&(part, base_s)| base_s * slowdowns[part as usize]).sum();
            let error = predicted_s.ln() - row.log_actual
                + if row.is_passage { weights[offset] } else { 0.0 };
            let spread = DEGREES_OF_FREEDOM * row.variance;
            loss += f64::from((DEGREES_OF_FREEDOM + 1.0) / 2.0 * (error * error / spread).ln_1p());
            let pull = (DEGREES_OF_FREEDOM + 1.0) / (spread + error * error)
                * if CURVATURE { 1.0 } else { error };
            row.parts
                .iter()
                .for_each(|&(part, base_s)| pulls[part as usize] += pull / predicted_s * base_s);
            sums[offset] += if row.is_passage { pull } else { 0.0 };
        }
        for ((part, pull), slowdown) in batch.parts.iter().zip(pulls).zip(slowdowns) {
            let (groups, pull) = (groups(part), pull * slowdown);
            batch.knots.iter().for_each(|knot| {
                sums[groups[knot.layer] as usize + knot.offset] += pull * knot.share
            });
        }
        loss
    }
}
