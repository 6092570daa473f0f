//! Finds the roads that a trace was driven on, by a hidden Markov model.
//!
//! Fixes that lie together are merged into one [`observation`]. The Viterbi algorithm
//! ([`lattice`]) then keeps the cheapest history for each nearby edge. Its transition costs add up
//! along a road ([`costs`]), so one [`search`] from all histories at once makes a whole step.

mod costs;
mod lattice;
mod observation;
mod placing;
mod search;

use std::time::Duration;

use pothik_geo::{Heading, Position};
use pothik_roads::{RoadPoint, Route, Router, Stretch};
use pothik_units::Timestamp;

use lattice::Lattice;

pub(crate) use observation::{Observation, gather};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceFix {
    pub position: Position,
    pub at: Option<Timestamp>,
    /// The standard deviation of its error along each axis. Held to 5 to 50 m; 10 m when unknown.
    pub accuracy_m: Option<f32>,
    pub heading: Option<Heading>,
}

impl TraceFix {
    /// A fix of which nothing else is known.
    pub fn new(position: Position, at: Timestamp) -> Self {
        Self { position, at: Some(at), accuracy_m: None, heading: None }
    }
}

/// What a silence between two fixes does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    /// One longer than this starts a new [`Matching`].
    SplitOver(Duration),
    Ignore,
}

/// An unbroken part of a trace, on the roads.
#[derive(Clone, Debug, PartialEq)]
pub struct Matching {
    /// At least one, each starting where the last one ends. They may break traffic rules, as drivers do.
    pub stretches: Vec<Stretch>,
    /// At least two, in order. A fix of the trace that is in no matching is an outlier.
    pub fixes: Vec<MatchedFix>,
    pub distance_m: f64,
    /// From 0 to 1. It falls with outliers, distance from the road, detours and broken rules.
    pub confidence: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatchedFix {
    /// Its place in the trace.
    pub index: usize,
    pub point: RoadPoint,
    /// Which of the matching's stretches it lies on.
    pub stretch: usize,
    /// From the start of the matching. It never falls.
    pub along_m: f64,
    /// How many other edges were nearly as likely when this fix was the latest.
    pub alternatives: u32,
}

impl Matching {
    /// What was driven from one of its fixes to a later one.
    pub fn stretches_between(&self, from: &MatchedFix, to: &MatchedFix) -> Vec<Stretch> {
        let mut stretches = self.stretches[from.stretch..=to.stretch].to_vec();
        stretches[0].from_fraction = from.point.fraction();
        stretches[to.stretch - from.stretch].to_fraction = to.point.fraction();
        stretches
    }

    /// The route from each fix to the next, timed by `router`, which must be of the same map.
    pub fn legs<'a>(&'a self, router: &'a Router) -> impl Iterator<Item = Route> + 'a {
        let pairs = self.fixes.array_windows();
        pairs.filter_map(|[from, to]| router.route_along(&self.stretches_between(from, to)))
    }
}

/// Matches fixes that are in time order. The result depends on the map and the router's class
/// alone, never on its speeds or closures.
pub fn match_trace(router: &Router, trace: &[TraceFix], gaps: Gaps) -> Vec<Matching> {
    let observations = gather(trace, gaps);
    let mut lattice = Lattice::new(router, &observations, gaps);
    (0..observations.len()).for_each(|index| lattice.observe(index));
    let histories = lattice.best_histories();
    histories
        .iter()
        .filter_map(|history| placing::place(router, trace, &observations, history))
        .collect()
}
