//! Quotes, bookings, and the driver's steps to a paid ride.

use pothik_city::{CityError, QuoteRequest};
use pothik_rides::{EventKind, Needs, Payment, PaymentStatus, Refusal, RideStatus, Step};
use pothik_units::{DriverState, VehicleClass};

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, profile, refusal, seconds, setup};

crate::on_every_store!(
    a_cash_ride_runs_from_quote_to_paid,
    a_quote_belongs_to_its_rider_books_once_and_expires,
    a_quote_holds_across_a_change_of_tariff,
    a_quote_is_refused_where_no_ride_could_run,
    steps_come_in_order_and_may_be_repeated,
    stops_on_the_way_are_priced_and_visited,
    steps_taken_offline_keep_their_times_within_bounds,
    a_cancelled_ride_stays_cancelled,
    a_driver_with_a_ride_keeps_shift_and_vehicle,
);

async fn one_driver(backend: &Backend) -> World {
    let mut world = World::new(backend).await;
    world.add_driver("dev", at(1.5)).await;
    world
}

async fn a_cash_ride_runs_from_quote_to_paid(backend: Backend) {
    use EventKind::{
        Arrived, Assigned, Booked, Completed, OfferAccepted, OfferMade, Paid, Started,
    };
    let mut world = one_driver(&backend).await;
    let ride = world.accepted_ride("dev", at(0.5), at(10.5)).await;
    let mut seen = Vec::new();
    for step in TO_THE_END {
        seen.push((world.status(&ride).await, world.state("dev").await));
        world.step("dev", &ride, step).await.unwrap();
    }
    seen.push((world.status(&ride).await, world.state("dev").await));
    let expected = [
        (RideStatus::Accepted, DriverState::EnRoute),
        (RideStatus::Arrived, DriverState::EnRoute),
        (RideStatus::OnTrip, DriverState::OnTrip),
        (RideStatus::Paid, DriverState::Available),
    ];
    assert_eq!(seen, expected);

    let paid = world.ride(&ride).await;
    let duration_s = paid.price.duration.as_secs() as i64;
    assert_eq!((paid.price.distance_m, paid.payment_status()), (2000, PaymentStatus::Paid));
    assert_eq!(paid.fare.unwrap().total().minor_units, 4000 + 2 * 1800 + 300 * duration_s / 60);
    let kinds: Vec<_> = world
        .city
        .store()
        .events_of_ride(&ride, 0)
        .await
        .unwrap()
        .iter()
        .map(|event| event.kind)
        .collect();
    assert_eq!(
        kinds,
        [Booked, OfferMade, OfferAccepted, Assigned, Arrived, Started, Completed, Paid]
    );
    world.assert_sound().await;
}

async fn a_quote_belongs_to_its_rider_books_once_and_expires(backend: Backend) {
    let mut world = World::new(&backend).await;
    let stops = [at(0.5), at(9.5)];
    let (quote, spare) = (
        world.quote("ann", &stops).await.unwrap().id,
        world.quote("ann", &stops).await.unwrap().id,
    );
    let book = async |world: &World, rider, quote| {
        world.city.book(&world.rider(rider), quote, Payment::Cash).await
    };
    assert_eq!(refusal(book(&world, "bob", &quote).await), Refusal::QuoteNotFound);
    let ride = book(&world, "ann", &quote).await.unwrap().receipt.ride.unwrap().id;
    assert_eq!(
        refusal(book(&world, "ann", &spare).await),
        Refusal::ActiveRideExists { ride: ride.clone() }
    );
    world.city.cancel(&world.rider("ann"), &ride, None).await.unwrap();
    assert_eq!(refusal(book(&world, "ann", &quote).await), Refusal::QuoteUsed);
    world.wait(120).await;
    assert_eq!(refusal(book(&world, "ann", &spare).await), Refusal::QuoteExpired);
}

async fn a_quote_holds_across_a_change_of_tariff(backend: Backend) {
    let stops = [at(0.5), at(9.5)];
    let before = World::new(&backend).await.quote("ann", &stops).await.unwrap();
    let mut dearer = setup();
    dearer.seed += 1;
    dearer.tariffs.values_mut().for_each(|tariff| tariff.base = 500.into());
    let world = World::open(backend.open(), dearer).await;
    let after = world.quote("bob", &stops).await.unwrap();
    assert_eq!((before.price.tariff_version, after.price.tariff_version), (1, 2));
    let done = world.city.book(&world.rider("ann"), &before.id, Payment::Cash).await.unwrap();
    assert_eq!(world.ride(&done.receipt.ride.unwrap().id).await.price, before.price);
}

async fn a_quote_is_refused_where_no_ride_could_run(backend: Backend) {
    let world = World::new(&backend).await;
    let error = async |stops: &[_]| world.quote("ann", stops).await.unwrap_err();
    assert_eq!(error(&[at(-20.0), at(5.0)]).await, CityError::OutsideArea);
    assert_eq!(
        error(&[at(5.0), at(-2.0)]).await,
        CityError::FarFromRoad { stop: "the drop-off", limit_m: 300.0 }
    );
    assert_eq!(error(&[at(5.0); 99]).await, CityError::StopCount);
    let request = QuoteRequest {
        pickup_at: None,
        stops: vec![at(1.0), at(5.0)],
        needs: Needs::any(VehicleClass::BIKE),
    };
    let no_tariff = world.city.quote(&world.rider("ann"), request).await.unwrap_err();
    assert_eq!(no_tariff.to_string(), "this city has no vehicle class \"bike\": it has car");
}

async fn steps_come_in_order_and_may_be_repeated(backend: Backend) {
    let mut world = one_driver(&backend).await;
    world.add_driver("other", at(9.5)).await;
    let ride = world.accepted_ride("dev", at(0.5), at(9.5)).await;
    for (done, step) in TO_THE_END.into_iter().enumerate() {
        let status = world.status(&ride).await;
        for early in &TO_THE_END[done + 1..] {
            assert_eq!(
                refusal(world.step("dev", &ride, *early).await),
                Refusal::IllegalStep { status }
            );
        }
        assert_eq!(refusal(world.step("other", &ride, step).await), Refusal::RideNotFound);
        assert!(world.step("dev", &ride, step).await.unwrap().had_effect);
        for repeat in &TO_THE_END[..=done] {
            assert!(!world.step("dev", &ride, *repeat).await.unwrap().had_effect);
        }
    }
    world.assert_sound().await;
}

async fn stops_on_the_way_are_priced_and_visited(backend: Backend) {
    let mut world = one_driver(&backend).await;
    let ride = world.try_to_book("ann", &[at(0.5), at(8.5), at(4.5)]).await.unwrap();
    assert_eq!(world.ride(&ride).await.price.distance_m, 2400);
    world.window().await;
    world.accept("dev").await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    assert!(world.step("dev", &ride, Step::Start { stop: 1 }).await.is_err());
    assert_eq!(
        refusal(world.step("dev", &ride, Step::Arrive { stop: 3 }).await),
        Refusal::NoSuchStop { stop: 3 }
    );
    assert_eq!(world.city.driver(&id("dev")).await.unwrap().finishing(), None);
    world.steps("dev", &ride, &[Step::Arrive { stop: 1 }, Step::Start { stop: 1 }]).await;
    assert!(
        world.city.driver(&id("dev")).await.unwrap().finishing().unwrap().distance_m(at(4.5)) < 0.1
    );
    world.steps("dev", &ride, &[Step::Complete]).await;
    world.assert_sound().await;
}

async fn steps_taken_offline_keep_their_times_within_bounds(backend: Backend) {
    let mut world = one_driver(&backend).await;
    let ride = world.accepted_ride("dev", at(0.5), at(9.5)).await;
    let accepted_at = world.now;
    world.wait(1200).await;
    let claimed =
        [accepted_at - seconds(3600), accepted_at + seconds(90), world.now + seconds(3600)];
    for (step, occurred_at) in TO_THE_END.into_iter().zip(claimed) {
        world
            .city
            .advance(
                &world.driver("dev"),
                &ride,
                step,
                pothik_rides::StepFacts::taken_at(occurred_at),
            )
            .await
            .unwrap();
    }
    let ride = world.ride(&ride).await;
    assert_eq!(
        [ride.arrived_at, ride.started_at, ride.ended_at],
        [accepted_at, claimed[1], world.now].map(Some)
    );
}

async fn a_cancelled_ride_stays_cancelled(backend: Backend) {
    let mut world = one_driver(&backend).await;
    let ride = world.accepted_ride("dev", at(0.5), at(9.5)).await;
    assert_eq!(
        refusal(world.city.cancel(&world.rider("bob"), &ride, None).await),
        Refusal::RideNotFound
    );
    world.city.cancel(&world.rider("ann"), &ride, None).await.unwrap();
    for step in TO_THE_END {
        assert_eq!(
            refusal(world.step("dev", &ride, step).await),
            Refusal::IllegalStep { status: RideStatus::Cancelled }
        );
    }
    assert!(!world.city.cancel(&world.driver("dev"), &ride, None).await.unwrap().had_effect);
    assert!(world.city.assign(&world.staff(), &ride, &id("dev"), None).await.is_err());
    world.wait(600).await;
    assert_eq!((world.window().await, world.status(&ride).await), (0, RideStatus::Cancelled));
    world.assert_sound().await;
}

async fn a_driver_with_a_ride_keeps_shift_and_vehicle(backend: Backend) {
    let mut world = one_driver(&backend).await;
    world.accepted_ride("dev", at(0.5), at(9.5)).await;
    let (staff, dev, mut changed) = (world.staff(), id("dev"), profile("dev"));
    assert_eq!(
        refusal(world.city.go_offline(&world.driver("dev"), &dev).await),
        Refusal::DriverHasRide
    );
    assert_eq!(refusal(world.city.retire_driver(&staff, &dev).await), Refusal::DriverHasRide);
    changed.vehicle.plate = "DHAKA 11-2233".into();
    world.city.register_driver(&staff, &dev, changed.clone()).await.unwrap();
    changed.vehicle.seats = 1;
    assert_eq!(
        refusal(world.city.register_driver(&staff, &dev, changed).await),
        Refusal::DriverHasRide
    );
}
