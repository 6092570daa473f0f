//! When and where the drivers on trips will be free.

use std::time::Duration;

use pothik_fleet::{Car, Fleet, LivePosition};
use pothik_geo::Position;
use pothik_roads::{Arrival, Departure, Roads, Router};
use pothik_units::{DriverId, Timestamp, VehicleClass};
use rustc_hash::FxHashMap;

use crate::DispatchSettings;
use crate::pool::{STOP_SNAP_M, departure_of};

const SWEEP_EVERY: Duration = Duration::from_secs(6);
/// A car this near its drop-off is there, though a noisy fix may put it past it on a one-way street.
const ARRIVED_WITHIN_M: f64 = 40.0;
/// A stop that has run over is still not over.
const SOONEST: Duration = Duration::from_secs(5);

/// The last leg of one trip.
#[derive(Debug)]
pub(crate) struct Trip {
    pub vehicle: VehicleClass,
    pub drop_off: Position,
    /// `None` when no road leads there.
    pub free_at: Option<Timestamp>,
    /// The ways to the drop-off and on from it.
    ends: Option<(Arrival, Departure)>,
    metric_id: u64,
    arrived_at: Option<Timestamp>,
    check_at: Timestamp,
    seen_at: Timestamp,
}

#[derive(Debug, Default)]
pub(crate) struct Finishing {
    trips: FxHashMap<DriverId, Trip>,
    swept_at: Option<Timestamp>,
}

impl Trip {
    fn new(router: &Router, drop_off: Position, now: Timestamp) -> Self {
        let point = router.snap_stop(drop_off, STOP_SNAP_M);
        Self {
            vehicle: router.class().clone(),
            drop_off,
            free_at: None,
            ends: point.map(|point| (router.arrival(&point), router.departure(&point))),
            metric_id: router.metric_id(),
            arrived_at: None,
            check_at: now,
            seen_at: now,
        }
    }

    pub(crate) fn onward(&self) -> Option<&Departure> {
        self.ends.as_ref().map(|(_, departure)| departure)
    }

    /// How long the trip should still take, the stop at its end included.
    pub(crate) fn free_in(
        &self,
        router: &Router,
        live: LivePosition,
        settings: &DispatchSettings,
        now: Timestamp,
    ) -> Option<Duration> {
        let arrives_at = match self.arrived_at {
            Some(arrived_at) => arrived_at,
            None if self.is_at_end(live) => live.at,
            None => {
                live.at
                    + router
                        .duration_between(&departure_of(router, live)?, &self.ends.as_ref()?.0)?
            }
        };
        Some((arrives_at + settings.drop_off).since(now).max(SOONEST))
    }

    fn is_at_end(&self, live: LivePosition) -> bool {
        self.ends.as_ref().is_some_and(|(arrival, _)| {
            arrival.point().position().distance_m(live.position) < ARRIVED_WITHIN_M
        })
    }
}

impl Finishing {
    /// The car's trip, if it may end soon enough for a back-to-back offer.
    pub(crate) fn ending_soon(
        &self,
        car: Car<'_>,
        settings: &DispatchSettings,
        now: Timestamp,
    ) -> Option<&Trip> {
        self.trips.get(car.driver).filter(|trip| {
            car.duty.finishing == Some(trip.drop_off)
                && trip.free_at.is_some_and(|free_at| free_at <= now + settings.back_to_back_within)
        })
    }

    pub(crate) fn trips(&self) -> impl Iterator<Item = &Trip> {
        self.trips.values()
    }

    /// Works the ends of trips out again: seldom while they are far off, then at every sweep.
    pub(crate) fn sweep(
        &mut self,
        fleet: &Fleet,
        roads: &Roads,
        settings: &DispatchSettings,
        now: Timestamp,
    ) {
        if self.swept_at.is_some_and(|swept_at| (swept_at..swept_at + SWEEP_EVERY).contains(&now)) {
            return;
        }
        self.swept_at = Some(now);
        let routers = roads.routers();
        let mut due = Vec::new();
        fleet.for_each_car(now, |car| {
            let Some(drop_off) = car.duty.finishing else { return };
            let Some(router) = routers.iter().find(|router| *router.class() == car.duty.vehicle)
            else {
                return;
            };
            let known = self.trips.get_mut(car.driver);
            match known.filter(|trip| trip.drop_off == drop_off && now < trip.check_at) {
                Some(trip) => trip.seen_at = now,
                None => due.push((car.driver.clone(), router, car.live, drop_off)),
            }
        });
        for (driver, router, live, drop_off) in due {
            let trip = self.trips.entry(driver).or_insert_with(|| Trip::new(router, drop_off, now));
            if trip.drop_off != drop_off || trip.metric_id != router.metric_id() {
                *trip = Trip::new(router, drop_off, now);
            }
            trip.arrived_at = trip.is_at_end(live).then(|| trip.arrived_at.unwrap_or(live.at));
            let free_in = trip.free_in(router, live, settings, now);
            trip.free_at = free_in.map(|free_in| now + free_in);
            let slack = free_in.unwrap_or_default().saturating_sub(settings.back_to_back_within);
            (trip.check_at, trip.seen_at) = (now + slack / 2, now);
        }
        self.trips.retain(|_, trip| trip.seen_at == now);
    }
}
