//! Which roads can be both reached and left.

use crate::edge::EdgeId;
use crate::map::RoadMap;
use crate::weight::{UNREACHABLE, Weight};

/// A component of this many edges is a town in its own right, even if no road leads to it.
const LARGE_EDGES: u32 = 1000;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(crate) struct Component {
    pub is_large: bool,
    /// Large, or the bulk of a small map.
    pub is_main: bool,
    pub leads_to_main: bool,
}

/// The strongly connected components of the turn graph under one metric.
pub(crate) struct Components {
    of_state: Vec<u32>,
    components: Vec<Component>,
    pub has_large: bool,
}

impl Components {
    pub(crate) fn new(
        map: &RoadMap,
        turn_weights: &[Weight],
        is_open: impl Fn(EdgeId) -> bool,
    ) -> Self {
        let turns = &map.graph().turns;
        let target =
            |turn: usize| (turn_weights[turn] < UNREACHABLE).then(|| turns.items()[turn].to_state);
        let (of_state, finished) =
            tarjan(turns.len(), |state| turns.range(state).filter_map(target));
        let count = finished.last().map_or(0, |&state| of_state[state as usize] as usize + 1);

        let mut sizes = vec![(0_u32, 0.0); count];
        for edge in map.edges().filter(|edge| is_open(edge.id())) {
            let (edges, length_m) = &mut sizes[of_state[edge.id().index()] as usize];
            *edges += 1;
            *length_m += edge.length_m();
        }
        let has_large = sizes.iter().any(|&(edges, _)| edges >= LARGE_EDGES);
        let longest_m = sizes
            .iter()
            .filter(|&&(edges, _)| edges > 1)
            .map(|&(_, length_m)| length_m)
            .fold(0.0, f64::max);
        // A scrap of map, such as a few one-way streets, has no bulk to prefer.
        let is_scrap = !has_large
            && longest_m < sizes.iter().map(|&(_, length_m)| length_m).sum::<f64>() / 3.0;
        let mut components: Vec<_> = sizes
            .iter()
            .map(|&(edges, length_m)| {
                let is_large = edges >= LARGE_EDGES;
                let is_main = is_large || is_scrap || (!has_large && length_m == longest_m);
                Component { is_large, is_main, leads_to_main: is_main }
            })
            .collect();
        for state in finished {
            let leads_on = turns
                .range(state)
                .filter_map(target)
                .any(|next| components[of_state[next as usize] as usize].leads_to_main);
            components[of_state[state as usize] as usize].leads_to_main |= leads_on;
        }
        Self { of_state, components, has_large }
    }

    pub(crate) fn id(&self, edge: EdgeId) -> u32 {
        self.of_state[edge.index()]
    }

    pub(crate) fn of(&self, edge: EdgeId) -> Component {
        self.components[self.id(edge) as usize]
    }
}

/// Each vertex's component, and the vertices by component. A component comes after all that it leads to.
fn tarjan<Next: Iterator<Item = u32>>(
    count: usize,
    next: impl Fn(u32) -> Next,
) -> (Vec<u32>, Vec<u32>) {
    let (mut component, mut low) = (vec![UNSEEN; count], vec![UNSEEN; count]);
    let (mut open, mut finished, mut calls) = (Vec::new(), Vec::with_capacity(count), Vec::new());
    let mut components = 0;
    for root in 0..count as u32 {
        let mut entering = (low[root as usize] == UNSEEN).then_some(root);
        loop {
            if let Some(vertex) = entering.take() {
                low[vertex as usize] = open.len() as u32;
                calls.push((vertex as usize, open.len(), next(vertex)));
                open.push(vertex);
            }
            let Some((vertex, place, successors)) = calls.last_mut() else { break };
            let (vertex, place) = (*vertex, *place);
            match successors.next() {
                Some(successor) if low[successor as usize] == UNSEEN => entering = Some(successor),
                Some(successor) if component[successor as usize] == UNSEEN => {
                    low[vertex] = low[vertex].min(low[successor as usize])
                }
                Some(_) => {}
                None => {
                    calls.pop();
                    if low[vertex] as usize == place {
                        open[place..]
                            .iter()
                            .for_each(|&member| component[member as usize] = components);
                        finished.extend(open.drain(place..));
                        components += 1;
                    } else if let Some(&(caller, ..)) = calls.last() {
                        low[caller] = low[caller].min(low[vertex]);
                    }
                }
            }
        }
    }
    (component, finished)
}
