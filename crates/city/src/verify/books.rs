//! The ledger against itself, against each ride's bill, and against each driver's balance.

use std::collections::BTreeMap;

use pothik_rides::{
    Account, Charge, ChargeState, EntryKind, FareLineKind, Posting, Pricing, RefundState, Ride,
    RideStatus,
};
use pothik_units::Timestamp;

use super::{PAGE_ROWS, Verification};
use crate::ports::{BookStore, Store, StoreResult};

fn is_in_pairs(postings: &[Posting]) -> bool {
    postings.chunks(2).all(|pair| match pair {
        [debit, credit] => {
            debit.number == credit.number
                && debit.kind == credit.kind
                && debit.amount + credit.amount == 0
        }
        _ => false,
    })
}

pub(super) async fn check_ride(
    store: &dyn Store,
    ride: &Ride,
    verification: &mut Verification,
) -> StoreResult<()> {
    let mut postings = store.books().postings_of(ride.id.as_str()).await?;
    if let Some(last) = postings.last().filter(|last| last.number > ride.bill.transfers) {
        // They may have been committed since the ride was read.
        if store.ride(&ride.id).await?.is_some_and(|ride| ride.bill.transfers >= last.number) {
            postings.retain(|posting| posting.number <= ride.bill.transfers);
        }
    }
    check_bill(ride, &postings, verification);
    Ok(())
}

fn check_bill(ride: &Ride, postings: &[Posting], verification: &mut Verification) {
    let mut require = |holds: bool, rule: &'static str, problem: &str| {
        verification.require(holds, rule, || format!("ride {} {problem}", ride.id));
    };
    let bill = &ride.bill;
    let is_whole = postings.len() == 2 * bill.transfers as usize && is_in_pairs(postings);
    require(
        is_whole,
        "ledger_balances",
        "has a posting that is missing, or lacks its equal and opposite",
    );

    let (total, tax) =
        ride.fare.as_ref().map_or((0, 0), |fare| (fare.total().minor_units, fare.tax));
    let captured: i64 = bill
        .charges
        .iter()
        .map(|it| if let ChargeState::Captured { amount } = it.state { amount } else { 0 })
        .sum();
    let back_on_cards: i64 = bill
        .card_refunds
        .iter()
        .filter(|it| it.state == RefundState::Done)
        .map(|it| it.amount)
        .sum();
    let earned = total - tax - bill.commission + bill.tip - bill.refunded_by_driver;
    let mut expected = BTreeMap::from([
        (ride.payer(), bill.paid + bill.refunded - total - bill.tip - bill.repaid),
        (Account::Commission, bill.commission),
        (Account::Tax, tax - bill.refunded_tax),
        (Account::Refunds, bill.refunded_tax + bill.refunded_by_driver - bill.refunded),
        (Account::Cards, back_on_cards - captured),
        (
            Account::Bank,
            (bill.repaid - back_on_cards) - (bill.paid - captured - bill.held_by_driver),
        ),
    ]);
    expected.extend(
        ride.driver().map(|driver| (Account::Driver(driver.clone()), earned - bill.held_by_driver)),
    );
    postings.iter().for_each(|posting| {
        *expected.entry(posting.account.clone()).or_default() -= posting.amount
    });
    require(
        expected.values().all(|gap| *gap == 0),
        "ledger_matches_bills",
        "has postings that its bill does not lead to",
    );

    let trip_lines = |fare: &pothik_rides::Fare| {
        let is_of_the_trip = |kind| {
            !matches!(kind, FareLineKind::Waiting | FareLineKind::Tax | FareLineKind::Rounding)
        };
        fare.lines.iter().filter(|line| is_of_the_trip(line.kind)).cloned().collect::<Vec<_>>()
    };
    let is_fee = |kind| matches!(kind, FareLineKind::CancellationFee | FareLineKind::NoShowFee);
    let is_charged_right = match (ride.status, ride.fare.as_ref().map(trip_lines)) {
        (RideStatus::Completed | RideStatus::Paid, Some(lines)) => {
            ride.price.pricing != Pricing::Upfront || lines == trip_lines(&ride.price.fare)
        }
        (RideStatus::Cancelled, Some(lines)) => lines.len() == 1 && is_fee(lines[0].kind),
        (RideStatus::Completed, None) => ride.clocks.meter_by.is_some(),
        (status, lines) => status != RideStatus::Paid && lines.is_none(),
    };
    require(
        is_charged_right,
        "fare_is_the_quote",
        "has a fare or fee that does not follow from its quote",
    );
    let charges = postings
        .iter()
        .filter(|it| it.amount > 0 && matches!(it.kind, EntryKind::Fare | EntryKind::Fee));
    require(
        charges.count() <= 1 && captured <= ride.charged(),
        "charged_once",
        "was charged more than once, or more than its bill",
    );
    let is_idle = |charge: &Charge| matches!(charge.state, ChargeState::Held { .. });
    require(
        !ride.is_billed() || !bill.charges.iter().any(is_idle),
        "holds_end",
        "has ended with a hold that nothing will capture or release",
    );
}

pub(super) async fn check_ledger(
    books: &dyn BookStore,
    verification: &mut Verification,
) -> StoreResult<()> {
    let mut kinds = BTreeMap::<EntryKind, i64>::new();
    for total in books.totals(None, Timestamp::MIN..Timestamp::MAX).await? {
        *kinds.entry(total.kind).or_default() += total.amount;
        verification.postings += total.postings;
    }
    for (kind, sum) in kinds {
        verification.require(sum == 0, "ledger_balances", || {
            format!("the postings of kind {kind} sum to {sum}")
        });
    }
    let mut after = None;
    loop {
        let mut page = books.driver_balances(after.as_ref(), PAGE_ROWS).await?;
        for (driver, balance, posted) in &page {
            verification.require(balance == posted, "balances_match_ledger", || {
                format!(
                    "driver {driver} has a balance of {balance}, and postings that sum to {posted}"
                )
            });
        }
        let Some((last, ..)) = page.pop() else { return Ok(()) };
        after = Some(last);
    }
}

pub(super) fn check_settlement(
    postings: &[Posting],
    paid_in: Option<i64>,
    verification: &mut Verification,
) {
    let banked = postings
        .iter()
        .find(|posting| posting.account == Account::Bank)
        .map(|posting| -posting.amount);
    verification.require(
        postings.len() == 2 && is_in_pairs(postings) && banked == paid_in,
        "ledger_balances",
        || {
            format!(
                "a settlement of {} is not in the ledger as it was made",
                paid_in.unwrap_or_default()
            )
        },
    );
}
