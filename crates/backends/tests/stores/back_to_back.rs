//! A ride queued behind a running trip.

use pothik_rides::{AssignmentEnd, Refusal, RideStatus, Step};
use pothik_units::{DriverState, RideId};

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, refusal};

crate::on_every_store!(
    the_next_ride_waits_for_the_running_trip,
    the_next_ride_is_reassigned_when_the_trip_overruns,
    the_next_ride_becomes_current_when_the_trip_is_cancelled,
    cancelling_the_next_ride_leaves_the_trip_alone,
    a_last_ride_is_the_last,
    a_queued_rider_sees_only_an_eta,
);

/// `busy` is about to drop off beside `bob`'s pickup, and `free` is far from it.
async fn finishing_trip(backend: &Backend) -> (World, RideId) {
    let mut world = World::new(backend).await;
    world.add_driver("busy", at(0.5)).await;
    let running = world.accepted_ride("busy", at(0.5), at(1.5)).await;
    world.steps("busy", &running, &TO_THE_END[..2]).await;
    world.add_driver("free", at(10.5)).await;
    world.wait(10).await;
    (world, running)
}

async fn queued_ride(backend: &Backend) -> (World, RideId, RideId) {
    let (mut world, running) = finishing_trip(backend).await;
    let next = world.book("bob", at(1.7), at(5.5)).await;
    world.window().await;
    world.accept("busy").await;
    (world, running, next)
}

async fn the_next_ride_waits_for_the_running_trip(backend: Backend) {
    let (mut world, running, next) = queued_ride(&backend).await;
    assert_eq!(
        refusal(world.step("busy", &next, Step::Arrive { stop: 0 }).await),
        Refusal::RideQueued
    );
    let third = world.book("cal", at(1.6), at(5.5)).await;
    world.window().await;
    assert_eq!(world.offered(&third).await, ["free"], "one next ride at most");
    world.steps("busy", &running, &[Step::Complete]).await;
    assert_eq!(world.state("busy").await, DriverState::EnRoute);
    world.steps("busy", &next, &TO_THE_END).await;
    world.assert_sound().await;
}

async fn the_next_ride_is_reassigned_when_the_trip_overruns(backend: Backend) {
    let (mut world, running, next) = queued_ride(&backend).await;
    world.wait(120).await;
    assert!(world.ride(&next).await.is_queued());
    world.wait(120).await;
    let released = world.ride(&next).await;
    assert_eq!(
        (released.status, released.assignments[0].ended.unwrap().1),
        (RideStatus::Matching, AssignmentEnd::Overrun)
    );
    world.window().await;
    assert_eq!(world.offered(&next).await, ["free"], "the stuck driver still looks nearest");
    assert_eq!(world.status(&running).await, RideStatus::OnTrip);
    world.assert_sound().await;
}

async fn the_next_ride_becomes_current_when_the_trip_is_cancelled(backend: Backend) {
    let (mut world, running, next) = queued_ride(&backend).await;
    world.city.cancel(&world.staff(), &running, None).await.unwrap();
    world.wait(600).await;
    world.steps("busy", &next, &TO_THE_END).await;
    world.assert_sound().await;
}

async fn cancelling_the_next_ride_leaves_the_trip_alone(backend: Backend) {
    let (world, running, next) = queued_ride(&backend).await;
    world.city.cancel(&world.rider("bob"), &next, None).await.unwrap();
    let work = world.city.driver(&id("busy")).await.unwrap().work;
    assert_eq!((work.current_id(), &work.next), (Some(&running), &None));
    world.assert_sound().await;
}

async fn a_last_ride_is_the_last(backend: Backend) {
    let (mut world, running) = finishing_trip(&backend).await;
    let next = world.book("bob", at(1.7), at(5.5)).await;
    world.window().await;
    world.city.set_last_ride(&world.driver("busy"), &id("busy"), true).await.unwrap();
    world.window().await;
    assert_eq!(world.offered(&next).await, ["free"]);
    world.steps("busy", &running, &[Step::Complete]).await;
    assert_eq!(world.state("busy").await, DriverState::Offline);
    world.assert_sound().await;
}

async fn a_queued_rider_sees_only_an_eta(backend: Backend) {
    let (world, running, next) = queued_ride(&backend).await;
    let bob = world.rider("bob").caller;
    let queued = world.city.tracking(&bob, &world.ride(&next).await).await.unwrap().unwrap();
    assert!(queued.other_party.is_none() && queued.eta.is_some());
    world.steps("busy", &running, &[Step::Complete]).await;
    assert!(
        world
            .city
            .tracking(&bob, &world.ride(&next).await)
            .await
            .unwrap()
            .unwrap()
            .other_party
            .is_some()
    );
}
