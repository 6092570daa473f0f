//! Which node dispatches the city.
//!
//! Every node that runs it lists itself in the city's store, with how many cities it holds. A free lease
//! goes to the least busy, and a holder gives way to one that holds two fewer. None of this has to be
//! right for rides to be safe: the lease's number fences.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pothik_city::ports::{Candidate, Candidates, StoreResult};
use pothik_city::{City, LONE_NODE};

use super::Cell;
use super::tasks::{Guard, ticks};

const TURNS_PER_TERM: u32 = 8;
/// A dead node is off the list before its lease runs out, so nobody waits for it to take a turn.
const LISTED_TURNS: u32 = 6;
/// How long the others leave a free lease to the least busy node.
const COURTESY_TURNS: u32 = 3;

pub(super) struct Candidacy {
    cell: Arc<Cell>,
    city: Arc<City>,
    name: String,
    term: Duration,
    /// For how many turns it has seen the lease free.
    free_turns: u32,
    has_warned: bool,
}

impl Candidacy {
    pub(super) fn new(cell: Arc<Cell>, city: Arc<City>, term: Duration) -> Self {
        Self { name: cell.node.name(), cell, city, term, free_turns: 0, has_warned: false }
    }

    pub(super) async fn run(mut self) {
        let (mut guard, mut ticks) = (Guard::new(&self.city, "lease"), ticks(self.turn()));
        loop {
            ticks.tick().await;
            guard.run(self.take_turn()).await;
        }
    }

    fn turn(&self) -> Duration {
        self.term / TURNS_PER_TERM
    }

    async fn take_turn(&mut self) -> StoreResult<()> {
        let (cell, city) = (self.cell.clone(), self.city.clone());
        let (store, mut held) = (city.store(), cell.held_lease());
        if !cell.is_shared {
            if held.is_none() {
                cell.lease().send_replace(store.take_lease(LONE_NODE, Duration::ZERO).await?);
            }
            return Ok(());
        }
        if let Some(lease) = held
            && !store.renew_lease(lease, self.term).await?
        {
            cell.lose_lease(lease);
            held = None;
        }
        let is_draining = cell.node.draining.is_cancelled();
        let listed_for = if is_draining { Duration::ZERO } else { self.turn() * LISTED_TURNS };
        let own = Candidate {
            name: self.name.clone(),
            cities_held: cell.node.dispatching().count() as u32,
        };
        let Candidates { holder, nodes: mut others } =
            store.stand_by(&own.name, own.cities_held, listed_for).await?;
        others.retain(|other| other.name != own.name);
        self.warn_if_split(&others);
        let is_free = holder.is_none_or(|holder| holder == own.name);
        self.free_turns = if is_free && held.is_none() { self.free_turns + 1 } else { 0 };
        match held {
            // The last node to drain goes on dispatching until it stops.
            Some(lease) if !others.is_empty() && (is_draining || self.gives_way(&own, &others)) => {
                cell.lease().send_replace(None);
                tracing::info!("{} is handed over to another node", cell.id);
                store.release_lease(lease).await?;
            }
            None if is_free && !is_draining && is_its_turn(&own, &others, self.free_turns) => {
                if let Some(lease) = store.take_lease(&own.name, self.term).await? {
                    tracing::info!("{} is dispatched here, under lease {lease}", cell.id);
                    cell.lease().send_replace(Some(lease));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// One city at a time, so that the counts settle before the next.
    fn gives_way(&self, own: &Candidate, others: &[Candidate]) -> bool {
        let mut gave_way_at = self.cell.node.gave_way_at.lock();
        let gives_way = has_too_many(own, others)
            && gave_way_at.is_none_or(|at| at.elapsed() > self.turn() * LISTED_TURNS);
        if gives_way {
            *gave_way_at = Some(Instant::now());
        }
        gives_way
    }

    fn warn_if_split(&mut self, others: &[Candidate]) {
        if !self.has_warned && !others.is_empty() && self.cell.node.kafka.is_none() {
            self.has_warned = true;
            let harm = "the dispatcher cannot see the whole fleet";
            tracing::error!("{} runs on several nodes with no kafka.url: {harm}", self.cell.id);
        }
    }
}

fn is_its_turn(own: &Candidate, others: &[Candidate], free_turns: u32) -> bool {
    let is_behind =
        |other: &Candidate| (other.cities_held, &other.name) > (own.cities_held, &own.name);
    free_turns > COURTESY_TURNS || others.iter().all(is_behind)
}

fn has_too_many(own: &Candidate, others: &[Candidate]) -> bool {
    others.iter().any(|other| other.cities_held + 2 <= own.cities_held)
}

impl Cell {
    /// Does nothing if a newer lease has been taken meanwhile.
    pub(super) fn lose_lease(&self, lease: u64) {
        if self.lease().send_if_modified(|held| held.take_if(|held| *held == lease).is_some()) {
            tracing::warn!("{}: another node has taken over dispatching", self.id);
        }
    }

    /// At a stop, so that the next node need not wait out the term.
    pub(super) async fn resign(&self, city: &City) -> StoreResult<()> {
        if self.is_shared && !self.is_gateway {
            if let Some(lease) = self.lease().send_replace(None) {
                city.store().release_lease(lease).await?;
            }
            city.store().stand_down(&self.node.name()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(name: &str, cities_held: u32) -> Candidate {
        Candidate { name: name.into(), cities_held }
    }

    #[test]
    fn a_free_lease_goes_to_the_least_busy_and_then_to_anyone() {
        assert!(is_its_turn(&node("b", 0), &[node("a", 1), node("c", 0)], 1));
        assert!(!is_its_turn(&node("c", 0), &[node("a", 1), node("b", 0)], COURTESY_TURNS));
        assert!(is_its_turn(&node("a", 9), &[node("b", 0)], COURTESY_TURNS + 1));
    }

    #[test]
    fn a_city_moves_only_where_that_evens_things_out() {
        assert!(has_too_many(&node("a", 2), &[node("b", 2), node("c", 0)]));
        assert!(!has_too_many(&node("a", 2), &[node("b", 1)]));
    }
}
