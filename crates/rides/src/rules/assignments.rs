//! Giving a ride to a driver, and taking it away.

use std::time::Duration;

use pothik_units::{DriverId, RideId, Timestamp};

use super::{check_version, illegal};
use crate::decision::Decision;
use crate::{
    Assignment, AssignmentEnd, EventKind, Halt, OfferState, Papers, Refusal, RideStatus, Slot,
};

impl Decision<'_> {
    /// Queues the ride when the driver is on another. With no `free_at`, it then waits however long that takes.
    pub(super) fn assign(
        &mut self,
        id: &RideId,
        driver_id: &DriverId,
        pickup_eta: Option<Duration>,
        free_at: Option<Timestamp>,
    ) -> Result<(), Halt> {
        let (now, grace) = (self.now, self.settings.rides.overrun_grace);
        let Some(driver) = self.find_driver(driver_id)? else {
            return Err(Refusal::DriverNotFound { driver: driver_id.clone() }.into());
        };
        let is_queued = driver.work.current.is_some();
        let assignment = Assignment {
            driver: driver_id.clone(),
            vehicle: driver.profile.vehicle.id.clone(),
            slot: if is_queued { Slot::Next } else { Slot::Current },
            assigned_at: now,
            current_at: (!is_queued).then_some(now),
            overrun_at: free_at.filter(|_| is_queued).map(|free_at| free_at.max(now) + grace),
            ended: None,
            papers: None,
        };
        let ride = self.ride(id)?;
        ride.status = RideStatus::Accepted;
        (ride.promised_pickup_at, ride.risk) =
            (pickup_eta.map(|eta| now + eta).max(ride.pickup_at), None);
        ride.add_assignment(assignment)?;
        self.record(
            if is_queued { EventKind::Queued } else { EventKind::Assigned },
            id,
            Some(driver_id),
            None,
        )
    }

    pub(super) fn assign_by_hand(
        &mut self,
        id: &RideId,
        driver_id: &DriverId,
        seen_version: Option<u64>,
        pickup_eta: Option<Duration>,
    ) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        let holder = ride.live_assignment().map(|assignment| assignment.driver.clone());
        if holder.as_ref() == Some(driver_id) {
            return Ok(());
        }
        check_version(ride, seen_version)?;
        if ride.status.has_ended() || ride.status == RideStatus::OnTrip {
            return illegal(ride);
        }
        let (needs, is_for_later) = (ride.needs.clone(), ride.status == RideStatus::Requested);
        self.driver(driver_id)?.check_approved()?;
        if is_for_later {
            return self.reserve(id, driver_id);
        }
        self.withdraw_offer_to(driver_id)?;
        let driver = self.driver(driver_id)?;
        if !driver.profile.vehicle.meets(&needs) {
            return Err(Refusal::VehicleUnsuitable { driver: driver_id.clone() }.into());
        }
        let has_room = driver.work.current.is_none() || driver.finishing().is_some();
        if !driver.online || !has_room {
            return Err(Refusal::DriverUnavailable { driver: driver_id.clone() }.into());
        }
        self.close_offers(id, OfferState::Withdrawn, |_| true)?;
        self.take_from_driver(id, AssignmentEnd::Reassigned)?;
        self.assign(id, driver_id, pickup_eta, None)
    }

    pub(super) fn unassign(&mut self, id: &RideId, seen_version: Option<u64>) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        if ride.status.has_ended() || ride.status == RideStatus::OnTrip {
            return illegal(ride);
        }
        if ride.live_assignment().is_some() {
            check_version(ride, seen_version)?;
        }
        self.take_from_driver(id, AssignmentEnd::Reassigned)
    }

    /// From whoever has claimed or accepted it, if anyone has.
    pub(super) fn take_from_driver(
        &mut self,
        id: &RideId,
        reason: AssignmentEnd,
    ) -> Result<(), Halt> {
        match self.ride(id)?.status {
            RideStatus::Accepted | RideStatus::Arrived => self.return_to_matching(id, reason),
            _ => self.unreserve(id, reason),
        }
    }

    /// Starts a whole new search, since the rider is not at fault.
    pub(super) fn return_to_matching(
        &mut self,
        id: &RideId,
        reason: AssignmentEnd,
    ) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings.rides);
        let ride = self.ride(id)?;
        ride.begin_search(settings, now);
        ride.clocks.no_show_from = None;
        (ride.stop_steps, ride.arrived_at, ride.promised_pickup_at) = (0, None, None);
        self.end_assignment(id, reason, now, EventKind::Unassigned)
    }

    /// Ends the live assignment, if any, records `kind`, and moves the driver on to their queued ride.
    pub(super) fn end_assignment(
        &mut self,
        id: &RideId,
        reason: AssignmentEnd,
        ended_at: Timestamp,
        kind: EventKind,
    ) -> Result<(), Halt> {
        let Some(assignment) =
            self.ride(id)?.assignments.last_mut().filter(|last| last.ended.is_none())
        else {
            return self.record(kind, id, None, None);
        };
        assignment.ended = Some((ended_at, reason));
        let driver_id = assignment.driver.clone();
        let papers = self.find_driver(&driver_id)?.map(|driver| Papers {
            plate: driver.profile.vehicle.plate.clone(),
            tax_number: driver.profile.tax_number.clone(),
        });
        let ride = self.ride(id)?;
        if let Some(assignment) = ride.assignments.last_mut().filter(|_| ride.status.has_ended()) {
            assignment.papers = papers.map(Box::new);
        }
        self.record(kind, id, Some(&driver_id), None)?;
        let free = self.find_driver(&driver_id)?.filter(|driver| driver.work.current.is_none());
        let Some(driver) = free else { return Ok(()) };
        let Some(next) = driver.work.next.clone() else {
            let is_done = driver.last_ride && reason == AssignmentEnd::Completed;
            let must_stop = driver.check_approved().is_err();
            return if is_done || must_stop { self.go_offline(&driver_id) } else { Ok(()) };
        };
        if let Some(queued) = self.ride(&next)?.assignments.last_mut() {
            (queued.slot, queued.current_at) =
                (Slot::Current, Some(ended_at.max(queued.assigned_at)));
        }
        self.record(EventKind::Assigned, &next, Some(&driver_id), None)
    }
}
