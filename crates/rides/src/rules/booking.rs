//! How a ride begins, and how it ends without a trip.

use pothik_units::{DriverId, RideId, Timestamp};

use super::{check_version, illegal};
use crate::decision::Decision;
use crate::{
    AssignmentEnd, Caller, CancelledBy, Event, EventKind, Halt, OfferState, Outcome, PaymentMethod,
    PaymentStatus, Quote, Refusal, Ride, RideMark, RideSettings, RideStatus,
};

/// Unique indexes, not this function, keep a quote to one ride and a rider to one active ride.
pub fn book(
    id: RideId,
    quote: Quote,
    payment: PaymentMethod,
    settings: &RideSettings,
    now: Timestamp,
) -> Result<Outcome, Refusal> {
    if now >= quote.expires_at {
        return Err(Refusal::QuoteExpired);
    }
    let mark = RideMark { id: id.clone(), sequence: 1, status: RideStatus::Matching };
    let ride = Ride {
        id,
        version: 1,
        status: mark.status,
        rider: Some(quote.rider),
        quote: Some(quote.id),
        needs: quote.needs,
        stops: quote.stops,
        stop_steps: 0,
        price: quote.price,
        fare: None,
        payment,
        payment_status: PaymentStatus::Pending,
        booked_at: now,
        search_ends_at: now + settings.search_timeout,
        promised_pickup_at: None,
        arrived_at: None,
        started_at: None,
        ended_at: None,
        cancelled_by: None,
        offers: Vec::new(),
        assignments: Vec::new(),
        last_event: mark.sequence,
    };
    let booked = Event {
        kind: EventKind::Booked,
        at: now,
        ride: Some(mark),
        offer: None,
        driver: None,
        driver_version: None,
    };
    Ok(Outcome { rides: vec![ride], drivers: Vec::new(), events: vec![booked] })
}

impl Decision<'_> {
    pub(super) fn cancel(
        &mut self,
        id: &RideId,
        caller: &Caller,
        seen_version: Option<u64>,
    ) -> Result<(), Halt> {
        let by = match caller {
            Caller::Driver(driver) => return self.drop_ride(id, driver),
            Caller::Rider(_) => CancelledBy::Rider,
            Caller::Staff(_) => CancelledBy::Staff,
        };
        let now = self.now;
        let ride = self.ride(id)?;
        if !ride.is_visible_to(caller) {
            return Err(Refusal::RideNotFound.into());
        }
        if ride.status == RideStatus::Cancelled {
            return Ok(());
        }
        check_version(ride, seen_version)?;
        if !ride.status.is_active()
            || (ride.status == RideStatus::OnTrip && by == CancelledBy::Rider)
        {
            return illegal(ride);
        }
        self.close_offers(id, OfferState::Withdrawn, |_| true)?;
        let ride = self.ride(id)?;
        ride.cancelled_by = Some(by);
        end_unserved(ride, RideStatus::Cancelled, now);
        self.end_assignment(id, AssignmentEnd::RideCancelled, now, EventKind::Cancelled)
    }

    /// A driver's cancel sends the ride back to matching.
    fn drop_ride(&mut self, id: &RideId, driver: &DriverId) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        if ride.driver() != Some(driver) {
            let is_repeat =
                ride.unassigned_from(AssignmentEnd::DriverCancelled).any(|other| other == driver);
            return if is_repeat { Ok(()) } else { Err(Refusal::RideNotFound.into()) };
        }
        match ride.status {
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
            Ok(())
        } else if ride.is_queued() {
            self.return_to_matching(id, AssignmentEnd::Overrun)
        } else {
            end_unserved(ride, RideStatus::NoDriver, now);
            self.record(EventKind::NoDriver, id, None, None)
        }
    }
}

fn end_unserved(ride: &mut Ride, status: RideStatus, now: Timestamp) {
    ride.status = status;
    ride.payment_status = PaymentStatus::NotDue;
    ride.ended_at = Some(now);
}
