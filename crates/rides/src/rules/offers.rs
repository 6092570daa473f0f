//! Making and answering offers.

use pothik_units::{DriverId, DriverState, OfferId, RideId};

use super::illegal;
use crate::decision::Decision;
use crate::{EventKind, Halt, Offer, OfferState, OfferTerms, Refusal, Reservation};

impl Decision<'_> {
    pub(super) fn offer(&mut self, id: &RideId, offers: &[OfferTerms]) -> Result<(), Halt> {
        let (now, settings) = (self.now, self.settings);
        let lifetime = settings.rides.offer_lifetime;
        let ride = self.ride(id)?;
        if !ride.awaits_offer() || now >= ride.search_ends_at {
            return illegal(ride);
        }
        let (round, needs) = (ride.rounds() + 1, ride.needs.clone());
        for terms in offers {
            let has_refused = self.ride(id)?.refused_by().any(|driver| *driver == terms.driver);
            let span = Reservation::starting(self.ride(id)?, now + terms.pickup_eta);
            let can_take_it = self.find_driver(&terms.driver)?.is_some_and(|driver| {
                let may_queue = terms.free_in.is_some() && driver.finishing().is_some();
                (driver.state() == DriverState::Available || may_queue)
                    && driver.profile.vehicle.meets(&needs)
                    && driver.takes_offers(settings.driver_debt_limit())
                    && driver
                        .work
                        .reserved
                        .iter()
                        .all(|next| span.leaves_room_for(next, settings.rides))
            });
            if has_refused || !can_take_it {
                return Err(Refusal::DriverUnavailable { driver: terms.driver.clone() }.into());
            }
            self.ride(id)?.offers.push(Offer {
                id: terms.id.clone(),
                driver: terms.driver.clone(),
                round,
                state: OfferState::Open,
                pickup_eta: terms.pickup_eta,
                free_at: terms.free_in.map(|free_in| now + free_in),
                offered_at: now,
                expires_at: now + lifetime,
                closed_at: None,
            });
            self.record(EventKind::OfferMade, id, Some(&terms.driver), Some(terms.id.clone()))?;
        }
        Ok(())
    }

    pub(super) fn accept(
        &mut self,
        id: &RideId,
        offer_id: &OfferId,
        driver: &DriverId,
    ) -> Result<(), Halt> {
        let offer = self.own_offer(id, offer_id, driver)?;
        if offer.state == OfferState::Accepted {
            return Ok(());
        }
        // The deadline holds whether or not anything has swept the offer yet.
        if !offer.is_open() || self.now >= offer.expires_at {
            return Err(Refusal::OfferGone.into());
        }
        self.close_offers(id, OfferState::Accepted, |other| other.id == offer.id)?;
        self.close_offers(id, OfferState::Withdrawn, |_| true)?;
        self.assign(id, driver, Some(offer.pickup_eta), offer.free_at)
    }

    pub(super) fn decline(
        &mut self,
        id: &RideId,
        offer_id: &OfferId,
        driver: &DriverId,
    ) -> Result<(), Halt> {
        if self.own_offer(id, offer_id, driver)?.state == OfferState::Accepted {
            return Err(Refusal::OfferGone.into());
        }
        self.close_offers(id, OfferState::Declined, |offer| offer.id == *offer_id)
    }

    fn own_offer(
        &mut self,
        id: &RideId,
        offer_id: &OfferId,
        driver: &DriverId,
    ) -> Result<Offer, Halt> {
        let offer = self
            .ride(id)?
            .offers
            .iter()
            .find(|offer| offer.id == *offer_id && offer.driver == *driver);
        offer.cloned().ok_or(Refusal::OfferNotFound.into())
    }

    pub(super) fn withdraw_offer_to(&mut self, driver: &DriverId) -> Result<(), Halt> {
        match self.driver(driver)?.work.offer.clone() {
            Some(open) => {
                self.close_offers(&open.ride, OfferState::Withdrawn, |offer| offer.id == open.id)
            }
            None => Ok(()),
        }
    }

    /// Moves the ride's open offers that `is_chosen` picks to `state`.
    pub(super) fn close_offers(
        &mut self,
        id: &RideId,
        state: OfferState,
        is_chosen: impl Fn(&Offer) -> bool,
    ) -> Result<(), Halt> {
        let now = self.now;
        let kind = match state {
            OfferState::Accepted => EventKind::OfferAccepted,
            OfferState::Declined => EventKind::OfferDeclined,
            OfferState::Expired => EventKind::OfferExpired,
            OfferState::Withdrawn => EventKind::OfferWithdrawn,
            OfferState::Open => unreachable!("an offer closes into another state"),
        };
        while let Some(offer) =
            self.ride(id)?.offers.iter_mut().find(|offer| offer.is_open() && is_chosen(offer))
        {
            (offer.state, offer.closed_at) = (state, Some(now));
            let (offer_id, driver_id) = (offer.id.clone(), offer.driver.clone());
            if let Some(driver) = self.find_driver(&driver_id)? {
                driver.offers_answered += u32::from(state != OfferState::Withdrawn);
                driver.offers_accepted += u32::from(state == OfferState::Accepted);
            }
            self.record(kind, id, Some(&driver_id), Some(offer_id))?;
        }
        Ok(())
    }
}
