//! Deciding what to ask of the card provider.

use std::time::Duration;

use pothik_units::{RideId, Timestamp};
use rust_decimal::Decimal;

use crate::decision::Decision;
use crate::pricing::share_of;
use crate::{
    Bill, Caller, Card, CardCall, CardRefund, Charge, ChargeState, Halt, Pricing, RefundState,
    Refusal, Ride, RideStatus, card_step,
};

const MAX_CHARGES: usize = 30;
/// How long the rider has to answer their bank.
const CUSTOMER_PATIENCE: Duration = Duration::from_hours(24);

impl Bill {
    /// Lets go of every charge that has not begun to take money.
    pub(crate) fn start_over_with(&mut self, card: Option<&Card>) {
        self.charges.iter_mut().for_each(|charge| charge.is_unwanted = true);
        self.card_to_charge = card.cloned();
    }

    pub(super) fn refund_to_cards(&mut self, mut amount: i64, now: Timestamp) {
        for (place, charge) in self.charges.iter().enumerate() {
            let ChargeState::Captured { amount: captured } = charge.state else { continue };
            let earlier = self
                .card_refunds
                .iter()
                .filter(|it| it.charge == place && it.state != RefundState::Failed);
            let part = amount.min(captured - earlier.map(|refund| refund.amount).sum::<i64>());
            if part > 0 {
                let (state, call) = (RefundState::Pending, CardCall::due(now));
                self.card_refunds.push(CardRefund {
                    charge: place,
                    amount: part,
                    provider_id: None,
                    state,
                    call,
                });
                amount -= part;
            }
        }
    }
}

/// Enough for the dearest likely end of the ride.
fn hold_for(ride: &Ride, margin_percent: Decimal) -> i64 {
    let price = &ride.price;
    let can_grow = price.pricing != Pricing::Upfront || !price.terms.waiting_per_minute.is_zero();
    let [_, dearest] = price.range();
    let margin = if can_grow { share_of(dearest, margin_percent, Decimal::ONE_HUNDRED) } else { 0 };
    let fees = [price.cancellation_fee(), price.no_show_fee()].into_iter().flatten();
    fees.map(|fee| fee.total().minor_units).fold(dearest + margin, i64::max)
}

impl Decision<'_> {
    pub(super) fn plan_card_calls(&mut self, id: &RideId) -> Result<(), Halt> {
        let (now, margin_percent) = (self.now, self.settings.payments.hold_margin_percent);
        let ride = self.ride(id)?;
        let (is_billed, step) = (ride.is_billed(), card_step(ride.price.currency()));
        let due = ride.due() + ride.bill.being_refunded();
        if ride.status != RideStatus::Requested
            && let Some(card) = ride.bill.card_to_charge.take()
        {
            let needed = if is_billed { due } else { hold_for(ride, margin_percent) };
            let amount = (needed - ride.bill.expected_by_card() + step - 1) / step * step;
            if amount > 0 && ride.bill.charges.len() < MAX_CHARGES {
                // While the provider fails, each new try waits longer.
                let tries = ride
                    .bill
                    .charges
                    .iter()
                    .rev()
                    .take_while(|it| it.state == ChargeState::Abandoned)
                    .count() as u32;
                let mut call = CardCall { tries, ..CardCall::due(now) };
                if tries > 0 {
                    call.back_off(now);
                }
                ride.bill.charges.push(Charge {
                    card,
                    amount,
                    opened_at: now,
                    provider_id: None,
                    state: ChargeState::Opening,
                    is_unwanted: false,
                    call: CardCall { is_in_doubt: tries > 0, tries: 0, ..call },
                });
            }
        }
        let capturing =
            ride.bill.charges.iter().filter(|it| matches!(it.state, ChargeState::Capturing { .. }));
        let mut uncovered = due - capturing.map(Charge::expected).sum::<i64>();
        for charge in &mut ride.bill.charges {
            let is_needless = charge.is_unwanted || is_billed && uncovered < step;
            let (state, call) = match charge.state {
                // One that may have reached the provider is seen through, and then released.
                ChargeState::Opening if is_needless && charge.call.tries == 0 => {
                    (ChargeState::Released, CardCall::default())
                }
                ChargeState::Held { .. } | ChargeState::NeedsCustomer if is_needless => {
                    (ChargeState::Releasing, CardCall::due(now))
                }
                ChargeState::NeedsCustomer if now >= charge.opened_at + CUSTOMER_PATIENCE => {
                    (ChargeState::Releasing, CardCall::due(now))
                }
                ChargeState::Held { capturable } if is_billed => {
                    let amount = uncovered.min(capturable) / step * step;
                    uncovered -= amount;
                    (ChargeState::Capturing { amount }, CardCall::due(now))
                }
                _ => continue,
            };
            (charge.state, charge.call) = (state, call);
        }
        Ok(())
    }

    /// The rider pays what they owe for a ride.
    pub(super) fn pay_by_card(
        &mut self,
        id: &RideId,
        caller: &Caller,
        card: &Card,
    ) -> Result<(), Halt> {
        let ride = self.visible_ride(id, caller)?;
        if ride.owed() == 0 {
            return if ride.bill.expected_by_card() > 0 && ride.is_billed() {
                Ok(())
            } else {
                Err(Refusal::NothingOwed.into())
            };
        }
        if ride.bill.charges.len() >= MAX_CHARGES {
            return Err(Refusal::TooManyCharges.into());
        }
        ride.bill.start_over_with(Some(card));
        self.note_change();
        Ok(())
    }
}
