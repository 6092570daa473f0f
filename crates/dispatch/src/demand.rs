//! Where requests have come from, and so where the next ones should.

use std::collections::BTreeMap;
use std::time::Duration;

use h3o::{CellIndex, Resolution};
use pothik_geo::Position;
use pothik_units::Timestamp;
use rustc_hash::FxHashMap;

use crate::cells::{cell_at, centre_of};

/// About 400 m across: fine enough to steer by, too coarse to give an address away.
const RESOLUTION: Resolution = Resolution::Nine;
const SLOT_MS: i64 = 15 * 60 * 1000;
const SLOTS_PER_DAY: i64 = 96;
/// The same time of day on these past days foretells a rush that has not begun yet.
const DAYS_AGO: [i64; 2] = [1, 7];
/// How far back a quiet city looks for its recent requests.
const RECENT_SLOTS: i64 = 24;
/// Older requests count half for every slot, or for every this many newer ones, whichever is slower.
const HALVING_REQUESTS: f64 = 200.0;

/// One class of vehicle's requests over the last week.
#[derive(Debug, Default)]
pub(crate) struct Demand {
    slots: BTreeMap<i64, FxHashMap<CellIndex, u32>>,
    first_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub position: Position,
    pub requests_per_s: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Forecast {
    pub spots: Vec<Spot>,
    /// How many requests it rests on.
    pub evidence: f64,
}

fn slot_of(at: Timestamp) -> i64 {
    at.unix_ms().div_euclid(SLOT_MS)
}

impl Demand {
    pub(crate) fn record(&mut self, pickup: Position, at: Timestamp) {
        *self
            .slots
            .entry(slot_of(at))
            .or_default()
            .entry(cell_at(pickup, RESOLUTION))
            .or_default() += 1;
        self.first_at = Some(self.first_at.map_or(at, |first_at| first_at.min(at)));
        while self
            .slots
            .first_key_value()
            .is_some_and(|(&slot, _)| slot < slot_of(at) - 7 * SLOTS_PER_DAY)
        {
            self.slots.pop_first();
        }
    }

    /// A weighted mean of the recent rates and of past days' rates at `now + ahead`.
    pub(crate) fn forecast(&self, ahead: Duration, now: Timestamp) -> Forecast {
        let Some(first_at) = self.first_at else { return Forecast::default() };
        let mut weights = Vec::new();
        let mut weight = 1.0;
        for slot in (slot_of(now) - RECENT_SLOTS..=slot_of(now)).rev() {
            let start_ms = (slot * SLOT_MS).max(first_at.unix_ms());
            let span_ms = (((slot + 1) * SLOT_MS).min(now.unix_ms()) - start_ms).max(0) as f64;
            weights.push((slot, weight, span_ms));
            let requests: u32 = self.slots.get(&slot).map_or(0, |cells| cells.values().sum());
            weight *= 0.5_f64
                .powf((f64::from(requests) / HALVING_REQUESTS).min(span_ms / SLOT_MS as f64));
        }
        let past = DAYS_AGO.map(|days| slot_of(now + ahead) - days * SLOTS_PER_DAY);
        let past = past.into_iter().filter(|slot| self.slots.contains_key(slot));
        // Each counts as much as all that is recent, or a quiet night would drown the morning's rush.
        let recent_ms: f64 = weights.iter().map(|(_, weight, span_ms)| weight * span_ms).sum();
        let past_weight = (recent_ms / SLOT_MS as f64).max(1.0);
        weights.extend(past.map(|slot| (slot, past_weight, SLOT_MS as f64)));

        let (mut counts, mut watched_s, mut evidence) =
            (BTreeMap::<CellIndex, f64>::new(), 0.0, 0.0);
        for (slot, weight, span_ms) in weights.into_iter().filter(|(_, weight, _)| *weight > 0.05) {
            watched_s += weight * span_ms / 1000.0;
            for (cell, &count) in self.slots.get(&slot).into_iter().flatten() {
                *counts.entry(*cell).or_default() += weight * f64::from(count);
                evidence += weight.min(1.0) * f64::from(count);
            }
        }
        let spot = |(&cell, count): (_, &f64)| Spot {
            position: centre_of(cell),
            requests_per_s: count / f64::max(watched_s, 1.0),
        };
        Forecast { spots: counts.iter().map(spot).collect(), evidence }
    }
}
