//! Seeded crowds that send any command at any moment, several at once.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use pothik_city::CityError;
use pothik_dispatch::Offering;
use pothik_rides::{EventKind, Ride, Step};
use pothik_units::DriverState;
use strum::VariantArray;

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, profile, setup, whole_feed};

crate::on_every_store!(no_order_of_commands_breaks_an_invariant);

const DRIVERS: [&str; 4] = ["a", "b", "c", "d"];
const RIDERS: [&str; 6] = ["ann", "bob", "cal", "dia", "eve", "fay"];

/// Mostly by the people whom a ride concerns, as they last saw it, so that most commands get past the first check.
async fn send_any_command(world: &World, rides: &[Ride], mut random: fastrand::Rng) {
    let (city, stranger) = (&world.city, DRIVERS[random.usize(..DRIVERS.len())]);
    let ride = random.choice(rides);
    let offer = ride.and_then(|ride| {
        random.choice(ride.open_offers().collect::<Vec<_>>()).or(ride.offers.last())
    });
    let holder = ride.and_then(Ride::driver).map_or(stranger, |driver| driver.as_str());
    let result = match (random.u32(..100), ride, offer) {
        (0..25, _, Some(offer)) => {
            city.accept(&world.driver(offer.driver.as_str()), &offer.id).await
        }
        (25..30, _, Some(offer)) => {
            city.decline(&world.driver(offer.driver.as_str()), &offer.id).await
        }
        (30..65, Some(ride), _) => {
            let stop = (ride.stop_steps / 2) as u8;
            let due =
                if ride.stop_steps % 2 == 1 { Step::Start { stop } } else { Step::Arrive { stop } };
            let is_wayward = random.u32(..4) == 0 || ride.stops_ahead().is_empty();
            world
                .step(
                    holder,
                    &ride.id,
                    if is_wayward { TO_THE_END[random.usize(..3)] } else { due },
                )
                .await
        }
        (65..68, Some(ride), _) => {
            let callers = [
                world.driver(holder),
                world.rider(ride.rider.as_ref().unwrap().as_str()),
                world.staff(),
            ];
            city.cancel(&callers[random.usize(..3)], &ride.id, None).await
        }
        (68..72, Some(ride), _) => city.assign(&world.staff(), &ride.id, &id(stranger), None).await,
        (72..74, ..) => city.go_offline(&world.driver(stranger), &id(stranger)).await,
        (74..76, ..) => {
            city.set_last_ride(&world.driver(stranger), &id(stranger), random.bool()).await
        }
        (76, ..) => city.retire_driver(&world.staff(), &id(stranger)).await,
        (77..81, ..) => {
            city.register_driver(&world.staff(), &id(stranger), profile(stranger)).await
        }
        (81..89, ..) => city.go_online(&world.driver(stranger), &id(stranger)).await,
        _ => {
            let stops: Vec<_> = (0..random.usize(2..4)).map(|_| at(random.f64() * 5.0)).collect();
            let booked = world.try_to_book(RIDERS[random.usize(..RIDERS.len())], &stops).await;
            return assert!(matches!(booked, Ok(_) | Err(CityError::Refused(_))), "{booked:?}");
        }
    };
    assert!(matches!(result, Ok(_) | Err(CityError::Refused(_))), "{result:?}");
}

/// The dispatcher's copy of each driver agrees with the store.
async fn assert_index_follows_store(world: &World) {
    let drivers = world.city.store().drivers(None, 99).await.unwrap();
    for state in
        [DriverState::Available, DriverState::Offered, DriverState::EnRoute, DriverState::OnTrip]
    {
        let stored = drivers.iter().filter(|driver| driver.state() == state).count();
        assert_eq!(world.city.fleet().counts().of(state), stored, "{state:?}");
    }
}

async fn no_order_of_commands_breaks_an_invariant(backend: Backend) {
    let mut setup = setup();
    (setup.dispatch.offering, setup.dispatch.rounds_before_broadcast) = (Offering::Fallback, 1);
    let (mut world, mut random) =
        (World::open(backend.open(), setup).await, fastrand::Rng::with_seed(7));
    for (name, blocks) in DRIVERS.into_iter().zip([0.5, 1.5, 3.5, 4.5]) {
        world.add_driver(name, at(blocks)).await;
    }
    for _ in 0..backend.rounds(1000, 300) {
        let rides = world.city.store().active_rides(None, None, 99).await.unwrap();
        join_all((0..6).map(|_| send_any_command(&world, &rides, random.fork()))).await;
        assert_index_follows_store(&world).await;
        world.wait(if random.u32(..25) == 0 { 200 } else { random.u64(..6) }).await;
        world.window().await;
        if random.u32(..100) == 0 {
            world = world.successor(backend.open()).await;
        }
    }
    world.assert_sound().await;
    let events = whole_feed(world.city.store()).await;
    let kinds: BTreeSet<_> = events.iter().map(|placed| placed.event.kind).collect();
    assert_eq!(
        Vec::from_iter(kinds),
        EventKind::VARIANTS,
        "the crowd should bring about every kind of event"
    );
}
