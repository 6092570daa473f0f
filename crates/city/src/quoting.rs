use std::time::Duration;

use pothik_geo::Position;
use pothik_rides::{Caller, Needs, Price, Pricing, Quote, Refusal};
use pothik_roads::Router;
use pothik_units::Timestamp;

use crate::transaction::Intent;
use crate::{Call, City, CityError, CityResult};

pub const MAX_STOPS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct QuoteRequest {
    /// The pickup, any stops on the way, and the drop-off.
    pub stops: Vec<Position>,
    pub needs: Needs,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    pub quote: Quote,
    /// `None` with no car near.
    pub pickup_eta: Option<Duration>,
    /// Set while so many wait near the pickup that a booking would be turned away.
    pub backlog_wait: Option<Duration>,
}

impl City {
    pub async fn quote(&self, call: &Call, request: QuoteRequest) -> CityResult<Quoted> {
        let Caller::Rider(rider) = &call.caller else { return Err(Refusal::QuoteNotFound.into()) };
        let QuoteRequest { stops, needs } = request;
        if !(2..=MAX_STOPS).contains(&stops.len()) {
            return Err(CityError::StopCount);
        }
        let pickup = stops[0];
        if !self.covers(pickup) {
            return Err(CityError::OutsideArea);
        }
        self.setup.zones.check_pickup(pickup)?;
        let router = self.router(&needs.vehicle)?;
        let (distance_m, duration) = self.measure(&router, &stops)?;
        self.gather_for_pickup(pickup, &needs.vehicle, call.now).await;
        let pickup_eta = self.pickup_eta(&router, pickup, &needs, call.now);
        let backlog_wait = self.backlog_wait(&needs.vehicle, pickup);
        let surge = self.surge_at(&needs.vehicle, pickup).await?;
        let price = Price {
            pricing: Pricing::Upfront,
            fare: self.setup.tariffs[&needs.vehicle].fare(
                self.setup.currency,
                distance_m,
                duration,
                surge,
            )?,
            surge,
            tariff_version: self.tariff_versions[&needs.vehicle],
            distance_m,
            duration,
        };
        let (id, expires_at) =
            (self.mint.lock().quote(call.now), call.now + self.setup.rides.quote_lifetime);
        let quote = Quote { id, rider: rider.clone(), needs, stops, price, expires_at };
        let done = self.transact(call, Intent::SaveQuote(&quote)).await?;
        let quote = match done.receipt.quote.filter(|id| *id != quote.id) {
            Some(replayed) => self.store().quote(&replayed).await?.ok_or(Refusal::QuoteNotFound)?,
            None => quote,
        };
        Ok(Quoted { quote, pickup_eta, backlog_wait })
    }

    fn pickup_eta(
        &self,
        router: &Router,
        pickup: Position,
        needs: &Needs,
        now: Timestamp,
    ) -> Option<Duration> {
        let needs = pothik_dispatch::Needs {
            vehicle: &needs.vehicle,
            seats: needs.seats,
            attributes: &needs.attributes,
        };
        pothik_dispatch::pickup_eta(self.fleet(), router, pickup, &needs, &self.setup.dispatch, now)
    }

    /// The road route through the stops, in whole metres and seconds.
    fn measure(&self, router: &Router, stops: &[Position]) -> CityResult<(u32, Duration)> {
        let limit_m = self.setup.rides.max_snap_distance_m;
        let snap = |(index, position): (usize, &Position)| {
            let stop = match index {
                0 => "the pickup",
                _ if index + 1 == stops.len() => "the drop-off",
                _ => "a stop on the way",
            };
            router.snap_stop(*position, limit_m).ok_or(CityError::FarFromRoad { stop, limit_m })
        };
        let points = stops.iter().enumerate().map(snap).collect::<CityResult<Vec<_>>>()?;
        let (mut distance_m, mut duration) = (0.0_f64, Duration::ZERO);
        for pair in points.windows(2) {
            let leg = router.leg(&pair[0], &pair[1]).ok_or(CityError::NoRoute)?;
            distance_m += leg.distance_m;
            duration += leg.duration;
        }
        Ok((distance_m.round() as u32, Duration::from_secs(duration.as_secs_f64().round() as u64)))
    }
}
