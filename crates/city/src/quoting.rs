use std::time::Duration;

use pothik_geo::Position;
use pothik_rides::{Caller, Channel, Needs, Plan, Quote, Refusal};
use pothik_roads::Router;
use pothik_units::Timestamp;

use crate::transaction::Intent;
use crate::{Call, City, CityError, CityResult, QuoteRequest};

pub const MAX_STOPS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    pub quote: Quote,
    /// `None` with no car near, and for a pickup that is not soon.
    pub pickup_eta: Option<Duration>,
    /// Set while so many wait near the pickup that a booking would be turned away.
    pub backlog_wait: Option<Duration>,
}

impl City {
    pub async fn quote(&self, call: &Call, request: QuoteRequest) -> CityResult<Quoted> {
        let (rider, channel) = match &call.caller {
            Caller::Rider(rider) => (Some(rider.clone()), Channel::App),
            Caller::Staff(_) => (None, Channel::Phone),
            Caller::Driver(_) => return Err(Refusal::QuoteNotFound.into()),
        };
        let pickup = *request.stops.first().ok_or(CityError::StopCount)?;
        self.check_pickup(pickup)?;
        self.check_pickup_time(request.pickup_at, call.now)?;
        let Plan { stops, needs, pickup_at, price } = self.plan(request, channel, call.now).await?;
        let (mut pickup_eta, mut backlog_wait) = (None, None);
        if self.is_soon(pickup_at, call.now) {
            pickup_eta =
                self.pickup_eta(&self.router(&needs.vehicle)?, pickup, &needs, call.now).await;
            backlog_wait = self.backlog_wait(&needs.vehicle, pickup);
        }
        let (id, expires_at) =
            (self.mint.lock().quote(call.now), call.now + self.setup.rides.quote_lifetime);
        let quote = Quote { id, rider, needs, stops, pickup_at, price, expires_at };
        let done = self.transact(call, Intent::SaveQuote(&quote)).await?;
        let quote = match done.receipt.quote.filter(|id| *id != quote.id) {
            Some(replayed) => self.store().quote(&replayed).await?.ok_or(Refusal::QuoteNotFound)?,
            None => quote,
        };
        Ok(Quoted { quote, pickup_eta, backlog_wait })
    }

    pub(crate) async fn pickup_eta(
        &self,
        router: &Router,
        pickup: Position,
        needs: &Needs,
        now: Timestamp,
    ) -> Option<Duration> {
        self.gather_for_pickup(pickup, &needs.vehicle, now).await;
        let needs = pothik_dispatch::Needs {
            vehicle: &needs.vehicle,
            seats: needs.seats,
            attributes: &needs.attributes,
        };
        pothik_dispatch::pickup_eta(self.fleet(), router, pickup, &needs, &self.setup.dispatch, now)
    }
}
