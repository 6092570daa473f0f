//! Customization: gives every arc the weight of the best path that stays below it.

use std::ops::Range;

use super::topology::{NONE, SECOND_HALF_BITS, Topology};
use super::{Side, min_plus};
use crate::weight::{UNREACHABLE, Weight};

/// Smaller subtrees are not worth sharing out among threads.
const PARALLEL_VERTICES: u32 = 4000;

#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub length_cm: u32,
    /// The two arcs that a shortcut stands for; `NONE` for a turn.
    pub halves: u32,
}

/// Arrays by arc hold a pair, indexed by [`Side`].
pub(crate) struct Weights {
    pub(super) arcs: Vec<[Weight; 2]>,
    pub(super) details: Vec<[Detail; 2]>,
    /// The stored labels of each side.
    pub(super) labels: [Vec<Weight>; 2],
}

impl Weights {
    /// `steps` gives each turn's weight and length, in the turn graph's order.
    pub(crate) fn new(topology: &Topology, steps: impl Iterator<Item = (Weight, u32)>) -> Self {
        let count = topology.head_depths.len();
        let mut arcs = vec![[UNREACHABLE; 2]; count];
        let mut details = vec![[Detail { length_cm: 0, halves: NONE }; 2]; count];
        for (&slot, (weight, length_cm)) in
            topology.slot_of_turn.iter().zip(steps).filter(|&(&slot, _)| slot != NONE)
        {
            arcs.as_flattened_mut()[slot as usize] = weight;
            details.as_flattened_mut()[slot as usize].length_cm = length_cm;
        }
        Subtree { topology, first_arc: 0, arcs: &mut arcs, details: &mut details }
            .customize(topology.cells.len() as u32 - 1);
        let labels = rayon::join(
            || stored_labels(topology, &arcs, Side::Up),
            || stored_labels(topology, &arcs, Side::Down),
        );
        Self { arcs, details, labels: labels.into() }
    }
}

impl Topology {
    /// For a shortcut from `tail`: the vertex that it skips, and that vertex's arcs to the tail and to the head.
    pub(super) fn halves(&self, tail: u32, halves: u32) -> (u32, usize, usize) {
        let first = self.from_below[tail][(halves >> SECOND_HALF_BITS) as usize];
        (
            first.tail,
            first.arc as usize,
            (first.arc + 1 + halves % (1 << SECOND_HALF_BITS)) as usize,
        )
    }
}

/// The arcs of one cell and its descendants, which depend on no others.
struct Subtree<'a> {
    topology: &'a Topology,
    first_arc: usize,
    arcs: &'a mut [[Weight; 2]],
    details: &'a mut [[Detail; 2]],
}

impl Subtree<'_> {
    fn customize(&mut self, cell: u32) {
        let topology = self.topology;
        let cell = &topology.cells[cell as usize];
        match cell.children {
            Some([first, second])
                if cell.ranks.start - cell.first_rank_below >= PARALLEL_VERTICES =>
            {
                let middle = topology.heads.start(topology.cells[second as usize].first_rank_below);
                let arcs = self.arcs.split_at_mut(middle - self.first_arc);
                let details = self.details.split_at_mut(middle - self.first_arc);
                rayon::join(
                    || {
                        Subtree {
                            topology,
                            first_arc: self.first_arc,
                            arcs: arcs.0,
                            details: details.0,
                        }
                        .customize(first)
                    },
                    || {
                        Subtree { topology, first_arc: middle, arcs: arcs.1, details: details.1 }
                            .customize(second)
                    },
                );
                self.customize_ranks(cell.ranks.clone());
            }
            _ => self.customize_ranks(cell.first_rank_below..cell.ranks.end),
        }
    }

    fn customize_ranks(&mut self, ranks: Range<u32>) {
        // By the head's depth: a weight above the halves that achieve it, so one `min` keeps both.
        let deepest = ranks.clone().map(|rank| self.topology.depth(rank)).max().unwrap_or(0);
        let mut best = [vec![0_u64; deepest], vec![0_u64; deepest]];
        for rank in ranks {
            self.customize_vertex(rank, &mut best);
        }
    }

    fn customize_vertex(&mut self, rank: u32, best: &mut [Vec<u64>; 2]) {
        let (topology, first_arc) = (self.topology, self.first_arc);
        for arc in topology.heads.range(rank) {
            for (best, weight) in best.iter_mut().zip(self.arcs[arc - first_arc]) {
                best[usize::from(topology.head_depths[arc])] =
                    u64::from(weight) << 32 | u64::from(NONE);
            }
        }
        for (place, below) in (0_u64..).zip(&topology.from_below[rank]) {
            let onward = below.arc as usize + 1..topology.heads.start(below.tail + 1);
            let depths = &topology.head_depths[onward.clone()];
            let weights = &self.arcs[onward.start - first_arc..onward.end - first_arc];
            for (side, best) in best.iter_mut().enumerate() {
                let first_half = self.arcs[below.arc as usize - first_arc][1 - side];
                if first_half < UNREACHABLE {
                    let start = u64::from(first_half) << 32 | place << SECOND_HALF_BITS;
                    for ((start, &depth), weights) in (start..).zip(depths).zip(weights) {
                        let best = &mut best[usize::from(depth)];
                        *best = (*best).min(start + (u64::from(weights[side]) << 32));
                    }
                }
            }
        }
        for arc in topology.heads.range(rank) {
            for (side, best) in best.iter().enumerate() {
                let best = best[usize::from(topology.head_depths[arc])];
                let (weight, halves) = ((best >> 32) as Weight, best as u32);
                if halves != NONE && weight < UNREACHABLE {
                    let (_, to_tail, to_head) = topology.halves(rank, halves);
                    let length_cm = self.details[to_tail - first_arc][1 - side]
                        .length_cm
                        .saturating_add(self.details[to_head - first_arc][side].length_cm);
                    self.arcs[arc - first_arc][side] = weight;
                    self.details[arc - first_arc][side] = Detail { length_cm, halves };
                }
            }
        }
    }
}

fn stored_labels(topology: &Topology, arcs: &[[Weight; 2]], side: Side) -> Vec<Weight> {
    let mut labels = vec![UNREACHABLE; topology.label_entries];
    for (rank, &start) in
        topology.label_starts.iter().enumerate().rev().filter(|&(_, &start)| start != NONE)
    {
        let (ancestors, label) = labels.split_at_mut(start as usize);
        label[topology.depth(rank as u32)] = 0;
        for arc in topology.heads.range(rank as u32) {
            let (weight, depth) =
                (arcs[arc][side as usize], usize::from(topology.head_depths[arc]));
            // An ancestor that is as near by way of a lower one adds nothing.
            if weight < label[depth] {
                let start = topology.label_starts[topology.heads.items()[arc] as usize] as usize;
                min_plus::merge(&mut label[..=depth], &ancestors[start..=start + depth], weight);
            }
        }
    }
    labels
}
