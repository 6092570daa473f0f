//! How well riders were served, period by period.

use std::collections::BTreeMap;
use std::time::Duration;

use pothik_rides::RideStatus;
use pothik_units::Timestamp;

use crate::ports::ServiceTally;
use crate::{City, CityResult};

/// Of the rides wanted in one period.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ServiceLevel {
    pub booked: u64,
    /// Picked up.
    pub served: u64,
    /// No driver was found.
    pub lost: u64,
    /// Before the pickup.
    pub cancelled: u64,
    /// Of completed trips, in minor units.
    pub fares: i64,
    rides_by_wait_s: BTreeMap<u32, u64>,
}

impl ServiceLevel {
    fn add(&mut self, &ServiceTally { group, rides, charged }: &ServiceTally) {
        self.booked += rides;
        match group.status {
            _ if group.is_picked_up => self.served += rides,
            RideStatus::NoDriver => self.lost += rides,
            RideStatus::Cancelled => self.cancelled += rides,
            _ => {}
        }
        if matches!(group.status, RideStatus::Completed | RideStatus::Paid) {
            self.fares += charged;
        }
        if let Some(wait_s) = group.wait_s {
            *self.rides_by_wait_s.entry(wait_s).or_default() += rides;
        }
    }

    pub fn match_rate(&self) -> Option<f64> {
        let decided = self.served + self.lost;
        (decided > 0).then(|| self.served as f64 / decided as f64)
    }

    fn waits(&self) -> u64 {
        self.rides_by_wait_s.values().sum()
    }

    pub fn wait_mean_s(&self) -> Option<f64> {
        let sum_s: u64 =
            self.rides_by_wait_s.iter().map(|(&wait_s, rides)| u64::from(wait_s) * rides).sum();
        (self.waits() > 0).then(|| sum_s as f64 / self.waits() as f64)
    }

    /// The shortest wait that nine in ten did not exceed.
    pub fn wait_p90_s(&self) -> Option<u32> {
        let (rank, mut passed) = ((self.waits() * 9).div_ceil(10), 0);
        self.rides_by_wait_s.iter().find_map(|(&wait_s, rides)| {
            passed += rides;
            (passed >= rank).then_some(wait_s)
        })
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl City {
    /// The whole, and each period from one of the rising `borders` to the next.
    pub async fn service_levels(
        &self,
        borders: &[Timestamp],
    ) -> CityResult<(ServiceLevel, Vec<ServiceLevel>)> {
        let &[start, .., end] = borders else { return Ok(Default::default()) };
        // Periods differ in length when the clocks change, so the store counts in slots that fit them all.
        let offsets_ms = borders.iter().map(|border| border.since(start).as_millis() as u64);
        let slot = Duration::from_millis(offsets_ms.fold(0, greatest_common_divisor).max(1));
        let (mut total, mut periods) =
            (ServiceLevel::default(), vec![ServiceLevel::default(); borders.len() - 1]);
        for tally in self.store().overviews().service_tallies(start..end, slot).await? {
            let at = start + slot * tally.group.slot;
            periods[borders.partition_point(|border| *border <= at) - 1].add(&tally);
            total.add(&tally);
        }
        Ok((total, periods))
    }
}
