//! Changing a ride that has not ended.

use pothik_units::RideId;

use super::{check_version, illegal};
use crate::decision::Decision;
use crate::{
    AssignmentEnd, Caller, Channel, Edit, EventKind, Halt, OfferState, Payment, Plan, Pricing,
    Refusal, Ride, RideStatus,
};

/// Whether the car would have to be somewhere else, at another time, or be another car.
fn needs_new_pickup(ride: &Ride, plan: &Plan) -> bool {
    plan.stops.first() != ride.stops.first()
        || plan.pickup_at != ride.pickup_at
        || plan.needs != ride.needs
}

fn may_edit(caller: &Caller, ride: &Ride, plan: Option<&Plan>, edit: &Edit) -> bool {
    let keeps_pickup = plan.is_none_or(|plan| !needs_new_pickup(ride, plan));
    let is_in_the_car = |payment: &Payment| matches!(payment, Payment::Cash | Payment::External);
    match caller {
        Caller::Staff(_) => true,
        Caller::Rider(_) => keeps_pickup || ride.status == RideStatus::Requested,
        // Nothing that would change an agreed price, or charge somebody's card or account.
        Caller::Driver(_) => {
            let is_metered =
                |plan: &Plan| ![ride.price.pricing, plan.price.pricing].contains(&Pricing::Upfront);
            let own = Edit {
                payment: edit.payment.clone(),
                dropoff_address: edit.dropoff_address.clone(),
                ..Edit::default()
            };
            ride.status == RideStatus::OnTrip
                && keeps_pickup
                && (plan.is_none() || is_in_the_car(&ride.bill.payment))
                && (ride.channel == Channel::Street || plan.is_none_or(is_metered))
                && edit
                    .payment
                    .as_ref()
                    .is_none_or(|new| is_in_the_car(new) && is_in_the_car(&ride.bill.payment))
                && *edit == own
        }
    }
}

impl Decision<'_> {
    pub(super) fn edit(
        &mut self,
        id: &RideId,
        caller: &Caller,
        seen_version: Option<u64>,
        plan: Option<&Plan>,
        edit: &Edit,
    ) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings.rides);
        let ride = self.visible_ride(id, caller)?;
        check_version(ride, seen_version)?;
        if ride.status.has_ended() {
            return illegal(ride);
        }
        if !may_edit(caller, ride, plan, edit) {
            return Err(Refusal::EditNotAllowed.into());
        }
        let before = ride.clone();
        if let Some(plan) = plan {
            self.replan(id, plan)?;
        }
        let ride = self.ride(id)?;
        if let Some(payment) = &edit.payment
            && (*payment != ride.bill.payment || ride.bill.is_card_stuck())
        {
            ride.bill.payment = payment.clone();
            ride.bill.start_over_with(payment.card());
            if ride.status == RideStatus::Matching {
                ride.begin_search(settings, now);
            }
        }
        let details = &mut ride.details;
        details.contact = edit.contact.clone().or(details.contact.take());
        details.start_code.take_if(|_| edit.waives_start_code);
        for (text, new) in [
            (&mut details.note, &edit.note),
            (&mut details.pickup_address, &edit.pickup_address),
            (&mut details.dropoff_address, &edit.dropoff_address),
        ] {
            if let Some(new) = new {
                *text = Some(new.clone()).filter(|new| !new.is_empty());
            }
        }
        if *ride == before {
            return Ok(());
        }
        let driver = ride.driver().cloned();
        self.record(EventKind::Edited, id, driver.as_ref(), None)
    }

    fn replan(&mut self, id: &RideId, plan: &Plan) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings.rides);
        let ride = self.ride(id)?;
        let (has_new_pickup, has_new_time) =
            (needs_new_pickup(ride, plan), plan.pickup_at != ride.pickup_at);
        let reached = ride.stops.len() - ride.stops_ahead().len();
        if ride.status == RideStatus::OnTrip
            && (has_new_pickup || !plan.stops.starts_with(&ride.stops[..reached]))
        {
            return Err(Refusal::StopPassed.into());
        }
        let is_elsewhere =
            ride.status == RideStatus::Arrived && plan.stops.first() != ride.stops.first();
        let still_suits = match ride.driver().cloned() {
            Some(driver) => self.driver(&driver)?.profile.vehicle.meets(&plan.needs),
            None => true,
        };
        // An offer shows the way and the fare, so none outlives them.
        self.close_offers(id, OfferState::Withdrawn, |_| true)?;
        if has_new_time || is_elsewhere || !still_suits {
            self.take_from_driver(id, AssignmentEnd::Reassigned)?;
        }
        let ride = self.ride(id)?;
        if plan.stops.first() != ride.stops.first() {
            ride.details.pickup_address = None;
        }
        if plan.stops.last() != ride.stops.last() {
            ride.details.dropoff_address = None;
        }
        let Plan { stops, needs, pickup_at, price } = plan.clone();
        (ride.stops, ride.needs, ride.pickup_at, ride.price) = (stops, needs, pickup_at, price);
        // The hold is topped up, should the new price need it.
        ride.bill.card_to_charge = ride.bill.payment.card().cloned();
        if !has_new_time {
            return Ok(());
        }
        let was = ride.status;
        ride.risk = None;
        ride.schedule(settings, now);
        match (was, ride.status) {
            (RideStatus::Requested, RideStatus::Matching) => {
                self.record(EventKind::Released, id, None, None)
            }
            (RideStatus::Matching, RideStatus::Requested) => {
                let card = ride.bill.payment.card().cloned();
                ride.bill.start_over_with(card.as_ref());
                self.record(EventKind::Postponed, id, None, None)
            }
            _ => Ok(()),
        }
    }
}
