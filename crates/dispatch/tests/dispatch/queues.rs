use std::sync::Arc;

use pothik_dispatch::{DispatchSettings, Dispatcher, Method, Offering, Zones};
use pothik_units::DriverState;

use crate::town::{ROAD, Town, id, km, offered, square, zones};

/// Pickups around km 5 are served from a lot around km 6.
fn airport() -> Arc<Zones> {
    zones(&[
        square("queue", "airport", km(5.0), 400.0),
        square("waiting_area", "airport", km(6.0), 400.0),
    ])
}

/// The first to come is parked farthest from the terminal.
fn town() -> Town {
    let mut town = Town::new(ROAD.roads(), DispatchSettings::default());
    town.dispatcher.reconfigure(DispatchSettings::default(), airport());
    for (name, at_km) in [("first", 6.15), ("second", 6.0), ("third", 5.85)] {
        town.car(name, km(at_km));
        town.plan(&[]);
    }
    town
}

/// The places of `first`, `second` and `third` after that long: 0 for none.
fn places_after(town: &mut Town, seconds: u64) -> [u32; 3] {
    let outlook = town.window_after(seconds, &[]).1.outlook;
    ["first", "second", "third"]
        .map(|name| outlook.queue_place(&id(name)).map_or(0, |place| place.place))
}

#[test]
fn the_longest_wait_gets_the_ride_ahead_of_nearer_cars() {
    let mut town = town();
    town.dispatcher.reconfigure(
        DispatchSettings { offering: Offering::Broadcast, ..DispatchSettings::default() },
        airport(),
    );
    town.car("passing", km(5.0));
    let proposal = town.hail(km(5.0)).unwrap();
    assert_eq!((offered(&proposal), proposal.explanation.method), (vec!["first"], Method::Queue));
    assert_eq!(proposal.explanation.queue.unwrap().as_str(), "airport");
}

#[test]
fn riders_beyond_the_queues_length_get_other_cars() {
    let mut town = town();
    town.car("outside", km(3.0));
    let requests = [4, 3, 2, 1].map(|waited_s| town.request(km(5.0), waited_s));
    let proposals = town.plan(&requests);
    assert_eq!(
        Vec::from_iter(proposals.iter().flat_map(offered)),
        ["first", "second", "third", "outside"]
    );
}

#[test]
fn a_ride_that_the_first_cannot_take_goes_to_the_next_and_costs_no_place() {
    let mut town = town();
    town.named("third").duty.seats = 6;
    let mut request = town.request(km(5.0), 0);
    request.seats = 6;
    assert_eq!(offered(&town.plan(&[request])[0]), ["third"]);
    assert_eq!(places_after(&mut town, 2), [1, 2, 3]);
}

#[test]
fn a_stray_fix_keeps_the_place_and_leaving_loses_it() {
    let mut town = town();
    town.car("first", km(6.4));
    assert_eq!(places_after(&mut town, 4), [1, 2, 3]);
    town.car("first", km(6.15));
    assert_eq!(places_after(&mut town, 4), [1, 2, 3]);
    town.car("first", km(7.0));
    assert_eq!(places_after(&mut town, 121), [0, 1, 2]);
    town.car("first", km(6.15));
    assert_eq!(places_after(&mut town, 4), [3, 1, 2]);
}

#[test]
fn a_reload_keeps_the_places_unless_the_queue_is_gone() {
    let mut town = town();
    town.dispatcher.reconfigure(DispatchSettings::default(), airport());
    assert_eq!(places_after(&mut town, 2), [1, 2, 3]);
    town.dispatcher.reconfigure(DispatchSettings::default(), Arc::default());
    assert_eq!(places_after(&mut town, 2), [0, 0, 0]);
}

#[test]
fn a_restart_keeps_the_places_whoever_reconnects_first() {
    let mut town = town();
    let stored = serde_json::to_string(&town.dispatcher.saved_queues()).unwrap();
    town.cars.values_mut().for_each(|car| car.is_silent = true);
    town.window_after(600, &[]);
    town.dispatcher = Dispatcher::new(DispatchSettings::default(), airport());
    town.dispatcher.restore_queues(serde_json::from_str(&stored).unwrap(), town.now);
    for name in ["third", "second", "first"] {
        town.named(name).is_silent = false;
        assert_eq!(places_after(&mut town, 20), [1, 2, 3]);
    }
    assert_eq!(town.driver_for(km(5.0)), "first");
}

#[test]
fn a_cancelled_ride_keeps_the_place_and_a_trip_ends_it_with_word_to_all() {
    let mut town = town();
    for state in [DriverState::Offered, DriverState::EnRoute, DriverState::Available] {
        town.car("first", km(if state == DriverState::EnRoute { 5.0 } else { 6.15 })).duty.state =
            state;
        assert_eq!(town.window_after(200, &[]).1.queue_changes, []);
    }
    town.named("first").duty.state = DriverState::OnTrip;
    let changes = town.window_after(2, &[]).1.queue_changes;
    let told = changes
        .iter()
        .map(|change| (change.driver.as_str(), change.place.as_ref().map(|place| place.place)));
    assert_eq!(Vec::from_iter(told), [("second", Some(1)), ("third", Some(2)), ("first", None)]);
}

#[test]
fn a_second_refusal_goes_to_the_back() {
    let mut town = town();
    town.named("first").duty.offers_answered = 1;
    assert_eq!(places_after(&mut town, 2), [1, 2, 3]);
    town.named("first").duty.offers_answered = 2;
    assert_eq!(places_after(&mut town, 2), [3, 1, 2]);
}

#[test]
fn a_queued_driver_is_the_last_resort_for_a_ride_from_elsewhere() {
    let mut town = town();
    assert_eq!(town.driver_for(km(6.5)), "first");
    town.car("free", km(7.5));
    assert_eq!(town.driver_for(km(6.5)), "free");
}
