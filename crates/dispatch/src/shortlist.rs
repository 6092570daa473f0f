//! Finds each request's candidates: the nearest cars in the index, then their road ETAs.

use std::time::Duration;

use pothik_fleet::{Car, Fleet, NearQuery};
use pothik_geo::Position;
use pothik_roads::{Arrival, Router};
use pothik_units::{DriverId, DriverState, Timestamp, ZoneId};

use crate::finishing::{Finishing, Trip};
use crate::pool::Pool;
use crate::queues::Queues;
use crate::{DispatchSettings, Exclusion, LeftOut, Needs, Request, cost};

/// A search that finds too little is repeated with this many times the candidates, at most twice.
const WIDENING: usize = 4;
/// With fewer candidates than this, one refusal or one rival could leave a rider with none.
const FEW: usize = 3;
/// The best drive is suspect when it takes this long beyond what the search's radius should.
const DETOUR: Duration = Duration::from_secs(30);
/// A town's usual speed as the crow flies, as a share of its top speed.
const USUAL_SHARE_OF_TOP_SPEED: f64 = 1.0 / 3.0;
/// The most drivers that an explanation lists as candidates, and as left out.
pub(crate) const EXPLAINED: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    /// Its place in the window's pool.
    pub car: usize,
    pub distance_m: f64,
    pub eta: Duration,
    pub free_in: Option<Duration>,
    /// Thousandths of a second, or of a metre when ranking by straight line.
    pub cost: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shortlist {
    /// Best first.
    pub candidates: Vec<Candidate>,
    pub left_out: Vec<LeftOut>,
    /// Set when the candidates are in this queue's order.
    pub queue: Option<ZoneId>,
}

impl Shortlist {
    fn leave_out(&mut self, driver: &DriverId, distance_m: f64, reason: Exclusion) {
        if self.left_out.len() < EXPLAINED {
            self.left_out.push(LeftOut {
                driver: driver.clone(),
                distance_m: distance_m.round() as u32,
                reason,
            });
        }
    }
}

/// A pickup on the roads, and who may serve it.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub router: &'a Router,
    pub arrival: &'a Arrival,
    pub needs: Needs<'a>,
    pub refused_by: &'a [DriverId],
    pub timed_out: &'a [DriverId],
    pub booked_ahead: &'a [DriverId],
}

impl<'a> Target<'a> {
    pub(crate) fn of(request: &'a Request, router: &'a Router, arrival: &'a Arrival) -> Self {
        let Request { refused_by, timed_out, booked_ahead, .. } = request;
        Self { router, arrival, needs: request.needs(), refused_by, timed_out, booked_ahead }
    }

    pub(crate) fn position(&self) -> Position {
        self.arrival.point().position()
    }

    fn objection_to(&self, car: Car<'_>) -> Option<Exclusion> {
        if car.duty.seats < self.needs.seats {
            Some(Exclusion::TooFewSeats)
        } else if !self.needs.attributes.iter().all(|needed| car.duty.attributes.contains(needed)) {
            Some(Exclusion::LacksAttribute)
        } else {
            self.bar_on(car.driver).or((!car.is_fresh).then_some(Exclusion::Stale))
        }
    }

    fn bar_on(&self, driver: &DriverId) -> Option<Exclusion> {
        let refused = self.refused_by.contains(driver).then_some(Exclusion::Refused);
        refused.or(self.booked_ahead.contains(driver).then_some(Exclusion::BookedAhead))
    }
}

/// What a search of the index found.
#[derive(Default)]
pub(crate) struct Found {
    /// Places in the pool.
    pub cars: Vec<usize>,
    pub left_out: Vec<LeftOut>,
    /// Set when the search for free cars stopped at its limit: the distance of the last.
    cut_off_m: Option<f64>,
}

/// One window's searches.
pub(crate) struct Scout<'a> {
    pub fleet: &'a Fleet,
    pub settings: &'a DispatchSettings,
    /// `None` to pass over drivers on trips.
    pub finishing: Option<&'a Finishing>,
    pub queues: &'a Queues,
    pub now: Timestamp,
    pub pool: Pool<'a>,
}

impl Scout<'_> {
    /// The list, and whether the search was widened in vain.
    pub(crate) fn shortlist(&mut self, target: Target<'_>, may_widen: bool) -> (Shortlist, bool) {
        let (narrowest, mut first_best) = (self.settings.candidates, None);
        let widest = if may_widen { narrowest * WIDENING * WIDENING } else { narrowest };
        let mut limit = narrowest;
        loop {
            let Found { cars, left_out, cut_off_m } = self.search(target, limit);
            let list = self.rank(target, cars, left_out);
            let best = list.candidates.first().map(|best| best.car);
            let is_no_better = *first_best.get_or_insert(best) == best;
            if limit == widest
                || !cut_off_m.is_some_and(|cut_off_m| self.is_poor(&list, target.router, cut_off_m))
            {
                return (list, limit > narrowest && is_no_better);
            }
            limit *= WIDENING;
        }
    }

    /// Whether a car beyond the search may well be better, as when all within it are across a river.
    fn is_poor(&self, list: &Shortlist, router: &Router, cut_off_m: f64) -> bool {
        let usual_s = cut_off_m / (router.top_speed_mps() * USUAL_SHARE_OF_TOP_SPEED);
        let is_detour = |best: &Candidate| best.eta.saturating_sub(DETOUR).as_secs_f64() > usual_s;
        list.candidates.len() < FEW.min(self.settings.candidates)
            || (self.settings.levers().road_etas && list.candidates.iter().all(is_detour))
    }

    /// The nearest `limit` free cars that suit the ride, and as many that are about to be free.
    pub(crate) fn search(&mut self, target: Target<'_>, limit: usize) -> Found {
        let Self { fleet, settings, now, .. } = *self;
        let centre = target.position();
        let radius_m = target.router.top_speed_mps() * settings.longest_pickup.as_secs_f64();
        let query =
            NearQuery::available(centre, radius_m, limit, Some(target.needs.vehicle.clone()));
        let mut passed_over = Shortlist::default();
        let suits = |car: Car<'_>| {
            let objection = target.objection_to(car);
            objection
                .inspect(|&reason| {
                    passed_over.leave_out(car.driver, centre.distance_m(car.live.position), reason)
                })
                .is_none()
        };
        let mut last_m = 0.0;
        let mut cars = fleet.search(
            &NearQuery { fresh_only: false, ..query },
            now,
            suits,
            |car, distance_m| {
                last_m = distance_m;
                self.pool.add(car, None, settings, now)
            },
        );
        let cut_off_m = (cars.len() == limit).then_some(last_m);
        if let Some(finishing) = self.finishing {
            let suits = |driver: &DriverId, trip: &Trip| {
                let is_open = |car: Car<'_>| {
                    car.duty.finishing == Some(trip.drop_off) && target.objection_to(car).is_none()
                };
                trip.vehicle == *target.needs.vehicle
                    && fleet.with_car(driver, now, is_open) == Some(true)
            };
            for (driver, trip) in finishing.ending_near(centre, radius_m, limit, suits) {
                cars.extend(
                    fleet
                        .with_car(driver, now, |car| self.pool.add(car, Some(trip), settings, now)),
                );
            }
        }
        Found { cars, left_out: passed_over.left_out, cut_off_m }
    }

    pub(crate) fn rank(
        &self,
        target: Target<'_>,
        cars: Vec<usize>,
        left_out: Vec<LeftOut>,
    ) -> Shortlist {
        let mut list =
            Shortlist { candidates: Vec::with_capacity(cars.len()), left_out, queue: None };
        cars.into_iter().for_each(|car| self.consider(target, car, &mut list));
        list.candidates.sort_by_key(|candidate| candidate.cost);
        self.put_timed_out_last(target, &mut list);
        list
    }

    /// The first `limit` drivers in a queue who could take the ride.
    pub(crate) fn shortlist_from_queue(
        &mut self,
        target: Target<'_>,
        zone: &ZoneId,
        limit: usize,
    ) -> Shortlist {
        let Self { fleet, settings, queues, now, .. } = *self;
        let mut list = Shortlist { queue: Some(zone.clone()), ..Shortlist::default() };
        for driver in queues.line(zone) {
            let pooled = fleet.with_car(driver, now, |car| {
                if car.duty.state != DriverState::Available
                    || car.duty.vehicle != *target.needs.vehicle
                {
                    return None;
                }
                let Some(reason) = target.objection_to(car) else {
                    return Some(self.pool.add(car, None, settings, now));
                };
                list.leave_out(driver, target.position().distance_m(car.live.position), reason);
                None
            });
            pooled.flatten().inspect(|&car| self.consider(target, car, &mut list));
            if list.candidates.len() >= limit {
                break;
            }
        }
        self.put_timed_out_last(target, &mut list);
        list
    }

    /// Adds the car to the list's candidates, or to those left out.
    fn consider(&self, target: Target<'_>, car: usize, list: &mut Shortlist) {
        let pooled = &self.pool.cars[car];
        match self.judge(target, car) {
            Ok(candidate) => list.candidates.push(candidate),
            Err(_) if list.left_out.len() >= EXPLAINED => {}
            Err(reason) => {
                list.leave_out(&pooled.driver, target.position().distance_m(pooled.origin), reason)
            }
        }
    }

    pub(crate) fn judge(&self, target: Target<'_>, car: usize) -> Result<Candidate, Exclusion> {
        let (settings, pooled) = (self.settings, &self.pool.cars[car]);
        if let Some(bar) = target.bar_on(&pooled.driver) {
            return Err(bar);
        }
        let start = pooled.start(target.router, self.now).ok_or(Exclusion::NoRoute)?;
        let drive = target
            .router
            .duration_between(&start.departure, target.arrival)
            .ok_or(Exclusion::NoRoute)?
            + start.to_road;
        let eta = start.free_in.unwrap_or_default() + drive;
        if eta > settings.longest_pickup {
            return Err(Exclusion::TooFar);
        }
        let distance_m = target.position().distance_m(pooled.origin);
        let cost = if settings.levers().road_etas {
            cost::of_pickup_s(start.free_in.unwrap_or_default(), drive, settings)
        } else {
            distance_m
        };
        let protection = if self.queues.holds(&pooled.driver) {
            settings.queues.protection
        } else {
            Duration::ZERO
        };
        let cost = 1000.0 * (cost + pooled.handicap_s + protection.as_secs_f64());
        Ok(Candidate { car, distance_m, eta, free_in: start.free_in, cost: cost as u32 })
    }

    /// A driver who let this ride's offer expire is asked again only when there is nobody else.
    fn put_timed_out_last(&self, target: Target<'_>, list: &mut Shortlist) {
        let driver = |candidate: &Candidate| &self.pool.cars[candidate.car].driver;
        let has_timed_out = |candidate: &Candidate| target.timed_out.contains(driver(candidate));
        if !target.timed_out.is_empty() && !list.candidates.iter().all(has_timed_out) {
            let silent: Vec<_> =
                list.candidates.extract_if(.., |candidate| has_timed_out(candidate)).collect();
            for candidate in silent {
                list.leave_out(driver(&candidate), candidate.distance_m, Exclusion::TimedOut);
            }
        }
    }
}
