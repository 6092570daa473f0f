//! Riders book, wait, and perhaps give up.

use std::time::Duration;

use pothik_city::{Call, CityError, CityResult, QuoteRequest};
use pothik_rides::{Caller, Needs, Payment};
use pothik_units::{RideId, RiderId};

use super::World;
use super::agenda::Action;
use crate::random::{self, Topic};
use crate::results::{LOST_RIDER_WAIT, Loss};

const SHORTEST_RETRY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Rider {
    pub ride: Option<RideId>,
    pub fare_minor_units: i64,
    /// `None` while they wait.
    pub wait: Option<Result<Duration, Loss>>,
}

impl World<'_> {
    pub(super) fn appear(&mut self, rider: usize) {
        self.riders.push(Rider::default());
        self.agenda.add(self.now, Action::Book { rider });
        if let Some(usual) = self.scenario.behaviour.patience {
            let temper = 0.5 + random::stream(self.scenario.seed, Topic::Patience, rider).f64();
            self.agenda.add(self.now + usual.mul_f64(temper), Action::GiveUp { rider });
        }
        if let Some(next) = self.scenario.requests.get(rider + 1) {
            self.agenda.add(next.at, Action::Appear { rider: rider + 1 });
        }
    }

    /// Told to wait, a rider tries again, and their wait still counts from the first try.
    pub(super) async fn book(&mut self, rider: usize) -> CityResult<()> {
        if self.riders[rider].wait.is_some() {
            return Ok(());
        }
        let last_try_at = self.scenario.requests[rider].at + LOST_RIDER_WAIT;
        match self.quote_and_book(rider).await {
            Ok((ride, fare_minor_units)) => {
                self.open_rides.insert(ride.clone(), rider);
                self.riders[rider] = Rider { ride: Some(ride), fare_minor_units, wait: None };
            }
            Err(CityError::Backlogged { wait }) if self.now < last_try_at => {
                let again_at = self.now + wait.max(SHORTEST_RETRY);
                self.agenda.add(again_at.min(last_try_at), Action::Book { rider });
            }
            Err(error @ CityError::Store(_)) => return Err(error),
            Err(_) => {
                self.riders[rider].wait = Some(Err(Loss::Refused));
                self.end_request();
            }
        }
        Ok(())
    }

    async fn quote_and_book(&self, rider: usize) -> CityResult<(RideId, i64)> {
        let (request, call) = (&self.scenario.requests[rider], self.call_by_rider(rider));
        let stops = vec![request.pickup.asked, request.dropoff.asked];
        let needs = Needs::any(self.router.class().clone());
        let quote =
            self.city.quote(&call, QuoteRequest { pickup_at: None, stops, needs }).await?.quote;
        let booked = self.city.book(&call, &quote.id, Payment::Cash).await?;
        let ride = booked.receipt.ride.expect("a booking's receipt names its ride");
        Ok((ride.id, quote.price.fare.total().minor_units))
    }

    pub(super) async fn give_up(&mut self, rider: usize) -> CityResult<()> {
        match &self.riders[rider] {
            Rider { wait: Some(_), .. } => return Ok(()),
            Rider { ride: Some(ride), .. } => {
                self.city.cancel(&self.call_by_rider(rider), ride, None).await?;
            }
            Rider { ride: None, .. } => self.end_request(),
        }
        self.riders[rider].wait = Some(Err(Loss::GaveUp));
        Ok(())
    }

    fn call_by_rider(&self, rider: usize) -> Call {
        let id = RiderId::new(&format!("rider-{rider}")).expect("a short, plain id");
        Call::new(Caller::Rider(id), self.now)
    }
}
