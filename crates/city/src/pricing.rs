//! Measuring a trip on the roads, and pricing it: for a quote, for a change, and by the meter.

use std::time::Duration;

use pothik_geo::Position;
use pothik_rides::{
    Channel, Command, Needs, Plan, Price, Pricing, Ride, Surge, Tariff, Terms, TripZones,
};
use pothik_roads::Router;
use pothik_units::{RideId, Timestamp};

use crate::transaction::Intent;
use crate::{Call, City, CityError, CityResult, MAX_STOPS};

/// Allows for a client's clock, and for a time typed to the minute.
const PICKUP_JUST_PAST: Duration = Duration::from_mins(2);
/// A longer silence in a trip's fixes may yet be filled by a phone that was offline.
const LONGEST_PLAIN_GAP: Duration = Duration::from_secs(30);

/// A car this near a pickup may be waiting at it.
const AT_THE_PICKUP_M: f64 = 400.0;

/// Whole metres and seconds.
type Measure = (u32, Duration);

/// What is asked for, before it has a price.
#[derive(Clone, Debug, PartialEq)]
pub struct QuoteRequest {
    /// The pickup, any stops on the way, and the drop-off. The pickup alone leaves the destination open.
    pub stops: Vec<Position>,
    pub needs: Needs,
    pub pickup_at: Option<Timestamp>,
}

impl QuoteRequest {
    fn priced(self, price: Price) -> Plan {
        Plan { stops: self.stops, needs: self.needs, pickup_at: self.pickup_at, price }
    }
}

/// Nothing can be promised for a trip to nobody knows where, nor to somebody who saw no quote.
fn pricing_of(tariff: &Tariff, must_be_measured: bool) -> Pricing {
    if tariff.pricing == Pricing::Upfront && must_be_measured {
        Pricing::Metered
    } else {
        tariff.pricing
    }
}

impl City {
    pub(crate) fn check_pickup(&self, pickup: Position) -> CityResult<()> {
        if !self.covers(pickup) {
            return Err(CityError::OutsideArea);
        }
        Ok(self.price_list().zones.1.check_pickup(pickup)?)
    }

    pub(crate) fn check_pickup_time(
        &self,
        pickup_at: Option<Timestamp>,
        now: Timestamp,
    ) -> CityResult<()> {
        let max_days = self.setup.rides.max_days_ahead;
        let allowed = now - PICKUP_JUST_PAST..=now + Duration::from_hours(24 * u64::from(max_days));
        if pickup_at.is_none_or(|at| allowed.contains(&at)) {
            Ok(())
        } else {
            Err(CityError::PickupTime { max_days })
        }
    }

    /// Whether the cars that are about now have any bearing on it.
    pub(crate) fn is_soon(&self, pickup_at: Option<Timestamp>, now: Timestamp) -> bool {
        pickup_at.is_none_or(|at| {
            at.since(now) <= self.setup.dispatch.longest_pickup + self.setup.rides.release_margin
        })
    }

    fn terms(&self, tariff: &Tariff, stops: &[Position], rated_at: Timestamp) -> Terms {
        let zones = self.price_list().zones.1.clone();
        let around =
            |stop: Option<&Position>| stop.map(|stop| zones.around(*stop)).unwrap_or_default();
        let zones = TripZones {
            pickup: around(stops.first()),
            dropoff: around(stops[1..].last()),
            is_direct: stops.len() == 2,
        };
        tariff.terms(self.setup.currency, self.setup.time_zone.to_datetime(rated_at.into()), &zones)
    }

    /// By today's tariff.
    pub(crate) async fn plan(
        &self,
        request: QuoteRequest,
        channel: Channel,
        now: Timestamp,
    ) -> CityResult<Plan> {
        let QuoteRequest { stops, needs, pickup_at } = &request;
        let measure = self.measure(&self.router(&needs.vehicle)?, stops)?;
        let can_surge = channel != Channel::Street && self.is_soon(*pickup_at, now);
        let surge =
            if can_surge { self.surge_at(&needs.vehicle, stops[0]).await? } else { Surge::NONE };
        let (list, rated_at) = (self.price_list(), pickup_at.unwrap_or(now));
        let (version, tariff) = &list.tariffs[&needs.vehicle];
        let pricing = pricing_of(tariff, channel == Channel::Street || stops.len() == 1);
        let terms = self.terms(tariff, stops, rated_at);
        Ok(request.priced(Price::new(
            self.setup.currency,
            (*version, pricing),
            (rated_at, terms),
            measure,
            surge,
        )))
    }

    /// A new time or vehicle is a new quote. A new way keeps the ride's tariff, rates and surge.
    pub(crate) async fn replan(
        &self,
        ride: &Ride,
        request: QuoteRequest,
        now: Timestamp,
    ) -> CityResult<Plan> {
        if request.stops.first() != ride.stops.first() {
            self.check_pickup(request.stops[0])?;
        }
        if request.pickup_at != ride.pickup_at {
            self.check_pickup_time(request.pickup_at, now)?;
        }
        if request.pickup_at != ride.pickup_at || request.needs.vehicle != ride.needs.vehicle {
            return self.plan(request, ride.channel, now).await;
        }
        if request.stops == ride.stops {
            return Ok(request.priced(ride.price.clone()));
        }
        let (router, old) = (self.router(&ride.needs.vehicle)?, &ride.price);
        let mut measure = self.measure(&router, &request.stops)?;
        let reached = ride.stops.len() - ride.stops_ahead().len();
        let so_far = self.driven_so_far(&router, ride, now).await?;
        let is_untraced =
            so_far.is_none() && ride.started_at.is_some_and(|at| now.since(at) > LONGEST_PLAIN_GAP);
        if let Some((driven_m, car)) = so_far {
            let rest: Vec<_> =
                [car].into_iter().chain(request.stops.iter().skip(reached).copied()).collect();
            // A car off the map's roads leaves the plain route as the best guess.
            if let (Ok((rest_m, rest)), Some(started_at)) =
                (self.measure(&router, &rest), ride.started_at)
            {
                measure = (
                    driven_m + rest_m,
                    Duration::from_secs(
                        now.since(started_at).saturating_sub(ride.clocks.waited_at_stops).as_secs(),
                    ) + rest,
                );
            }
        }
        let tariff = self.tariff_version(&ride.needs.vehicle, old.tariff_version).await?;
        let is_on_the_meter = old.pricing == Pricing::Metered && ride.started_at.is_some();
        let pricing = pricing_of(
            &tariff,
            is_on_the_meter
                || is_untraced
                || ride.channel == Channel::Street
                || request.stops.len() == 1,
        );
        let mut terms = self.terms(&tariff, &request.stops, old.rated_at);
        // Or any long trip could be turned, at its end, into a cheap fixed one.
        terms.fixed.take_if(|fixed| ride.started_at.is_some() && Some(*fixed) != old.terms.fixed);
        Ok(request.priced(Price::new(
            old.currency(),
            (old.tariff_version, pricing),
            (old.rated_at, terms),
            measure,
            old.surge,
        )))
    }

    /// The time of the last stored fix before the car first came near the pickup.
    pub(crate) async fn last_seen_on_the_way(&self, id: &RideId) -> CityResult<Option<Timestamp>> {
        let Some(ride) = self.store().ride(id).await?.filter(|ride| ride.arrived_at.is_none())
        else {
            return Ok(None);
        };
        let set_off_at = ride.live_assignment().and_then(|assignment| assignment.current_at);
        let fixes = self
            .store()
            .fixes(id)
            .await?
            .into_iter()
            .filter(|fix| fix.plausible && Some(fix.at) >= set_off_at);
        Ok(fixes
            .take_while(|fix| fix.position.distance_m(ride.pickup()) > AT_THE_PICKUP_M)
            .last()
            .map(|fix| fix.at))
    }

    /// Prices a completed trip by its route, once its fixes are all here or it has waited long enough.
    pub(crate) async fn meter(&self, id: &RideId, now: Timestamp) -> CityResult<()> {
        let Some(ride) = self.store().ride(id).await? else { return Ok(()) };
        let (Some(meter_by), Some(started_at), Some(ended_at)) =
            (ride.clocks.meter_by, ride.started_at, ride.ended_at)
        else {
            return Ok(());
        };
        if now < meter_by {
            let fixes = self.store().fixes(id).await?;
            let on_the_way =
                fixes.iter().map(|fix| fix.at).filter(|at| (started_at..=ended_at).contains(at));
            let times: Vec<_> =
                [started_at].into_iter().chain(on_the_way).chain([ended_at]).collect();
            if times.windows(2).any(|pair| pair[1].since(pair[0]) > LONGEST_PLAIN_GAP) {
                return Ok(());
            }
        }
        let (distance_m, end) = match self.driven_route(&ride).await {
            Ok(route) => (route.distance_m, route.shape.last().copied()),
            // The class has gone from the config, and its roads with it.
            Err(CityError::UnknownVehicle { .. }) => (ride.price.distance_m, None),
            Err(error) => return Err(error),
        };
        let mut stops = ride.stops[..ride.stops.len().max(2) - 1].to_vec();
        stops.extend(end.or(ride.dropoff()));
        let tariff = self.tariff_version(&ride.needs.vehicle, ride.price.tariff_version).await?;
        let terms = Box::new(self.terms(&tariff, &stops, ride.price.rated_at));
        let command = Command::Meter { ride: ride.id, distance_m, terms };
        self.transact(&Call::by_the_city(now), Intent::Command(&command)).await.map(drop)
    }

    /// The road route through the stops.
    fn measure(&self, router: &Router, stops: &[Position]) -> CityResult<Measure> {
        if !(1..=MAX_STOPS).contains(&stops.len()) {
            return Err(CityError::StopCount);
        }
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
