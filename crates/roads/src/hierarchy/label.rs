//! Half a query: the costs between a place and all its ancestors.

use smallvec::SmallVec;

use super::topology::NONE;
use super::{Hierarchy, Side, min_plus};
use crate::weight::{UNREACHABLE, Weight};

/// A state that a search starts from, with what it has cost so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed {
    pub state: u32,
    pub weight: Weight,
    pub length_cm: u32,
}

/// Holds weights, or as `Label<u64>` weights above lengths.
#[derive(Clone, Debug, Default)]
pub(crate) struct Label<Cost = Weight> {
    /// By depth.
    pub(super) costs: Vec<Cost>,
    /// From the root down: each tier, and the depth at which it ends.
    tiers: SmallVec<[(u32, u32); 24]>,
}

impl<Cost> Label<Cost> {
    /// The costs of both at the ancestors that they share.
    pub(super) fn shared<'a>(&'a self, other: &'a Self) -> (&'a [Cost], &'a [Cost]) {
        let shared =
            self.tiers.iter().zip(&other.tiers).take_while(|(own, other)| own.0 == other.0);
        let depth = shared.last().map_or(0, |(own, other)| own.1.min(other.1) as usize);
        (&self.costs[..depth], &other.costs[..depth])
    }
}

impl Label {
    pub(crate) fn weight_to(&self, target: &Self) -> Weight {
        let (up, down) = self.shared(target);
        min_plus::least_sum(up, down)
    }
}

impl Label<u64> {
    pub(crate) fn weight_and_length_cm_to(&self, target: &Self) -> (Weight, u32) {
        let (up, down) = self.shared(target);
        let least = min_plus::least_wide_sum(up, down);
        (((least >> 32) as Weight).min(UNREACHABLE), least as u32)
    }
}

impl<'a> Hierarchy<'a> {
    /// The seeds must be of one road or one junction.
    pub(crate) fn label(self, side: Side, seeds: &[Seed]) -> Label {
        let Some((lowest, mut label)) = self.seeded(seeds, UNREACHABLE, |seed| seed.weight) else {
            return Label::default();
        };
        let mut ancestors = self.topology.ancestry(lowest).flat_map(|(_, ranks)| ranks).peekable();
        let mut depth = label.costs.len();
        while let Some(rank) =
            ancestors.next_if(|&rank| self.topology.label_starts[rank as usize] == NONE)
        {
            depth -= 1;
            let so_far = label.costs[depth];
            if so_far < UNREACHABLE {
                let arcs = self.topology.heads.range(rank);
                for (&depth, weights) in
                    self.topology.head_depths[arcs.clone()].iter().zip(&self.weights.arcs[arcs])
                {
                    let cost = &mut label.costs[usize::from(depth)];
                    *cost = (*cost).min(so_far + weights[side as usize]);
                }
            }
        }

        // From here up every vertex has a stored label, and only those that were reached matter.
        let reached = SmallVec::<[Weight; 1024]>::from_slice(&label.costs[..depth]);
        label.costs[..depth].fill(UNREACHABLE);
        ancestors.for_each(|rank| {
            depth -= 1;
            if reached[depth] < label.costs[depth]
                && let Some(stored) = self.stored_label(side, rank)
            {
                min_plus::merge(&mut label.costs[..=depth], stored, reached[depth]);
            }
        });
        label
    }

    /// Slower than [`Self::label`], since stored labels hold no lengths.
    pub(crate) fn label_with_lengths(self, side: Side, seeds: &[Seed]) -> Label<u64> {
        let pack = |weight: Weight, length_cm: u32| u64::from(weight) << 32 | u64::from(length_cm);
        let unreachable = pack(UNREACHABLE, 0);
        let Some((lowest, mut label)) =
            self.seeded(seeds, unreachable, |seed| pack(seed.weight, seed.length_cm))
        else {
            return Label::default();
        };
        for rank in self.topology.ancestry(lowest).flat_map(|(_, ranks)| ranks) {
            let so_far = label.costs[self.topology.depth(rank)];
            if so_far < unreachable {
                for arc in self.topology.heads.range(rank) {
                    let step = pack(
                        self.weights.arcs[arc][side as usize],
                        self.weights.details[arc][side as usize].length_cm,
                    );
                    let cost = &mut label.costs[usize::from(self.topology.head_depths[arc])];
                    *cost = (*cost).min(so_far + step);
                }
            }
        }
        label
    }

    pub(super) fn stored_label(self, side: Side, rank: u32) -> Option<&'a [Weight]> {
        let start = self.topology.label_starts[rank as usize];
        (start != NONE).then(|| {
            &self.weights.labels[side as usize][start as usize..][..=self.topology.depth(rank)]
        })
    }

    pub(super) fn rank(self, seed: &Seed) -> u32 {
        self.topology.rank_of_state[seed.state as usize]
    }

    /// The lowest seed, and a label of its ancestors that holds just the seeds.
    fn seeded<Cost: Copy + Ord>(
        self,
        seeds: &[Seed],
        unreachable: Cost,
        cost: impl Fn(&Seed) -> Cost,
    ) -> Option<(u32, Label<Cost>)> {
        let lowest = seeds.iter().map(|seed| self.rank(seed)).min()?;
        let mut costs = vec![unreachable; self.topology.depth(lowest) + 1];
        for seed in seeds {
            let slot = &mut costs[self.topology.depth(self.rank(seed))];
            *slot = cost(seed).min(*slot);
        }
        let end_depth =
            |tier: u32| self.topology.tiers[tier as usize].end_depth.min(costs.len() as u32);
        let mut tiers: SmallVec<_> =
            self.topology.ancestry(lowest).map(|(tier, _)| (tier, end_depth(tier))).collect();
        tiers.reverse();
        Some((lowest, Label { costs, tiers }))
    }
}
