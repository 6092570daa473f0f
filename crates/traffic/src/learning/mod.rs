//! Fits [`LearnedSpeeds`] to past trips.
//!
//! A trip that has only two ends is taken to have gone the quickest way. That depends on the
//! speeds, so routing and fitting take turns. Traces add timed passages along known roads.

mod lessons;
mod minimise;
mod objective;
mod priors;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::learned::LearnedSpeeds;
use crate::usual::UsualSpeeds;
use lessons::Journey;
use objective::{Objective, Sample};

pub use lessons::Lessons;

/// How often trips are routed afresh.
const ROUNDS: usize = 3;
const STEPS_PER_ROUND: usize = 25;

impl Lessons {
    /// `None` when no trip could be routed or matched. `progress` is told the steps done, and the steps in all.
    pub fn learn(&self, progress: impl Fn(usize, usize)) -> Option<LearnedSpeeds> {
        let with_passages = |mut samples: Vec<Sample>| {
            samples.extend_from_slice(self.passages.items());
            samples
        };
        let mut samples = with_passages(self.routed(None));
        let mut speeds = priors::first_guess(&samples)?;
        let first_guess = speeds.weights.clone();
        for rounds_left in (0..ROUNDS).rev() {
            progress(ROUNDS - 1 - rounds_left, ROUNDS);
            // The first routes follow the map's own speeds, and are not worth fitting closely.
            let freedom = 0.6_f32.powi(rounds_left as i32);
            Objective::new(&self.router, &mut speeds, &first_guess, samples, freedom)
                .fit(&mut speeds, STEPS_PER_ROUND);
            samples = if rounds_left > 0 {
                with_passages(self.routed(Some(&speeds)))
            } else {
                Vec::new()
            };
        }
        Some(speeds)
    }

    /// One metric serves each hour of the day: a metric costs as much as thousands of routes.
    fn routed(&self, speeds: Option<&LearnedSpeeds>) -> Vec<Sample> {
        let usual = speeds
            .map(|speeds| UsualSpeeds::learned(self.router.clone(), Arc::new(speeds.clone())));
        let mut by_hour: BTreeMap<u16, Vec<&Journey>> = BTreeMap::new();
        for journey in self.journeys.items() {
            by_hour
                .entry(usual.as_ref().map_or(0, |_| journey.slot.hour_of_day()))
                .or_default()
                .push(journey);
        }
        let mut samples = Vec::new();
        for mut journeys in by_hour.into_values() {
            journeys.sort_by_key(|journey| journey.slot);
            let slot = journeys[journeys.len() / 2].slot;
            let router =
                usual.as_ref().map_or_else(|| self.router.clone(), |usual| usual.router_at(slot));
            samples.par_extend(journeys.par_iter().filter_map(|journey| journey.routed(&router)));
        }
        samples
    }
}
