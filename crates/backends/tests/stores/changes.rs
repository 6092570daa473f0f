//! Trips whose price is not known at the start: changed on the way, metered, or hailed in the street.

use pothik_city::{Amendment, EditRequest, Hail, QuoteRequest};
use pothik_rides::{
    Command, FareLineKind, Payment, Pricing, Receiver, Refusal, RideStatus, Step, StepFacts, Tender,
};
use pothik_units::{RideId, Timestamp, VehicleClass};
use serde_json::json;

use crate::Backend;
use crate::issuer::card;
use crate::world::{TO_THE_END, World, at, fix, id, refusal, seconds, zones};

crate::on_every_store!(
    a_new_destination_is_priced_by_the_way_so_far_at_the_old_tariff,
    an_edit_withdraws_offers_and_needs_the_version_seen,
    a_street_hail_is_metered_at_once_when_its_fixes_are_whole,
    a_trip_uploaded_late_is_billed_by_its_own_times_and_points,
    a_gap_bills_the_routed_distance_after_a_short_wait,
    a_taximeters_reading_is_the_fare,
    no_edit_talks_a_fare_down_or_up,
    neither_a_backdated_arrival_nor_staffs_finish_bills_the_approach,
    a_street_hail_never_leaves_the_firm_owing_its_driver,
);

/// Half a block every 10 s. Gives each position with its time.
fn drive(from: f64, to: f64, start: Timestamp) -> Vec<(f64, Timestamp)> {
    let steps = ((to - from).abs() * 2.0) as u64;
    (0..=steps)
        .map(|step| (from + (to - from).signum() * step as f64 / 2.0, start + seconds(10 * step)))
        .collect()
}

async fn drive_live(world: &mut World, from: f64, to: f64) {
    for (block, _) in drive(from, to, world.now).into_iter().skip(1) {
        world.phones.insert(id("dev"), at(block));
        world.wait(10).await;
    }
}

fn assert_about(total: Option<i64>, expected: i64) {
    assert!((total.unwrap() - expected).abs() <= 40, "{total:?} against {expected}");
}

async fn a_new_destination_is_priced_by_the_way_so_far_at_the_old_tariff(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    let mut dearer = world.city.price_list().tariffs.values().next().unwrap().1.clone();
    dearer.per_km = 900.into();
    let amendment = Amendment::Tariff(VehicleClass::CAR, Box::new(dearer));
    world.city.amend_price_list(&world.staff(), &amendment, None).await.unwrap();
    // The meter runs from the trip's first fix.
    world.wait(1).await;
    drive_live(&mut world, 0.5, 4.0).await;

    let back = EditRequest { dropoff: Some(at(1.5)), ..EditRequest::default() };
    assert_eq!(
        refusal(world.city.edit(&world.driver("dev"), &ride, &back).await),
        Refusal::EditNotAllowed
    );
    let preview = world.city.preview_edit(&world.rider("ann"), &ride, &back).await.unwrap();
    assert_eq!(world.ride(&ride).await.price.fare.total().minor_units, 12000);
    world.city.edit(&world.rider("ann"), &ride, &back).await.unwrap();
    let elsewhere = EditRequest { pickup: Some(at(2.5)), ..EditRequest::default() };
    assert_eq!(
        refusal(world.city.edit(&world.staff(), &ride, &elsewhere).await),
        Refusal::StopPassed
    );
    world.step("dev", &ride, Step::Complete).await.unwrap();
    // 700 m out and 500 m back, not the 200 m between its ends.
    assert_about(world.total(&ride).await, 12400);
    assert_eq!(world.ride(&ride).await.fare, Some(preview.price.fare));
    world.assert_sound().await;
}

async fn an_edit_withdraws_offers_and_needs_the_version_seen(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let ride = world.book("ann", at(0.5), at(5.5)).await;
    world.window().await;
    let edit = |seen_version| EditRequest {
        seen_version: Some(seen_version),
        via: Some(vec![at(8.5)]),
        seats: Some(2),
        ..EditRequest::default()
    };
    assert_eq!(
        refusal(world.city.edit(&world.staff(), &ride, &edit(1)).await),
        Refusal::StaleVersion { version: 2 }
    );
    assert_eq!(
        refusal(world.city.edit(&world.rider("bob"), &ride, &edit(2)).await),
        Refusal::RideNotFound
    );
    world.city.edit(&world.staff(), &ride, &edit(2)).await.unwrap();
    assert!(!world.city.edit(&world.staff(), &ride, &edit(3)).await.unwrap().had_effect);
    let edited = world.ride(&ride).await;
    assert_eq!((edited.stops.len(), edited.needs.seats, edited.open_offers().count()), (3, 2, 0));

    world.window().await;
    world.accept("dev").await;
    world
        .city
        .edit(&world.staff(), &ride, &EditRequest { seats: Some(7), ..EditRequest::default() })
        .await
        .unwrap();
    assert_eq!(world.status(&ride).await, RideStatus::Matching);
    world.assert_sound().await;
}

async fn hail(world: &World) -> RideId {
    world
        .city
        .hail(&world.driver("dev"), &id("dev"), &Hail::default())
        .await
        .unwrap()
        .receipt
        .ride
        .unwrap()
        .id
}

async fn a_street_hail_is_metered_at_once_when_its_fixes_are_whole(backend: Backend) {
    let tariff =
        json!({"per_minute": 6, "surcharges": [{"zone": "port", "at": "dropoff", "amount": 30}]});
    let mut world =
        World::priced(&backend, tariff, |setup| setup.zones = zones(&[("port", 5.0, 6.0)])).await;
    let other = world.book("ann", at(0.5), at(5.5)).await;
    world.window().await;
    let ride = hail(&world).await;
    assert_eq!(
        (world.status(&ride).await, world.offered(&other).await.len()),
        (RideStatus::OnTrip, 0)
    );
    assert_eq!(
        refusal(world.city.hail(&world.driver("dev"), &id("dev"), &Hail::default()).await),
        Refusal::DriverHasRide
    );
    world.wait(1).await;
    drive_live(&mut world, 0.5, 5.5).await;
    world.step("dev", &ride, Step::Complete).await.unwrap();

    let paid = world.ride(&ride).await;
    assert_eq!(
        (paid.status, paid.price.pricing, paid.price.duration),
        (RideStatus::Paid, Pricing::Metered, seconds(101))
    );
    assert_about(world.total(&ride).await, 10000 + 2000 + 1010 + 3000);
    assert_eq!(world.balance("guests").await, 0);
    world.assert_sound().await;
}

async fn a_trip_uploaded_late_is_billed_by_its_own_times_and_points(backend: Backend) {
    let mut world =
        World::priced(&backend, json!({"pricing": "metered", "per_minute": 6}), |_| ()).await;
    let (ride, start) = (world.assigned_ride("dev", Payment::Cash).await, world.now + seconds(5));
    world.phones.clear();
    world.wait(800).await;
    // Past the drop-off to block 8, and back.
    let out = drive(0.5, 8.0, start);
    let way = [out.clone(), drive(8.0, 5.5, out.last().unwrap().1)[1..].to_vec()].concat();
    for (step, at) in TO_THE_END.into_iter().zip([start, start, way.last().unwrap().1]) {
        world
            .city
            .advance(&world.driver("dev"), &ride, step, StepFacts::taken_at(at))
            .await
            .unwrap();
    }
    assert_eq!(
        (world.status(&ride).await, world.total(&ride).await),
        (RideStatus::Completed, None)
    );
    world.send("dev", way.iter().map(|(block, taken)| fix(at(*block), *taken)).collect()).await;
    world.wait(15).await;
    assert_eq!(world.ride(&ride).await.price.duration, seconds(200));
    assert_about(world.total(&ride).await, 10000 + 4000 + 2000);
    world.assert_sound().await;
}

async fn a_gap_bills_the_routed_distance_after_a_short_wait(backend: Backend) {
    let mut world = World::priced(&backend, json!({"pricing": "metered"}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    world.phones.clear();
    world.wait(200).await;
    world.step("dev", &ride, Step::Complete).await.unwrap();
    world.wait(14).await;
    assert_eq!(world.total(&ride).await, None);
    let mut world = world.successor(backend.open()).await;
    world.wait(1).await;
    assert_eq!(
        (world.status(&ride).await, world.total(&ride).await),
        (RideStatus::Paid, Some(12000))
    );
    world.assert_sound().await;
}

async fn a_taximeters_reading_is_the_fare(backend: Backend) {
    let world = World::priced(
        &backend,
        json!({"pricing": "taximeter", "tax_percent": 10, "tax_on_top": true}),
        |_| (),
    )
    .await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    let finish = |taximeter| Command::Finish {
        ride: ride.clone(),
        seen_version: None,
        facts: StepFacts { taximeter, ..StepFacts::default() },
    };
    for reading in [None, Some(0), Some(1_430_000)] {
        assert!(matches!(
            refusal(world.run(world.staff(), finish(reading)).await),
            Refusal::TaximeterReading { .. }
        ));
    }
    world.run(world.staff(), finish(Some(14300))).await.unwrap();
    let fare = world.ride(&ride).await.fare.unwrap();
    assert_eq!(
        (fare.lines.len(), fare.lines[0].kind, fare.total().minor_units, fare.tax),
        (1, FareLineKind::Taximeter, 14300, 1300)
    );
    world.assert_sound().await;
}

async fn no_edit_talks_a_fare_down_or_up(backend: Backend) {
    let tariff = json!({"fixed_fares": [{"from": "home", "to": "near", "amount": 5}]});
    let mut world = World::priced(&backend, tariff, |setup| {
        setup.zones = zones(&[("home", 0.0, 1.0), ("near", 4.0, 5.0)])
    })
    .await;
    let to = |block| EditRequest { dropoff: Some(at(block)), ..EditRequest::default() };
    let ride = world.assigned_ride("dev", card("good")).await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    world.phones.clear();
    world.wait(100).await;
    // With no fixes to say how far it has come, it goes on the meter.
    world.city.edit(&world.rider("ann"), &ride, &to(4.5)).await.unwrap();
    let price = world.ride(&ride).await.price;
    assert_eq!((price.pricing, price.terms.fixed), (Pricing::Metered, None));
    assert_eq!(
        refusal(world.city.edit(&world.driver("dev"), &ride, &to(10.5)).await),
        Refusal::EditNotAllowed
    );

    let request = QuoteRequest {
        stops: vec![at(0.5)],
        needs: world.ride(&ride).await.needs,
        pickup_at: None,
    };
    let quote = world.city.quote(&world.staff(), request).await.unwrap().quote;
    let open = world
        .city
        .book(&world.staff(), &quote.id, Payment::Cash)
        .await
        .unwrap()
        .receipt
        .ride
        .unwrap()
        .id;
    world
        .city
        .edit(
            &world.staff(),
            &open,
            &EditRequest { pickup: Some(at(1.5)), ..EditRequest::default() },
        )
        .await
        .unwrap();
    assert_eq!(world.ride(&open).await.price.pricing, Pricing::Metered);
}

async fn neither_a_backdated_arrival_nor_staffs_finish_bills_the_approach(backend: Backend) {
    let mut world = World::priced(&backend, json!({"waiting_per_minute": 6}), |_| ()).await;
    let (ride, set_off) = (world.assigned_ride("dev", Payment::Cash).await, world.now);
    world.phones.insert(id("dev"), at(9.5));
    world.wait(900).await;
    world
        .city
        .advance(&world.driver("dev"), &ride, TO_THE_END[0], StepFacts::taken_at(set_off))
        .await
        .unwrap();
    world.wait(301).await;
    world.steps("dev", &ride, &TO_THE_END).await;
    assert_eq!(world.total(&ride).await, Some(12010));

    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.step("dev", &ride, TO_THE_END[0]).await.unwrap();
    world.wait(3600).await;
    world
        .run(
            world.staff(),
            Command::Finish { ride: ride.clone(), seen_version: None, facts: StepFacts::default() },
        )
        .await
        .unwrap();
    let finished = world.ride(&ride).await;
    assert_eq!(
        (world.total(&ride).await, finished.started_at),
        (Some(12000), Some(world.now - finished.price.duration))
    );
    world.assert_sound().await;
}

async fn a_street_hail_never_leaves_the_firm_owing_its_driver(backend: Backend) {
    let world = World::priced(&backend, json!({"commission_percent": 10}), |_| ()).await;
    let hail = Hail { dropoff: Some(at(5.5)), payment: Payment::External, ..Hail::default() };
    let ride = world
        .city
        .hail(&world.driver("dev"), &id("dev"), &hail)
        .await
        .unwrap()
        .receipt
        .ride
        .unwrap()
        .id;
    let unpaid = StepFacts { is_left_unpaid: true, ..StepFacts::default() };
    assert_eq!(
        refusal(world.city.advance(&world.driver("dev"), &ride, Step::Complete, unpaid).await),
        Refusal::EditNotAllowed
    );
    world.step("dev", &ride, Step::Complete).await.unwrap();
    assert_eq!(world.balance("driver:dev").await, -1200);
    let tender = Tender {
        is_cash: false,
        amount: None,
        receiver: Receiver::Firm,
        reference: Some("W-1".into()),
    };
    for _ in 0..2 {
        world
            .run(
                world.staff(),
                Command::RecordTender {
                    ride: ride.clone(),
                    caller: world.staff().caller,
                    tender: tender.clone(),
                },
            )
            .await
            .unwrap();
    }
    assert_eq!([world.balance("driver:dev").await, world.balance("bank").await], [10800, -12000]);
    world.assert_sound().await;
}
