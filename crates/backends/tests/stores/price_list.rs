//! Tariffs and zones that change while the city runs.

use pothik_backends::in_process_ports;
use pothik_city::{Amendment, City, CityError, CitySetup};
use pothik_rides::{Payment, Tariff};
use pothik_units::VehicleClass;
use serde_json::json;

use crate::Backend;
use crate::world::{TO_THE_END, World, at, zones};

crate::on_every_store!(
    the_latest_change_holds_whether_of_the_config_or_the_api,
    the_currency_is_fixed_once_there_are_books
);

fn tariff(base: u32, zone: &str) -> Tariff {
    let surcharges = json!([{"zone": zone, "amount": 7}]);
    serde_json::from_value(
        json!({"base": base, "per_km": 0, "per_minute": 0, "minimum": 0, "surcharges": surcharges}),
    )
    .unwrap()
}

async fn quoted(world: &World) -> (u32, i64) {
    let price = world.quote("ann", &[at(0.5), at(5.5)]).await.unwrap().price;
    (price.tariff_version, price.fare.total().minor_units)
}

async fn the_latest_change_holds_whether_of_the_config_or_the_api(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let other_node = world.successor(backend.open()).await;
    let amend =
        async |amendment, seen| world.city.amend_price_list(&world.staff(), &amendment, seen).await;
    let port_tariff = || Amendment::Tariff(VehicleClass::CAR, Box::new(tariff(200, "port")));
    assert!(matches!(amend(port_tariff(), None).await, Err(CityError::BadTariff { .. })));
    amend(Amendment::Zones(zones(&[("port", 5.0, 6.0)])), Some(0)).await.unwrap();
    assert_eq!(amend(port_tariff(), Some(7)).await, Err(CityError::StaleVersion { version: 1 }));
    assert_eq!(quoted(&world).await, (1, 12000));
    amend(port_tariff(), Some(1)).await.unwrap();
    assert!(matches!(
        amend(Amendment::Zones(zones(&[])), None).await,
        Err(CityError::BadTariff { .. })
    ));
    other_node.city.refresh_price_list().await.unwrap();
    assert_eq!([quoted(&world).await, quoted(&other_node).await], [(2, 20700); 2]);

    // A restart on the same config changes nothing, and one on an edited config does.
    let restarted =
        World::open(backend.open(), CitySetup { seed: 7, ..world.city.setup().clone() }).await;
    assert_eq!(quoted(&restarted).await, (2, 20700));
    let (tariffs, both) =
        ([(VehicleClass::CAR, tariff(300, "park"))].into(), zones(&[("park", 0.0, 1.0)]));
    assert!(world.city.reload_price_list(&tariffs, &zones(&[]), world.now).await.is_err());
    world.city.reload_price_list(&tariffs, &both, world.now).await.unwrap();
    assert_eq!(quoted(&world).await, (3, 30700));
    let past = world.city.past_tariffs(&VehicleClass::CAR, u32::MAX, 9).await.unwrap();
    assert_eq!(
        past.iter().map(|(edition, _)| &*edition.author).collect::<Vec<_>>(),
        ["config", "staff:desk", "config"]
    );
}

async fn the_currency_is_fixed_once_there_are_books(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let reopen = async |code: &str| {
        let setup = CitySetup { currency: code.parse().unwrap(), ..world.city.setup().clone() };
        City::open(setup, in_process_ports(backend.open()), world.now).await.err()
    };
    assert_eq!((reopen("USD").await, reopen("BDT").await), (None, None));
    world.steps("dev", &world.assigned_ride("dev", Payment::Cash).await, &TO_THE_END).await;
    assert_eq!(reopen("USD").await, Some(CityError::CurrencyChanged { kept: "BDT".into() }));
}
