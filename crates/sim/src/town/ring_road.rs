//! A motorway around the city, with an interchange at the end of each primary road.

use std::f64::consts::TAU;

use super::osm::{NodeId, Osm};
use super::plan::Plan;
use super::streets::{Junctions, PRIMARY_EVERY};

/// Blocks beyond the built-up area.
const INNER_CARRIAGEWAY: f64 = 2.0;
const OUTER_CARRIAGEWAY: f64 = 2.2;
pub(super) const FAR_SIDE: f64 = 3.2;
const NODES_PER_WAY: usize = 8;

/// Returns the far end of the interchange due east.
pub(super) fn lay(plan: &Plan, osm: &mut Osm, junctions: &Junctions) -> NodeId {
    let radius = f64::from(plan.radius_blocks);
    let steps = (TAU * (radius + INNER_CARRIAGEWAY)) as usize;
    let around = |step: usize, beyond: f64| {
        let (sin, cos) = (step as f64 / steps as f64 * TAU).sin_cos();
        plan.position((radius + beyond) * cos, (radius + beyond) * sin)
    };
    let inner = osm.nodes((0..steps).map(|step| around(step, INNER_CARRIAGEWAY)));
    let outer = osm.nodes((0..steps).map(|step| around(step, OUTER_CARRIAGEWAY)));
    // Traffic keeps right, so the inner carriageway runs clockwise.
    let clockwise: Vec<_> = inner.iter().rev().copied().collect();
    for ring in [&clockwise, &outer] {
        for first in (0..steps).step_by(NODES_PER_WAY) {
            let last = (first + NODES_PER_WAY).min(steps);
            let nodes: Vec<_> = (first..=last).map(|step| ring[step % steps]).collect();
            let tags = [("highway", "motorway"), ("name", "Ring Road"), ("maxspeed", "90")];
            osm.way(&nodes, &tags);
        }
    }

    let mut interchange = |corner: (i32, i32)| {
        let angle = f64::from(corner.1).atan2(f64::from(corner.0)).rem_euclid(TAU);
        let step = (angle / TAU * steps as f64).round() as usize;
        let near = osm.node(around(step, 1.0), &[]);
        let far = osm.node(around(step, FAR_SIDE), &[]);
        osm.way(&[junctions[&corner], near], &[("highway", "primary")]);
        osm.way(&[near, far], &[("highway", "primary"), ("bridge", "yes"), ("layer", "1")]);
        let (before, after) = ((step + steps - 2) % steps, (step + 2) % steps);
        for ramp in
            [[inner[after], near], [near, inner[before]], [outer[before], far], [far, outer[after]]]
        {
            osm.way(&ramp, &[("highway", "motorway_link"), ("oneway", "yes")]);
        }
        far
    };
    // Only where a road meets the ring squarely, which keeps interchanges apart.
    let primaries = plan.lines().filter(|line| line % PRIMARY_EVERY == 0);
    for line in primaries.filter(|line| f64::from(line.abs()) < 0.6 * radius) {
        let end = plan.lines().rfind(|step| plan.is_built_up((*step, line))).unwrap_or(0);
        let corners = [(end, line), (-end, line), (line, end), (line, -end)];
        for corner in corners.into_iter().filter(|corner| *corner != (plan.radius_blocks, 0)) {
            interchange(corner);
        }
    }
    interchange((plan.radius_blocks, 0))
}
