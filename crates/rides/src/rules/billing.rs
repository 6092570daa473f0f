//! Charging and paying. Every change to a bill goes into the ledger in the same commit.

use pothik_units::{DriverId, RideId, SettlementId};

use super::people::AFTERTHOUGHT;
use crate::decision::Decision;
use crate::{
    Account, Caller, Channel, EntryKind, Event, EventKind, Fare, Halt, Payment, PaymentStatus,
    Receiver, Refusal, Ride, RideStatus, Settlement, Tender, Transfer, card_step,
};

const MAX_TENDERS: usize = 20;

pub(super) fn earner(ride: &Ride) -> Result<DriverId, Refusal> {
    ride.driver().cloned().ok_or(Refusal::IllegalStep { status: ride.status })
}

pub(super) fn check_amount(amount: i64, most: i64, step: i64) -> Result<(), Refusal> {
    let is_right = (1..=most).contains(&amount) && (amount % step == 0 || amount == most);
    if is_right { Ok(()) } else { Err(Refusal::WrongAmount { most: most.max(0), step }) }
}

pub(super) fn step_of(ride: &Ride) -> i64 {
    if ride.bill.charges.is_empty() { 1 } else { card_step(ride.price.currency()) }
}

impl Decision<'_> {
    /// A negative amount goes the other way.
    pub(super) fn post(
        &mut self,
        id: &RideId,
        kind: EntryKind,
        [debit, credit]: [&Account; 2],
        amount: i64,
        reference: Option<&str>,
    ) -> Result<(), Halt> {
        if amount == 0 {
            return Ok(());
        }
        let (at, bill) = (self.now, &mut self.ride(id)?.bill);
        bill.transfers += 1;
        let [debit, credit] =
            if amount > 0 { [debit, credit] } else { [credit, debit] }.map(Account::clone);
        let (source, number, reference) =
            (id.to_string(), bill.transfers, reference.map(str::to_owned));
        self.transfer(Transfer {
            source,
            number,
            at,
            kind,
            debit,
            credit,
            amount: amount.abs(),
            reference,
        })
    }

    /// Puts a trip's fare, or a fee, on the bill.
    pub(super) fn charge(&mut self, id: &RideId, fare: Fare) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        let is_trip = ride.status == RideStatus::Completed;
        let fare = fare.rounded_to(ride.rounding_step());
        let (total, tax) = (fare.total().minor_units, fare.tax);
        let commission = ride.price.terms.commission(&fare);
        let (payer, driver) = (ride.payer(), Account::Driver(earner(ride)?));
        (ride.fare, ride.bill.commission) = (Some(fare), commission);
        // With no hold to capture, the card gets one more chance.
        if ride.bill.expected_by_card() == 0 {
            let card = ride.bill.payment.card().cloned();
            ride.bill.start_over_with(card.as_ref());
        }
        // Only its driver can vouch for a street hail, so it must not leave the firm owing them.
        let is_paid_in_hand = is_trip
            && (ride.bill.payment == Payment::Cash || ride.channel == Channel::Street)
            && !ride.bill.is_left_unpaid;
        let hand_kind =
            if ride.bill.payment == Payment::Cash { EntryKind::Cash } else { EntryKind::External };
        self.post(
            id,
            if is_trip { EntryKind::Fare } else { EntryKind::Fee },
            [&payer, &driver],
            total,
            None,
        )?;
        self.post(id, EntryKind::Tax, [&driver, &Account::Tax], tax, None)?;
        self.post(id, EntryKind::Commission, [&driver, &Account::Commission], commission, None)?;
        if is_paid_in_hand {
            let owed = self.ride(id)?.owed();
            self.receive(id, hand_kind, &driver, owed, None)?;
        }
        Ok(())
    }

    pub(super) fn receive(
        &mut self,
        id: &RideId,
        kind: EntryKind,
        holder: &Account,
        amount: i64,
        reference: Option<&str>,
    ) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        ride.bill.paid += amount;
        ride.bill.held_by_driver += if matches!(holder, Account::Driver(_)) { amount } else { 0 };
        let payer = ride.payer();
        self.post(id, kind, [holder, &payer], amount, reference)
    }

    pub(super) fn record_tender(
        &mut self,
        id: &RideId,
        caller: &Caller,
        tender: &Tender,
    ) -> Result<(), Halt> {
        let ride = self.visible_ride(id, caller)?;
        let is_same =
            |earlier: &&Tender| tender.reference.is_some() && earlier.reference == tender.reference;
        if let Some(earlier) = ride.bill.tenders.iter().find(is_same) {
            let agrees = tender.amount.is_none_or(|amount| earlier.amount == Some(amount));
            return if agrees { Ok(()) } else { Err(Refusal::AlreadyDone.into()) };
        }
        let owed = ride.owed();
        if ride.fare.is_none() {
            return Err(Refusal::IllegalStep { status: ride.status }.into());
        }
        if ride.channel == Channel::Street
            && owed == 0
            && !tender.is_cash
            && ride.bill.tenders.is_empty()
        {
            return self.confirm_street_payment(id, tender);
        }
        if owed == 0 {
            // Without a reference, a repeat looks just so.
            let is_repeat = tender.reference.is_none()
                && ride.bill.tenders.last().is_some_and(|last| {
                    *last == Tender { amount: tender.amount.or(last.amount), ..tender.clone() }
                });
            return if is_repeat { Ok(()) } else { Err(Refusal::NothingOwed.into()) };
        }
        let amount = tender.amount.unwrap_or(owed);
        check_amount(amount, owed, if ride.bill.tenders.len() < MAX_TENDERS { 1 } else { owed })?;
        ride.bill.tenders.push(Tender { amount: Some(amount), ..tender.clone() });
        let driver = earner(ride)?;
        let holder = match tender.receiver {
            Receiver::Driver => Account::Driver(driver.clone()),
            Receiver::Firm => Account::Bank,
        };
        let kind = if tender.is_cash { EntryKind::Cash } else { EntryKind::External };
        self.receive(id, kind, &holder, amount, tender.reference.as_deref())?;
        self.record_money(EventKind::PaymentReceived, id, Some(&driver), amount)
    }

    /// The fare was taken to be in the driver's hands. It may turn out to have gone to the firm.
    fn confirm_street_payment(&mut self, id: &RideId, tender: &Tender) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        let (held, driver) = (ride.bill.held_by_driver, earner(ride)?);
        if ride.bill.payment != Payment::External || held == 0 {
            return Err(Refusal::NothingOwed.into());
        }
        let amount = tender.amount.unwrap_or(held);
        check_amount(amount, held, 1)?;
        let moved = if tender.receiver == Receiver::Firm { amount } else { 0 };
        ride.bill.held_by_driver -= moved;
        ride.bill.tenders.push(Tender { amount: Some(amount), ..tender.clone() });
        self.post(
            id,
            EntryKind::External,
            [&Account::Bank, &Account::Driver(driver.clone())],
            moved,
            tender.reference.as_deref(),
        )?;
        self.record_money(EventKind::PaymentReceived, id, Some(&driver), amount)
    }

    /// All of it is the driver's. It is paid the way that the ride was.
    pub(super) fn tip(&mut self, id: &RideId, caller: &Caller, amount: i64) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.visible_ride(id, caller)?;
        ride.check_recent_trip(now - AFTERTHOUGHT)?;
        if ride.bill.tip > 0 {
            return if ride.bill.tip == amount { Ok(()) } else { Err(Refusal::AlreadyDone.into()) };
        }
        if ride.bill.payment.company().is_some() {
            return Err(Refusal::TipOnAccount.into());
        }
        // More than the fare twice over is a slip of the thumb.
        let step = step_of(ride);
        check_amount(amount, 2 * ride.charged() / step * step, step)?;
        ride.bill.tip = amount;
        ride.bill.card_to_charge = ride.bill.payment.card().cloned();
        let (is_cash, payer, driver_id) =
            (ride.bill.payment == Payment::Cash, ride.payer(), earner(ride)?);
        let driver = Account::Driver(driver_id.clone());
        self.post(id, EntryKind::Tip, [&payer, &driver], amount, None)?;
        if is_cash {
            self.receive(id, EntryKind::Cash, &driver, amount, None)?;
        }
        self.record_money(EventKind::Tipped, id, Some(&driver_id), amount)
    }

    pub(super) fn settle(
        &mut self,
        id: &SettlementId,
        settlement: &Settlement,
    ) -> Result<(), Halt> {
        let Settlement { with, paid_in, reference } = settlement.clone();
        let mut event = Event {
            settlement: Some(id.clone()),
            amount: Some(paid_in),
            ..Event::bare(EventKind::Settled, self.now)
        };
        match &with {
            Account::Driver(driver) => event.driver = Some(driver.clone()),
            Account::Company(company) => event.company = Some(company.clone()),
            _ => {}
        }
        let [debit, credit] =
            if paid_in > 0 { [Account::Bank, with] } else { [with, Account::Bank] };
        let (source, at, kind) = (id.to_string(), self.now, EntryKind::Settlement);
        self.transfer(Transfer {
            source,
            number: 1,
            at,
            kind,
            debit,
            credit,
            amount: paid_in.abs(),
            reference,
        })?;
        self.push_event(event);
        Ok(())
    }

    /// Runs last, for each ride that a command read: whatever happened, its money follows.
    pub(super) fn follow_up(
        &mut self,
        id: &RideId,
        status_before: Option<PaymentStatus>,
    ) -> Result<(), Halt> {
        self.plan_card_calls(id)?;
        let ride = self.ride(id)?;
        // What is left is less than a card can be charged.
        let crumbs = ride.owed();
        if (1..step_of(ride)).contains(&crumbs) && ride.bill.expected_by_card() == 0 {
            self.grant_refund(id, crumbs, 0)?;
        }
        let ride = self.ride(id)?;
        let is_settled =
            ride.fare.is_some() && (ride.due() <= 0 || ride.bill.payment.company().is_some());
        if ride.status == RideStatus::Completed && is_settled {
            ride.status = RideStatus::Paid;
            let (driver, charged) = (ride.driver().cloned(), ride.charged());
            self.record_money(EventKind::Paid, id, driver.as_ref(), charged)?;
        } else if ride.payment_status() == PaymentStatus::Owed
            && status_before != Some(PaymentStatus::Owed)
        {
            let owed = ride.owed();
            self.record_money(EventKind::PaymentOwed, id, None, owed)?;
        }
        Ok(())
    }
}

impl Ride {
    pub(crate) fn rounding_step(&self) -> i64 {
        match self.bill.payment {
            Payment::Cash => self.price.terms.cash_rounding,
            Payment::Card(_) => card_step(self.price.currency()),
            Payment::External | Payment::Account(_) => 1,
        }
    }
}
