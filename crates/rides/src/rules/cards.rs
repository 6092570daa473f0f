//! Deciding what to ask of the card provider, and taking in what it says. News may be old or
//! repeated, so a charge only ever moves forward.

use std::time::Duration;

use pothik_units::{RideId, Timestamp};
use rust_decimal::Decimal;

use crate::decision::Decision;
use crate::pricing::share_of;
use crate::{
    Account, Bill, Caller, Card, CardCall, CardItem, CardNews, CardRefund, Charge, ChargeProgress,
    ChargeState, EntryKind, EventKind, Halt, Pricing, RefundState, Refusal, Ride, RideStatus,
    card_step,
};

const MAX_CHARGES: usize = 20;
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

    fn card_call(&mut self, item: CardItem) -> Option<&mut CardCall> {
        match item {
            CardItem::Charge(place) => self.charges.get_mut(place).map(|charge| &mut charge.call),
            CardItem::Refund(place) => {
                self.card_refunds.get_mut(place).map(|refund| &mut refund.call)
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
        if ride.status != RideStatus::Requested
            && let Some(card) = ride.bill.card_to_charge.take()
        {
            let needed = if is_billed { ride.due() } else { hold_for(ride, margin_percent) };
            let amount = (needed - ride.bill.expected_by_card() + step - 1) / step * step;
            if amount > 0 && ride.bill.charges.len() < MAX_CHARGES {
                let is_in_doubt = ride
                    .bill
                    .charges
                    .last()
                    .is_some_and(|last| last.state == ChargeState::Abandoned);
                ride.bill.charges.push(Charge {
                    card,
                    amount,
                    opened_at: now,
                    provider_id: None,
                    state: ChargeState::Opening,
                    is_unwanted: false,
                    call: CardCall { is_in_doubt, ..CardCall::due(now) },
                });
            }
        }
        let capturing =
            ride.bill.charges.iter().filter(|it| matches!(it.state, ChargeState::Capturing { .. }));
        let mut uncovered = ride.due() - capturing.map(Charge::expected).sum::<i64>();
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

    /// Takes the call for this process until `until`. It has no effect unless the call is due.
    pub(super) fn begin_card_call(
        &mut self,
        id: &RideId,
        item: CardItem,
        until: Timestamp,
    ) -> Result<(), Halt> {
        let now = self.now;
        let call = self.ride(id)?.bill.card_call(item);
        if let Some(call) = call.filter(|call| call.due_at.is_some_and(|due_at| due_at <= now)) {
            call.is_in_doubt |= call.tries > 0;
            (call.tries, call.due_at) = (call.tries + 1, Some(until));
            self.note_change();
        }
        Ok(())
    }

    /// The provider says that something has changed. What it is now is asked, not believed.
    pub(super) fn look_at_card_again(&mut self, id: &RideId, item: CardItem) -> Result<(), Halt> {
        let now = self.now;
        let bill = &mut self.ride(id)?.bill;
        let state = if let CardItem::Charge(place) = item {
            bill.charges.get(place).map(|it| it.state.clone())
        } else {
            None
        };
        if matches!(state, Some(ChargeState::Captured { .. } | ChargeState::Released)) {
            return Ok(());
        }
        let Some(call) = bill.card_call(item) else { return Ok(()) };
        // A first try that is under way will bring the same news.
        let is_waiting = call.is_in_doubt || state == Some(ChargeState::NeedsCustomer);
        if call.due_at.is_none_or(|due_at| is_waiting && due_at > now) {
            call.due_at = Some(now);
            self.note_change();
        }
        Ok(())
    }

    pub(super) fn hear_from_provider(
        &mut self,
        id: &RideId,
        item: CardItem,
        news: &CardNews,
    ) -> Result<(), Halt> {
        self.note_change();
        match item {
            CardItem::Charge(place) => self.hear_of_charge(id, place, news),
            CardItem::Refund(place) => self.hear_of_refund(id, place, news),
        }
    }

    fn hear_of_charge(&mut self, id: &RideId, place: usize, news: &CardNews) -> Result<(), Halt> {
        use {ChargeProgress as Seen, ChargeState as Ours};
        let (now, settings) = (self.now, self.settings.rides);
        let ride = self.ride(id)?;
        let Some(charge) = ride.bill.charges.get_mut(place) else { return Ok(()) };
        let seen = match news {
            // A second copy, from a provider that forgot the key, is never captured and lapses.
            CardNews::Charge { provider_id, progress } => {
                (charge.provider_id.get_or_insert_with(|| provider_id.clone()) == provider_id)
                    .then_some(progress)
            }
            _ => None,
        };
        let (state, kind) = match (&charge.state, seen, news) {
            (Ours::Captured { .. }, ..) => return Ok(()),
            (ours, Some(&Seen::Captured { amount }), _) => {
                let asked =
                    if let Ours::Capturing { amount } = ours { *amount } else { charge.amount };
                (
                    Ours::Captured { amount: amount.unwrap_or(asked) },
                    Some(EventKind::PaymentReceived),
                )
            }
            (Ours::Released, ..) => return Ok(()),
            (_, Some(Seen::Released), _) | (Ours::Releasing, Some(Seen::Declined { .. }), _) => {
                (Ours::Released, Some(EventKind::PaymentReleased))
            }
            (Ours::Capturing { .. }, _, CardNews::Rejected { .. }) => {
                (Ours::Releasing, Some(EventKind::PaymentDeclined))
            }
            (
                Ours::Opening | Ours::NeedsCustomer | Ours::Declined { .. } | Ours::Abandoned,
                Some(&Seen::Held { capturable }),
                _,
            ) => (Ours::Held { capturable }, Some(EventKind::PaymentHeld)),
            (Ours::Opening | Ours::Abandoned, Some(Seen::NeedsCustomer), _) => {
                (Ours::NeedsCustomer, Some(EventKind::PaymentActionRequired))
            }
            (
                Ours::Opening | Ours::NeedsCustomer | Ours::Capturing { .. },
                Some(Seen::Declined { code }),
                _,
            )
            | (Ours::Opening, None, CardNews::Rejected { code }) => {
                (Ours::Declined { code: code.clone() }, Some(EventKind::PaymentDeclined))
            }
            (Ours::Opening, None, CardNews::KeySpent) => (Ours::Abandoned, None),
            (Ours::Held { .. } | Ours::Declined { .. } | Ours::Abandoned, ..)
                if *news != CardNews::Silence =>
            {
                charge.call = CardCall::default();
                return Ok(());
            }
            _ => {
                charge.call.is_in_doubt = true;
                charge.call.key_round += u32::from(*news == CardNews::KeySpent);
                charge.call.back_off(now);
                return Ok(());
            }
        };
        let was = std::mem::replace(&mut charge.state, state.clone());
        charge.call = CardCall::default();
        match state {
            Ours::Releasing => charge.call = CardCall::due(now),
            Ours::NeedsCustomer => charge.call.back_off(now),
            _ => {}
        }
        let amount = if let Ours::Captured { amount } = state { amount } else { charge.amount };
        let reference = charge.provider_id.clone();
        // It failed, or lapsed, with no say of the rider's or the bank's.
        let has_lapsed =
            state == Ours::Released && matches!(was, Ours::Held { .. } | Ours::Capturing { .. });
        if (has_lapsed || state == Ours::Abandoned)
            && !std::mem::replace(&mut charge.is_unwanted, true)
        {
            ride.bill.card_to_charge = Some(charge.card.clone());
        }
        if was == Ours::NeedsCustomer
            && matches!(state, Ours::Held { .. })
            && ride.status == RideStatus::Matching
        {
            ride.begin_search(settings, now);
        }
        if matches!(state, Ours::Captured { .. }) {
            self.receive(id, EntryKind::Card, &Account::Cards, amount, reference.as_deref())?;
        }
        kind.map_or(Ok(()), |kind| self.record_money(kind, id, None, amount))
    }

    fn hear_of_refund(&mut self, id: &RideId, place: usize, news: &CardNews) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.ride(id)?;
        let Some(refund) = ride.bill.card_refunds.get_mut(place) else { return Ok(()) };
        let seen = match news {
            CardNews::Refund { provider_id, state } => {
                refund.provider_id.get_or_insert_with(|| provider_id.clone());
                *state
            }
            CardNews::Rejected { .. } if refund.state == RefundState::Pending => {
                RefundState::Failed
            }
            // A refund can happen twice, so its key is kept until the provider forgets it.
            _ => RefundState::Pending,
        };
        // A refund that succeeded can still fail, but none comes back from failing.
        let was = refund.state;
        refund.state = was.max(seen);
        if refund.state == RefundState::Pending || *news == CardNews::Silence {
            refund.call.is_in_doubt = true;
            refund.call.back_off(now);
        } else {
            refund.call = CardCall::default();
        }
        let (amount, reference) = (refund.amount, refund.provider_id.clone());
        let (kind, repaid) = match (was, refund.state) {
            (RefundState::Pending, RefundState::Done) => (EventKind::Repaid, amount),
            (RefundState::Pending, RefundState::Failed) => (EventKind::RefundFailed, 0),
            (RefundState::Done, RefundState::Failed) => (EventKind::RefundFailed, -amount),
            _ => return Ok(()),
        };
        ride.bill.repaid += repaid;
        let payer = ride.payer();
        self.post(
            id,
            EntryKind::Repayment,
            [&payer, &Account::Cards],
            repaid,
            reference.as_deref(),
        )?;
        self.record_money(kind, id, None, amount)
    }
}
