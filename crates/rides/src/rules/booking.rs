//! How a ride begins. Unique indexes, not these rules, keep a quote to one ride and a rider to one active ride.

use pothik_units::{DriverId, RideId, Timestamp};

use crate::decision::Decision;
use crate::{
    Bill, Booking, Channel, Clocks, EventKind, Halt, Plan, Quote, Refusal, Ride, RideStatus, Step,
};

fn new_ride(id: &RideId, channel: Channel, plan: Plan, booking: &Booking, now: Timestamp) -> Ride {
    let payment = booking.payment.clone();
    Ride {
        id: id.clone(),
        version: 0,
        status: RideStatus::Matching,
        channel,
        rider: None,
        quote: None,
        needs: plan.needs,
        stops: plan.stops,
        stop_steps: 0,
        price: plan.price,
        fare: None,
        bill: Box::new(Bill {
            card_to_charge: payment.card().cloned(),
            payment,
            ..Bill::default()
        }),
        details: Box::new(booking.details.clone()),
        clocks: Clocks::default(),
        risk: None,
        booked_at: now,
        pickup_at: plan.pickup_at,
        search_ends_at: now,
        promised_pickup_at: None,
        arrived_at: None,
        started_at: None,
        ended_at: None,
        cancelled_by: None,
        offers: Vec::new(),
        assignments: Vec::new(),
        last_event: 0,
    }
}

impl Decision<'_> {
    pub(super) fn book(
        &mut self,
        id: &RideId,
        quote: &Quote,
        booking: &Booking,
    ) -> Result<(), Halt> {
        if self.now >= quote.expires_at {
            return Err(Refusal::QuoteExpired.into());
        }
        let Quote { id: quote_id, rider, needs, stops, pickup_at, price, .. } = quote.clone();
        let channel = if rider.is_some() { Channel::App } else { Channel::Phone };
        let plan = Plan { stops, needs, pickup_at, price };
        let mut ride =
            Ride { rider, quote: Some(quote_id), ..new_ride(id, channel, plan, booking, self.now) };
        ride.schedule(self.settings.rides, self.now);
        self.add_ride(ride);
        self.record(EventKind::Booked, id, None, None)
    }

    /// The ride goes through every status, in one commit.
    pub(super) fn hail(
        &mut self,
        id: &RideId,
        driver_id: &DriverId,
        plan: &Plan,
        booking: &Booking,
    ) -> Result<(), Halt> {
        let driver = self.driver(driver_id)?;
        driver.check_approved()?;
        if driver.work.current.is_some() {
            return Err(Refusal::DriverHasRide.into());
        }
        if !driver.online {
            return Err(Refusal::DriverUnavailable { driver: driver_id.clone() }.into());
        }
        self.withdraw_offer_to(driver_id)?;
        self.add_ride(new_ride(id, Channel::Street, plan.clone(), booking, self.now));
        self.record(EventKind::Booked, id, None, None)?;
        self.assign(id, driver_id, None, None)?;
        [Step::Arrive { stop: 0 }, Step::Start { stop: 0 }]
            .into_iter()
            .try_for_each(|step| self.advance(id, driver_id, step, &Default::default()))
    }
}
