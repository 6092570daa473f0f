use pothik_dispatch::{Choice, Policy};

use crate::town::{ROAD, Town, km, under};

fn choice_for(town: &mut Town, pickup_km: f64) -> Choice {
    town.hail(km(pickup_km)).unwrap().offers.remove(0)
}

#[test]
fn a_driver_about_to_drop_off_is_offered_the_ride_only_when_that_beats_every_free_car() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    town.car_on_trip("finishing", km(4.0), km(4.5));
    town.car("free", km(8.0));
    let Choice { driver, eta, free_in } = choice_for(&mut town, 5.0);
    assert_eq!(driver.as_str(), "finishing");
    // 72 s to the drop-off, 30 s there, and 72 s on.
    assert_eq!([free_in.unwrap(), eta].map(|span| span.as_secs_f64().round()), [102.0, 174.0]);

    town.car("free", km(5.6));
    let Choice { driver, free_in, .. } = choice_for(&mut town, 5.0);
    assert_eq!((driver.as_str(), free_in), ("free", None));
}

#[test]
fn other_policies_pass_over_drivers_on_trips() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Batch));
    town.car_on_trip("finishing", km(4.0), km(4.5));
    assert_eq!(town.driver_for(km(5.0)), "nobody");
}

#[test]
fn a_trip_counts_once_it_nears_its_end_and_no_longer_after_last_ride() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    town.car_on_trip("d", km(1.5), km(5.0));
    assert_eq!(town.driver_for(km(5.0)), "nobody");
    town.car("d", km(4.0));
    town.window_after(360, &[]);
    assert_eq!(town.driver_for(km(5.0)), "d");
    town.named("d").duty.finishing = None;
    assert_eq!(town.driver_for(km(5.0)), "nobody");
}

#[test]
fn the_longest_pickup_includes_the_unfinished_trip() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    town.car_on_trip("d", km(0.0), km(1.0));
    assert_eq!(town.driver_for(km(3.9)), "d");
    assert_eq!(town.driver_for(km(4.1)), "nobody");
}

#[test]
fn time_spent_at_the_drop_off_counts_towards_the_stop() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    // Just past it and facing away, as a noisy fix may have it.
    town.car_on_trip("d", km(5.02), km(5.0)).heading_degrees = Some(90.0);
    let mut free_in_after = |seconds| {
        town.window_after(seconds, &[]);
        choice_for(&mut town, 6.0).free_in.unwrap().as_secs()
    };
    assert_eq!([free_in_after(0), free_in_after(10), free_in_after(60)], [28, 16, 5]);
}
