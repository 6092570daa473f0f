//! Cuts a matched trace into timed pieces of driving, without the stops that traffic did not cause.

use std::ops::Range;
use std::time::Duration;

use pothik_roads::Stretch;
use pothik_units::Timestamp;

use crate::matching::{Matching, TraceFix};

/// A vehicle that stays within this distance is standing.
const STANDING_M: f64 = 20.0;
/// Any shorter stand is part of driving.
const SHORTEST_STAND: Duration = Duration::from_secs(15);
/// A driver taps a little before or after the car stops.
const TAP_SLACK: Duration = Duration::from_secs(20);
const LEAST_CONFIDENCE: f32 = 0.5;
/// Faster than this, the clock or the matching is wrong.
const FASTEST_MPS: f64 = 50.0;

/// Roads driven in a known time.
pub(crate) struct Passage {
    pub stretches: Vec<Stretch>,
    pub from: Timestamp,
    pub until: Timestamp,
}

pub(crate) struct Cutting<'a> {
    /// A passage lasts at least this long, so that the fixes' errors are small beside it.
    pub shortest: Duration,
    /// A longer stand is parking.
    pub longest_stand: Duration,
    /// When riders got in or out.
    pub kerb_times: &'a [Timestamp],
}

impl Cutting<'_> {
    /// Every fix of `trace` has a time. A passage ends only once the vehicle has moved on.
    pub(crate) fn passages(&self, trace: &[TraceFix], matching: &Matching) -> Vec<Passage> {
        let mut passages = Vec::new();
        let times: Vec<Timestamp> =
            matching.fixes.iter().filter_map(|fix| trace[fix.index].at).collect();
        if matching.confidence < LEAST_CONFIDENCE || times.len() < matching.fixes.len() {
            return passages;
        }
        for run in self.driving_runs(matching, &times) {
            let mut from = run.start;
            for to in run {
                let (start, end, duration) =
                    (&matching.fixes[from], &matching.fixes[to], times[to].since(times[from]));
                let driven_m = end.along_m - start.along_m;
                if duration >= self.shortest && driven_m >= STANDING_M {
                    if driven_m <= FASTEST_MPS * duration.as_secs_f64() {
                        passages.push(Passage {
                            stretches: matching.stretches_between(start, end),
                            from: times[from],
                            until: times[to],
                        });
                    }
                    from = to;
                }
            }
        }
        passages
    }

    /// Ranges of the matching's fixes.
    fn driving_runs(&self, matching: &Matching, times: &[Timestamp]) -> Vec<Range<usize>> {
        let (fixes, mut runs) = (&matching.fixes, Vec::new());
        let (mut run_start, mut first) = (0, 0);
        while let Some(fix) = fixes.get(first) {
            let last = fixes.partition_point(|later| later.along_m <= fix.along_m + STANDING_M) - 1;
            let stood = times[last].since(times[first]);
            let at_kerb = |tap: &Timestamp| {
                (times[first] - TAP_SLACK..=times[last] + TAP_SLACK).contains(tap)
            };
            let is_stop = stood > self.longest_stand
                || stood >= SHORTEST_STAND && self.kerb_times.iter().any(at_kerb);
            if is_stop {
                runs.push(run_start..first + 1);
                run_start = last;
            }
            first = if is_stop { last.max(first + 1) } else { first + 1 };
        }
        runs.push(run_start..fixes.len());
        runs
    }
}
