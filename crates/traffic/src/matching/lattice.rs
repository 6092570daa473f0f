//! The Viterbi algorithm, with outliers and breaks as transitions that have a price.

use std::ops::Range;

use pothik_roads::{EdgeId, NearEdge, Router};

use super::Gaps;
use super::costs::{self, BEAM, BREAK, Road, U_TURN};
use super::observation::{Observation, straight_m};
use super::search::{Goal, Label, Search};

/// Bounds the work for a fix with a wide error.
const MOST_NEAR_ROADS: usize = 24;
const NEARLY_AS_LIKELY: f32 = 3.0;

/// The last step of a history: where the vehicle was at one observation, and how it got there.
#[derive(Clone)]
pub(super) struct Step {
    pub observation: usize,
    pub edge: EdgeId,
    /// The furthest that the history has come along the edge. Noise may put a fix behind it.
    pub along_m: f32,
    /// Whether the vehicle turned round where the step before left it.
    pub turned_round: bool,
    pub alternatives: u32,
    /// What the step cost beyond driving straight to its observation.
    pub surprise: f32,
    road: Road,
    previous: Option<u32>,
    follows_break: bool,
    entered: Range<usize>,
}

/// Steps with no break between them, each with the edges entered since the one before.
pub(super) type History<'a> = Vec<(&'a Step, &'a [EdgeId])>;

/// A history that may go on, with its whole cost.
#[derive(Clone, Copy)]
struct Survivor {
    step: u32,
    cost: f32,
}

/// Where a survivor sets off for the next observation.
#[derive(Clone, Copy)]
struct Source {
    survivor: Survivor,
    turned_round: bool,
    reach_m: f32,
}

/// An edge near the observation, with the cheapest way to it so far.
struct Candidate {
    edge: EdgeId,
    road: Road,
    nearest_m: f32,
    off_m: f32,
    facing: f32,
    cost: f32,
    along_m: f32,
    /// The source, and the search's label unless it lies on the same edge. `None` after a break.
    way: Option<(u32, Option<u32>)>,
}

pub(super) struct Lattice<'a> {
    router: &'a Router,
    observations: &'a [Observation],
    gaps: Gaps,
    steps: Vec<Step>,
    entered: Vec<EdgeId>,
    survivors: Vec<Survivor>,
    /// The cost of calling every fix so far an outlier.
    unstarted: f32,
    near: Vec<NearEdge>,
    candidates: Vec<Candidate>,
    sources: Vec<Source>,
    search: Search,
}

impl<'a> Lattice<'a> {
    pub(super) fn new(router: &'a Router, observations: &'a [Observation], gaps: Gaps) -> Self {
        Self {
            router,
            observations,
            gaps,
            steps: Vec::with_capacity(observations.len() * 4),
            entered: Vec::new(),
            survivors: Vec::new(),
            unstarted: 0.0,
            near: Vec::new(),
            candidates: Vec::new(),
            sources: Vec::new(),
            search: Search::default(),
        }
    }

    /// An observation with no road near it costs every history the same, and is passed over.
    pub(super) fn observe(&mut self, index: usize) {
        let observation = &self.observations[index];
        let best = self.best_survivor();
        let last = best.map(|best| self.observation_of(best));
        let is_split =
            last.is_some_and(|last| self.gaps.splits(last.last_at, observation.first_at));
        let after_break =
            best.map_or(f32::INFINITY, |best| best.cost + if is_split { 0.0 } else { BREAK });
        self.find_candidates(observation, after_break.min(self.unstarted));
        if self.candidates.is_empty() {
            return;
        }
        match last {
            Some(last) if !is_split => self
                .drive_to_candidates(observation, straight_m(last.position, observation.position)),
            _ => self.survivors.clear(),
        }
        let before_break = best.filter(|_| after_break < self.unstarted);
        let as_outlier = costs::as_outlier(observation.count);
        self.unstarted = if is_split { f32::INFINITY } else { self.unstarted + as_outlier };
        self.survivors.iter_mut().for_each(|survivor| survivor.cost += as_outlier);
        self.keep_best(index, before_break);
    }

    fn best_survivor(&self) -> Option<Survivor> {
        self.survivors.iter().copied().min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn observation_of(&self, survivor: Survivor) -> &'a Observation {
        &self.observations[self.steps[survivor.step as usize].observation]
    }

    fn find_candidates(&mut self, observation: &Observation, starting_afresh: f32) {
        let (router, sigma_m) = (self.router, observation.mean_sigma_m());
        router.map().edges_near(
            observation.position,
            f64::from(observation.search_radius_m),
            &mut self.near,
        );
        self.candidates.clear();
        let both_ways = self.near.iter().flat_map(|&near| [near, near.reversed()]);
        let usable = both_ways.filter_map(|near| Some((near, Road::new(router, near.edge)?)));
        self.candidates.extend(usable.take(MOST_NEAR_ROADS * 2).map(|(near, road)| {
            let facing =
                observation.heading.map_or(0.0, |heading| costs::facing(heading, near.heading()));
            let (nearest_m, off_m) = (near.fraction * road.length_m, near.distance_m);
            let cost =
                starting_afresh + road.starting() + facing + costs::being_off(off_m, sigma_m);
            Candidate {
                edge: near.edge,
                road,
                nearest_m,
                off_m,
                facing,
                cost,
                along_m: nearest_m,
                way: None,
            }
        }));
    }

    fn drive_to_candidates(&mut self, observation: &Observation, step_m: f32) {
        let goal = Goal::new(observation.position, observation.sigma_m, costs::per_effort(step_m));
        let mut limit =
            self.candidates.iter().map(|candidate| candidate.cost).fold(f32::INFINITY, f32::min);
        self.search.clear();
        self.sources.clear();
        for place in 0..self.survivors.len() {
            for label in
                self.set_off(self.survivors[place], observation, &goal).into_iter().flatten()
            {
                limit = limit.min(self.arrive(observation, &goal, label, None) + BEAM);
                self.search.drive_on(self.router, &goal, label, None, limit);
            }
        }
        while let Some((label, place)) = self.search.settle_next(limit) {
            limit = limit.min(self.arrive(observation, &goal, label, Some(place)) + BEAM);
            self.search.drive_on(self.router, &goal, label, Some(place), limit);
        }
    }

    /// A survivor's two sources: driving on, and turning round on the spot.
    fn set_off(&mut self, survivor: Survivor, to: &Observation, goal: &Goal) -> [Option<Label>; 2] {
        let (from, step) = (self.observation_of(survivor), &self.steps[survivor.step as usize]);
        // Only the way beyond the straight line costs, or passing over a fix would save its drive.
        let cost = survivor.cost - straight_m(from.position, to.position) * goal.per_effort;
        let elapsed_s =
            to.first_at.zip(from.last_at).map(|(to, from)| to.since(from).as_secs_f32());
        let reach_m = elapsed_s.map_or(f32::INFINITY, costs::reach_m)
            + from.spread_m()
            + to.spread_m()
            + from.sigma_m
            + to.sigma_m;
        let back = Road::new(self.router, step.edge.reversed()).map(|road| {
            (
                true,
                step.edge.reversed(),
                road,
                road.length_m - step.along_m,
                cost + U_TURN + road.starting(),
            )
        });
        [Some((false, step.edge, step.road, step.along_m, cost)), back].map(|start| {
            let (turned_round, edge, road, along_m, cost) = start?;
            self.sources.push(Source { survivor, turned_round, reach_m });
            let cost_at_start = cost - along_m * road.effort_per_m * goal.per_effort;
            Some(Label::behind(self.sources.len() as u32 - 1, edge, road, cost_at_start, -along_m))
        })
    }

    /// Offers a label to the candidate on its edge, if there is one, and returns what that way costs.
    fn arrive(
        &mut self,
        observation: &Observation,
        goal: &Goal,
        label: Label,
        place: Option<u32>,
    ) -> f32 {
        let Some(candidate) =
            self.candidates.iter_mut().find(|candidate| candidate.edge == label.edge)
        else {
            return f32::INFINITY;
        };
        let along_m = candidate.nearest_m.max(-label.driven_m);
        let (behind_m, off_m) = (along_m - candidate.nearest_m, candidate.off_m);
        let too_far_m = label.driven_m + along_m - self.sources[label.source as usize].reach_m;
        let cost = label.cost
            + along_m * label.road.effort_per_m * goal.per_effort
            + costs::being_off(
                (off_m * off_m + behind_m * behind_m).sqrt(),
                observation.mean_sigma_m(),
            )
            + candidate.facing
            + costs::overreaching(too_far_m);
        if cost < candidate.cost {
            (candidate.cost, candidate.along_m, candidate.way) =
                (cost, along_m, Some((label.source, place)));
        }
        cost
    }

    /// The best candidates survive even where calling the fix an outlier is far cheaper: if the
    /// next fixes agree with them, they win in the end.
    fn keep_best(&mut self, index: usize, before_break: Option<Survivor>) {
        let best =
            self.candidates.iter().map(|candidate| candidate.cost).fold(f32::INFINITY, f32::min);
        let best_of_all = self.best_survivor().map_or(best, |passing| passing.cost.min(best));
        let as_outlier = costs::as_outlier(self.observations[index].count);
        // A fix that fits well needs no history in which it is an outlier.
        let limit = (best_of_all + BEAM).min(best + as_outlier / 2.0);
        self.survivors.retain(|survivor| survivor.cost <= limit);
        let likely =
            self.candidates.iter().filter(|candidate| candidate.cost <= best + NEARLY_AS_LIKELY);
        let alternatives = likely.count() as u32 - 1;
        for candidate in self.candidates.iter().filter(|candidate| candidate.cost <= best + BEAM) {
            let first_entered = self.entered.len();
            if let Some((_, Some(place))) = candidate.way {
                self.search.append_path(place, &mut self.entered);
            }
            let source = candidate.way.map(|(source, _)| self.sources[source as usize]);
            self.survivors.push(Survivor { step: self.steps.len() as u32, cost: candidate.cost });
            self.steps.push(Step {
                observation: index,
                edge: candidate.edge,
                along_m: candidate.along_m,
                turned_round: source.is_some_and(|source| source.turned_round),
                alternatives,
                surprise: source.map_or(0.0, |source| candidate.cost - source.survivor.cost),
                road: candidate.road,
                previous: source
                    .map(|source| source.survivor)
                    .or(before_break)
                    .map(|survivor| survivor.step),
                follows_break: source.is_none(),
                entered: first_entered..self.entered.len(),
            });
        }
        // Costs are kept near zero, where `f32` is precise.
        self.survivors.iter_mut().for_each(|survivor| survivor.cost -= best_of_all);
        self.unstarted -= best_of_all;
        self.survivors.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    }

    pub(super) fn best_histories(&self) -> Vec<History<'_>> {
        let step = |place: u32| &self.steps[place as usize];
        let last = self.best_survivor().map(|survivor| step(survivor.step));
        let mut steps: Vec<&Step> =
            std::iter::successors(last, |later| later.previous.map(step)).collect();
        steps.reverse();
        let unbroken = steps.chunk_by(|_, next| !next.follows_break);
        unbroken
            .map(|steps| {
                steps.iter().map(|&step| (step, &self.entered[step.entered.clone()])).collect()
            })
            .collect()
    }
}
