//! Surge, crowds, zones and queues, as riders and drivers meet them.

use std::sync::Arc;

use futures_util::FutureExt;
use pothik_city::ports::Topic;
use pothik_city::{CityError, CitySetup, QuoteRequest};
use pothik_dispatch::Zones;
use pothik_rides::{Needs, Payment, Surge};
use pothik_units::VehicleClass;

use crate::Backend;
use crate::world::{World, at, id, setup};

crate::on_every_store!(
    surge_is_fixed_by_the_quote_and_its_switch_acts_at_once,
    a_crowd_is_told_to_wait_and_may_then_book,
    zones_decide_where_pickups_may_be,
    a_place_in_a_queue_survives_a_restart,
);

/// A square of `kind` around each stretch of the street.
fn with_zones(stretches: &[(&str, f64, f64)]) -> CitySetup {
    let feature = |&(kind, from, to): &(&str, f64, f64)| {
        let corners = [(from, -50.0), (to, -50.0), (to, 50.0), (from, 50.0), (from, -50.0)];
        let ring = corners
            .map(|(blocks, north_m)| at(blocks).moved_m(0.0, north_m))
            .map(|corner| [corner.lon(), corner.lat()]);
        let geometry = serde_json::json!({ "type": "Polygon", "coordinates": [ring] });
        serde_json::json!({ "type": "Feature", "properties": { "kind": kind, "name": "Station" }, "geometry": geometry })
    };
    let file = serde_json::json!({ "type": "FeatureCollection", "features": Vec::from_iter(stretches.iter().map(feature)) });
    let mut zones = Zones::default();
    zones.add_geojson(&file.to_string(), None).unwrap();
    CitySetup { zones: Arc::new(zones), ..setup() }
}

async fn gather_crowd(world: &mut World) {
    for rider in 0..40 {
        world.book(&format!("fan{rider}"), at(0.5), at(9.5)).await;
    }
    for _ in 0..30 {
        world.wait(2).await;
        world.window().await;
    }
}

async fn surge_is_fixed_by_the_quote_and_its_switch_acts_at_once(backend: Backend) {
    let mut setup = setup();
    setup.dispatch.surge.enabled = true;
    let (mut world, stops) = (World::open(backend.open(), setup).await, [at(0.5), at(9.5)]);
    let calm = world.quote("ann", &stops).await.unwrap();
    gather_crowd(&mut world).await;
    let surged = world.quote("ann", &stops).await.unwrap();
    let expected = calm.price.fare.total().minor_units as f64 * surged.price.surge.multiplier();
    assert!(
        surged.price.surge > Surge::NONE && !world.city.surge_cells().await.unwrap().is_empty()
    );
    assert_eq!(surged.price.fare.total().minor_units, expected.round() as i64);

    let other_node = world.successor(backend.open()).await;
    other_node.city.switch_surge(false).await.unwrap();
    assert_eq!(world.quote("ann", &stops).await.unwrap().price.fare, calm.price.fare);
    assert_eq!(world.city.surge_cells().await.unwrap().len(), 0);
    let booked = world.city.book(&world.rider("ann"), &surged.id, Payment::Cash).await.unwrap();
    assert_eq!(world.ride(&booked.receipt.ride.unwrap().id).await.price, surged.price);
    other_node.city.switch_surge(true).await.unwrap();
    assert_eq!(world.quote("bob", &stops).await.unwrap().price, surged.price);
}

async fn a_crowd_is_told_to_wait_and_may_then_book(backend: Backend) {
    let mut setup = setup();
    setup.dispatch.backlog_limit = 30;
    let mut world = World::open(backend.open(), setup).await;
    gather_crowd(&mut world).await;
    let request = QuoteRequest {
        pickup_at: None,
        stops: vec![at(0.5), at(9.5)],
        needs: Needs::any(VehicleClass::CAR),
    };
    let quoted = world.city.quote(&world.rider("ann"), request).await.unwrap();
    let wait = quoted.backlog_wait.unwrap();
    let book = async |world: &World| {
        world.city.book(&world.rider("ann"), &quoted.quote.id, Payment::Cash).await
    };
    assert_eq!(book(&world).await, Err(CityError::Backlogged { wait }));
    world.book("elsewhere", at(10.5), at(0.5)).await;
    world.wait(wait.as_secs()).await;
    world.window().await;
    book(&world).await.unwrap();
}

async fn zones_decide_where_pickups_may_be(backend: Backend) {
    let world = World::open(
        backend.open(),
        with_zones(&[("service_area", 0.0, 6.0), ("no_pickup", 2.0, 3.0)]),
    )
    .await;
    let error = async |pickup| {
        world.quote("ann", &[pickup, at(9.5)]).await.err().map(|error| error.to_string())
    };
    assert_eq!(error(at(0.5)).await, None);
    assert_eq!(
        error(at(2.5)).await.unwrap(),
        "pickups are not allowed in Station: move the pickup"
    );
    assert_eq!(error(at(7.5)).await.unwrap(), "the pickup is outside the service area");
    assert_eq!([2.5, 7.5].map(|blocks| world.city.covers(at(blocks))), [true, false]);
}

async fn a_place_in_a_queue_survives_a_restart(backend: Backend) {
    let mut world = World::open(backend.open(), with_zones(&[("queue", 0.0, 3.0)])).await;
    let mut socket = world.city.subscribe(Topic::Driver(id("second")));
    for (name, blocks) in [("waited", 2.5), ("second", 0.5)] {
        world.add_driver(name, at(blocks)).await;
        world.window().await;
    }
    assert!(socket.next().now_or_never().is_some());
    world = world.successor(backend.open()).await;
    world.window().await;
    assert_eq!(
        ["waited", "second"].map(|name| world.city.queue_place(&id(name)).unwrap().place),
        [1, 2]
    );
    let ride = world.book("ann", at(0.5), at(9.5)).await;
    world.window().await;
    assert_eq!(world.offered(&ride).await, ["waited"]);
}
