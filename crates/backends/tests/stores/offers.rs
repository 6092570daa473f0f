//! From a booking to a driver, or to none.

use pothik_city::CityError;
use pothik_dispatch::Offering;
use pothik_rides::{OfferState, PaymentStatus, Refusal, RideStatus};
use pothik_units::DriverState;

use crate::Backend;
use crate::world::{World, at, id, refusal, seconds, setup};

crate::on_every_store!(
    a_decline_frees_the_driver_and_moves_on,
    an_unanswered_offer_expires_and_moves_on,
    the_deadline_holds_before_anything_has_swept_it,
    the_search_ends_in_no_driver,
    an_offer_made_late_in_the_search_can_still_be_accepted,
    a_drivers_cancel_gives_the_ride_to_someone_else,
    a_silent_driver_gets_no_offer,
    an_offer_is_for_its_driver_alone,
    the_deadline_survives_a_crash,
    a_paused_dispatcher_wakes_to_find_itself_fenced,
    a_broadcast_goes_to_the_best_and_then_the_next_best,
    staff_assign_and_reassign_by_hand,
);

async fn two_drivers(backend: &Backend) -> World {
    let mut world = World::new(backend).await;
    world.add_driver("near", at(1.5)).await;
    world.add_driver("far", at(6.5)).await;
    world
}

async fn a_decline_frees_the_driver_and_moves_on(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    assert_eq!(world.state("near").await, DriverState::Offered);
    assert_eq!(world.window().await, 0, "one driver at a time");
    world.decline("near").await;
    assert_eq!(world.state("near").await, DriverState::Available);
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["far"]);
    world.decline("far").await;
    assert_eq!(world.window().await, 0, "nobody is asked again after declining");
    world.assert_sound().await;
}

async fn an_unanswered_offer_expires_and_moves_on(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    world.wait(14).await;
    assert_eq!(world.offered(&ride).await, ["near"]);
    world.wait(1).await;
    assert_eq!(world.state("near").await, DriverState::Available);
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["far"]);
    world.assert_sound().await;
}

async fn the_deadline_holds_before_anything_has_swept_it(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    world.now += seconds(15);
    let offer = world.offer_to("near").await;
    assert_eq!(refusal(world.city.accept(&world.driver("near"), &offer).await), Refusal::OfferGone);
}

async fn the_search_ends_in_no_driver(backend: Backend) {
    let mut world = World::new(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.wait(119).await;
    assert_eq!(world.status(&ride).await, RideStatus::Matching);
    world.wait(1).await;
    let ended = world.ride(&ride).await;
    assert_eq!(
        (ended.status, ended.payment_status()),
        (RideStatus::NoDriver, PaymentStatus::NotDue)
    );
    world.book("ann", at(0.5), at(9.5)).await;
    world.assert_sound().await;
}

async fn an_offer_made_late_in_the_search_can_still_be_accepted(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.wait(118).await;
    world.window().await;
    world.wait(10).await;
    world.accept("near").await;
    assert_eq!(world.status(&ride).await, RideStatus::Accepted);
}

async fn a_drivers_cancel_gives_the_ride_to_someone_else(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.accepted_ride("near", at(0.5), at(9.5)).await;
    world.wait(300).await;
    let near = world.driver("near");
    world.city.cancel(&near, &ride, None).await.unwrap();
    world.wait(2).await;
    world.window().await;
    world.accept("far").await;
    assert!(!world.city.cancel(&near, &ride, None).await.unwrap().had_effect);
    assert_eq!(world.ride(&ride).await.driver(), Some(&id("far")));
    assert_eq!(refusal(world.city.ride_for(&near.caller, &ride).await), Refusal::RideNotFound);
    world.assert_sound().await;
}

async fn a_silent_driver_gets_no_offer(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    world.phones.remove(&id("near"));
    world.wait(60).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["far"]);
}

async fn an_offer_is_for_its_driver_alone(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    let offer = world.offer_to("near").await;
    for stranger in [world.driver("far"), world.rider("ann"), world.staff()] {
        assert_eq!(refusal(world.city.accept(&stranger, &offer).await), Refusal::OfferNotFound);
        assert_eq!(refusal(world.city.decline(&stranger, &offer).await), Refusal::OfferNotFound);
    }
    assert_eq!(world.offered(&ride).await, ["near"]);
}

async fn the_deadline_survives_a_crash(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    world = world.successor(backend.open()).await;
    world.wait(14).await;
    assert_eq!((world.window().await, world.offered(&ride).await), (0, vec!["near".to_owned()]));
    world.wait(1).await;
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["far"]);
    world.assert_sound().await;
}

async fn a_paused_dispatcher_wakes_to_find_itself_fenced(backend: Backend) {
    let mut old = two_drivers(&backend).await;
    let first = old.book("ann", at(0.5), at(9.5)).await;
    old.window().await;
    let mut new = old.successor(backend.open()).await;
    new.wait(15).await;
    new.window().await;
    let second = new.book("bob", at(2.5), at(9.5)).await;

    old.city.relay().await.unwrap();
    old.wait(15).await;
    assert_eq!(old.dispatcher.run_window(&old.city, old.now).await.err(), Some(CityError::Fenced));
    assert_eq!(new.offered(&first).await, ["far"]);
    assert_eq!(new.ride(&second).await.offers, []);
}

async fn a_broadcast_goes_to_the_best_and_then_the_next_best(backend: Backend) {
    let mut setup = setup();
    (setup.dispatch.offering, setup.dispatch.broadcast_size) = (Offering::Broadcast, 2);
    let mut world = World::open(backend.open(), setup).await;
    for (name, blocks) in [("a", 1.5), ("b", 2.5), ("c", 3.5), ("d", 4.5), ("e", 5.5)] {
        world.add_driver(name, at(blocks)).await;
    }
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["a", "b"]);
    world.decline("a").await;
    world.wait(15).await;
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["c", "d"]);
    world.accept("d").await;
    let states: Vec<_> = world.ride(&ride).await.offers.iter().map(|offer| offer.state).collect();
    assert_eq!(
        states,
        [OfferState::Declined, OfferState::Expired, OfferState::Withdrawn, OfferState::Accepted]
    );
    world.assert_sound().await;
}

async fn staff_assign_and_reassign_by_hand(backend: Backend) {
    let mut world = two_drivers(&backend).await;
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    let (staff, version) = (world.staff(), world.ride(&ride).await.version);
    let stale = world.city.assign(&staff, &ride, &id("far"), Some(version - 1)).await;
    assert_eq!(refusal(stale), Refusal::StaleVersion { version });

    world.city.assign(&staff, &ride, &id("far"), Some(version)).await.unwrap();
    assert_eq!(
        (world.state("near").await, world.state("far").await),
        (DriverState::Available, DriverState::EnRoute)
    );
    assert!(world.ride(&ride).await.promised_pickup_at > Some(world.now + seconds(120)));
    world.city.assign(&staff, &ride, &id("near"), None).await.unwrap();
    assert_eq!(
        (world.state("near").await, world.state("far").await),
        (DriverState::EnRoute, DriverState::Available)
    );
    world.assert_sound().await;
}
