//! Turns the best history into stretches of road, and gives every fix its place along them.

use pothik_geo::Position;
use pothik_roads::{EdgeId, Router, Stretch};

use super::lattice::History;
use super::observation::{Observation, straight_m};
use super::{MatchedFix, Matching, TraceFix};

/// A mean cost for each observation at which a matching is as likely wrong as right.
const DOUBTFUL_SURPRISE: f32 = 5.0;
/// Less of an edge than this, at either end of a matching, is only its junction.
const SLIVER_M: f64 = 0.05;

/// A stretch in metres along its edge.
#[derive(Clone, Copy)]
struct Piece {
    edge: EdgeId,
    edge_m: f64,
    from_m: f64,
    to_m: f64,
    /// Along the whole way, up to `from_m`.
    before_m: f64,
}

impl Piece {
    fn until_m(&self) -> f64 {
        self.before_m + self.to_m - self.from_m
    }

    fn fraction_at(&self, along_m: f64) -> f32 {
        ((self.from_m + along_m - self.before_m) / self.edge_m.max(1e-6)).clamp(0.0, 1.0) as f32
    }
}

/// `None` for a history of a single fix.
pub(super) fn place(
    router: &Router,
    trace: &[TraceFix],
    observations: &[Observation],
    history: &History<'_>,
) -> Option<Matching> {
    let Followed { mut pieces, reached } = follow(router, history)?;
    let mut placed = Vec::new();
    for (&(step, _), &(piece, along_m)) in history.iter().zip(&reached) {
        let observation = &observations[step.observation];
        let edge = router.map().edge(step.edge);
        let [behind, ahead] = edge.piece_at(pieces[piece].fraction_at(along_m));
        let on_road_m = f64::from(step.along_m) - behind.along_m;
        for index in observation.fixes.clone() {
            let position = trace[index].position;
            if straight_m(observation.position, position) <= observation.search_radius_m() {
                let ahead_m = if observation.count > 1 {
                    projected_m(behind.position, ahead.position, position) - on_road_m
                } else {
                    0.0
                };
                placed.push((index, step.alternatives, along_m + ahead_m));
            }
        }
    }
    let mut alongs_m: Vec<f64> = placed.iter().map(|&(.., along_m)| along_m).collect();
    never_falling(&mut alongs_m);
    let distance_m = pieces.last()?.until_m();
    if distance_m > 2.0 * SLIVER_M {
        pieces.retain(|piece| piece.until_m() > SLIVER_M && piece.before_m < distance_m - SLIVER_M);
    }

    let last = placed.len().checked_sub(1).filter(|&last| last > 0)?;
    (alongs_m[0], alongs_m[last]) = (0.0, distance_m);
    let fixes = placed.iter().zip(alongs_m).map(|(&(index, alternatives, _), along_m)| {
        let along_m = along_m.clamp(0.0, distance_m);
        let stretch =
            pieces.partition_point(|piece| piece.until_m() < along_m).min(pieces.len() - 1);
        let point = router.point_on(pieces[stretch].edge, pieces[stretch].fraction_at(along_m));
        MatchedFix { index, point, stretch, along_m, alternatives }
    });
    let stretches = pieces.iter().map(|piece| Stretch {
        edge: piece.edge,
        from_fraction: piece.fraction_at(piece.before_m),
        to_fraction: piece.fraction_at(piece.until_m()),
    });
    let surprise =
        history.iter().map(|(step, _)| step.surprise).sum::<f32>() / history.len() as f32;
    let kept = placed.len() as f32 / (placed[last].0 - placed[0].0 + 1) as f32;
    let confidence = kept / (1.0 + (surprise.max(0.0) / DOUBTFUL_SURPRISE).powi(3));
    Some(Matching {
        fixes: fixes.collect(),
        stretches: stretches.collect(),
        distance_m,
        confidence,
    })
}

struct Followed {
    pieces: Vec<Piece>,
    /// For each step, its piece and its metres along the whole way.
    reached: Vec<(usize, f64)>,
}

fn follow(router: &Router, history: &History<'_>) -> Option<Followed> {
    let piece = |edge: EdgeId, from_m: f64, before_m: f64| Piece {
        edge,
        edge_m: router.map().edge(edge).length_m(),
        from_m,
        to_m: from_m,
        before_m,
    };
    let (first, _) = history.first()?;
    let mut current = piece(first.edge, f64::from(first.along_m), 0.0);
    let (mut pieces, mut reached) = (Vec::new(), Vec::new());
    for &(step, entered) in history {
        if step.turned_round {
            pieces.push(current);
            current =
                piece(current.edge.reversed(), current.edge_m - current.to_m, current.until_m());
        }
        for &edge in entered {
            current.to_m = current.edge_m;
            pieces.push(current);
            current = piece(edge, 0.0, current.until_m());
        }
        current.to_m = current.to_m.max(f64::from(step.along_m));
        reached.push((pieces.len(), current.until_m()));
    }
    pieces.push(current);
    Some(Followed { pieces, reached })
}

/// How far `position` lies past `from`, on the line through `from` and `to`.
fn projected_m(from: Position, to: Position, position: Position) -> f64 {
    let (line, offset) = (from.east_north_m(to), from.east_north_m(position));
    (line.0 * offset.0 + line.1 * offset.1) / line.0.hypot(line.1).max(1e-6)
}

/// The nearest sequence that never falls: neighbours that are out of order share their mean.
fn never_falling(values: &mut [f64]) {
    let mut pools: Vec<(f64, usize)> = Vec::with_capacity(values.len());
    for &value in values.iter() {
        let (mut sum, mut count) = (value, 1);
        while let Some(before) =
            pools.pop_if(|before| before.0 / before.1 as f64 > sum / count as f64)
        {
            (sum, count) = (sum + before.0, count + before.1);
        }
        pools.push((sum, count));
    }
    let means =
        pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    values.iter_mut().zip(means).for_each(|(value, mean)| *value = mean);
}
