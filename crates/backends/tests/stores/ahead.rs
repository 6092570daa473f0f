//! Rides booked for later.

use pothik_city::{CityError, CityResult, Done, EditRequest};
use pothik_rides::{Command, Payment, Refusal, RideStatus, Risk, Step};
use pothik_units::RideId;
use serde_json::json;

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, refusal, seconds};

crate::on_every_store!(
    a_booking_waits_and_is_released_in_time_for_the_nearest_car,
    a_booking_is_released_at_its_deadline_with_no_dispatcher,
    a_claim_keeps_the_drivers_other_work_clear_of_it,
    claims_must_fit_together_and_go_to_one_driver,
    staff_are_warned_and_a_lapsed_claim_goes_to_matching,
    a_ride_can_be_moved_to_later_and_back,
);

const MINUTE: u64 = 60;

async fn book_in(world: &World, rider: &str, minutes: u64) -> RideId {
    world
        .book_as(world.rider(rider), Some(world.now + seconds(minutes * MINUTE)), Payment::Cash)
        .await
        .unwrap()
}

async fn claim(world: &World, name: &str, ride: &RideId) -> CityResult<Done> {
    world.run(world.driver(name), Command::Claim { ride: ride.clone(), driver: id(name) }).await
}

async fn pass(world: &mut World, span_s: u64) {
    world.wait(span_s).await;
    world.window().await;
}

async fn a_booking_waits_and_is_released_in_time_for_the_nearest_car(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let later = book_in(&world, "ann", 60).await;
    assert_eq!(world.city.active_ride(&"ann".parse().unwrap()).await, Ok(None));
    let now = world.book("ann", at(9.5), at(3.5)).await;
    world.city.cancel(&world.rider("ann"), &now, None).await.unwrap();

    // 2 km away, it needs about 5 minutes, and the margin is 5 more.
    world.phones.insert(id("dev"), at(10.5));
    pass(&mut world, 45 * MINUTE).await;
    assert_eq!(world.status(&later).await, RideStatus::Requested);
    // The rider's other ride does not hold up the release.
    let other = world.book("ann", at(9.5), at(3.5)).await;
    world.add_driver("eve", at(10.5)).await;
    world.city.assign(&world.staff(), &other, &id("eve"), None).await.unwrap();
    pass(&mut world, 7 * MINUTE).await;
    assert_eq!(world.offered(&later).await, ["dev"]);
    let ride = world.ride(&later).await;
    assert!(world.now + ride.offers[0].pickup_eta <= ride.pickup_at.unwrap());

    world.city.cancel(&world.rider("ann"), &other, None).await.unwrap();
    let refused = world.try_to_book("ann", &[at(1.5), at(3.5)]).await;
    assert_eq!(refusal(refused), Refusal::ActiveRideExists { ride: later });
    for far in [world.now - seconds(600), world.now + seconds(91 * 24 * 3600)] {
        assert_eq!(
            world.book_as(world.rider("bob"), Some(far), Payment::Cash).await,
            Err(CityError::PickupTime { max_days: 90 })
        );
    }
    world.assert_sound().await;
}

async fn a_booking_is_released_at_its_deadline_with_no_dispatcher(backend: Backend) {
    let world = World::priced(&backend, json!({"waiting_per_minute": 60}), |_| ()).await;
    let ride = book_in(&world, "ann", 7 * 24 * 60).await;
    claim(&world, "dev", &ride).await.unwrap();
    for step in TO_THE_END {
        assert_eq!(
            refusal(world.step("dev", &ride, step).await),
            Refusal::IllegalStep { status: RideStatus::Requested }
        );
    }
    let mut world = world.successor(backend.open()).await;
    world.wait((7 * 24 * 60 - 5) * MINUTE).await;
    assert_eq!(world.status(&ride).await, RideStatus::Accepted);

    // The rider does not pay for a driver's coming early.
    world.step("dev", &ride, Step::Arrive { stop: 0 }).await.unwrap();
    world.wait(10 * MINUTE).await;
    world.steps("dev", &ride, &TO_THE_END).await;
    assert_eq!(world.total(&ride).await, Some(12000));
    world.assert_sound().await;
}

async fn a_claim_keeps_the_drivers_other_work_clear_of_it(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let booking = book_in(&world, "ann", 15).await;
    claim(&world, "dev", &booking).await.unwrap();
    world.add_driver("far", at(8.5)).await;

    let long = world.try_to_book("bob", &[at(0.5), at(10.5), at(0.5), at(10.5)]).await.unwrap();
    world.window().await;
    assert_eq!(world.offered(&long).await, ["far"]);
    assert!(
        world.city.store().dispatch_records(&long).await.unwrap()[0]
            .explanation_json
            .contains("booked_ahead")
    );
    let short = world.book("cal", at(0.5), at(1.5)).await;
    world.window().await;
    assert_eq!(world.offered(&short).await, ["dev"]);

    // Staff may overrule it.
    world.city.assign(&world.staff(), &long, &id("dev"), None).await.unwrap();
    world.assert_sound().await;
}

async fn claims_must_fit_together_and_go_to_one_driver(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    world.add_driver("eve", at(1.5)).await;
    let [first, overlapping, after] = [
        book_in(&world, "ann", 120).await,
        book_in(&world, "bob", 125).await,
        book_in(&world, "cal", 150).await,
    ];
    let (one, other) = tokio::join!(claim(&world, "dev", &first), claim(&world, "eve", &first));
    let (winner, loser, lost) =
        if one.is_ok() { ("dev", "eve", other) } else { ("eve", "dev", one) };
    assert_eq!(refusal(lost), Refusal::BookingGone);
    assert!(!claim(&world, winner, &first).await.unwrap().had_effect);
    assert_eq!(
        refusal(claim(&world, winner, &overlapping).await),
        Refusal::BookingClash { ride: first.clone() }
    );
    claim(&world, winner, &after).await.unwrap();
    assert_eq!(world.city.driver(&id(winner)).await.unwrap().work.reserved.len(), 2);

    world.city.cancel(&world.driver(winner), &first, None).await.unwrap();
    claim(&world, loser, &first).await.unwrap();
    let for_now = world.book("dia", at(0.5), at(1.5)).await;
    assert_eq!(refusal(claim(&world, loser, &for_now).await), Refusal::RideNotFound);
    world.assert_sound().await;
}

async fn staff_are_warned_and_a_lapsed_claim_goes_to_matching(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let [claimed, open] = [book_in(&world, "ann", 60).await, book_in(&world, "bob", 60).await];
    claim(&world, "dev", &claimed).await.unwrap();
    world.city.go_offline(&world.driver("dev"), &id("dev")).await.unwrap();
    pass(&mut world, 20 * MINUTE).await;
    assert_eq!(world.ride(&claimed).await.risk, None);
    pass(&mut world, 15 * MINUTE).await;
    assert_eq!(
        [world.ride(&claimed).await.risk, world.ride(&open).await.risk],
        [Some(Risk::DriverOffline), Some(Risk::NoCarNear)]
    );

    pass(&mut world, 11 * MINUTE).await;
    pass(&mut world, 10).await;
    let lapsed = world.ride(&claimed).await;
    assert_eq!(
        (lapsed.status, lapsed.driver(), lapsed.risk),
        (RideStatus::Matching, None, Some(Risk::NoDriverYet))
    );
    // The search lasts until after the booked time.
    pass(&mut world, 14 * MINUTE).await;
    assert_eq!(world.status(&claimed).await, RideStatus::Matching);
    pass(&mut world, 2 * MINUTE).await;
    assert_eq!(world.status(&claimed).await, RideStatus::NoDriver);
    world.assert_sound().await;
}

async fn a_ride_can_be_moved_to_later_and_back(backend: Backend) {
    let night =
        json!({"windows": [{"name": "night", "from": "22:00", "until": "06:00", "base": 300}]});
    let world = World::priced(&backend, night, |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    let to = |hours: u64| EditRequest {
        pickup_at: Some(world.now + seconds(hours * 3600)),
        ..EditRequest::default()
    };
    assert_eq!(
        refusal(world.city.edit(&world.rider("ann"), &ride, &to(15)).await),
        Refusal::EditNotAllowed
    );
    world.city.edit(&world.staff(), &ride, &to(15)).await.unwrap();
    let moved = world.ride(&ride).await;
    assert_eq!(
        (moved.status, moved.driver(), moved.price.fare.total().minor_units),
        (RideStatus::Requested, None, 32000)
    );
    world.city.edit(&world.rider("ann"), &ride, &to(0)).await.unwrap();
    let moved = world.ride(&ride).await;
    assert_eq!((moved.status, moved.price.fare.total().minor_units), (RideStatus::Matching, 12000));
    world.assert_sound().await;
}
