//! Giving money back, and forgiving debts.

use pothik_units::RideId;
use rust_decimal::Decimal;

use super::billing::{check_amount, earner, step_of};
use crate::decision::Decision;
use crate::pricing::share_of;
use crate::{Account, EntryKind, EventKind, Halt, Refusal, Ride};

impl Decision<'_> {
    /// It lessens any debt first. The rest goes back to the card, or is handed back by the firm.
    pub(super) fn refund(
        &mut self,
        id: &RideId,
        amount: Option<i64>,
        from_driver: i64,
    ) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        if ride.fare.is_none() {
            return Err(Refusal::IllegalStep { status: ride.status }.into());
        }
        if ride.bill.expected_by_card() > 0 {
            return Err(Refusal::PaymentUnderWay.into());
        }
        let most = ride.charged() - ride.bill.refunded;
        let amount = amount.unwrap_or(most);
        check_amount(amount, most, step_of(ride))?;
        self.grant_refund(id, amount, from_driver)
    }

    pub(super) fn grant_refund(
        &mut self,
        id: &RideId,
        amount: i64,
        from_driver: i64,
    ) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.ride(id)?;
        let (charged, tax) = (ride.charged(), ride.fare.as_ref().map_or(0, |fare| fare.tax));
        let (payer, driver_id) = (ride.payer(), earner(ride)?);
        let bill = &mut ride.bill;
        bill.refunded += amount;
        // Of the running total, so that the parts of a whole refund give back exactly the tax.
        let tax_so_far = share_of(tax, Decimal::from(bill.refunded), Decimal::from(charged));
        let tax_back = (tax_so_far - bill.refunded_tax).clamp(0, amount);
        if !(0..=amount - tax_back).contains(&from_driver) {
            return Err(Refusal::WrongDriverShare { most: amount - tax_back }.into());
        }
        bill.refunded_tax += tax_back;
        bill.refunded_by_driver += from_driver;
        for (bearer, share) in [
            (Account::Tax, tax_back),
            (Account::Driver(driver_id.clone()), from_driver),
            (Account::Refunds, amount - tax_back - from_driver),
        ] {
            self.post(id, EntryKind::Refund, [&bearer, &payer], share, None)?;
        }
        self.record_money(EventKind::Refunded, id, Some(&driver_id), amount)?;
        let ride = self.ride(id)?;
        let overpaid = ride.overpaid();
        let in_steps = overpaid - overpaid % step_of(ride);
        ride.bill.refund_to_cards(in_steps, now);
        self.repay(id)
    }

    /// The firm has handed back what the rider overpaid.
    pub(super) fn repay(&mut self, id: &RideId) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        let (amount, payer) = (ride.overpaid(), ride.payer());
        if amount == 0 {
            return Ok(());
        }
        ride.bill.repaid += amount;
        self.post(id, EntryKind::Repayment, [&payer, &Account::Bank], amount, None)?;
        self.record_money(EventKind::Repaid, id, None, amount)
    }
}

impl Ride {
    fn overpaid(&self) -> i64 {
        if self.is_billed() { (-self.due() - self.bill.being_refunded()).max(0) } else { 0 }
    }
}
