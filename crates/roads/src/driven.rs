//! Roads as vehicles really drive them, whatever the metric says and whether or not it is lawful.

use std::time::Duration;

use crate::edge::EdgeId;
use crate::route::{Leg, Route, RouteSpan};
use crate::router::Router;
use crate::rules::TURN_ROUND_S;
use crate::weight;

/// A part of one edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub edge: EdgeId,
    pub from_fraction: f32,
    pub to_fraction: f32,
}

impl Router {
    /// One entry of [`Self::base_times`]. `None` where the class may not drive.
    #[inline]
    pub fn base_travel_s(&self, edge: EdgeId) -> Option<f32> {
        let travel_s = self.map().network().classes[self.class_index()].travel_s[edge.index()];
        travel_s.is_finite().then_some(travel_s)
    }

    /// Every edge that starts where `edge` ends, with the map's own seconds for the turn onto it
    /// if the class may make that turn. Closures and restrictions via ways do not show here.
    pub fn base_turns_from(&self, edge: EdgeId) -> impl Iterator<Item = (EdgeId, Option<f32>)> {
        let (network, graph) = (self.map().network(), self.map().graph());
        let class = 1 << self.class_index();
        let turns = &graph.turns[edge.0];
        let is_stuck = turns.iter().all(|turn| turn.allowed & class == 0);
        network.leaving[network.end_junction(edge)].iter().map(move |&exit| {
            let turn = turns.iter().find(|turn| graph.edge_of(turn.to_state) == exit);
            let lawful = turn.filter(|turn| {
                (if is_stuck { turn.allowed_if_stuck } else { turn.allowed }) & class != 0
            });
            (exit, lawful.map(|turn| turn.cost_s))
        })
    }

    /// Times and shapes stretches that follow on from each other. `None` when there are none.
    /// One that runs against a one-way road takes as long as the lawful way.
    pub fn route_along(&self, stretches: &[Stretch]) -> Option<Route> {
        let (first, last) = stretches.first().zip(stretches.last())?;
        let (mut spans, mut leg) = (Vec::<RouteSpan>::new(), Leg::default());
        for &Stretch { edge, from_fraction, to_fraction } in stretches {
            let share = (to_fraction - from_fraction).max(0.0);
            let whole_s = self.travel_s(edge).or(self.travel_s(edge.reversed())).unwrap_or(0.0);
            let turn = spans.last().map_or(Duration::ZERO, |before| self.turn(before.edge, edge));
            let travel = Duration::from_secs_f32(whole_s * share);
            leg.duration += turn + travel;
            leg.distance_m += self.map().edge(edge).length_m() * f64::from(share);
            spans.push(RouteSpan { edge, from_fraction, to_fraction, turn, travel });
        }
        let from = self.map().edge(first.edge).position_at(first.from_fraction);
        let to = self.map().edge(last.edge).position_at(last.to_fraction);
        Some(self.shaped([from, to], spans, leg))
    }

    /// The map's own seconds for a turn. One that is banned takes none, unless it is a U-turn.
    pub fn base_turn_s(&self, from: EdgeId, to: EdgeId) -> f32 {
        if to == from.reversed() {
            return TURN_ROUND_S;
        }
        let graph = self.map().graph();
        let turn = graph.turns[from.0].iter().find(|turn| graph.edge_of(turn.to_state) == to);
        turn.map_or(0.0, |turn| turn.cost_s)
    }

    fn turn(&self, from: EdgeId, to: EdgeId) -> Duration {
        let scale = weight::seconds(self.metric().turn_round) / TURN_ROUND_S;
        Duration::from_secs_f32(self.base_turn_s(from, to) * scale)
    }
}
