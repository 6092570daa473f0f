//! Several processes that write the same tables at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::{join, join_all};
use pothik_city::ports::{Change, Store, TripFix};
use pothik_rides::{Driver, DriverProfile, Event, EventKind, Outcome};
use pothik_units::{IdMint, Timestamp, VehicleClass};

use crate::Backend;
use crate::conformance::rewrite;
use crate::world::{World, at, id, profile};

crate::on_every_store!(
    every_relay_sees_every_event_once_and_in_one_order,
    nodes_that_start_together_agree_on_a_tariffs_number,
    writers_that_cross_on_vehicles_and_fixes_do_not_deadlock,
);

/// One event, which its time tells from others.
pub(crate) fn event(number: i64) -> Change {
    let (kind, at) = (EventKind::Booked, Timestamp::from_unix_ms(number));
    let event = Event { kind, at, ride: None, offer: None, driver: None, driver_version: None };
    Change { outcome: Outcome { events: vec![event], ..Outcome::default() }, ..Change::default() }
}

async fn every_relay_sees_every_event_once_and_in_one_order(backend: Backend) {
    const EVENTS: usize = 900;
    let nodes = [(); 3].map(|()| backend.open());
    let write = async |first: usize| {
        for number in (first..EVENTS).step_by(12) {
            nodes[first % 3].commit(&event(number as i64)).await.unwrap();
        }
    };
    let relay = async |store: &Arc<dyn Store>| {
        let mut seen = Vec::new();
        for _ in 0..20 * EVENTS {
            store.extend_feed(7).await.unwrap();
            for placed in store.feed(seen.len() as u64, 99).await.unwrap() {
                seen.push(placed.event.at);
                assert_eq!(placed.cursor, seen.len() as u64);
            }
            if seen.len() >= EVENTS {
                break;
            }
        }
        seen
    };
    let (_, seen) = join(join_all((0..12).map(write)), join_all(nodes.iter().map(relay))).await;
    assert_eq!(BTreeSet::from_iter(&seen[0]).len(), EVENTS);
    assert!(seen[0] == seen[1] && seen[1] == seen[2]);
}

async fn nodes_that_start_together_agree_on_a_tariffs_number(backend: Backend) {
    let (nodes, car) = ([(); 4].map(|()| backend.open()), VehicleClass::CAR);
    for version in 1..=20 {
        let tariff = version.to_string();
        let starts = nodes.iter().map(|store| store.tariff_version(&car, &tariff, Timestamp::MIN));
        assert_eq!(join_all(starts).await, vec![Ok(version); 4]);
    }
}

async fn writers_that_cross_on_vehicles_and_fixes_do_not_deadlock(backend: Backend) {
    let mut world = World::new(&backend).await;
    world.add_driver("model", at(0.5)).await;
    let model = world.city.driver(&id("model")).await.unwrap();
    let mut mint = IdMint::new(world.city.setup().id.clone(), 9);
    let nodes = [backend.open(), backend.open()];
    for round in 0..10 {
        // The same twenty vehicles, whose drivers sort one way on one node and the other way on the other.
        let changes = [0_usize, 1].map(|node| {
            let driver = |number: i32| {
                let vehicle = profile(&[number, 19 - number][node].to_string()).vehicle;
                let profile = DriverProfile { vehicle, ..model.profile.clone() };
                Driver {
                    id: id(&format!("{round}-{node}-{number:02}")),
                    version: 0,
                    profile,
                    ..model.clone()
                }
            };
            rewrite(&[], &Vec::from_iter(&Vec::from_iter((0..20).map(driver))))
        });
        assert_eq!(
            join(nodes[0].commit(&changes[0]), nodes[1].commit(&changes[1])).await,
            (Ok(()), Ok(()))
        );

        let ride = mint.ride(world.now);
        let fix = |ms| {
            let (at, position) = (Timestamp::from_unix_ms(ms), at(1.0));
            TripFix {
                at,
                phone_at: at,
                position,
                accuracy_m: None,
                speed_mps: None,
                heading: None,
                plausible: true,
            }
        };
        let fixes: Vec<_> = (0..100).map(|ms| (ride.clone(), fix(ms))).collect();
        let reversed: Vec<_> = fixes.iter().rev().cloned().collect();
        assert_eq!(
            join(nodes[0].append_fixes(&fixes), nodes[1].append_fixes(&reversed)).await,
            (Ok(()), Ok(()))
        );
        assert_eq!(nodes[0].fixes(&ride).await.unwrap().len(), 100);
    }
}
