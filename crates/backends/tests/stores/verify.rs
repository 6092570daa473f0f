//! `verify` finds what the rules would never write.

use pothik_city::ports::Change;
use pothik_rides::{Event, EventKind, OfferState, Ride, RideMark, RideStatus};
use pothik_units::{IdMint, Timestamp};

use crate::Backend;
use crate::conformance::{rewrite, three_rides};
use crate::world::{TO_THE_END, World, id};

crate::on_every_store!(
    a_status_without_its_event,
    a_missing_event,
    a_ride_that_is_gone,
    a_driver_who_once_held_two_rides,
    a_driver_who_once_held_two_offers,
    a_cancelled_ride_that_came_back,
    a_fare_that_is_not_the_quote,
);

async fn rules_broken_by(world: &World, change: Change) -> Vec<&'static str> {
    world.assert_sound().await;
    world.city.store().commit(&change).await.unwrap();
    let breaches = pothik_city::verify(world.city.store()).await.unwrap().breaches;
    breaches.iter().map(|breach| breach.rule).collect()
}

/// Adds events that name the driver, and leaves the ride's rows as they are.
fn with_events(ride: &Ride, driver: &str, steps: &[(EventKind, RideStatus)]) -> Change {
    let mut change =
        rewrite(&[&Ride { last_event: ride.last_event + steps.len() as u32, ..ride.clone() }], &[]);
    for (sequence, &(kind, status)) in (ride.last_event + 1..).zip(steps) {
        let ride = Some(RideMark { id: ride.id.clone(), sequence, status });
        let event = Event {
            kind,
            at: Timestamp::default(),
            ride,
            offer: None,
            driver: Some(id(driver)),
            driver_version: None,
            company: None,
            settlement: None,
            amount: None,
            actor: None,
        };
        change.outcome.events.push(event);
    }
    change
}

async fn a_status_without_its_event(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let change = rewrite(&[&Ride { status: RideStatus::OnTrip, ..waiting }], &[]);
    assert_eq!(rules_broken_by(&world, change).await, ["rows_match_events", "one_driver_per_ride"]);
}

async fn a_missing_event(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let change = rewrite(&[&Ride { last_event: 2, ..waiting }], &[]);
    assert_eq!(rules_broken_by(&world, change).await, ["events_are_whole"]);
}

async fn a_ride_that_is_gone(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let gone =
        Ride { id: IdMint::new(waiting.id.city(), 99).ride(world.now), last_event: 0, ..waiting };
    let mut change = with_events(&gone, "a", &[(EventKind::Booked, RideStatus::Matching)]);
    change.outcome.rides.clear();
    assert_eq!(rules_broken_by(&world, change).await, ["no_ride_is_lost"]);
}

async fn a_driver_who_once_held_two_rides(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let steps = [
        (EventKind::Assigned, RideStatus::Accepted),
        (EventKind::Unassigned, RideStatus::Matching),
    ];
    assert_eq!(
        rules_broken_by(&world, with_events(&waiting, "a", &steps)).await,
        ["one_trip_per_driver"]
    );
}

async fn a_driver_who_once_held_two_offers(backend: Backend) {
    let (world, [_, offered, waiting]) = three_rides(&backend).await;
    assert_eq!(offered.offers[0].state, OfferState::Open);
    let steps = [
        (EventKind::OfferMade, RideStatus::Matching),
        (EventKind::OfferExpired, RideStatus::Matching),
    ];
    assert_eq!(
        rules_broken_by(&world, with_events(&waiting, "b", &steps)).await,
        ["one_open_offer_per_driver"]
    );
}

async fn a_cancelled_ride_that_came_back(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let steps = [
        (EventKind::Cancelled, RideStatus::Cancelled),
        (EventKind::Unassigned, RideStatus::Matching),
    ];
    assert_eq!(
        rules_broken_by(&world, with_events(&waiting, "a", &steps)).await,
        ["steps_are_legal"]
    );
}

async fn a_fare_that_is_not_the_quote(backend: Backend) {
    let (world, [accepted, ..]) = three_rides(&backend).await;
    world.steps("a", &accepted.id, &TO_THE_END).await;
    let mut paid = world.ride(&accepted.id).await;
    paid.fare.as_mut().unwrap().lines[0].minor_units += 1;
    assert_eq!(
        rules_broken_by(&world, rewrite(&[&paid], &[])).await,
        ["ledger_matches_bills", "fare_is_the_quote"]
    );
}
