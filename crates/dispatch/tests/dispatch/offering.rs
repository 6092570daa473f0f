use pothik_dispatch::{DispatchSettings, Exclusion, Offering};

use crate::town::{ROAD, Town, id, km, offered};

/// Drivers `a` to `g`, in order of distance from km 0.
fn town(offering: Offering) -> Town {
    let mut town =
        Town::new(ROAD.roads(), DispatchSettings { offering, ..DispatchSettings::default() });
    for (number, name) in (1..).zip(["a", "b", "c", "d", "e", "f", "g"]) {
        town.car(name, km(f64::from(number) / 5.0));
    }
    town
}

#[test]
fn one_at_a_time_keeps_fallbacks_that_nobody_else_was_given() {
    let mut town = town(Offering::OneAtATime);
    let requests = [town.request(km(0.0), 1), town.request(km(0.6), 0)];
    let proposals = town.plan(&requests);
    assert_eq!([offered(&proposals[0]), offered(&proposals[1])], [["a"], ["c"]]);
    let fallbacks = proposals[0].fallbacks.iter().map(|choice| choice.driver.as_str());
    assert_eq!(Vec::from_iter(fallbacks), ["b", "d", "e"]);
}

#[test]
fn a_driver_found_taken_is_explained_as_such() {
    let mut explanation = town(Offering::OneAtATime).hail(km(0.0)).unwrap().explanation;
    explanation.note_taken(&id("a"));
    assert_eq!(explanation.candidates[0].driver, id("b"));
    assert_eq!(
        (&explanation.left_out[0].driver, explanation.left_out[0].reason),
        (&id("a"), Exclusion::Taken)
    );
}

#[test]
fn a_broadcast_goes_to_the_best_three_and_then_the_next() {
    let mut town = town(Offering::Broadcast);
    let mut requests = [town.request(km(0.0), 0)];
    assert_eq!(offered(&town.plan(&requests)[0]), ["a", "b", "c"]);
    (requests[0].refused_by, requests[0].timed_out) = (vec![id("b")], vec![id("a"), id("c")]);
    assert_eq!(offered(&town.plan(&requests)[0]), ["d", "e", "f"]);
}

#[test]
fn broadcasts_share_the_drivers_out() {
    let mut town = town(Offering::Broadcast);
    let requests = [3, 2, 1, 0].map(|waited_s| town.request(km(0.0), waited_s));
    let proposals = town.plan(&requests);
    assert_eq!(
        Vec::from_iter(proposals.iter().map(|proposal| proposal.offers.len())),
        [2, 2, 2, 1]
    );
    let mut drivers: Vec<_> = proposals.iter().flat_map(offered).collect();
    drivers.sort_unstable();
    assert_eq!(drivers, ["a", "b", "c", "d", "e", "f", "g"]);
}

#[test]
fn fallback_broadcasts_after_two_rounds() {
    let mut town = town(Offering::Fallback);
    let mut requests = [town.request(km(0.0), 0)];
    let sizes = [0, 1, 2].map(|rounds| {
        requests[0].rounds = rounds;
        town.plan(&requests)[0].offers.len()
    });
    assert_eq!(sizes, [1, 1, 3]);
}

#[test]
fn manual_makes_no_offers() {
    assert_eq!(town(Offering::Manual).driver_for(km(0.0)), "nobody");
}
