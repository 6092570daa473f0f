//! Merges fixes that lie together, so that a standing car's jitter never looks like driving.

use std::ops::Range;
use std::time::Duration;

use pothik_geo::{Heading, Position};
use pothik_units::Timestamp;

use super::{Gaps, TraceFix};

const UNKNOWN_SIGMA_M: f32 = 10.0;
/// The map has errors of its own, and a road is wider than its line.
const LEAST_SIGMA_M: f32 = 5.0;
const GREATEST_SIGMA_M: f32 = 50.0;
/// A standing car that seems to leave for so few fixes, and for so short a time, never left.
const LONGEST_JUMP: (usize, Duration) = (3, Duration::from_secs(35));
const FIXES_OF_A_STAND: u32 = 3;

/// Consecutive fixes at one place.
#[derive(Clone, Debug)]
pub(super) struct Observation {
    /// Places in the trace, jumps included.
    pub fixes: Range<usize>,
    /// The mean of the fixes, jumps left out.
    pub position: Position,
    pub count: u32,
    /// Of its first fix.
    pub sigma_m: f32,
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    pub heading: Option<Heading>,
}

impl Observation {
    fn new(index: usize, fix: &TraceFix) -> Self {
        let known_m = fix.accuracy_m.filter(|accuracy_m| accuracy_m.is_finite());
        Self {
            fixes: index..index + 1,
            position: fix.position,
            count: 1,
            sigma_m: known_m.unwrap_or(UNKNOWN_SIGMA_M).clamp(LEAST_SIGMA_M, GREATEST_SIGMA_M),
            first_at: fix.at,
            last_at: fix.at,
            heading: fix.heading,
        }
    }

    /// Errors that follow each other are alike, so a mean gains less than the root of the count.
    pub(super) fn mean_sigma_m(&self) -> f32 {
        self.sigma_m / (self.count.min(8) as f32).powf(0.25)
    }

    /// Roads further away than this are not considered.
    pub(super) fn search_radius_m(&self) -> f32 {
        (self.sigma_m * 4.0 + 10.0).clamp(50.0, 160.0)
    }

    /// How far from the mean a fix may lie and still be merged.
    pub(super) fn spread_m(&self) -> f32 {
        let sigmas = if self.count < FIXES_OF_A_STAND { 1.5 } else { 3.0 };
        self.sigma_m.max(UNKNOWN_SIGMA_M) * sigmas
    }

    fn holds(&self, fix: &TraceFix) -> bool {
        straight_m(self.position, fix.position) <= self.spread_m()
    }

    fn absorb(&mut self, index: usize, fix: &TraceFix) {
        self.count += 1;
        self.position = self.position.towards(fix.position, 1.0 / f64::from(self.count));
        self.fixes.end = index + 1;
        self.last_at = fix.at;
        self.heading = None;
    }

    /// How many of the fixes that follow it are a jump, if the one after those is here again.
    fn rejoined_after(&self, following: &[TraceFix], gaps: Gaps) -> Option<usize> {
        let (most_fixes, longest) = LONGEST_JUMP;
        let looked_at = if self.count < FIXES_OF_A_STAND { 1 } else { most_fixes + 1 };
        let jumped = following.iter().take(looked_at).position(|fix| self.holds(fix))?;
        let at = following[jumped].at;
        let is_brief = jumped <= 1 || !Gaps::SplitOver(longest).splits(self.last_at, at);
        (is_brief && !gaps.splits(self.last_at, at)).then_some(jumped)
    }
}

impl Gaps {
    pub(super) fn splits(self, from: Option<Timestamp>, to: Option<Timestamp>) -> bool {
        matches!((self, from, to), (Self::SplitOver(longest), Some(from), Some(to)) if to.since(from) > longest)
    }
}

pub(super) fn straight_m(from: Position, to: Position) -> f32 {
    let (east_m, north_m) = from.east_north_m(to);
    (east_m * east_m + north_m * north_m).sqrt() as f32
}

pub(super) fn gather(trace: &[TraceFix], gaps: Gaps) -> Vec<Observation> {
    let mut observations: Vec<Observation> = Vec::with_capacity(trace.len());
    let mut index = 0;
    while let Some(fix) = trace.get(index) {
        let joined = observations
            .last_mut()
            .and_then(|last| Some((last.rejoined_after(&trace[index..], gaps)?, last)));
        match joined {
            Some((jumped, last)) => {
                index += jumped;
                last.absorb(index, &trace[index]);
            }
            None => observations.push(Observation::new(index, fix)),
        }
        index += 1;
    }
    observations
}
