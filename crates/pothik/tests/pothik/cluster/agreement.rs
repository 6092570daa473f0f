//! Whichever node is asked, the answer is the same.

use pothik_test_services::Services;
use serde_json::{Value, json};

use super::{dispatching, joined, one_of_each, wait_to_dispatch};
use crate::cities::two_cities;
use crate::harness::{Has, Installation, Pothik, at, eventually, now_s, square, text};

#[test]
fn a_rider_a_driver_and_a_dispatcher_on_three_nodes_complete_a_ride() {
    let Some(services) = Services::shared() else { return };
    let installation = joined(Installation::new(), &services);
    installation.set("limits.quotes = { count = 30, per_s = 86400 }");
    let [dispatcher, standby, gateway] = one_of_each(&installation);

    for (name, for_rider, for_driver) in [("a", &gateway, &standby), ("b", &standby, &gateway)] {
        dispatcher.register(name, json!({}));
        let (rider, driver) = (for_rider.rider(name), for_driver.online(name));
        let mut socket = driver.socket();
        socket.expect("snapshot");
        driver.report(at(4.0, 5.0));
        eventually("the car", || for_rider.drivers_near(at(5.0, 5.0)).pop())
            .has(json!({"id": name, "distance_m": 200}));
        for_rider.admin().wait_for("/v1/cities/dhaka/live", json!({"cars": [{"id": name}]}));
        let quote = rider.quote(at(5.0, 5.0), at(15.0, 5.0)).ok();
        assert!(quote["pickup_eta_s"].is_u64(), "{quote}");
        let ride = format!("/v1/rides/{}", text(&rider.book_quote(&quote).is(201)["ride_id"]));
        let mut events = rider.events(&format!("{ride}/events"));
        events.expect("snapshot");

        let offer = socket.skip_to("offer");
        socket.send(json!({"t": "accept", "offer_id": offer["offer_id"]}));
        events.expect("status").has(json!({"status": "ACCEPTED"}));
        let is_at = |column| {
            move |seen: &Value| {
                seen["lon"].as_f64().is_some_and(|lon| (lon - at(column, 5.0).lon()).abs() < 1e-6)
            }
        };
        driver.report(at(4.2, 5.0));
        events.position_where(is_at(4.2));
        let mut drivers_view = driver.events(&format!("{ride}/events"));
        drivers_view.expect("snapshot");
        let shared = rider.post(&format!("{ride}/location"), json!(at(5.1, 5.0)));
        assert!(shared.status < 300, "{shared:?}");
        drivers_view.position_where(is_at(5.1));

        driver.steps(&ride, "arrive start complete");
        assert!(events.any(|(_, event)| event["status"] == "PAID"));
        driver.act("/v1/driver/offline").ok();
        eventually("no car", || {
            [&standby, &gateway]
                .iter()
                .all(|node| node.drivers_near(at(5.0, 5.0)).is_empty())
                .then_some(())
        });
    }

    let nodes = [&dispatcher, &standby, &gateway].into_iter().cycle();
    let quotes = nodes.map(|node| node.rider("cara").quote(at(5.0, 5.0), at(9.0, 5.0)).status);
    assert_eq!(quotes.take(40).filter(|status| *status == 200).count(), 30);

    let token = dispatcher.service().post("/v1/tokens", json!({"role": "rider", "id": "dee"})).body;
    let elsewhere = gateway.bearer(text(&token["token"]));
    elsewhere.get("/v1/rider").ok();
    let sign_in = format!("/v1/sign-ins/{}", text(&token["sign_in_id"]));
    assert!(standby.admin().send("DELETE", &sign_in, "").status < 300);
    elsewhere.wait_for("/v1/rider", json!({"code": "token_revoked"}));

    // Fixes count only once the node has caught up with Kafka, which may be after all of those above.
    let late = gateway.online("late");
    dispatcher.wait_for_metric("pothik_fix_age_seconds_count{city=\"dhaka\"}", |count| {
        late.report(at(4.0, 5.0));
        count > 0.0
    });
    installation.run("verify").ok();
}

#[test]
fn prices_queues_suggestions_and_closures_agree_and_survive_a_takeover() {
    let Some(services) = Services::shared() else { return };
    let installation = Installation::new();
    let airport = square(json!({"kind": "queue", "name": "Airport"}), (17.0, 17.0), (20.0, 20.0));
    installation
        .write("zones.geojson", json!({"type": "FeatureCollection", "features": [airport]}));
    installation.set_in_city(
        "dhaka",
        "zones = [{ file = 'zones.geojson' }]
        rides.search_timeout_s = 600
        dispatch.surge = { enabled = true, sensitivity = 10, smoothing_s = 0, cap = 1.5 }
        dispatch.repositioning = true
        dispatch.moves.every_s = 1
        dispatch.offering = 'manual'
        dispatch.backlog_limit = 19",
    );
    let installation = joined(installation, &services);
    let [dispatcher, standby, gateway] = one_of_each(&installation);

    let place = |place: u32| json!({"queue": {"zone": "Airport", "place": place}});
    gateway.driver("early", at(18.0, 18.0)).wait_for("/v1/driver", place(1));
    let (late, idle) = (gateway.online("late"), standby.online("idle"));
    let (mut late_socket, mut idle_socket) = (late.socket(), idle.socket());
    late_socket.expect("snapshot");
    idle_socket.expect("snapshot");
    late.report(at(19.0, 19.0));
    late_socket.skip_to("queue").has(place(2));
    for rider in 0..20 {
        standby.rider(&format!("rider-{rider}")).book();
    }
    idle.report(at(17.0, 12.0));
    idle_socket.skip_to("move");
    let closure = json!({"along": [at(5.0, 5.0), at(6.0, 5.0)], "ends_at": pothik_units::Timestamp::from_unix_s(now_s() + 3600.0)});
    standby.admin().post("/v1/cities/dhaka/closures", closure).is(201);

    let mut riders = 0..;
    let mut agrees = |node: &Pothik| {
        eventually("the same quote", || {
            let rider = node.rider(&format!("asker-{}", riders.next()?));
            let quote = rider.quote(at(4.5, 5.0), at(7.5, 5.0)).ok();
            let crowded = rider.quote(at(5.0, 5.0), at(9.0, 9.0)).ok();
            let is_crowded = crowded["surge"] == 1.5 && crowded["backlog_wait_s"].is_u64();
            (is_crowded && quote["distance_m"] == 1000).then_some(())
        });
        let driver = |id| node.person(pothik_accounts::Role::Driver, id);
        driver("late").wait_for("/v1/driver", place(2));
        driver("idle").wait_for("/v1/driver", json!({"move": {}}));
    };
    [&dispatcher, &standby, &gateway].into_iter().for_each(&mut agrees);

    let take_over = |from: Pothik, to: &Pothik| {
        drop(from);
        wait_to_dispatch(to, json!(["dhaka"]));
        to.wait_for_metric("pothik_dispatch_window_seconds_count{city=\"dhaka\"}", |n| n >= 2.0);
    };
    take_over(dispatcher, &standby);
    let newcomer = Pothik::node(installation.clone(), "");
    [&standby, &gateway, &newcomer].into_iter().for_each(agrees);
    // They reported once, before it started.
    eventually("a warm index", || (newcomer.drivers_near(at(18.0, 18.0)).len() == 3).then_some(()));

    // With the crowd gone, only what the last dispatcher saved can keep the price up.
    let crowd = standby.admin().get("/v1/cities/dhaka/rides").ok();
    for ride in crowd["rides"].as_array().unwrap() {
        standby.admin().act(&format!("/v1/rides/{}/cancel", text(&ride["ride_id"]))).ok();
    }
    take_over(standby, &newcomer);
    let quote = newcomer.rider("ana").quote(at(5.0, 5.0), at(9.0, 9.0));
    quote.ok().has(json!({"surge": 1.5}));
    installation.run("verify").ok();
}

#[test]
fn cities_spread_over_nodes_and_a_limited_node_keeps_to_its_own() {
    let Some(services) = Services::shared() else { return };
    let installation = joined(two_cities(), &services);
    let first = Pothik::node(installation.clone(), "");
    wait_to_dispatch(&first, json!(["dhaka", "sylhet"]));
    let limited = Pothik::node(installation.clone(), "--city sylhet");
    wait_to_dispatch(&limited, json!(["sylhet"]));
    assert_eq!(dispatching(&first), json!(["dhaka"]));

    // It still takes the other city's requests, and learns when a driver moves.
    let karim = limited.driver("karim", at(4.0, 5.0));
    let ride = limited.rider("ana").book();
    karim.accept_next_offer();
    karim.steps(&ride, "arrive start complete");
    first.register("karim", json!({"city": "sylhet"}));
    limited.admin().wait_for("/v1/drivers/karim", json!({"city": "sylhet"}));

    let third = Pothik::node(installation.clone(), "");
    drop(first);
    wait_to_dispatch(&third, json!(["dhaka"]));
    assert_eq!(dispatching(&limited), json!(["sylhet"]));
    installation.run("verify").ok();
}
