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
/// A wide accuracy is mostly a radius that holds the fix, which is well over one deviation.
const SIGMA_PER_WIDE_ACCURACY: f32 = 0.6;
/// A standing car that seems to leave for so few fixes, and for so short a time, never left.
const LONGEST_JUMP: (usize, Duration) = (3, Duration::from_secs(35));
const FIXES_OF_A_STAND: u32 = 3;

/// Consecutive fixes at one place.
#[derive(Clone, Debug)]
pub(crate) struct Observation {
    /// Places in the trace, jumps included.
    pub fixes: Range<usize>,
    /// The mean of the fixes, jumps left out.
    pub position: Position,
    pub count: u32,
    /// Of its first fix.
    pub sigma_m: f32,
    /// Roads further away than this are not considered.
    pub search_radius_m: f32,
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    pub heading: Option<Heading>,
}

impl Observation {
    fn new(index: usize, fix: &TraceFix) -> Self {
        let known_m = fix.accuracy_m.filter(|accuracy_m| accuracy_m.is_finite());
        let stated_m = known_m.unwrap_or(UNKNOWN_SIGMA_M).clamp(LEAST_SIGMA_M, GREATEST_SIGMA_M);
        Self {
            fixes: index..index + 1,
            position: fix.position,
            count: 1,
            sigma_m: stated_m.min(UNKNOWN_SIGMA_M.max(stated_m * SIGMA_PER_WIDE_ACCURACY)),
            search_radius_m: (stated_m * 4.0 + 10.0).clamp(50.0, 160.0),
            first_at: fix.at,
            last_at: fix.at,
            heading: fix.heading,
        }
    }

    /// Errors that follow each other are alike, so a mean gains less than the root of the count.
    pub(super) fn mean_sigma_m(&self) -> f32 {
        self.sigma_m / (self.count.min(8) as f32).powf(0.25)
    }

    /// How far from the mean a fix may lie and still be merged.
    pub(super) fn spread_m(&self) -> f32 {
        let sigmas = if self.count < FIXES_OF_A_STAND { 1.5 } else { 3.0 };
        self.sigma_m.max(UNKNOWN_SIGMA_M) * sigmas
    }

    /// Whether `later` is this place again, and whatever came between was a jump.
    fn is_rejoined(&self, between: &[Self], later: &Self, gaps: Gaps) -> bool {
        let (most_fixes, longest) = LONGEST_JUMP;
        let jumped: u32 = between.iter().map(|observation| observation.count).sum();
        let is_brief =
            jumped == 1 || !Gaps::SplitOver(longest).splits(self.last_at, later.first_at);
        let is_jump = self.count + later.count > FIXES_OF_A_STAND
            && jumped as usize <= most_fixes
            && is_brief;
        (between.is_empty() || is_jump)
            && !gaps.splits(self.last_at, later.first_at)
            && straight_m(self.position, later.position) <= self.spread_m().max(later.spread_m())
    }

    fn absorb(&mut self, later: Self) {
        self.count += later.count;
        self.position =
            self.position.towards(later.position, f64::from(later.count) / f64::from(self.count));
        self.fixes.end = later.fixes.end;
        self.last_at = later.last_at;
        self.heading = None;
    }
}

impl Gaps {
    pub(crate) fn splits(self, from: Option<Timestamp>, to: Option<Timestamp>) -> bool {
        matches!((self, from, to), (Self::SplitOver(longest), Some(from), Some(to)) if to.since(from) > longest)
    }
}

pub(super) fn straight_m(from: Position, to: Position) -> f32 {
    let (east_m, north_m) = from.east_north_m(to);
    (east_m * east_m + north_m * north_m).sqrt() as f32
}

pub(crate) fn gather(trace: &[TraceFix], gaps: Gaps) -> Vec<Observation> {
    let mut observations: Vec<Observation> = Vec::with_capacity(trace.len());
    for (index, fix) in trace.iter().enumerate() {
        let mut latest = Observation::new(index, fix);
        while let Some(place) =
            (0..observations.len()).rev().take(LONGEST_JUMP.0 + 1).find(|&place| {
                observations[place].is_rejoined(&observations[place + 1..], &latest, gaps)
            })
        {
            let mut earlier = observations.swap_remove(place);
            observations.truncate(place);
            earlier.absorb(latest);
            latest = earlier;
        }
        observations.push(latest);
    }
    observations
}
