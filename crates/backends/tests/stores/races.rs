//! Two processes that have both read their rows before either commits.

use std::sync::Arc;

use futures_util::future::join;
use pothik_city::{CityResult, CitySetup, Done};
use pothik_dispatch::Offering;
use pothik_rides::{OfferState, PaymentMethod, Refusal, RideStatus, Step};
use pothik_units::DriverState;

use crate::Backend;
use crate::meddler::Meddler;
use crate::world::{TO_THE_END, World, at, id, refusal, seconds, setup};

crate::on_every_store!(
    ten_thousand_races_of_two_dispatchers_for_one_driver,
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

/// Two processes on one database, whose dispatchers both believe that they hold the lease.
struct Pair {
    one: World,
    other: World,
    stores: [Arc<Meddler>; 2],
}

impl Pair {
    /// Driver `near` is at block 1 and `far` at block 6.
    async fn new(backend: &Backend, setup: CitySetup) -> Self {
        let lease = backend.open().take_lease().await.unwrap();
        let stores = [(); 2].map(|()| Meddler::new(backend.open()));
        stores.iter().for_each(|store| *store.shared_lease.lock() = Some(lease));
        let mut one = World::open(stores[0].clone(), setup).await;
        one.add_driver("near", at(1.5)).await;
        one.add_driver("far", at(6.5)).await;
        let other = one.successor(stores[1].clone()).await;
        Self { one, other, stores }
    }

    fn force_race(&self) {
        Meddler::force_race([&self.stores[0], &self.stores[1]]);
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

async fn ten_thousand_races_of_two_dispatchers_for_one_driver(backend: Backend) {
    let mut pair = Pair::new(&backend, setup()).await;
    for race in 0..10_000 {
        let rides =
            join(pair.one.book("ann", at(0.5), at(9.5)), pair.one.book("bob", at(2.5), at(9.5)))
                .await;
        let rides = if race % 2 == 0 { [rides.0, rides.1] } else { [rides.1, rides.0] };
        for (store, ride) in pair.stores.iter().zip(&rides) {
            *store.only_ride.lock() = Some(ride.clone());
        }
        pair.force_race();
        assert_eq!(join(pair.one.window(), pair.other.window()).await, (1, 1));

        // Each chose `near`, or the barrier would have been passed with no conflict and this would hold by luck.
        let mut offered = Vec::new();
        for ride in &rides {
            let records = pair.one.city.store().dispatch_records(ride).await.unwrap();
            let explanation: pothik_dispatch::Explanation =
                serde_json::from_str(&records[0].explanation_json).unwrap();
            assert_eq!(explanation.candidates[0].driver, id("near"), "race {race}");
            offered.extend(pair.one.offered(ride).await);
        }
        offered.sort();
        assert_eq!(offered, ["far", "near"], "race {race}");

        let staff = pair.one.staff();
        let cancelled = join(
            pair.one.city.cancel(&staff, &rides[0], None),
            pair.one.city.cancel(&staff, &rides[1], None),
        )
        .await;
        assert_eq!(effects([&cancelled.0, &cancelled.1]), 2);
        pair.other.city.relay().await.unwrap();
    }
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
    let first = one.city.book(&rider, &quotes[0].id, PaymentMethod::Cash);
    let second = other.city.book(&rider, &quotes[1].id, PaymentMethod::Cash);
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
