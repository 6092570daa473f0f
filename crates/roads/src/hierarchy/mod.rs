//! A customizable contraction hierarchy over the turn graph.
//!
//! The roads are cut in two again and again ([`Dissection`]); the edges in a cut rank above all
//! that they separate. Every arc of a vertex then leads to an ancestor in that tree, so a vertex's
//! costs to its ancestors fit one array indexed by depth, a [`Label`]. The cost between two
//! vertices is the least sum over the prefix that their labels share.

mod cut;
mod dissection;
mod label;
mod min_plus;
mod path;
mod topology;
mod weights;

pub(crate) use dissection::Dissection;
pub(crate) use label::{Label, Seed};
pub(crate) use path::Path;
pub(crate) use topology::Topology;
pub(crate) use weights::Weights;

/// Which way an arc is driven. Searches from a source go up; those from a target follow arcs that come down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Up = 0,
    Down = 1,
}

/// A topology with one set of weights: all that a search needs.
#[derive(Clone, Copy)]
pub(crate) struct Hierarchy<'a> {
    pub topology: &'a Topology,
    pub weights: &'a Weights,
}
