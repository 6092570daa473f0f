//! The arcs of the hierarchy, which no weight changes. Vertices are known by rank.

use std::ops::Range;

use super::Side;
use super::dissection::{Cell, Dissection};
use crate::import::MapFault;
use crate::lists::Lists;
use crate::network::TurnGraph;

pub(super) const NONE: u32 = u32::MAX;
/// A shortcut names its two halves in one `u32`: these bits for the second, the rest for the first.
pub(super) const SECOND_HALF_BITS: u32 = 13;

/// Labels are stored for the top of the tree, up to this many entries a vertex on each side...
const LABEL_ENTRIES_PER_VERTEX: usize = 24;
/// ...or this many in all, which covers a whole town.
const LEAST_LABEL_ENTRIES: usize = 1 << 21;

/// An arc seen from its head.
#[derive(Clone, Copy, Default)]
pub(super) struct ArcFromBelow {
    pub tail: u32,
    pub arc: u32,
}

/// A cut as its descendants see it.
#[derive(Clone)]
pub(super) struct Tier {
    pub ranks: Range<u32>,
    /// The depth of its lowest vertex, plus one.
    pub end_depth: u32,
    pub parent: u32,
}

pub(crate) struct Topology {
    pub(super) cells: Vec<Cell>,
    pub(super) state_of_rank: Vec<u32>,
    pub(super) rank_of_state: Vec<u32>,
    /// Beside `cells`. Parents skip the cells that hold no vertex.
    pub(super) tiers: Vec<Tier>,
    pub(super) tier_of_rank: Vec<u32>,
    pub(super) depths: Vec<u16>,
    /// For each vertex, the ancestors that it has an arc to, nearest first.
    pub(super) heads: Lists<u32>,
    pub(super) head_depths: Vec<u16>,
    pub(super) from_below: Lists<ArcFromBelow>,
    /// For each turn: twice its arc, plus its side.
    pub(super) slot_of_turn: Vec<u32>,
    /// Where each vertex's stored label starts, if it has one.
    pub(super) label_starts: Vec<u32>,
    pub(super) label_entries: usize,
}

impl Topology {
    pub(crate) fn new(dissection: Dissection, graph: &TurnGraph) -> Result<Self, MapFault> {
        let Dissection { cells, state_of_rank } = dissection;
        let count = state_of_rank.len();
        let mut rank_of_state = vec![NONE; graph.turns.len()];
        (0..).zip(&state_of_rank).for_each(|(rank, &state)| rank_of_state[state as usize] = rank);
        let turn_ends = (0..graph.turns.len() as u32).flat_map(|state| {
            let ranks = &rank_of_state;
            graph.turns[state]
                .iter()
                .map(move |turn| (ranks[state as usize], ranks[turn.to_state as usize]))
        });

        let tiers = tiers(&cells);
        let (mut tier_of_rank, mut depths) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (index, tier) in (0..).zip(&tiers) {
            let end_depth = u16::try_from(tier.end_depth).map_err(|_| MapFault::TooLarge)?;
            tier_of_rank.extend(tier.ranks.clone().map(|_| index));
            depths.extend((0..end_depth).rev().take(tier.ranks.len()));
        }

        let heads = contract(count, turn_ends.clone())?;
        let arcs = (0..count as u32).flat_map(|tail| {
            let heads = &heads;
            heads
                .range(tail)
                .map(move |arc| (heads.items()[arc], ArcFromBelow { tail, arc: arc as u32 }))
        });
        let from_below = Lists::grouped(count, arcs);
        if (0..count as u32)
            .any(|rank| from_below[rank].len() >= (NONE >> SECOND_HALF_BITS) as usize)
        {
            return Err(MapFault::TooLarge);
        }
        let slot_of_turn = turn_ends
            .map(|(from, to)| {
                let (tail, head, side) =
                    if from < to { (from, to, Side::Up) } else { (to, from, Side::Down) };
                heads[tail]
                    .binary_search(&head)
                    .map_or(NONE, |place| (heads.start(tail) + place) as u32 * 2 + side as u32)
            })
            .collect();
        let head_depths = heads.items().iter().map(|&head| depths[head as usize]).collect();
        let (label_starts, label_entries) = place_labels(&cells, &depths);
        Ok(Self {
            cells,
            state_of_rank,
            rank_of_state,
            tiers,
            tier_of_rank,
            depths,
            heads,
            head_depths,
            from_below,
            slot_of_turn,
            label_starts,
            label_entries,
        })
    }

    pub(super) fn depth(&self, rank: u32) -> usize {
        usize::from(self.depths[rank as usize])
    }

    /// The vertex and its ancestors, as runs of ranks, each with its tier.
    pub(super) fn ancestry(&self, rank: u32) -> impl Iterator<Item = (u32, Range<u32>)> {
        let parent =
            |&tier: &u32| Some(self.tiers[tier as usize].parent).filter(|&parent| parent != NONE);
        std::iter::successors(Some(self.tier_of_rank[rank as usize]), parent).map(move |tier| {
            let ranks = &self.tiers[tier as usize].ranks;
            (tier, ranks.start.max(rank)..ranks.end)
        })
    }
}

fn tiers(cells: &[Cell]) -> Vec<Tier> {
    let mut tiers: Vec<_> = cells
        .iter()
        .map(|cell| Tier {
            ranks: cell.ranks.clone(),
            end_depth: cell.ranks.len() as u32,
            parent: NONE,
        })
        .collect();
    for (index, cell) in cells.iter().enumerate().rev() {
        let Tier { end_depth, parent, .. } = tiers[index];
        for &child in cell.children.iter().flatten() {
            tiers[child as usize].end_depth += end_depth;
            tiers[child as usize].parent =
                if cell.ranks.is_empty() { parent } else { index as u32 };
        }
    }
    tiers
}

/// Removes the vertices in order of rank. The lowest neighbour of each inherits its other neighbours.
fn contract(count: usize, edges: impl Iterator<Item = (u32, u32)>) -> Result<Lists<u32>, MapFault> {
    let mut pending = vec![Vec::new(); count];
    edges
        .filter(|(from, to)| from != to)
        .for_each(|(from, to)| pending[from.min(to) as usize].push(from.max(to)));
    let mut heads = Lists::default();
    for rank in 0..count {
        let mut above = std::mem::take(&mut pending[rank]);
        above.sort();
        above.dedup();
        if above.len() >= 1 << SECOND_HALF_BITS || heads.items().len() >= (NONE / 4) as usize {
            return Err(MapFault::TooLarge);
        }
        if let Some((&lowest, others)) = above.split_first() {
            pending[lowest as usize].extend_from_slice(others);
        }
        heads.push(above);
    }
    Ok(heads)
}

/// Gives stored labels to the cuts with the most below them, ancestors first in memory.
fn place_labels(cells: &[Cell], depths: &[u16]) -> (Vec<u32>, usize) {
    let budget = (depths.len() * LABEL_ENTRIES_PER_VERTEX).max(LEAST_LABEL_ENTRIES);
    let mut largest_first: Vec<_> = cells.iter().filter(|cell| !cell.ranks.is_empty()).collect();
    largest_first.sort_by_key(|cell| std::cmp::Reverse(cell.ranks.end - cell.first_rank_below));
    let mut starts = vec![NONE; depths.len()];
    let mut entries = 0;
    for cell in largest_first {
        if entries > budget {
            break;
        }
        for rank in cell.ranks.clone().rev() {
            starts[rank as usize] = entries as u32;
            entries += usize::from(depths[rank as usize]) + 1;
        }
    }
    (starts, entries)
}
