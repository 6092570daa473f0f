//! One vehicle class's travel times, worked into the hierarchy.

use crate::components::Components;
use crate::edge::EdgeId;
use crate::hierarchy::Weights;
use crate::map::RoadMap;
use crate::network::{ClassSet, Turn};
use crate::rules::TURN_ROUND_S;
use crate::weight::{self, LAST_RESORT, UNREACHABLE, Weight};

/// What a metric is made from.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeTimes {
    /// By [`EdgeId::index`]. An edge that the class may not drive stays shut whatever stands here,
    /// and one whose entry is missing, negative or not finite takes the map's own time.
    pub travel_s: Vec<f32>,
    /// Multiplies the time lost in turns and at junctions.
    pub turn_scale: f32,
    /// No route enters these, though a vehicle that is on one may drive off it.
    pub closed: Vec<EdgeId>,
}

impl EdgeTimes {
    /// The map's own times, with every speed multiplied by `speed_factor`.
    pub(crate) fn of_map(map: &RoadMap, class: usize, speed_factor: f64) -> Self {
        let scale = (1.0 / speed_factor) as f32;
        let travel_s =
            map.network().classes[class].travel_s.iter().map(|travel_s| travel_s * scale).collect();
        Self { travel_s, turn_scale: scale, closed: Vec::new() }
    }
}

pub(crate) struct Metric {
    /// By edge; `UNREACHABLE` where the class may not drive.
    pub travel: Vec<Weight>,
    is_closed: Vec<bool>,
    /// By turn, without the edge that leads to it.
    pub turns: Vec<Weight>,
    pub turn_round: Weight,
    pub weights: Weights,
    pub components: Components,
    pub top_speed_mps: f64,
}

impl Metric {
    pub(crate) fn new(map: &RoadMap, class: usize, times: &EdgeTimes) -> Self {
        let (network, graph) = (map.network(), map.graph());
        let travel: Vec<Weight> = (network.classes[class].travel_s.iter().enumerate())
            .map(|(edge, &own_s)| {
                let given_s = times
                    .travel_s
                    .get(edge)
                    .copied()
                    .filter(|given_s| (0.0..f32::INFINITY).contains(given_s));
                if own_s.is_finite() {
                    weight::from_seconds(given_s.unwrap_or(own_s)).max(1)
                } else {
                    UNREACHABLE
                }
            })
            .collect();
        let mut is_closed = vec![false; travel.len()];
        for edge in times.closed.iter().filter(|edge| edge.index() < travel.len()) {
            is_closed[edge.index()] = true;
        }

        let turns = turn_weights(map, 1 << class, times.turn_scale, &is_closed);
        let steps = (0..graph.turns.len() as u32).flat_map(|state| {
            let edge = graph.edge_of(state);
            let (travel, length_cm) = (travel[edge.index()], network.length_cm(edge));
            turns[graph.turns.range(state)]
                .iter()
                .map(move |turn| ((travel + turn).min(UNREACHABLE), length_cm))
        });
        let is_open = |edge: EdgeId| travel[edge.index()] < UNREACHABLE && !is_closed[edge.index()];
        let (weights, components) = rayon::join(
            || Weights::new(map.topology(), steps),
            || Components::new(map, &turns, is_open),
        );
        let speeds_mps = map
            .edges()
            .zip(&travel)
            .filter(|&(_, &travel)| travel < UNREACHABLE)
            .map(|(edge, &travel)| edge.length_m() / f64::from(weight::seconds(travel)));
        let top_speed_mps = speeds_mps.fold(0.1, f64::max);
        let turn_round = weight::from_seconds(TURN_ROUND_S * times.turn_scale);
        Self { travel, is_closed, turns, turn_round, weights, components, top_speed_mps }
    }

    pub(crate) fn is_drivable(&self, edge: EdgeId) -> bool {
        self.travel[edge.index()] < UNREACHABLE
    }

    pub(crate) fn is_open(&self, edge: EdgeId) -> bool {
        self.is_drivable(edge) && !self.is_closed[edge.index()]
    }
}

fn turn_weights(map: &RoadMap, class: ClassSet, scale: f32, is_closed: &[bool]) -> Vec<Weight> {
    let graph = map.graph();
    let is_shut = |turn: &Turn| is_closed[graph.edge_of(turn.to_state).index()];
    let mut weights = Vec::with_capacity(graph.turns.items().len());
    for state in 0..graph.turns.len() as u32 {
        let turns = &graph.turns[state];
        let is_stuck = turns.iter().all(|turn| turn.allowed & class == 0 || is_shut(turn));
        weights.extend(turns.iter().map(|turn| {
            let allowed = if is_stuck { turn.allowed_if_stuck } else { turn.allowed };
            if allowed & class == 0 || is_shut(turn) {
                UNREACHABLE
            } else {
                weight::from_seconds(turn.cost_s * scale)
                    + if turn.last_resort & class == 0 { 0 } else { LAST_RESORT }
            }
        }));
    }
    weights
}
