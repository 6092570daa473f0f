//! What a run leaves behind, and the figures drawn from it.

use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{Currency, Timestamp};
use serde::Serialize;

/// What a lost rider counts as in the score.
pub const LOST_RIDER_WAIT: Duration = Duration::from_secs(600);

/// One policy with one fleet, over the whole demand.
#[derive(Clone, Debug)]
pub struct Run {
    pub policy: String,
    pub currency: Currency,
    /// One for each request, in the order of booking.
    pub riders: Vec<RiderResult>,
    pub cars: Vec<CarResult>,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiderResult {
    pub pickup: Position,
    pub booked_at: Timestamp,
    /// From booking to the car's arrival.
    pub wait: Result<Duration, Loss>,
}

/// Why a rider was not picked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The city would not take the booking, as in a no-pickup zone.
    Refused,
    NoDriver,
    GaveUp,
}

impl RiderResult {
    pub(crate) fn score_s(&self) -> f64 {
        self.wait.unwrap_or(LOST_RIDER_WAIT).as_secs_f64()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CarResult {
    pub to_pickup_m: f64,
    pub repositioning_m: f64,
    pub with_rider_m: f64,
    pub earned_minor_units: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Times that a driver held two trips, or a ride two drivers.
    pub double_assignments: u64,
    /// What `pothik verify` would find in the run's store.
    pub invariant_breaches: u64,
    pub offers: u64,
    /// Rides that were queued behind a running trip.
    pub back_to_back: u64,
    /// Rides that went back to matching after a driver had accepted.
    pub reassigned: u64,
    pub moves_followed: u64,
    pub fixes: u64,
}

/// A run as `pothik sim --json` prints it. Waits are of served riders, and null when there are none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub policy: String,
    pub fleet: usize,
    pub served: usize,
    pub lost: usize,
    pub served_share: f64,
    pub wait_mean_s: Option<f64>,
    pub wait_p50_s: Option<f64>,
    pub wait_p90_s: Option<f64>,
    pub score_s: f64,
    /// Driven with nobody aboard: to pickups, and repositioning.
    pub empty_km: f64,
    pub repositioning_km: f64,
    pub with_rider_km: f64,
    pub lost_no_driver: usize,
    pub lost_gave_up: usize,
    pub lost_refused: usize,
    /// In minor units.
    pub fares: i64,
    pub currency: Currency,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Run {
    pub fn summary(&self) -> Summary {
        let waits_s = self.sorted_waits_s();
        let requests = self.riders.len();
        let lost_to = |loss| self.riders.iter().filter(|rider| rider.wait == Err(loss)).count();
        let km = |metres: fn(&CarResult) -> f64| {
            rounded(self.cars.iter().map(metres).sum::<f64>() / 1000.0, 1)
        };
        let seconds = |figure: Option<f64>| figure.map(|figure| rounded(figure, 2));
        Summary {
            policy: self.policy.clone(),
            fleet: self.cars.len(),
            served: waits_s.len(),
            lost: requests - waits_s.len(),
            served_share: rounded(waits_s.len() as f64 / requests.max(1) as f64, 4),
            wait_mean_s: seconds(mean(waits_s.iter().copied())),
            wait_p50_s: seconds(quantile(&waits_s, 0.5)),
            wait_p90_s: seconds(quantile(&waits_s, 0.9)),
            score_s: seconds(mean(self.riders.iter().map(RiderResult::score_s))).unwrap_or(0.0),
            empty_km: km(|car| car.to_pickup_m + car.repositioning_m),
            repositioning_km: km(|car| car.repositioning_m),
            with_rider_km: km(|car| car.with_rider_m),
            lost_no_driver: lost_to(Loss::NoDriver),
            lost_gave_up: lost_to(Loss::GaveUp),
            lost_refused: lost_to(Loss::Refused),
            fares: self.cars.iter().map(|car| car.earned_minor_units).sum(),
            currency: self.currency,
            counts: self.counts,
        }
    }

    pub(crate) fn sorted_waits_s(&self) -> Vec<f64> {
        sorted(self.riders.iter().filter_map(|rider| Some(rider.wait.ok()?.as_secs_f64())))
    }

    /// In major units.
    pub(crate) fn sorted_earnings(&self) -> Vec<f64> {
        let per_major_unit = 10_f64.powi(self.currency.decimals() as i32);
        sorted(self.cars.iter().map(|car| car.earned_minor_units as f64 / per_major_unit))
    }
}

pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}

/// By nearest rank: the least value that `share` of them do not exceed.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    sorted.get(((sorted.len() as f64 * share).ceil() as usize).max(1) - 1).copied()
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) =
        values.into_iter().fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    // Adding zero turns the -0.0 of an empty sum into 0.0.
    (value * scale).round() / scale + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_rider_counts_in_the_score_but_not_in_the_wait() {
        let rider = |wait: Result<u64, Loss>| RiderResult {
            pickup: Position::wrapping(0.0, 0.0),
            booked_at: Timestamp::default(),
            wait: wait.map(Duration::from_secs),
        };
        let car = CarResult { to_pickup_m: 1200.0, repositioning_m: 300.0, ..CarResult::default() };
        let summary = Run {
            policy: "full".to_owned(),
            currency: "USD".parse().unwrap(),
            riders: [Ok(100), Err(Loss::NoDriver), Ok(700), Ok(40)].map(rider).to_vec(),
            cars: vec![car; 2],
            counts: Counts::default(),
        }
        .summary();
        assert_eq!((summary.served, summary.lost, summary.lost_no_driver), (3, 1, 1));
        assert_eq!((summary.wait_mean_s, summary.wait_p90_s), (Some(280.0), Some(700.0)));
        assert_eq!((summary.score_s, summary.empty_km), (360.0, 3.0));
    }
}
