use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use pothik_dispatch::{Policy, Request};
use pothik_geo::Position;
use pothik_units::{DriverState, VehicleClass};

use crate::town::{GRID, Town, id, offered, under};

fn stadium() -> Position {
    GRID.at(4.0, 4.0)
}

/// Riders within 100 m of the stadium, oldest first, and cars within 2 km of it by road.
fn final_whistle(policy: Policy, riders: usize, cars: usize) -> (Town, Vec<Request>) {
    let (mut town, mut random) = (Town::new(GRID.roads(), under(policy)), Rng::with_seed(1));
    for number in 0..cars {
        town.car(&format!("d{number}"), GRID.at(random.f64() * 9.0, random.f64() * 9.0));
    }
    let rider = |number| {
        let pickup = stadium().moved_m(random.f64() * 140.0 - 70.0, random.f64() * 140.0 - 70.0);
        town.request(pickup, (60 * (riders - number) / riders) as u64)
    };
    let requests = (0..riders).map(rider).collect();
    (town, requests)
}

#[test]
fn a_crowd_is_given_hundreds_of_cars_in_a_few_windows_and_none_twice() {
    for policy in [Policy::Nearest, Policy::Full] {
        let (mut town, mut requests) = final_whistle(policy, 400, 500);
        for _ in 0..3 {
            for proposal in town.plan(&requests) {
                let duty = &mut town.named(offered(&proposal)[0]).duty;
                assert_eq!(
                    std::mem::replace(&mut duty.state, DriverState::Offered),
                    DriverState::Available
                );
                requests.retain(|request| request.ride != proposal.ride);
            }
        }
        assert_eq!(requests.len(), 0, "{policy}");
    }
}

#[test]
fn in_a_crowd_the_oldest_go_first_and_refusals_still_hold() {
    let (mut town, mut requests) = final_whistle(Policy::Full, 2000, 100);
    let refusers: Vec<_> = (0..50).map(|number| id(&format!("d{number}"))).collect();
    requests.iter_mut().step_by(2).for_each(|request| request.refused_by = refusers.clone());
    let proposals = town.plan(&requests);
    assert_eq!(BTreeSet::from_iter(proposals.iter().flat_map(offered)).len(), 100);
    for proposal in proposals {
        let age = requests.iter().position(|request| request.ride == proposal.ride).unwrap();
        assert!(age < 400, "rider {age} of 2000 was served");
        assert!(!requests[age].refused_by.contains(&proposal.offers[0].driver));
    }
}

#[test]
fn past_the_backlog_newcomers_are_told_to_wait_and_the_rest_of_the_city_is_not() {
    let (mut town, mut requests) = final_whistle(Policy::Full, 3000, 50);
    let elsewhere = GRID.at(19.0, 19.0);
    town.car("local", GRID.at(18.0, 19.0));
    requests.push(town.request(elsewhere, 0));
    let (proposals, advice) = town.window_after(2, &requests);
    assert_eq!(
        offered(proposals.iter().find(|proposal| proposal.ride == requests[3000].ride).unwrap()),
        ["local"]
    );
    let wait = advice.outlook.backlog_wait(&VehicleClass::CAR, stadium()).unwrap();
    assert!((Duration::from_secs(60)..=Duration::from_secs(120)).contains(&wait), "{wait:?}");
    assert_eq!(advice.outlook.backlog_wait(&VehicleClass::CAR, elsewhere), None);
    assert_eq!(advice.outlook.backlog_wait(&"bike".parse().unwrap(), stadium()), None);

    let outlook = town.window_after(2, &requests[..400]).1.outlook;
    assert_eq!(outlook.backlog_wait(&VehicleClass::CAR, stadium()), None);
}
