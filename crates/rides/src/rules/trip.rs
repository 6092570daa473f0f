//! The driver's steps from the pickup to the drop-off.

use pothik_units::{DriverId, RideId, Timestamp};

use super::illegal;
use crate::decision::Decision;
use crate::{
    AssignmentEnd, EventKind, Halt, PaymentMethod, PaymentStatus, Refusal, Ride, RideStatus, Step,
};

impl Decision<'_> {
    pub(super) fn advance(
        &mut self,
        id: &RideId,
        driver: &DriverId,
        step: Step,
        occurred_at: Option<Timestamp>,
    ) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.ride(id)?;
        if ride.driver() != Some(driver) {
            return Err(Refusal::RideNotFound.into());
        }
        if ride.is_queued() {
            return Err(Refusal::RideQueued.into());
        }
        if ride.status == RideStatus::Cancelled {
            return illegal(ride);
        }
        // A step taken offline lies between the one before it and the present.
        let at = occurred_at.unwrap_or(now).min(now).max(last_step_at(ride));
        let (stop, is_departure) = match step {
            Step::Arrive { stop } => (stop, false),
            Step::Start { stop } => (stop, true),
            Step::Complete => return self.complete(id, driver, at),
        };
        // The drop-off is left by completing.
        if usize::from(stop) + usize::from(is_departure) >= ride.stops.len() {
            return Err(Refusal::NoSuchStop { stop }.into());
        }
        let steps = 2 * u32::from(stop) + 1 + u32::from(is_departure);
        if steps <= ride.stop_steps {
            return Ok(());
        }
        let kind = match (ride.status, stop, is_departure) {
            (RideStatus::Accepted, 0, false) => {
                (ride.status, ride.arrived_at) = (RideStatus::Arrived, Some(at));
                EventKind::Arrived
            }
            (RideStatus::Arrived, 0, true) => {
                (ride.status, ride.started_at) = (RideStatus::OnTrip, Some(at));
                EventKind::Started
            }
            (RideStatus::OnTrip, _, false) => EventKind::StopReached,
            (RideStatus::OnTrip, _, true) if steps == ride.stop_steps + 1 => EventKind::StopLeft,
            _ => return illegal(ride),
        };
        ride.stop_steps = steps;
        self.record(kind, id, Some(driver), None)
    }

    fn complete(&mut self, id: &RideId, driver_id: &DriverId, at: Timestamp) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        match ride.status {
            RideStatus::OnTrip => {}
            RideStatus::Completed | RideStatus::Paid => return Ok(()),
            _ => return illegal(ride),
        }
        (ride.status, ride.ended_at) = (RideStatus::Completed, Some(at));
        ride.fare = Some(ride.price.fare.clone());
        self.end_assignment(id, AssignmentEnd::Completed, at, EventKind::Completed)?;

        let ride = self.ride(id)?;
        match ride.payment {
            // The driver has the money in hand on completing.
            PaymentMethod::Cash => {
                (ride.status, ride.payment_status) = (RideStatus::Paid, PaymentStatus::Paid)
            }
        }
        self.record(EventKind::Paid, id, Some(driver_id), None)?;

        if self
            .find_driver(driver_id)?
            .is_some_and(|driver| driver.last_ride && driver.work.current.is_none())
        {
            self.go_offline(driver_id)?;
        }
        Ok(())
    }
}

fn last_step_at(ride: &Ride) -> Timestamp {
    let assigned_at = ride.assignments.last().and_then(|assignment| assignment.current_at);
    ride.started_at.or(ride.arrived_at).or(assigned_at).unwrap_or(ride.booked_at)
}
