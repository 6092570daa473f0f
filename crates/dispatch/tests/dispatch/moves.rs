use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use pothik_dispatch::{DispatchSettings, Move, Policy};
use pothik_geo::Position;

use crate::town::{GRID, Town, square, under, zones};

fn busy() -> [Position; 2] {
    [GRID.at(16.0, 4.0), GRID.at(16.0, 16.0)]
}

fn depot() -> Position {
    GRID.at(3.0, 10.0)
}

/// Ten minutes in which the first busy place had three times the second's requests, and no car was on duty.
fn town_after_a_rush(policy: Policy) -> Town {
    let (mut town, mut random) = (Town::new(GRID.roads(), under(policy)), Rng::with_seed(1));
    for _ in 0..20 {
        let mut near = |place: usize| {
            busy()[place].moved_m(random.f64() * 600.0 - 300.0, random.f64() * 600.0 - 300.0)
        };
        let requests = [0, 0, 0, 1, 0, 0, 0, 1].map(|place| town.request(near(place), 0));
        town.window_after(30, &requests);
    }
    town
}

fn park(town: &mut Town, name: &str, count: usize, position: Position) {
    (0..count).for_each(|number| _ = town.car(&format!("{name}{number}"), position));
}

fn moves_after(town: &mut Town, seconds: u64) -> Vec<Move> {
    town.window_after(seconds, &[]).1.moves
}

fn sent_to_each(moves: &[Move]) -> [usize; 2] {
    busy().map(|place| moves.iter().filter(|sent| sent.to.distance_m(place) < 900.0).count())
}

#[test]
fn idle_cars_are_spread_in_proportion_to_demand() {
    let mut town = town_after_a_rush(Policy::Full);
    park(&mut town, "d", 40, depot());
    let moves = moves_after(&mut town, 30);
    let [first, second] = sent_to_each(&moves);
    assert!(first + second == 40 && (26..=34).contains(&first), "{first} and {second}");
    assert!(BTreeSet::from_iter(moves.iter().map(|sent| sent.to.to_e7())).len() > 30);
    assert!(moves.iter().all(|sent| town.router().snap_stop(sent.to, 1.0).is_some()));
    assert!(moves.iter().all(|sent| sent.eta > Duration::from_secs(300)));

    for sent in moves {
        town.car(sent.driver.as_str(), sent.to);
    }
    let later: usize = (0..10).map(|_| moves_after(&mut town, 30).len()).sum();
    assert!(later <= 8, "{later} more moves once the cars had arrived");
}

#[test]
fn cars_about_to_drop_off_count_as_being_there() {
    let mut town = town_after_a_rush(Policy::Full);
    let mut random = Rng::with_seed(2);
    for number in 0..90 {
        let drop_off =
            busy()[0].moved_m(random.f64() * 700.0 - 350.0, random.f64() * 700.0 - 350.0);
        town.car_on_trip(&format!("trip{number}"), GRID.at(12.0, 4.0), drop_off);
    }
    park(&mut town, "d", 10, depot());
    let [first, second] = sent_to_each(&moves_after(&mut town, 30));
    assert!(first <= 2 && second >= 8, "{first} and {second}");
}

#[test]
fn nobody_moves_without_demand_or_under_another_policy() {
    for mut town in [Town::new(GRID.roads(), under(Policy::Full)), town_after_a_rush(Policy::Batch)]
    {
        park(&mut town, "d", 10, depot());
        assert_eq!(moves_after(&mut town, 30), []);
    }
}

#[test]
fn a_driver_who_ignores_a_suggestion_is_left_in_peace_for_a_while() {
    let mut town = town_after_a_rush(Policy::Full);
    town.car("d", depot());
    let told = (0..20).filter(|_| !moves_after(&mut town, 30).is_empty());
    assert_eq!(Vec::from_iter(told), [0, 13]);
}

#[test]
fn queued_drivers_stay_and_nobody_is_sent_into_a_no_pickup_area() {
    let mut town = town_after_a_rush(Policy::Full);
    let zones = zones(&[
        square("queue", "rank", depot(), 200.0),
        square("no_pickup", "fair", busy()[0], 400.0),
    ]);
    town.dispatcher.reconfigure(DispatchSettings::default(), zones.clone());
    park(&mut town, "queued", 10, depot());
    park(&mut town, "free", 30, GRID.at(5.0, 10.0));
    let moves = moves_after(&mut town, 30);
    assert!(moves.len() >= 15);
    assert!(moves.iter().all(
        |sent| sent.driver.as_str().starts_with("free") && zones.check_pickup(sent.to).is_ok()
    ));
}

#[test]
fn the_same_hour_yesterday_foretells_a_rush_that_has_not_begun() {
    let mut town = town_after_a_rush(Policy::Full);
    town.window_after(24 * 3600 - 900, &[]);
    park(&mut town, "d", 12, depot());
    assert_eq!(sent_to_each(&moves_after(&mut town, 30)).iter().sum::<usize>(), 12);
}

#[test]
fn in_a_quiet_town_with_cars_to_spare_nobody_moves() {
    let (mut town, mut random) = (Town::new(GRID.roads(), under(Policy::Full)), Rng::with_seed(1));
    let mut anywhere = || GRID.at(random.f64() * 20.0, random.f64() * 20.0);
    (0..30).for_each(|number| _ = town.car(&format!("d{number}"), anywhere()));
    for _ in 0..45 {
        let request = town.request(anywhere(), 0);
        assert_eq!(town.window_after(240, &[request]).1.moves, []);
    }
}
