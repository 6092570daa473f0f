//! Expands junctions into turns, so that the hierarchy need know nothing of them.

use pothik_geo::Heading;
use rustc_hash::FxHashMap;

use super::banned_paths::BannedPaths;
use super::segments::Junction;
use crate::edge::{Edge, EdgeId};
use crate::lists::Lists;
use crate::network::{ClassSet, Network, Turn, TurnGraph, class_set};
use crate::rules::{DriveOn, TURN_ROUND_S, turn_cost_s};

/// A road's direction at a junction is taken over this distance, past the kinks of its mouth.
const LOOK_AHEAD_M: f64 = 10.0;

pub(super) fn expand(
    network: &Network,
    junctions: &[Junction],
    banned: &BannedPaths,
    drive_on: DriveOn,
) -> TurnGraph {
    // A vehicle's state is the longest tail of its route that begins a banned path.
    let mut histories: Vec<&[EdgeId]> =
        banned.keys().flat_map(|path| (2..path.len()).map(|driven| &path[..driven])).collect();
    histories.sort_unstable_by_key(|&history| (history[history.len() - 1], history));
    histories.dedup();
    let expander = Expander {
        network,
        junctions,
        banned,
        drive_on,
        state_of_history: histories.iter().copied().zip(network.edge_count() as u32..).collect(),
        headings: network.edge_ids().map(|id| leaving_heading(Edge { network, id })).collect(),
    };

    let mut turns = Lists::default();
    network.edge_ids().for_each(|edge| turns.push(expander.turns_after(&[edge])));
    histories.iter().for_each(|history| turns.push(expander.turns_after(history)));
    TurnGraph {
        turns,
        copied_edges: histories.iter().map(|history| history[history.len() - 1]).collect(),
    }
}

fn leaving_heading(edge: Edge<'_>) -> Heading {
    let ahead = edge.position_at((LOOK_AHEAD_M / edge.length_m().max(LOOK_AHEAD_M)) as f32);
    edge.position_at(0.0).heading_to(ahead)
}

struct Expander<'a> {
    network: &'a Network,
    junctions: &'a [Junction],
    banned: &'a BannedPaths,
    drive_on: DriveOn,
    state_of_history: FxHashMap<&'a [EdgeId], u32>,
    headings: Vec<Heading>,
}

impl Expander<'_> {
    fn turns_after(&self, history: &[EdgeId]) -> Vec<Turn> {
        let network = self.network;
        let from = history[history.len() - 1];
        let junction = network.end_junction(from);
        let (exits, rules) = (&network.leaving[junction], self.junctions[junction as usize].rules);
        let mut path = [history, &[from]].concat();
        let mut turns = Vec::new();
        for &to in exits {
            path[history.len()] = to;
            let tails = || (0..history.len()).map(|skipped| &path[skipped..]);
            let banned = tails()
                .filter_map(|tail| self.banned.get(tail))
                .fold(0, |all, classes| all | classes);
            let lawful = network.open_to(from) & network.open_to(to) & !banned;
            let to_state =
                tails().find_map(|tail| self.state_of_history.get(tail).copied()).unwrap_or(to.0);
            let turn = if to == from.reversed() {
                let allowed = lawful & (rules.blocked | !self.has_other_two_way_road(exits, to));
                Turn {
                    to_state,
                    cost_s: TURN_ROUND_S,
                    allowed,
                    allowed_if_stuck: lawful,
                    last_resort: 0,
                }
            } else {
                let enters = network.classes.iter().map(|class| {
                    class.is_last_resort[to.index()] && !class.is_last_resort[from.index()]
                });
                Turn {
                    to_state,
                    cost_s: self.steering_s(from, to, exits.len())
                        + rules.delay_s[usize::from(from.is_backward())],
                    allowed: lawful & !rules.blocked,
                    allowed_if_stuck: 0,
                    last_resort: class_set(enters) | rules.last_resort,
                }
            };
            if turn.allowed | turn.allowed_if_stuck != 0 {
                turns.push(turn);
            }
        }
        turns
    }

    /// Vehicles turn round where a two-way road ends, not at an ordinary junction.
    fn has_other_two_way_road(&self, exits: &[EdgeId], back: EdgeId) -> ClassSet {
        let others = exits.iter().filter(|&&exit| exit != back);
        others.fold(0, |classes, &exit| {
            classes | (self.network.open_to(exit) & self.network.open_to(exit.reversed()))
        })
    }

    fn steering_s(&self, from: EdgeId, to: EdgeId, roads_here: usize) -> f32 {
        if roads_here <= 2 {
            return 0.0;
        }
        let arriving = Heading::wrapping(self.headings[from.reversed().index()].degrees() + 180.0);
        turn_cost_s(arriving.turn_to_degrees(self.headings[to.index()]), self.drive_on)
    }
}
