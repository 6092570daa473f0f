//! Recovers the best path from the labels of its ends.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::topology::NONE;
use super::{Hierarchy, Seed, Side};
use crate::weight::{UNREACHABLE, Weight};

#[derive(Clone, Copy)]
struct Step {
    tail: u32,
    arc: usize,
    side: Side,
}

/// A path whose shortcuts are still packed.
pub(crate) struct Path {
    pub weight: Weight,
    pub source: Seed,
    pub target: Seed,
    steps: SmallVec<[Step; 16]>,
}

impl Hierarchy<'_> {
    pub(crate) fn path(self, sources: &[Seed], targets: &[Seed]) -> Option<Path> {
        let (from, to) = (self.label(Side::Up, sources), self.label(Side::Down, targets));
        let weight = Some(from.weight_to(&to)).filter(|&weight| weight < UNREACHABLE)?;
        let (up, down) = from.shared(&to);
        let hub_depth = up.iter().zip(down).position(|(up, down)| up + down == weight)?;
        let mut steps = SmallVec::new();
        let source = self.climb(Side::Up, sources, hub_depth, &mut steps)?;
        let ascent = steps.len();
        let target = self.climb(Side::Down, targets, hub_depth, &mut steps)?;
        steps[ascent..].reverse();
        Some(Path { weight, source, target, steps })
    }

    /// Adds the steps of the best way between a seed and the ancestor at `hub_depth`, and returns that seed.
    fn climb(
        self,
        side: Side,
        seeds: &[Seed],
        hub_depth: usize,
        steps: &mut SmallVec<[Step; 16]>,
    ) -> Option<Seed> {
        let topology = self.topology;
        let lowest = seeds.iter().map(|seed| self.rank(seed)).min()?;
        let to_hub = |known: &[Weight], rank: u32, depth: usize| match depth.cmp(&hub_depth) {
            Ordering::Less => UNREACHABLE,
            Ordering::Equal => 0,
            Ordering::Greater => {
                self.stored_label(side, rank).map_or(known[depth], |label| label[hub_depth])
            }
        };
        let by_arc = |known: &[Weight], arc: usize| match self.weights.arcs[arc][side as usize] {
            UNREACHABLE => UNREACHABLE,
            weight => {
                weight
                    + to_hub(
                        known,
                        topology.heads.items()[arc],
                        usize::from(topology.head_depths[arc]),
                    )
            }
        };

        let mut known = vec![UNREACHABLE; topology.depth(lowest) + 1];
        let ancestors = topology.ancestry(lowest).flat_map(|(_, ranks)| ranks);
        let unlabelled: SmallVec<[u32; 128]> =
            ancestors.take_while(|&rank| topology.label_starts[rank as usize] == NONE).collect();
        for &rank in unlabelled.iter().rev() {
            known[topology.depth(rank)] = topology
                .heads
                .range(rank)
                .map(|arc| by_arc(&known, arc))
                .fold(UNREACHABLE, Weight::min);
        }

        let from_vertex = |rank| to_hub(&known, rank, topology.depth(rank));
        let seed = *seeds.iter().min_by_key(|seed| seed.weight + from_vertex(self.rank(seed)))?;
        let mut tail = self.rank(&seed);
        while topology.depth(tail) > hub_depth {
            let left = from_vertex(tail);
            let arc = topology.heads.range(tail).find(|&arc| by_arc(&known, arc) == left)?;
            steps.push(Step { tail, arc, side });
            tail = topology.heads.items()[arc];
        }
        Some(seed)
    }

    /// With the seeds' own lengths.
    pub(crate) fn length_cm(self, path: &Path) -> u64 {
        let steps = path
            .steps
            .iter()
            .map(|step| self.weights.details[step.arc][step.side as usize].length_cm);
        steps.chain([path.source.length_cm, path.target.length_cm]).map(u64::from).sum()
    }

    /// Every state on the path, both seeds included.
    pub(crate) fn states(self, path: &Path) -> Vec<u32> {
        let mut states = vec![path.source.state];
        let mut pending: Vec<Step> = path.steps.iter().rev().copied().collect();
        while let Some(Step { tail, arc, side }) = pending.pop() {
            let halves = self.weights.details[arc][side as usize].halves;
            if halves == NONE {
                let reached =
                    if side == Side::Up { self.topology.heads.items()[arc] } else { tail };
                states.push(self.topology.state_of_rank[reached as usize]);
            } else {
                let (skipped, to_tail, to_head) = self.topology.halves(tail, halves);
                let (first, second) =
                    if side == Side::Up { (to_tail, to_head) } else { (to_head, to_tail) };
                pending.push(Step { tail: skipped, arc: second, side: Side::Up });
                pending.push(Step { tail: skipped, arc: first, side: Side::Down });
            }
        }
        states
    }
}
