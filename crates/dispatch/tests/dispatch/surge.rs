use std::sync::Arc;

use pothik_dispatch::{DispatchSettings, Outlook, SurgeSettings};
use pothik_units::VehicleClass;

use crate::town::{ROAD, Town, km};

fn settings(enabled: bool) -> DispatchSettings {
    let surge = SurgeSettings { enabled, ..SurgeSettings::default() };
    DispatchSettings { surge, repositioning: Some(false), ..DispatchSettings::default() }
}

/// The multiplier at km 2 after each of `steps` ten seconds, in each of which `riders` book there.
fn rush(town: &mut Town, steps: usize, riders: usize) -> Vec<f64> {
    let step = |_| {
        let requests: Vec<_> = (0..riders).map(|_| town.request(km(2.0), 0)).collect();
        town.window_after(10, &requests).1.outlook.surge(&VehicleClass::CAR, km(2.0))
    };
    (0..steps).map(step).collect()
}

fn outlook(town: &mut Town) -> Arc<Outlook> {
    town.window_after(0, &[]).1.outlook
}

#[test]
fn it_rises_smoothly_to_the_cap_and_falls_back() {
    let mut town = Town::new(ROAD.roads(), settings(true));
    let (rise, fall) = (rush(&mut town, 40, 10), rush(&mut town, 50, 0));
    assert!(rise.is_sorted() && fall.iter().rev().is_sorted(), "{rise:?} {fall:?}");
    assert_eq!((rise[0], rise[39], fall[49]), (1.0, 2.0, 1.0));
    assert!([rise, fall].concat().windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.21));
}

#[test]
fn neighbouring_cells_share_in_it_and_other_places_and_classes_do_not() {
    let mut town = Town::new(ROAD.roads(), settings(true));
    let centre = rush(&mut town, 40, 1)[39];
    let outlook = outlook(&mut town);
    let mut multipliers: Vec<_> = outlook.surge_cells().map(|cell| cell.multiplier).collect();
    multipliers.sort_by(f64::total_cmp);
    // 18 requests in the window, against 3 imagined drivers.
    assert_eq!((centre, multipliers), (1.5, vec![1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.5]));
    assert_eq!(outlook.surge(&VehicleClass::CAR, km(6.0)), 1.0);
    assert_eq!(outlook.surge(&"bike".parse().unwrap(), km(2.0)), 1.0);
}

#[test]
fn enough_free_drivers_hold_it_down() {
    let mut town = Town::new(ROAD.roads(), settings(true));
    (0..20).for_each(|number| _ = town.car(&format!("d{number}"), km(2.0)));
    assert_eq!(rush(&mut town, 40, 1), [1.0; 40]);
}

#[test]
fn a_rider_who_keeps_waiting_counts_once() {
    let mut town = Town::new(ROAD.roads(), settings(true));
    let requests = [town.request(km(2.0), 0)];
    (0..60).for_each(|_| _ = town.plan(&requests));
    assert_eq!(outlook(&mut town).surge_cells().count(), 0);
}

#[test]
fn the_off_switch_acts_at_once() {
    let mut town = Town::new(ROAD.roads(), settings(true));
    assert_eq!(rush(&mut town, 40, 10)[39], 2.0);
    town.dispatcher.reconfigure(settings(false), Arc::default());
    assert_eq!(outlook(&mut town).surge_cells().count(), 0);
    assert_eq!(rush(&mut town, 10, 10), [1.0; 10]);
}
