//! Fees, debts, refunds and the ledger.

use pothik_city::{CityResult, Done};
use pothik_rides::{
    Account, Command, Company, Payment, PaymentStatus, Receiver, Refusal, RideStatus, Settlement,
    Step, StepFacts, Tender,
};
use pothik_units::RideId;
use serde_json::json;

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, refusal};

crate::on_every_store!(
    a_cash_ride_leaves_the_driver_owing_tax_and_commission,
    a_cancel_costs_a_fee_only_while_a_driver_is_coming_on_time,
    a_no_show_needs_its_wait_and_racing_a_cancel_makes_one_fee,
    an_external_payment_is_recorded_once,
    a_driver_past_the_debt_limit_gets_no_offers_until_they_settle,
    a_company_is_billed_for_its_members_and_credited_for_refunds,
    a_quote_holds_into_the_night_and_waiting_is_added,
);

async fn balances<const N: usize>(world: &World, accounts: [&str; N]) -> Vec<i64> {
    let mut balances = Vec::new();
    for account in accounts {
        balances.push(world.balance(account).await);
    }
    balances
}

async fn refund(
    world: &World,
    ride: &RideId,
    amount: Option<i64>,
    from_driver: i64,
) -> CityResult<Done> {
    world.run(world.staff(), Command::Refund { ride: ride.clone(), amount, from_driver }).await
}

async fn a_cash_ride_leaves_the_driver_owing_tax_and_commission(backend: Backend) {
    let tariff = json!({"base": "100.70", "tax_percent": 10, "tax_on_top": true, "commission_percent": 20, "cash_rounding": 5});
    let world = World::priced(&backend, tariff, |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.steps("dev", &ride, &TO_THE_END).await;
    // 120.70 and 12.07 of tax make 132.77, which rounds to 135.
    assert_eq!(world.total(&ride).await, Some(13500));
    let tip = Command::Tip { ride: ride.clone(), caller: world.rider("ann").caller, amount: 1000 };
    world.run(world.rider("ann"), tip.clone()).await.unwrap();
    assert!(!world.run(world.rider("ann"), tip).await.unwrap().had_effect);
    let accounts = ["rider:ann", "driver:dev", "tax", "commission", "refunds", "bank"];
    assert_eq!(balances(&world, accounts).await, [0, -3666, 1207, 2459, 0, 0]);

    refund(&world, &ride, Some(5000), 2000).await.unwrap();
    assert_eq!(world.ride(&ride).await.payment_status(), PaymentStatus::PartlyRefunded);
    assert_eq!(
        refusal(refund(&world, &ride, Some(9501), 0).await),
        Refusal::WrongAmount { most: 9500, step: 1 }
    );
    refund(&world, &ride, None, 0).await.unwrap();
    assert_eq!(balances(&world, accounts).await, [0, -5666, 0, 2459, -11293, 14500]);
    assert_eq!(world.ride(&ride).await.payment_status(), PaymentStatus::Refunded);
    world.assert_sound().await;
}

async fn a_cancel_costs_a_fee_only_while_a_driver_is_coming_on_time(backend: Backend) {
    let mut world = World::priced(&backend, json!({"cancellation_fee": 30}), |setup| {
        setup.payments.rider_debt_limit = Some(0.into())
    })
    .await;
    for (wait_s, is_by_staff, fee) in
        [(119, false, None), (120, true, None), (400, false, None), (120, false, Some(3000))]
    {
        let ride = world.assigned_ride("dev", Payment::Cash).await;
        world.wait(wait_s).await;
        world
            .city
            .cancel(&if is_by_staff { world.staff() } else { world.rider("ann") }, &ride, None)
            .await
            .unwrap();
        assert_eq!(world.total(&ride).await, fee, "after {wait_s} s");
        if fee.is_some() {
            assert_eq!(world.ride(&ride).await.payment_status(), PaymentStatus::Owed);
            assert_eq!(
                refusal(world.try_to_book("ann", &[at(0.5), at(2.5)]).await),
                Refusal::RiderInDebt { owed: 3000 }
            );
            refund(&world, &ride, None, 3000).await.unwrap();
        }
    }
    assert_eq!(balances(&world, ["rider:ann", "driver:dev", "bank"]).await, [0, 0, 0]);
    world.book("ann", at(0.5), at(2.5)).await;
    world.assert_sound().await;
}

async fn a_no_show_needs_its_wait_and_racing_a_cancel_makes_one_fee(backend: Backend) {
    let mut world =
        World::priced(&backend, json!({"cancellation_fee": 30, "no_show_fee": 50}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    let (set_off, no_show) =
        (world.now, Command::NoShow { ride: ride.clone(), caller: world.driver("dev").caller });
    assert!(matches!(
        refusal(world.run(world.driver("dev"), no_show.clone()).await),
        Refusal::IllegalStep { .. }
    ));
    world.wait(200).await;
    // Backdating the arrival shortens no wait.
    world
        .city
        .advance(
            &world.driver("dev"),
            &ride,
            Step::Arrive { stop: 0 },
            StepFacts::taken_at(set_off),
        )
        .await
        .unwrap();
    world.wait(299).await;
    assert!(matches!(
        refusal(world.run(world.driver("dev"), no_show.clone()).await),
        Refusal::NoShowTooSoon { .. }
    ));
    world.wait(1).await;
    let rider = world.rider("ann");
    let (reported, _) = tokio::join!(
        world.run(world.driver("dev"), no_show),
        world.city.cancel(&rider, &ride, None)
    );
    let fee = if reported.is_ok() { 5000 } else { 3000 };
    assert_eq!(balances(&world, ["rider:ann", "driver:dev"]).await, [-fee, fee]);
    world.assert_sound().await;
}

async fn an_external_payment_is_recorded_once(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::External).await;
    let record = async |amount, receiver, reference: &str| {
        let tender = Tender { is_cash: false, amount, receiver, reference: Some(reference.into()) };
        world
            .run(
                world.staff(),
                Command::RecordTender { ride: ride.clone(), caller: world.staff().caller, tender },
            )
            .await
    };
    assert!(matches!(
        refusal(record(None, Receiver::Firm, "A").await),
        Refusal::IllegalStep { .. }
    ));
    world.steps("dev", &ride, &TO_THE_END).await;
    assert_eq!(
        (world.status(&ride).await, world.ride(&ride).await.payment_status()),
        (RideStatus::Completed, PaymentStatus::Pending)
    );
    let (first, second) = tokio::join!(
        record(Some(5000), Receiver::Firm, "A"),
        record(Some(5000), Receiver::Firm, "A")
    );
    assert_ne!(first.unwrap().had_effect, second.unwrap().had_effect);
    assert_eq!(refusal(record(Some(6000), Receiver::Firm, "A").await), Refusal::AlreadyDone);
    assert_eq!(
        refusal(record(Some(7001), Receiver::Firm, "B").await),
        Refusal::WrongAmount { most: 7000, step: 1 }
    );
    record(None, Receiver::Driver, "B").await.unwrap();
    assert_eq!(refusal(record(None, Receiver::Driver, "C").await), Refusal::NothingOwed);
    assert_eq!(world.status(&ride).await, RideStatus::Paid);
    assert_eq!(balances(&world, ["rider:ann", "driver:dev", "bank"]).await, [0, 5000, -5000]);
    world.assert_sound().await;
}

async fn a_driver_past_the_debt_limit_gets_no_offers_until_they_settle(backend: Backend) {
    let mut world = World::priced(&backend, json!({"commission_percent": 25}), |setup| {
        setup.payments.driver_debt_limit = Some(30.into())
    })
    .await;
    for _ in 0..2 {
        let ride = world.accepted_ride("dev", at(0.5), at(5.5)).await;
        world.steps("dev", &ride, &TO_THE_END).await;
    }
    let ride = world.book("ann", at(0.5), at(5.5)).await;
    assert_eq!(world.window().await, 0);
    let mut world = world.successor(backend.open()).await;
    assert_eq!(world.window().await, 0);
    world
        .city
        .settle(
            &world.staff(),
            Settlement { with: Account::Driver(id("dev")), paid_in: 3000, reference: None },
        )
        .await
        .unwrap();
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["dev"]);
    assert_eq!(balances(&world, ["driver:dev", "bank"]).await, [-3000, -3000]);
    world.assert_sound().await;
}

async fn a_company_is_billed_for_its_members_and_credited_for_refunds(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let riders = vec!["ann".parse().unwrap()];
    let company = Company {
        id: "acme".parse().unwrap(),
        version: 1,
        name: "Acme".into(),
        address: None,
        tax_number: Some("T-1".into()),
        is_closed: false,
        riders,
    };
    let on_account = Payment::Account(company.id.clone());
    world.city.put_company(&world.staff(), &company, Some(0)).await.unwrap();
    assert_eq!(
        world.city.store().books().companies(company.riders.first(), None, 9).await.unwrap(),
        std::slice::from_ref(&company)
    );
    assert_eq!(
        refusal(world.book_as(world.rider("bob"), None, on_account.clone()).await),
        Refusal::AccountNotUsable
    );
    let ride = world.assigned_ride("dev", on_account.clone()).await;
    world.steps("dev", &ride, &TO_THE_END).await;
    assert_eq!(
        (world.status(&ride).await, world.ride(&ride).await.payment_status()),
        (RideStatus::Paid, PaymentStatus::Billed)
    );
    refund(&world, &ride, Some(2000), 0).await.unwrap();
    assert_eq!(
        balances(&world, ["company:acme", "rider:ann", "driver:dev", "bank"]).await,
        [-10000, 0, 12000, 0]
    );

    world
        .city
        .put_company(&world.staff(), &Company { is_closed: true, ..company }, Some(1))
        .await
        .unwrap();
    assert_eq!(
        refusal(world.book_as(world.staff(), None, on_account).await),
        Refusal::AccountNotUsable
    );
    world.assert_sound().await;
}

async fn a_quote_holds_into_the_night_and_waiting_is_added(backend: Backend) {
    let tariff = json!({"waiting_per_minute": 6, "windows": [{"name": "night", "from": "22:00", "until": "06:00", "base": 300}]});
    let mut world = World::priced(&backend, tariff, |setup| {
        setup.time_zone = jiff::tz::TimeZone::get("Asia/Dhaka").unwrap()
    })
    .await;
    // From 14:00 in Dhaka to 21:59.
    world.wait(8 * 3600 - 60).await;
    let ride = world.try_to_book("ann", &[at(0.5), at(2.5), at(5.5)]).await.unwrap();
    world.wait(110).await;
    assert_eq!(
        world.quote("bob", &[at(0.5), at(5.5)]).await.unwrap().price.fare.total().minor_units,
        32000
    );
    world.city.assign(&world.staff(), &ride, &id("dev"), None).await.unwrap();
    for (step, wait_s) in [
        (Step::Arrive { stop: 0 }, 200),
        (Step::Start { stop: 0 }, 500),
        (Step::Arrive { stop: 1 }, 101),
        (Step::Start { stop: 1 }, 500),
        (Step::Complete, 0),
    ] {
        world.step("dev", &ride, step).await.unwrap();
        world.wait(wait_s).await;
    }
    assert_eq!(world.total(&ride).await, Some(12010));
    world.assert_sound().await;
}
