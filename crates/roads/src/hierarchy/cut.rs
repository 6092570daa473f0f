//! Finds a few roads that cut a piece of the map in two, by inertial flow: the least cut between
//! the junctions at either end of a compass line.

use rayon::prelude::*;

use crate::lists::Lists;

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub ends: [u32; 2],
    /// How many vertices of the turn graph lie on it.
    pub capacity: i32,
    pub segment: u32,
}

/// Junctions as metres east and north, and the links among them.
#[derive(Default)]
pub(super) struct Piece {
    pub places: Vec<[f32; 2]>,
    pub links: Vec<Link>,
}

/// A link seen from one end: its id is twice the link's, plus that end.
#[derive(Clone, Copy, Default)]
struct HalfLink {
    id: u32,
    to: u32,
}

const COMPASS_LINES: usize = 4;
/// The shares of junctions held at each end. Each step keeps the flow of the one before.
const HELD_SHARES: [f32; 4] = [0.15, 0.25, 0.35, 0.45];
const UNSEEN: u32 = u32::MAX;
/// Smaller pieces are not worth sharing out among threads.
pub(super) const PARALLEL_JUNCTIONS: usize = 1000;

impl Piece {
    /// For each of its two or more junctions, whether it lies on the first side.
    pub(super) fn bisect(&self) -> Vec<bool> {
        let halves = (0..).zip(&self.links).flat_map(|(index, link): (u32, _)| {
            [0, 1].map(|end| {
                (link.ends[end], HalfLink { id: index * 2 + end as u32, to: link.ends[1 - end] })
            })
        });
        let neighbours = Lists::grouped(self.places.len(), halves);
        if let Some(sides) = split_unconnected(&neighbours) {
            return sides;
        }
        let along = |line| self.best_cut_along(line, &neighbours);
        let cuts: Vec<_> = if self.places.len() < PARALLEL_JUNCTIONS {
            (0..COMPASS_LINES).map(along).collect()
        } else {
            (0..COMPASS_LINES).into_par_iter().map(along).collect()
        };
        cuts.into_iter()
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, sides)| sides)
            .unwrap_or_default()
    }

    /// The cut with the least capacity for the junctions that it parts, and that ratio.
    fn best_cut_along(&self, line: usize, neighbours: &Lists<HalfLink>) -> (f32, Vec<bool>) {
        let count = self.places.len();
        let (north, east) = (std::f32::consts::PI * line as f32 / COMPASS_LINES as f32).sin_cos();
        let mut order: Vec<(f32, u32)> =
            self.places.iter().map(|[x, y]| x * east + y * north).zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let order: Vec<u32> = order.into_iter().map(|(_, junction)| junction).collect();

        let mut flow = Flow {
            neighbours,
            spare: self.links.iter().flat_map(|link| [link.capacity; 2]).collect(),
            is_sink: vec![false; count],
            level: vec![UNSEEN; count],
            total: 0,
        };
        let mut best = (f32::INFINITY, Vec::new());
        let mut last_held = 0;
        for share in HELD_SHARES {
            let held = ((count as f32 * share) as usize).max(1);
            if std::mem::replace(&mut last_held, held) == held {
                continue;
            }
            order[count - held..].iter().for_each(|&sink| flow.is_sink[sink as usize] = true);
            let near_side = flow.saturate(&order[..held]);
            let ratio = flow.total as f32 / (near_side as f32 * (count - near_side) as f32);
            if ratio < best.0 {
                best = (ratio, flow.level.iter().map(|&level| level != UNSEEN).collect());
            }
        }
        best
    }
}

/// Deals the connected parts out to two sides. `None` when there is just one.
fn split_unconnected(neighbours: &Lists<HalfLink>) -> Option<Vec<bool>> {
    let mut sides = vec![None; neighbours.len()];
    let mut sizes = [0_usize; 2];
    let mut stack = Vec::new();
    for start in 0..neighbours.len() as u32 {
        let side = sizes[1] < sizes[0];
        stack.push(start);
        while let Some(junction) = stack.pop() {
            if sides[junction as usize].is_none() {
                sides[junction as usize] = Some(side);
                sizes[usize::from(side)] += 1;
                stack.extend(neighbours[junction].iter().map(|half| half.to));
            }
        }
    }
    (sizes[1] > 0).then(|| sides.into_iter().flatten().collect())
}

/// Dinic's maximum flow.
struct Flow<'a> {
    neighbours: &'a Lists<HalfLink>,
    /// By half link.
    spare: Vec<i32>,
    is_sink: Vec<bool>,
    level: Vec<u32>,
    total: usize,
}

impl Flow<'_> {
    /// Returns how many junctions the sources still reach; those are the ones with a level.
    fn saturate(&mut self, sources: &[u32]) -> usize {
        loop {
            let (reached, reaches_sink) = self.assign_levels(sources);
            if !reaches_sink {
                return reached;
            }
            let mut path = Vec::new();
            for &source in sources {
                while self.push_one(source, &mut path) {
                    self.total += 1;
                }
            }
        }
    }

    fn assign_levels(&mut self, sources: &[u32]) -> (usize, bool) {
        self.level.fill(UNSEEN);
        sources.iter().for_each(|&source| self.level[source as usize] = 0);
        let mut queue = Vec::with_capacity(self.level.len());
        queue.extend_from_slice(sources);
        let (mut done, mut reaches_sink) = (0, false);
        while let Some(&junction) = queue.get(done) {
            done += 1;
            if self.is_sink[junction as usize] {
                reaches_sink = true;
                continue;
            }
            for half in &self.neighbours[junction] {
                if self.level[half.to as usize] == UNSEEN && self.spare[half.id as usize] > 0 {
                    self.level[half.to as usize] = self.level[junction as usize] + 1;
                    queue.push(half.to);
                }
            }
        }
        (done, reaches_sink)
    }

    /// Sends one unit up the levels to a sink. Dead ends lose their level, so none is tried twice.
    fn push_one(&mut self, source: u32, path: &mut Vec<HalfLink>) -> bool {
        path.clear();
        loop {
            let junction = path.last().map_or(source, |half| half.to);
            if self.is_sink[junction as usize] {
                for half in path.iter() {
                    self.spare[half.id as usize] -= 1;
                    self.spare[half.id as usize ^ 1] += 1;
                }
                return true;
            }
            let next_level = path.len() as u32 + 1;
            let leads_on = |half: &&HalfLink| {
                self.level[half.to as usize] == next_level && self.spare[half.id as usize] > 0
            };
            match self.neighbours[junction].iter().find(leads_on) {
                Some(&half) => path.push(half),
                None if path.pop().is_some() => self.level[junction as usize] = UNSEEN,
                None => return false,
            }
        }
    }
}
