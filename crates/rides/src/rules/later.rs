//! Rides booked ahead: claiming them, watching over them, and releasing them to matching.

use std::time::Duration;

use pothik_units::{DriverId, RideId};

use super::illegal;
use crate::decision::Decision;
use crate::{
    Assignment, AssignmentEnd, EventKind, Halt, MAX_CLAIMS, Refusal, Reservation, RideStatus, Risk,
    Slot,
};

/// Before this, where the cars are says nothing about a pickup.
const WARN_WITHIN: Duration = Duration::from_mins(30);
const LATE_AFTER: Duration = Duration::from_mins(2);

impl Decision<'_> {
    pub(super) fn claim(&mut self, id: &RideId, driver_id: &DriverId) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings);
        let ride = self.ride(id)?;
        if ride.driver() == Some(driver_id) && !ride.status.has_ended() {
            return Ok(());
        }
        let Some(wanted) = Reservation::of(ride) else { return Err(Refusal::RideNotFound.into()) };
        if !ride.is_open_to_claims() {
            return Err(Refusal::BookingGone.into());
        }
        let driver = self.driver(driver_id)?;
        driver.check_approved()?;
        if driver.is_over_debt_limit(settings.driver_debt_limit()) {
            return Err(Refusal::DriverInDebt.into());
        }
        let work = driver.work.clone();
        let mut others = work.reserved;
        for held in work
            .current
            .map(|current| current.id)
            .into_iter()
            .chain(work.next)
            .chain(work.offer.map(|offer| offer.ride))
        {
            others.push(Reservation::under_way(self.ride(&held)?, now));
        }
        if let Some(other) = others.iter().find(|other| other.clashes_with(&wanted, settings.rides))
        {
            return Err(Refusal::BookingClash { ride: other.ride.clone() }.into());
        }
        self.reserve(id, driver_id)
    }

    /// In place of any driver who has claimed it.
    pub(super) fn reserve(&mut self, id: &RideId, driver_id: &DriverId) -> Result<(), Halt> {
        let (now, needs) = (self.now, self.ride(id)?.needs.clone());
        let driver = self.driver(driver_id)?;
        if !driver.profile.vehicle.meets(&needs) {
            return Err(Refusal::VehicleUnsuitable { driver: driver_id.clone() }.into());
        }
        if driver.work.reserved.len() >= MAX_CLAIMS {
            return Err(Refusal::TooManyBookings.into());
        }
        let vehicle = driver.profile.vehicle.id.clone();
        self.unreserve(id, AssignmentEnd::Reassigned)?;
        let ride = self.ride(id)?;
        ride.risk = None;
        ride.add_assignment(Assignment {
            driver: driver_id.clone(),
            vehicle,
            slot: Slot::Reserved,
            assigned_at: now,
            current_at: None,
            overrun_at: None,
            ended: None,
            papers: None,
        })?;
        self.record(EventKind::Reserved, id, Some(driver_id), None)
    }

    pub(super) fn unreserve(&mut self, id: &RideId, reason: AssignmentEnd) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        if ride.status == RideStatus::Requested && ride.live_assignment().is_some() {
            self.end_assignment(id, reason, self.now, EventKind::Unreserved)?;
        }
        Ok(())
    }

    /// `pickup_eta` is of the ride's own driver, or else of the best free car.
    pub(super) fn review(
        &mut self,
        id: &RideId,
        driver_id: Option<&DriverId>,
        pickup_eta: Option<Duration>,
        longest_pickup: Duration,
    ) -> Result<(), Halt> {
        let (now, margin) = (self.now, self.settings.rides.release_margin);
        let ride = self.ride(id)?;
        let Some(pickup_at) = ride.pickup_at.filter(|_| ride.driver() == driver_id) else {
            return Ok(());
        };
        let (status, is_card_stuck, left) =
            (ride.status, ride.bill.is_card_stuck(), pickup_at.since(now));
        let is_offline = match driver_id {
            Some(driver) => self.find_driver(driver)?.is_none_or(|driver| !driver.online),
            None => false,
        };
        let pickup_eta = pickup_eta.filter(|_| !is_offline);
        let risk = match status {
            RideStatus::Requested if left <= pickup_eta.unwrap_or(longest_pickup) + margin => {
                return self.release(id, pickup_eta);
            }
            RideStatus::Requested if left > WARN_WITHIN || pickup_eta.is_some() => None,
            RideStatus::Requested if driver_id.is_some() => Some(Risk::DriverOffline),
            RideStatus::Requested => Some(Risk::NoCarNear),
            RideStatus::Matching if is_card_stuck => Some(Risk::Payment),
            RideStatus::Matching => {
                pickup_eta.is_none_or(|eta| left <= eta + margin / 2).then_some(Risk::NoDriverYet)
            }
            RideStatus::Accepted => match pickup_eta {
                None => Some(Risk::DriverOffline),
                Some(eta) => (now + eta > pickup_at + LATE_AFTER).then_some(Risk::DriverLate),
            },
            _ => return Ok(()),
        };
        let ride = self.ride(id)?;
        // Cars come and go, so the other warnings stand until a driver takes the ride or arrives.
        let can_clear = matches!(ride.risk, Some(Risk::DriverOffline | Risk::Payment));
        if risk != ride.risk && (risk.is_some() || can_clear) {
            ride.risk = risk;
            self.record(
                if risk.is_some() { EventKind::AtRisk } else { EventKind::RiskCleared },
                id,
                None,
                None,
            )?;
        }
        Ok(())
    }

    /// To the driver who claimed it if they can go now, and otherwise to matching.
    pub(super) fn release(
        &mut self,
        id: &RideId,
        pickup_eta: Option<Duration>,
    ) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings.rides);
        let ride = self.ride(id)?;
        let (Some(pickup_at), RideStatus::Requested) = (ride.pickup_at, ride.status) else {
            return illegal(ride);
        };
        let claimant = ride.driver().cloned();
        let mut taker = None;
        if let Some(driver_id) = claimant {
            let driver = self.driver(&driver_id)?;
            let is_on_last_leg =
                driver.work.current.as_ref().is_none_or(|ride| ride.last_leg_to.is_some());
            if driver.online && is_on_last_leg && driver.work.next.is_none() {
                self.withdraw_offer_to(&driver_id)?;
                taker = Some(driver_id);
            } else {
                self.unreserve(id, AssignmentEnd::ClaimLapsed)?;
            }
        }
        self.ride(id)?.begin_search(settings, now);
        self.end_assignment(id, AssignmentEnd::Released, now, EventKind::Released)?;
        let free_by = pickup_at - settings.overrun_grace;
        taker.map_or(Ok(()), |driver| self.assign(id, &driver, pickup_eta, Some(free_by)))
    }
}
