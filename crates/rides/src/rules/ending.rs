//! How a ride ends without a trip, and what time alone does to it.

use pothik_units::{DriverId, RideId};

use super::{check_version, illegal};
use crate::decision::Decision;
use crate::{
    AssignmentEnd, Caller, CancelledBy, EventKind, Fare, Halt, OfferState, Refusal, RideStatus,
};

impl Decision<'_> {
    pub(super) fn cancel(
        &mut self,
        id: &RideId,
        caller: &Caller,
        seen_version: Option<u64>,
        staff_charge_fee: bool,
    ) -> Result<(), Halt> {
        let by = match caller {
            Caller::Driver(driver) => return self.drop_ride(id, driver),
            Caller::Rider(_) => CancelledBy::Rider,
            Caller::Staff(_) => CancelledBy::Staff,
        };
        let now = self.now;
        let ride = self.visible_ride(id, caller)?;
        if ride.status == RideStatus::Cancelled {
            return Ok(());
        }
        check_version(ride, seen_version)?;
        if ride.status.has_ended()
            || (ride.status == RideStatus::OnTrip && by == CancelledBy::Rider)
        {
            return illegal(ride);
        }
        let fee =
            ride.cancellation_fee(now).filter(|_| by == CancelledBy::Rider || staff_charge_fee);
        self.end_cancelled(id, by, fee)
    }

    pub(super) fn no_show(&mut self, id: &RideId, caller: &Caller) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.visible_ride(id, caller)?;
        if ride.cancelled_by == Some(CancelledBy::NoShow) {
            return Ok(());
        }
        match ride.clocks.no_show_from.filter(|_| ride.status == RideStatus::Arrived) {
            None => illegal(ride),
            Some(from) if now < from => Err(Refusal::NoShowTooSoon { from }.into()),
            Some(_) => {
                let fee = ride.price.no_show_fee();
                self.end_cancelled(id, CancelledBy::NoShow, fee)
            }
        }
    }

    fn end_cancelled(
        &mut self,
        id: &RideId,
        by: CancelledBy,
        fee: Option<Fare>,
    ) -> Result<(), Halt> {
        let now = self.now;
        self.close_offers(id, OfferState::Withdrawn, |_| true)?;
        let ride = self.ride(id)?;
        (ride.status, ride.ended_at, ride.cancelled_by) =
            (RideStatus::Cancelled, Some(now), Some(by));
        if let Some(fee) = fee {
            self.charge(id, fee)?;
        }
        self.end_assignment(id, AssignmentEnd::RideCancelled, now, EventKind::Cancelled)
    }

    /// A driver's cancel sends the ride back to matching, or gives up a claim on it.
    fn drop_ride(&mut self, id: &RideId, driver: &DriverId) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        if ride.driver() != Some(driver) {
            let is_repeat =
                ride.unassigned_from(AssignmentEnd::DriverCancelled).any(|other| other == driver);
            return if is_repeat { Ok(()) } else { Err(Refusal::RideNotFound.into()) };
        }
        match ride.status {
            RideStatus::Requested => self.unreserve(id, AssignmentEnd::DriverCancelled),
            RideStatus::Accepted | RideStatus::Arrived => {
                self.driver(driver)?.offers_answered += 1;
                self.return_to_matching(id, AssignmentEnd::DriverCancelled)
            }
            RideStatus::Cancelled => Ok(()),
            _ => illegal(ride),
        }
    }

    pub(super) fn expire(&mut self, id: &RideId) -> Result<(), Halt> {
        let now = self.now;
        self.close_offers(id, OfferState::Expired, |offer| offer.expires_at <= now)?;
        let ride = self.ride(id)?;
        if ride.deadline().is_none_or(|deadline| now < deadline) {
            return Ok(());
        }
        match ride.status {
            RideStatus::Requested => self.release(id, None),
            RideStatus::Accepted => self.return_to_matching(id, AssignmentEnd::Overrun),
            RideStatus::Matching if ride.bill.is_card_stuck() => {
                self.end_cancelled(id, CancelledBy::Payment, None)
            }
            RideStatus::Matching => {
                (ride.status, ride.ended_at) = (RideStatus::NoDriver, Some(now));
                self.record(EventKind::NoDriver, id, None, None)
            }
            // Metering needs the road map, so it comes as a command of its own.
            _ => Ok(()),
        }
    }
}
