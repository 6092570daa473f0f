//! Turns the best history into stretches of road, and gives every fix its place along them.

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

struct Placed {
    index: usize,
    alternatives: u32,
    along_m: f64,
}

/// `None` for a history of a single fix.
pub(super) fn place(
    router: &Router,
    trace: &[TraceFix],
    observations: &[Observation],
    history: &History<'_>,
) -> Option<Matching> {
    let Followed { mut pieces, reached } = follow(router, history)?;
    let (mut placed, mut spreads_m) = (Vec::new(), [0.0; 2]);
    for (number, (&(step, _), &(piece, along_m))) in history.iter().zip(&reached).enumerate() {
        let (observation, first) = (&observations[step.observation], placed.len());
        let [behind, ahead] =
            router.map().edge(step.edge).piece_at(pieces[piece].fraction_at(along_m));
        for index in observation.fixes.clone() {
            let position = trace[index].position;
            if straight_m(observation.position, position) <= observation.search_radius_m {
                let offset = observation.position.east_north_m(position);
                let along_m =
                    along_m + projected_m(offset, behind.position.east_north_m(ahead.position));
                placed.push(Placed { index, alternatives: step.alternatives, along_m });
            }
        }
        for (spread_m, end) in spreads_m.iter_mut().zip([0, history.len() - 1]) {
            if number == end {
                *spread_m = driven_from_mean_m(&placed[first..], observation.sigma_m);
            }
        }
    }
    // A slow vehicle was driving during its first and last observations too.
    let lead_m = lengthen(&mut pieces, spreads_m);
    let mut alongs_m: Vec<f64> = placed.iter().map(|fix| fix.along_m + lead_m).collect();
    never_falling(&mut alongs_m);
    let distance_m = pieces.last()?.until_m();
    if distance_m > 2.0 * SLIVER_M {
        pieces.retain(|piece| piece.until_m() > SLIVER_M && piece.before_m < distance_m - SLIVER_M);
    }

    let last = placed.len().checked_sub(1).filter(|&last| last > 0)?;
    (alongs_m[0], alongs_m[last]) = (0.0, distance_m);
    let fixes =
        placed.iter().zip(alongs_m).map(|(&Placed { index, alternatives, .. }, along_m)| {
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
    let kept = placed.len() as f32 / (placed[last].index - placed[0].index + 1) as f32;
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

/// How far `offset` leads in the direction of `line`. Both are metres east and north.
fn projected_m(offset: (f64, f64), line: (f64, f64)) -> f64 {
    (line.0 * offset.0 + line.1 * offset.1) / line.0.hypot(line.1).max(1e-6)
}

/// How far a vehicle drove on either side of the mean of these fixes, by a straight line fitted
/// to them. Zero where noise could have drawn that line.
fn driven_from_mean_m(fixes: &[Placed], sigma_m: f32) -> f64 {
    let middle = (fixes.len() as f64 - 1.0) / 2.0;
    let steps = || (0..fixes.len()).map(|number| number as f64 - middle);
    let squares: f64 = steps().map(|step| step * step).sum();
    let trend: f64 = steps().zip(fixes).map(|(step, fix)| step * fix.along_m).sum();
    if trend > 2.0 * f64::from(sigma_m) * squares.sqrt() { trend / squares * middle } else { 0.0 }
}

/// Adds metres before the start and after the end, as far as their edges go. Returns the former.
fn lengthen(pieces: &mut [Piece], [before_m, after_m]: [f64; 2]) -> f64 {
    let lead_m = before_m.min(pieces[0].from_m);
    pieces[0].from_m -= lead_m;
    pieces[1..].iter_mut().for_each(|piece| piece.before_m += lead_m);
    let last = &mut pieces[pieces.len() - 1];
    last.to_m = (last.to_m + after_m).min(last.edge_m);
    lead_m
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
