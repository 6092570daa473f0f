//! Limited-memory BFGS with a diagonal preconditioner.

use std::collections::VecDeque;

const REMEMBERED_STEPS: usize = 6;
const MOST_HALVINGS: usize = 20;
/// The share of the promised fall in loss that a step must deliver.
const ENOUGH_FALL: f64 = 1e-4;

struct Step {
    moved: Vec<f32>,
    gradient_change: Vec<f32>,
    curvature: f64,
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

fn add_scaled(sum: &mut [f32], scale: f64, more: &[f32]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += scale as f32 * more);
}

/// Moves `point` downhill for up to `steps`. `scales` guesses one over each second derivative.
pub(super) fn minimise(
    point: &mut Vec<f32>,
    scales: &[f32],
    steps: usize,
    loss_and_gradient: impl Fn(&[f32]) -> (f64, Vec<f32>),
) {
    let mut history: VecDeque<Step> = VecDeque::new();
    let (mut loss, mut gradient) = loss_and_gradient(point);
    for _ in 0..steps {
        let uphill = newton_step(&history, scales, &gradient);
        let promised = dot(&uphill, &gradient);
        let tried =
            (0..MOST_HALVINGS).map(|halvings| 0.5_f64.powi(halvings as i32)).find_map(|length| {
                let mut next = point.clone();
                add_scaled(&mut next, -length, &uphill);
                let (next_loss, next_gradient) = loss_and_gradient(&next);
                (next_loss < loss - ENOUGH_FALL * length * promised).then_some((
                    next,
                    next_loss,
                    next_gradient,
                ))
            });
        let Some((next, next_loss, next_gradient)) = tried else { return };
        let change = |after: &[f32], before: &[f32]| {
            after.iter().zip(before).map(|(after, before)| after - before).collect::<Vec<_>>()
        };
        let (moved, gradient_change) = (change(&next, point), change(&next_gradient, &gradient));
        let curvature = dot(&moved, &gradient_change);
        if curvature > 0.0 {
            history.truncate(REMEMBERED_STEPS - 1);
            history.push_front(Step { moved, gradient_change, curvature });
        }
        (*point, loss, gradient) = (next, next_loss, next_gradient);
    }
}

/// The two-loop recursion. `history` has the newest step first.
fn newton_step(history: &VecDeque<Step>, scales: &[f32], gradient: &[f32]) -> Vec<f32> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    for step in history {
        let share = dot(&step.moved, &direction) / step.curvature;
        add_scaled(&mut direction, -share, &step.gradient_change);
        shares.push(share);
    }
    let size = history.front().map_or(0.1, |step| {
        let scaled = step
            .gradient_change
            .iter()
            .zip(scales)
            .map(|(change, scale)| f64::from(change * change * scale));
        step.curvature / scaled.sum::<f64>()
    });
    direction
        .iter_mut()
        .zip(scales)
        .for_each(|(direction, scale)| *direction *= size as f32 * scale);
    for (step, share) in history.iter().zip(shares).rev() {
        let correction = share - dot(&step.gradient_change, &direction) / step.curvature;
        add_scaled(&mut direction, correction, &step.moved);
    }
    direction
}
