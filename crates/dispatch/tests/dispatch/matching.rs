use std::time::Duration;

use pothik_dispatch::{DispatchSettings, Explanation, Method, Policy, Proposal, Weights};

use crate::town::{ROAD, Town, km, offered, under};

/// Riders at km 2 (first) and km 0, drivers at km 1 and km 4.
fn two_riders_on_one_road(policy: Policy) -> Vec<Proposal> {
    let mut town = Town::new(ROAD.roads(), under(policy));
    town.car("km1", km(1.0));
    town.car("km4", km(4.0));
    let requests = [town.request(km(0.0), 0), town.request(km(2.0), 1)];
    town.plan(&requests)
}

fn driven_km(proposals: &[Proposal]) -> f64 {
    (proposals.iter().map(|proposal| proposal.offers[0].eta.as_secs_f64()).sum::<f64>() / 144.0)
        .round()
}

#[test]
fn first_come_costs_5_km_and_the_batch_3() {
    let policies = [Policy::Nearest, Policy::Eta, Policy::Batch, Policy::Full];
    assert_eq!(
        policies.map(|policy| driven_km(&two_riders_on_one_road(policy))),
        [5.0, 5.0, 3.0, 3.0]
    );
}

#[test]
fn the_explanation_names_the_rider_for_whose_sake_a_farther_driver_came() {
    let [first, second] = &two_riders_on_one_road(Policy::Batch)[..] else { panic!() };
    let Explanation { method, candidates, farther_for, .. } = &first.explanation;
    assert_eq!((offered(first), *method), (vec!["km4"], Method::Joint));
    assert_eq!(farther_for.as_ref(), Some(&second.ride));
    let listed = candidates
        .iter()
        .map(|car| (car.driver.as_str(), car.distance_m, car.eta_s, car.given_to.as_ref()));
    assert_eq!(
        Vec::from_iter(listed),
        [("km1", 1000, 144, Some(&second.ride)), ("km4", 2000, 288, None)]
    );
    assert_eq!(second.explanation.farther_for, None);

    let stored = serde_json::to_string(&first.explanation).unwrap();
    assert_eq!(serde_json::from_str::<Explanation>(&stored).unwrap(), first.explanation);
}

#[test]
fn a_rider_who_has_waited_gets_a_contested_car() {
    let served = |policy, waited_s| {
        let mut town = Town::new(ROAD.roads(), under(policy));
        town.car("only", km(1.0));
        let requests = [town.request(km(1.5), waited_s), town.request(km(0.7), 0)];
        let proposals = town.plan(&requests);
        assert_eq!(proposals.len(), 1);
        if proposals[0].ride == requests[0].ride { "older" } else { "nearer" }
    };
    assert_eq!(served(Policy::Full, 4), "nearer");
    assert_eq!(served(Policy::Full, 100), "older");
    assert_eq!(served(Policy::Batch, 100), "nearer");
}

#[test]
fn each_weight_can_outweigh_a_short_distance() {
    let chosen = |weights| {
        let mut town =
            Town::new(ROAD.roads(), DispatchSettings { weights, ..under(Policy::Batch) });
        let long_ago = town.now - Duration::from_secs(1200);
        town.car("nearest", km(1.1));
        town.car("liked", km(1.2)).duty.rating = Some(5.0);
        town.car("idle", km(1.2)).duty.free_since = long_ago;
        let keen = &mut town.car("keen", km(1.2)).duty;
        (keen.offers_answered, keen.offers_accepted) = (100, 100);
        town.driver_for(km(1.0))
    };
    assert_eq!(chosen(Weights::default()), "nearest");
    assert_eq!(chosen(Weights { rating: 60.0, ..Weights::default() }), "liked");
    assert_eq!(chosen(Weights { idle: 2.0, ..Weights::default() }), "idle");
    assert_eq!(chosen(Weights { acceptance: 200.0, ..Weights::default() }), "keen");
}

#[test]
fn settings_override_the_policy_and_bad_ones_are_named() {
    let read = |text| toml::from_str::<DispatchSettings>(text);
    let levers = read("policy = 'batch'\nback_to_back = true").unwrap().levers();
    assert!(levers.joint_assignment && levers.back_to_back && !levers.repositioning);
    assert_eq!(DispatchSettings::default().validate(), Ok(()));
    assert!(read("windw_s = 2").unwrap_err().to_string().contains("windw_s"));
    for (text, key) in [
        ("window_s = 0", "window_s"),
        ("surge.cap = nan", "surge.cap"),
        ("candidates = 0", "candidates"),
    ] {
        assert_eq!(read(text).unwrap().validate().unwrap_err().key, key);
    }
}
