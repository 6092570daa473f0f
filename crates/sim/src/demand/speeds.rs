//! Makes the map as slow as the city's traffic.

use std::ops::RangeInclusive;

use pothik_roads::{Leg, Roads, Router};

use super::{Demand, Request};
use crate::results::{quantile, sorted};

/// Shorter and longer trips are mostly a meter's mistakes.
const BELIEVABLE_TRIP_S: RangeInclusive<f64> = 60.0..=7200.0;
const BELIEVABLE_KMH: RangeInclusive<f64> = 2.0..=150.0;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "the trips' durations imply a median speed of {0:.1} km/h: check their unit, or set the \
     speed with --speed-kmh"
)]
pub struct ImplausibleSpeed(f64);

impl Demand {
    /// The mean speed of the median trip, on these roads. `None` when no trip goes anywhere.
    pub fn median_speed_kmh(&self, router: &Router) -> Option<f64> {
        self.median(router, |_, leg| Some(leg.distance_m / leg.duration.as_secs_f64() * 3.6))
    }

    /// Gives the median trip this mean speed. `router` is the one that `roads` holds now.
    pub fn scale_to_speed(&self, roads: &Roads, router: &Router, speed_kmh: f64) {
        if let Some(present_kmh) = self.median_speed_kmh(router) {
            roads.scale_speeds(roads.speed_factor() * speed_kmh / present_kmh);
        }
    }

    /// Makes half the trips take longer than they really did, and half less long. Returns false,
    /// and changes nothing, where the file gives no durations.
    pub fn scale_to_recorded(
        &self,
        roads: &Roads,
        router: &Router,
    ) -> Result<bool, ImplausibleSpeed> {
        let factor = self.median(router, |request, leg| {
            let recorded_s = request.recorded?.as_secs_f64();
            BELIEVABLE_TRIP_S.contains(&recorded_s).then(|| leg.duration.as_secs_f64() / recorded_s)
        });
        let Some((factor, present_kmh)) = factor.zip(self.median_speed_kmh(router)) else {
            return Ok(false);
        };
        if !BELIEVABLE_KMH.contains(&(present_kmh * factor)) {
            return Err(ImplausibleSpeed(present_kmh * factor));
        }
        roads.scale_speeds(roads.speed_factor() * factor);
        Ok(true)
    }

    fn median(
        &self,
        router: &Router,
        figure: impl Fn(&Request, Leg) -> Option<f64>,
    ) -> Option<f64> {
        let figures = self.requests.iter().filter_map(|request| {
            let leg = router.leg(&request.pickup.kerb, &request.dropoff.kerb)?;
            if leg.duration.is_zero() { None } else { figure(request, leg) }
        });
        quantile(&sorted(figures), 0.5)
    }
}
