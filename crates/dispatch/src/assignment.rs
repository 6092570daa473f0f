//! Minimum-cost assignment: sparse, rectangular and exact.
//!
//! An auction with ε-scaling (Bertsekas and Castañón, 1992). Requests bid for drivers, which raises
//! their prices; drivers left over at a price then bid for requests, which lowers them. A round ends
//! with every request within ε of its best choice. Costs are multiplied by more than the number of
//! requests, so the last round, with ε = 1, leaves the total under one unit from the least.

use std::collections::VecDeque;

const NONE: u32 = u32::MAX;
/// By how much ε shrinks from one round to the next.
const EPSILON_STEP: i64 = 8;

/// Requests, each with the drivers that could serve it. Drivers are numbered from 0, without wide gaps.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    choices: Lists,
    unserved_costs: Vec<u32>,
    driver_count: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Edge {
    to: u32,
    cost: u32,
}

/// A list of edges for each request, or for each driver, end to end.
#[derive(Clone, Debug)]
struct Lists {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { starts: vec![0], edges: Vec::new() }
    }
}

impl Lists {
    fn of(&self, owner: usize) -> &[Edge] {
        &self.edges[self.starts[owner] as usize..self.starts[owner + 1] as usize]
    }

    fn reversed(&self, target_count: usize) -> Self {
        let mut starts = vec![0; target_count + 1];
        self.edges.iter().for_each(|edge| starts[edge.to as usize] += 1);
        (1..starts.len()).for_each(|target| starts[target] += starts[target - 1]);
        let mut edges = vec![Edge::default(); self.edges.len()];
        for owner in (0..self.starts.len() - 1).rev() {
            for &Edge { to, cost } in self.of(owner) {
                starts[to as usize] -= 1;
                edges[starts[to as usize] as usize] = Edge { to: owner as u32, cost };
            }
        }
        Self { starts, edges }
    }
}

impl Assignment {
    /// Adds a request that may have any one of `choices`, each a driver and a cost, or go unserved.
    pub fn add_request(
        &mut self,
        choices: impl IntoIterator<Item = (u32, u32)>,
        unserved_cost: u32,
    ) {
        for (driver, cost) in choices {
            self.driver_count = self.driver_count.max(driver as usize + 1);
            self.choices.edges.push(Edge { to: driver, cost });
        }
        self.choices.starts.push(self.choices.edges.len() as u32);
        self.unserved_costs.push(unserved_cost);
    }

    /// Each request's driver, such that the costs sum to the least possible.
    pub fn solve(&self) -> Vec<Option<u32>> {
        let request_count = self.unserved_costs.len();
        let mut auction = Auction {
            problem: self,
            suitors: self.choices.reversed(self.driver_count),
            scale: request_count as i64 + 1,
            prices: vec![0; self.driver_count],
            request_of: vec![NONE; self.driver_count],
            driver_of: vec![NONE; request_count],
            outlays: vec![i64::MAX; request_count],
            waiting: VecDeque::with_capacity(request_count),
        };
        let dearest = self.unserved_costs.iter().max().map_or(0, |&cost| i64::from(cost));
        let mut epsilon = dearest * auction.scale / EPSILON_STEP;
        loop {
            epsilon = (epsilon / EPSILON_STEP).max(1);
            auction.requests_bid(epsilon);
            auction.drivers_bid(epsilon);
            if epsilon == 1 {
                return auction
                    .driver_of
                    .iter()
                    .map(|&driver| (driver != NONE).then_some(driver))
                    .collect();
            }
        }
    }
}

struct Auction<'a> {
    problem: &'a Assignment,
    /// For each driver, the requests that may have them.
    suitors: Lists,
    scale: i64,
    prices: Vec<i64>,
    request_of: Vec<u32>,
    driver_of: Vec<u32>,
    /// What each request now pays: its driver's cost and price, or the cost of going unserved.
    outlays: Vec<i64>,
    waiting: VecDeque<u32>,
}

/// The edge of least value, that value and the next, none above `ceiling`. Free of branches.
fn two_least(edges: &[Edge], ceiling: i64, value_of: impl Fn(Edge) -> i64) -> (usize, i64, i64) {
    let (mut best, mut least, mut second) = (usize::MAX, ceiling, ceiling);
    for (place, &edge) in edges.iter().enumerate() {
        let value = value_of(edge);
        best = std::hint::select_unpredictable(value < least, place, best);
        second = second.min(value.max(least));
        least = least.min(value);
    }
    (best, least, second)
}

impl Auction<'_> {
    fn requests_bid(&mut self, epsilon: i64) {
        self.waiting.extend(0..self.driver_of.len() as u32);
        while let Some(request) = self.waiting.pop_front() {
            let (request, scale) = (request as usize, self.scale);
            let choices = self.problem.choices.of(request);
            let unserved = i64::from(self.problem.unserved_costs[request]) * scale;
            let (best, least, second) = two_least(choices, unserved, |edge| {
                i64::from(edge.cost) * scale + self.prices[edge.to as usize]
            });
            if self.outlays[request] <= least + epsilon {
                continue;
            }
            if let Some(holder) = self.request_of.get_mut(self.driver_of[request] as usize) {
                *holder = NONE;
            }
            let Some(&Edge { to: driver, .. }) = choices.get(best) else {
                (self.driver_of[request], self.outlays[request]) = (NONE, unserved);
                continue;
            };
            self.prices[driver as usize] += second - least + epsilon;
            (self.driver_of[request], self.outlays[request]) = (driver, second + epsilon);
            let outbid = std::mem::replace(&mut self.request_of[driver as usize], request as u32);
            if outbid != NONE {
                (self.driver_of[outbid as usize], self.outlays[outbid as usize]) = (NONE, i64::MAX);
                self.waiting.push_back(outbid);
            }
        }
    }

    /// An optimum leaves no driver both idle and priced.
    fn drivers_bid(&mut self, epsilon: i64) {
        let is_idle = |&driver: &u32| self.request_of[driver as usize] == NONE;
        self.waiting.extend((0..self.prices.len() as u32).filter(is_idle));
        while let Some(driver) = self.waiting.pop_front() {
            if self.prices[driver as usize] == 0 {
                continue;
            }
            let (suitors, scale) = (self.suitors.of(driver as usize), self.scale);
            // The negative of the most that each request would pay.
            let (best, least, second) = two_least(suitors, 0, |edge| {
                i64::from(edge.cost) * scale - self.outlays[edge.to as usize]
            });
            if -least <= epsilon {
                self.prices[driver as usize] = 0;
                continue;
            }
            let (Edge { to: request, cost }, price) = (suitors[best], (-second - epsilon).max(0));
            (self.prices[driver as usize], self.request_of[driver as usize]) = (price, request);
            self.outlays[request as usize] = i64::from(cost) * scale + price;
            let dropped = std::mem::replace(&mut self.driver_of[request as usize], driver);
            if dropped != NONE {
                self.request_of[dropped as usize] = NONE;
                self.waiting.push_back(dropped);
            }
        }
    }
}
