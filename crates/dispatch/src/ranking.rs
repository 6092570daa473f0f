//! Turns each request's shortlist into offers.

use std::time::Duration;

use pothik_units::Timestamp;

use crate::pool::PooledCar;
use crate::shortlist::{Candidate, EXPLAINED, Shortlist};
use crate::{
    Assignment, Choice, DispatchSettings, Explanation, Method, Offering, Proposal, RankedDriver,
    Request,
};

const FALLBACKS: usize = 3;

pub(crate) struct Window<'a> {
    /// Oldest first.
    pub requests: &'a [&'a Request],
    /// One for each request.
    pub shortlists: Vec<Shortlist>,
    pub cars: Vec<PooledCar<'a>>,
    pub now: Timestamp,
}

impl Window<'_> {
    fn waited(&self, place: usize) -> Duration {
        self.now.since(self.requests[place].waiting_since)
    }
}

/// Which request, by its place among the shortlists, has each of the window's cars.
struct Claims(Vec<Option<usize>>);

impl Claims {
    fn free<'a>(&self, list: &'a Shortlist) -> impl Iterator<Item = &'a Candidate> {
        list.candidates.iter().filter(|candidate| self.0[candidate.car].is_none())
    }

    fn take_best(&mut self, place: usize, list: &Shortlist) -> bool {
        let best = self.free(list).next().map(|candidate| candidate.car);
        best.inspect(|&car| self.0[car] = Some(place)).is_some()
    }
}

/// The window's shortlists are oldest first, and so are the proposals.
pub(crate) fn propose(window: &Window<'_>, settings: &DispatchSettings) -> Vec<Proposal> {
    let lists = &window.shortlists;
    let mut claims = Claims(vec![None; window.cars.len()]);
    let method_of = |list: &Shortlist| match (&list.queue, settings.levers().joint_assignment) {
        (Some(_), _) => Method::Queue,
        (None, true) => Method::Joint,
        (None, false) => Method::FirstCome,
    };
    let served_by =
        |method| lists.iter().enumerate().filter(move |(_, list)| method_of(list) == method);
    for (place, list) in served_by(Method::Queue).chain(served_by(Method::FirstCome)) {
        claims.take_best(place, list);
    }
    assign_jointly(window, served_by(Method::Joint).collect(), &mut claims, settings);

    let mut served: Vec<usize> = claims.0.iter().flatten().copied().collect();
    served.sort_unstable();
    // In turns, so that one ride's broadcast does not take every driver from the next.
    for _ in 1..settings.broadcast_size {
        for &place in served
            .iter()
            .filter(|&&place| broadcasts(window.requests[place], &lists[place], settings))
        {
            claims.take_best(place, &lists[place]);
        }
    }
    let proposal = |place| proposal(window, &claims, place, method_of(&lists[place]));
    served.into_iter().map(proposal).collect()
}

fn broadcasts(request: &Request, list: &Shortlist, settings: &DispatchSettings) -> bool {
    // In a race for a queue's ride, the fastest thumb would beat the longest wait.
    list.queue.is_none()
        && match settings.offering {
            Offering::Broadcast => true,
            Offering::Fallback => request.rounds >= settings.rounds_before_broadcast,
            Offering::OneAtATime | Offering::Manual => false,
        }
}

fn assign_jointly(
    window: &Window<'_>,
    lists: Vec<(usize, &Shortlist)>,
    claims: &mut Claims,
    settings: &DispatchSettings,
) {
    let waited_weight =
        if settings.levers().waiting_priority { settings.weights.waited } else { 0.0 };
    let longest_cost = crate::cost::of_longest_pickup(settings);
    let mut assignment = Assignment::default();
    for &(place, list) in &lists {
        // Dearer than any of its drivers, so no rider is left while a car in reach is.
        let dearest =
            list.candidates.last().map_or(0, |candidate| candidate.cost).max(longest_cost);
        let claim = (waited_weight * window.waited(place).as_millis() as f64) as u32;
        let choices = claims.free(list).map(|candidate| (candidate.car as u32, candidate.cost));
        assignment.add_request(choices, dearest.saturating_add(claim).saturating_add(1));
    }
    for ((place, _), car) in lists.iter().zip(assignment.solve()) {
        if let Some(car) = car {
            claims.0[car as usize] = Some(*place);
        }
    }
}

fn proposal(window: &Window<'_>, claims: &Claims, place: usize, method: Method) -> Proposal {
    let list = &window.shortlists[place];
    let is_offered = |candidate: &&Candidate| claims.0[candidate.car] == Some(place);
    let choice = |candidate: &Candidate| {
        let Candidate { car, eta, free_in, .. } = *candidate;
        Choice { driver: window.cars[car].driver.clone(), eta, free_in }
    };
    let ranked = |candidate: &Candidate| {
        let Choice { driver, eta, free_in } = choice(candidate);
        let rival = claims.0[candidate.car].filter(|&holder| holder != place);
        RankedDriver {
            driver,
            distance_m: candidate.distance_m.round() as u32,
            eta_s: eta.as_secs_f64().round() as u32,
            cost: (f64::from(candidate.cost) / 1000.0).round() as u32,
            free_in_s: free_in.map(|free_in| free_in.as_secs() as u32),
            given_to: rival.map(|rival| window.requests[rival].ride.clone()),
        }
    };
    let listed = list.candidates.iter().enumerate();
    let listed = listed.filter(|(rank, candidate)| *rank < EXPLAINED || is_offered(candidate));
    let candidates: Vec<_> = listed.map(|(_, candidate)| ranked(candidate)).collect();
    let mut left_out = list.left_out.clone();
    left_out.sort_by_key(|driver| driver.distance_m);
    Proposal {
        ride: window.requests[place].ride.clone(),
        offers: list.candidates.iter().filter(is_offered).map(choice).collect(),
        fallbacks: claims.free(list).take(FALLBACKS).map(choice).collect(),
        explanation: Explanation {
            method,
            waited_s: window.waited(place).as_secs() as u32,
            farther_for: candidates.first().and_then(|best| best.given_to.clone()),
            candidates,
            left_out,
            queue: list.queue.clone(),
        },
    }
}
