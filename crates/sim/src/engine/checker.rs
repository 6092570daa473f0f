//! Counts double assignments from the city's events alone. It trusts no rule, row or index.

use pothik_rides::{Event, EventKind};
use pothik_units::{DriverId, RideId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Checker {
    /// Each driver's rides, with whether each is queued behind another.
    held: FxHashMap<DriverId, Vec<(RideId, bool)>>,
    holders: FxHashMap<RideId, Vec<DriverId>>,
    pub double_assignments: u64,
}

impl Checker {
    pub(super) fn observe(&mut self, event: &Event) {
        let (Some(mark), Some(driver)) = (&event.ride, &event.driver) else { return };
        let ride = &mark.id;
        match event.kind {
            EventKind::Assigned | EventKind::Queued => {
                self.release(driver, ride);
                let is_queued = event.kind == EventKind::Queued;
                let held = self.held.entry(driver.clone()).or_default();
                let holders = self.holders.entry(ride.clone()).or_default();
                let is_slot_taken = held.iter().any(|(_, other)| *other == is_queued);
                self.double_assignments += u64::from(is_slot_taken || !holders.is_empty());
                held.push((ride.clone(), is_queued));
                holders.push(driver.clone());
            }
            EventKind::Unassigned | EventKind::Completed | EventKind::Cancelled => {
                self.release(driver, ride);
            }
            _ => {}
        }
    }

    fn release(&mut self, driver: &DriverId, ride: &RideId) {
        if let Some(held) = self.held.get_mut(driver) {
            held.retain(|(other, _)| other != ride);
        }
        if let Some(mut holders) = self.holders.remove(ride) {
            holders.retain(|other| other != driver);
            self.holders.extend((!holders.is_empty()).then(|| (ride.clone(), holders)));
        }
    }
}
