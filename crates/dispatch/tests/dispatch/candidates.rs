use std::time::Duration;

use fastrand::Rng;
use pothik_dispatch::{Exclusion, Policy, Proposal, pickup_eta};
use pothik_roads::test_maps::AsciiMap;
use pothik_units::DriverState;

use crate::town::{GRID, ROAD, Town, id, km, offered, under};

fn left_out(proposal: &Proposal) -> Vec<(&str, Exclusion)> {
    proposal.explanation.left_out.iter().map(|car| (car.driver.as_str(), car.reason)).collect()
}

/// `p` is the pickup, `x` 400 m away across a railway, and `s` 900 m away on the same road.
fn railway() -> AsciiMap {
    AsciiMap::new(
        "
         s--------p------a
                         |
         ================|==
                         |
         c--------x------b",
    )
    .ways("spa ab bxc")
}

#[test]
fn a_driver_across_a_railway_loses_to_a_farther_one_on_the_same_road() {
    let map = railway();
    let chosen = |policy| {
        let mut town = Town::new(map.roads(), under(policy));
        town.car("across", map.at('x'));
        town.car("same_road", map.at('s'));
        town.driver_for(map.at('p'))
    };
    let policies = [Policy::Nearest, Policy::Eta, Policy::Batch, Policy::Full];
    assert_eq!(policies.map(chosen), ["across", "same_road", "same_road", "same_road"]);
}

#[test]
fn the_search_widens_past_a_whole_rank_across_the_railway() {
    let map = railway();
    let mut town = Town::new(map.roads(), under(Policy::Full));
    for number in 0..200 {
        town.car(&format!("across{number}"), map.at('x').moved_m(f64::from(number), 0.0));
    }
    town.car("same_road", map.at('s'));
    assert_eq!(town.driver_for(map.at('p')), "same_road");
}

#[test]
fn a_driver_with_no_route_is_never_chosen() {
    let map = AsciiMap::new(
        "
         a---p---b---c
         |       |
         d-------e

             x-y",
    );
    let map = map.ways("apbeda bc xy");
    for policy in [Policy::Nearest, Policy::Full] {
        let mut town = Town::new(map.roads(), under(policy));
        town.car("island", map.at('x'));
        town.car("at_sea", map.at('p').moved_m(0.0, 2000.0));
        assert_eq!(town.driver_for(map.at('p')), "nobody");
        town.car("mainland", map.at('c'));
        let proposal = town.hail(map.at('p')).unwrap();
        assert_eq!(offered(&proposal), ["mainland"]);
        assert_eq!(
            left_out(&proposal),
            [("island", Exclusion::NoRoute), ("at_sea", Exclusion::NoRoute)]
        );
    }
}

#[test]
fn a_car_heading_for_the_pickup_beats_a_nearer_one_heading_away() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Eta));
    town.car("leaving", km(1.2)).heading_degrees = Some(90.0);
    town.car("coming", km(1.25)).heading_degrees = Some(270.0);
    assert_eq!(town.driver_for(km(1.0)), "coming");
}

#[test]
fn unsuitable_drivers_are_left_out_with_the_reason() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    let wheelchair = vec!["wheelchair".parse().unwrap()];
    let names = ["bike", "busy", "small", "steps", "refused", "silent", "slow_thumb", "right"];
    for (number, name) in (1..).zip(names) {
        town.car(name, km(f64::from(number) / 10.0)).duty.attributes = wheelchair.clone();
    }
    town.car("far", km(4.3)).duty.attributes = wheelchair.clone();
    town.named("bike").duty.vehicle = "bike".parse().unwrap();
    town.named("busy").duty.state = DriverState::Offered;
    town.named("small").duty.seats = 2;
    town.named("steps").duty.attributes.clear();
    town.plan(&[]);
    town.named("silent").is_silent = true;

    let mut request = town.request(km(0.0), 0);
    (request.seats, request.attributes) = (3, wheelchair);
    (request.refused_by, request.timed_out) = (vec![id("refused")], vec![id("slow_thumb")]);
    let proposal = town.window_after(12, std::slice::from_ref(&request)).0.remove(0);
    assert_eq!(offered(&proposal), ["right"]);
    let reasons = [
        ("small", Exclusion::TooFewSeats),
        ("steps", Exclusion::LacksAttribute),
        ("refused", Exclusion::Refused),
        ("silent", Exclusion::Stale),
        ("slow_thumb", Exclusion::TimedOut),
    ];
    assert_eq!(left_out(&proposal)[..5], reasons);

    request.refused_by.push(id("right"));
    assert_eq!(offered(&town.plan(&[request])[0]), ["slow_thumb"], "with nobody else, ask again");
}

#[test]
fn every_policy_keeps_to_the_longest_pickup_by_road() {
    for policy in [Policy::Nearest, Policy::Full] {
        let mut town = Town::new(GRID.roads(), under(policy));
        town.car("diagonal", GRID.at(12.0, 12.0));
        assert_eq!(town.driver_for(GRID.at(0.0, 0.0)), "nobody", "3.4 km by air, 4.8 km by road");
        town.car("straight", GRID.at(19.0, 0.0));
        let proposal = town.hail(GRID.at(0.0, 0.0)).unwrap();
        assert_eq!(offered(&proposal), ["straight"]);
        assert_eq!(left_out(&proposal), [("diagonal", Exclusion::TooFar)]);
    }
}

#[test]
fn a_lone_rider_gets_the_best_of_all_cars_and_was_quoted_its_eta() {
    let mut random = Rng::with_seed(1);
    for cars in [1, 5, 60, 600] {
        let settings = under(Policy::Eta);
        let mut town = Town::new(GRID.roads(), settings.clone());
        let mut on_a_street = || GRID.at(random.f64() * 20.0, f64::from(random.u8(..=20)));
        for number in 0..cars {
            town.car(&format!("d{number}"), on_a_street());
        }
        let router = town.router();
        let points: Vec<_> = town
            .cars
            .values()
            .map(|car| router.snap_car(car.position, None, 1.0).unwrap())
            .collect();
        for _ in 0..25 {
            let request = town.request(on_a_street(), 0);
            let pickup = router.snap_stop(request.pickup, 1.0).unwrap();
            let best = points.iter().map(|car| router.leg(car, &pickup).unwrap().duration).min();
            let best = best.filter(|eta| *eta <= Duration::from_secs(600));
            let proposal = town.plan(std::slice::from_ref(&request)).pop();
            assert_eq!(proposal.map(|proposal| proposal.offers[0].eta), best);
            assert_eq!(
                pickup_eta(
                    &town.fleet,
                    &router,
                    request.pickup,
                    &request.needs(),
                    &settings,
                    town.now
                ),
                best
            );
        }
    }
}

#[test]
fn a_waiting_request_follows_a_change_of_speeds_and_of_map() {
    let mut town = Town::new(ROAD.roads(), under(Policy::Full));
    town.car("d", km(1.0));
    let requests = [town.request(km(0.0), 0)];
    let eta_s = |town: &mut Town| town.plan(&requests)[0].offers[0].eta.as_secs_f64().round();
    assert_eq!(eta_s(&mut town), 144.0);
    town.roads.scale_speeds(0.5);
    assert_eq!(eta_s(&mut town), 288.0);
    town.roads.replace_map(GRID.roads().map(), |_| ());
    assert!((288.0..330.0).contains(&eta_s(&mut town)));
}
