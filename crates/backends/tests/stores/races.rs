//! Two processes that have both read their rows before either commits.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::{join, join_all};
use pothik_city::{CityResult, CitySetup, Done};
use pothik_dispatch::{Offering, Policy};
use pothik_rides::{OfferState, Payment, Refusal, RideStatus, Step};
use pothik_units::DriverState;

use crate::Backend;
use crate::meddler::Meddler;
use crate::world::{TO_THE_END, World, at, id, refusal, seconds, setup};

crate::on_every_store!(
    ten_thousand_races_of_two_dispatchers_for_one_driver,
    the_dispatcher_that_loses_takes_its_next_candidate,
    two_dispatchers_offer_one_ride_once,
    two_drivers_accept_one_ride,
    accept_races_expiry,
    cancel_races_accept,
    cancel_races_start,
    cancel_races_cancel,
    a_rider_books_two_quotes_at_once,
    staff_assign_two_rides_to_one_driver_at_once,
    a_driver_goes_offline_as_the_offer_is_made,
);

const SIDES: [&str; 2] = ["a", "b"];

/// Two processes on one database, whose dispatchers both believe that they hold the lease.
struct Pair {
    one: World,
    other: World,
    stores: [Arc<Meddler>; 2],
}

impl Pair {
    async fn without_drivers(backend: &Backend, setup: CitySetup) -> Self {
        let lease = backend.open().take_lease("both", Default::default()).await.unwrap();
        let stores = [(); 2].map(|()| Meddler::new(backend.open()));
        stores.iter().for_each(|store| *store.shared_lease.lock() = lease);
        let one = World::open(stores[0].clone(), setup).await;
        let other = one.successor(stores[1].clone()).await;
        Self { one, other, stores }
    }

    async fn new(backend: &Backend, setup: CitySetup) -> Self {
        let mut pair = Self::without_drivers(backend, setup).await;
        pair.one.add_driver("near", at(1.5)).await;
        pair.one.add_driver("far", at(6.5)).await;
        pair.other = pair.one.successor(pair.stores[1].clone()).await;
        pair
    }

    /// Each dispatcher then sees the riders whose names start with its side.
    fn share_out_riders(&self) {
        self.stores.iter().zip(SIDES).for_each(|(store, side)| *store.rider_prefix.lock() = side);
    }

    fn force_race(&self) {
        Meddler::force_race(&self.stores, 1);
    }

    async fn catch_up(&self) {
        self.one.city.relay().await.unwrap();
        self.other.city.relay().await.unwrap();
    }

    /// Runs the two against each other, starting with either.
    async fn race<A, B>(
        &self,
        is_swapped: bool,
        a: impl Future<Output = A>,
        b: impl Future<Output = B>,
    ) -> (A, B) {
        self.force_race();
        if is_swapped {
            let (b, a) = join(b, a).await;
            return (a, b);
        }
        join(a, b).await
    }
}

fn effects(results: [&CityResult<Done>; 2]) -> usize {
    results.into_iter().flatten().filter(|done| done.had_effect).count()
}

/// A hundred at a time, which share the disk's syncs. Each dispatcher has a ride beside every driver.
async fn ten_thousand_races_of_two_dispatchers_for_one_driver(backend: Backend) {
    const DRIVERS: usize = 100;
    let mut setup = setup();
    (setup.dispatch.policy, setup.dispatch.candidates) = (Policy::Nearest, DRIVERS);
    let mut pair = Pair::without_drivers(&backend, setup).await;
    let spot = |number: usize| {
        at(0.5 + (number % 20) as f64 / 2.0).moved_m(0.0, (number / 20) as f64 * 100.0 - 200.0)
    };
    for number in 0..DRIVERS {
        pair.one.add_driver(&number.to_string(), spot(number)).await;
    }
    pair.other.phones = pair.one.phones.clone();
    pair.other.phones_report().await;
    pair.share_out_riders();
    let mut riders: Vec<_> = SIDES
        .iter()
        .flat_map(|side| (0..DRIVERS).map(move |number| format!("{side}{number}")))
        .collect();

    for _ in 0..backend.rounds(10_000, 1_000) / DRIVERS {
        join_all(
            riders
                .iter()
                .map(|rider| pair.one.book(rider, spot(rider[1..].parse().unwrap()), at(11.0))),
        )
        .await;
        pair.other.city.relay().await.unwrap();
        // No commit passes the barrier until each dispatcher has read all hundred drivers as free.
        Meddler::force_race(&pair.stores, DRIVERS);
        let offered = join(pair.one.window(), pair.other.window()).await;
        assert_eq!(offered.0 + offered.1, DRIVERS);

        let (city, staff) = (&pair.one.city, pair.one.staff());
        let mut rides = city.store().active_rides(None, None, u32::MAX).await.unwrap();
        rides.retain(|ride| !ride.offers.is_empty());
        let drivers: BTreeSet<_> =
            rides.iter().flat_map(|ride| &ride.offers).map(|offer| &offer.driver).collect();
        assert_eq!((rides.len(), drivers.len()), (DRIVERS, DRIVERS));
        assert!(
            join_all(rides.iter().map(|ride| city.cancel(&staff, &ride.id, None)))
                .await
                .iter()
                .all(Result::is_ok)
        );
        riders = rides.iter().flat_map(|ride| &ride.rider).map(ToString::to_string).collect();
    }
    pair.one.assert_sound().await;
}

async fn the_dispatcher_that_loses_takes_its_next_candidate(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    pair.share_out_riders();
    let rides = [
        pair.one.book("ann", at(0.5), at(9.5)).await,
        pair.one.book("bob", at(2.5), at(9.5)).await,
    ];
    pair.force_race();
    assert_eq!(join(pair.one.window(), pair.other.window()).await, (1, 1));
    let mut offered = [pair.one.offered(&rides[0]).await, pair.one.offered(&rides[1]).await];
    offered.sort();
    assert_eq!(offered, [["far"], ["near"]]);
    pair.one.assert_sound().await;
}

async fn two_dispatchers_offer_one_ride_once(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    let ride = pair.one.book("ann", at(0.5), at(9.5)).await;
    pair.force_race();
    let offered = join(pair.one.window(), pair.other.window()).await;
    assert_eq!(offered.0 + offered.1, 1);
    assert_eq!(pair.one.offered(&ride).await, ["near"]);
    pair.one.assert_sound().await;
}

async fn two_drivers_accept_one_ride(backend: Backend) {
    let mut setup = setup();
    setup.dispatch.offering = Offering::Broadcast;
    let mut pair = Pair::new(&backend, setup).await;
    for is_swapped in [false, true] {
        let ride = pair.one.book("ann", at(0.5), at(9.5)).await;
        pair.one.window().await;
        let Pair { one, other, .. } = &pair;
        let (near, far) =
            pair.race(is_swapped, try_accept(one, "near"), try_accept(other, "far")).await;
        let (winner, loser, lost) =
            if near.is_ok() { ("near", "far", far) } else { ("far", "near", near) };
        assert_eq!(refusal(lost), Refusal::OfferGone);
        assert_eq!(one.ride(&ride).await.driver(), Some(&id(winner)));
        assert_eq!(one.state(loser).await, DriverState::Available);
        one.steps(winner, &ride, &TO_THE_END).await;
        pair.catch_up().await;
    }
    pair.one.assert_sound().await;
}

async fn try_accept(world: &World, driver: &str) -> CityResult<Done> {
    world.city.accept(&world.driver(driver), &world.offer_to(driver).await).await
}

async fn accept_races_expiry(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    for is_swapped in [false, true] {
        let ride = pair.one.book("ann", at(0.5), at(9.5)).await;
        pair.one.window().await;
        let Pair { one, other, .. } = &pair;
        let expiry = other.city.apply_deadlines(one.now + seconds(15));
        let (accepted, swept) = pair.race(is_swapped, try_accept(one, "near"), expiry).await;
        swept.unwrap();
        let stored = one.ride(&ride).await;
        match accepted {
            Ok(_) => assert_eq!(
                (stored.status, stored.offers[0].state),
                (RideStatus::Accepted, OfferState::Accepted)
            ),
            lost => {
                assert_eq!(refusal(lost), Refusal::OfferGone);
                assert_eq!(
                    (stored.status, stored.offers[0].state),
                    (RideStatus::Matching, OfferState::Expired)
                );
            }
        }
        one.city.cancel(&one.staff(), &ride, None).await.unwrap();
        pair.catch_up().await;
    }
    pair.one.assert_sound().await;
}

async fn cancel_races_accept(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    for is_swapped in [false, true] {
        let ride = pair.one.book("ann", at(0.5), at(9.5)).await;
        pair.one.window().await;
        let (Pair { one, other, .. }, rider) = (&pair, pair.other.rider("ann"));
        let (_, cancelled) = pair
            .race(is_swapped, try_accept(one, "near"), other.city.cancel(&rider, &ride, None))
            .await;
        cancelled.unwrap();
        assert_eq!(
            (one.status(&ride).await, one.state("near").await),
            (RideStatus::Cancelled, DriverState::Available)
        );
        pair.catch_up().await;
    }
    pair.one.assert_sound().await;
}

async fn cancel_races_start(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    for is_swapped in [false, true] {
        let ride = pair.one.accepted_ride("near", at(0.5), at(9.5)).await;
        let (Pair { one, other, .. }, rider) = (&pair, pair.other.rider("ann"));
        one.steps("near", &ride, &TO_THE_END[..1]).await;
        let start = one.step("near", &ride, Step::Start { stop: 0 });
        let (started, cancelled) =
            pair.race(is_swapped, start, other.city.cancel(&rider, &ride, None)).await;
        assert_eq!(effects([&started, &cancelled]), 1);
        let expected = if started.is_ok() { RideStatus::OnTrip } else { RideStatus::Cancelled };
        assert_eq!(one.status(&ride).await, expected);
        one.city.cancel(&one.staff(), &ride, None).await.unwrap();
        pair.catch_up().await;
    }
    pair.one.assert_sound().await;
}

async fn cancel_races_cancel(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    for is_swapped in [false, true] {
        let ride = pair.one.accepted_ride("near", at(0.5), at(9.5)).await;
        let Pair { one, other, .. } = &pair;
        let (driver, rider) = (one.driver("near"), other.rider("ann"));
        let (by_driver, by_rider) = pair
            .race(
                is_swapped,
                one.city.cancel(&driver, &ride, None),
                other.city.cancel(&rider, &ride, None),
            )
            .await;
        assert!(by_driver.is_ok() && by_rider.is_ok());
        assert_eq!(
            (one.status(&ride).await, one.state("near").await),
            (RideStatus::Cancelled, DriverState::Available)
        );
        pair.catch_up().await;
    }
    pair.one.assert_sound().await;
}

async fn a_rider_books_two_quotes_at_once(backend: Backend) {
    let pair = Pair::new(&backend, setup()).await;
    let (Pair { one, other, .. }, rider, stops) =
        (&pair, pair.one.rider("ann"), [at(0.5), at(9.5)]);
    let quotes =
        [one.quote("ann", &stops).await.unwrap(), other.quote("ann", &stops).await.unwrap()];
    let first = one.city.book(&rider, &quotes[0].id, Payment::Cash);
    let second = other.city.book(&rider, &quotes[1].id, Payment::Cash);
    let (booked, refused) = match pair.race(false, first, second).await {
        (Ok(booked), refused) | (refused, Ok(booked)) => (booked, refused),
        neither => panic!("{neither:?}"),
    };
    assert_eq!(
        refusal(refused),
        Refusal::ActiveRideExists { ride: booked.receipt.ride.unwrap().id }
    );
}

async fn staff_assign_two_rides_to_one_driver_at_once(backend: Backend) {
    let pair = Pair::new(&backend, setup()).await;
    let (Pair { one, other, .. }, staff, near) = (&pair, pair.one.staff(), id("near"));
    let rides = [one.book("ann", at(0.5), at(9.5)).await, one.book("bob", at(2.5), at(9.5)).await];
    let (first, second) = pair
        .race(
            false,
            one.city.assign(&staff, &rides[0], &near, None),
            other.city.assign(&staff, &rides[1], &near, None),
        )
        .await;
    assert_eq!(effects([&first, &second]), 1);
    assert_eq!(refusal(first.and(second)), Refusal::DriverUnavailable { driver: near });
    one.assert_sound().await;
}

async fn a_driver_goes_offline_as_the_offer_is_made(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    let ride = pair.one.book("ann", at(0.5), at(9.5)).await;
    let (call, near) = (pair.other.driver("near"), id("near"));
    pair.force_race();
    join(pair.one.window(), pair.other.city.go_offline(&call, &near)).await.1.unwrap();
    assert_eq!(pair.one.state("near").await, DriverState::Offline);
    pair.catch_up().await;
    pair.one.window().await;
    assert_eq!(pair.one.offered(&ride).await, ["far"]);
    pair.one.assert_sound().await;
}
