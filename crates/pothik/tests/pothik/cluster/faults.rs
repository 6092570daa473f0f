//! Under load, something dies.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;

use pothik_test_services::Services;
use serde_json::json;

use super::traffic::Traffic;
use super::{dispatching, joined, one_of_each, wait_to_dispatch};
use crate::harness::{Has, Installation, Pothik, eventually, now_s};

const OFFERS_RESUME_WITHIN_S: f64 = 10.0;

/// Positions go stale in seconds, so offers show that fixes are getting through.
fn busy_city(services: &Services) -> Arc<Installation> {
    let installation = joined(Installation::new(), services);
    installation.set("limits.bookings = { count = 10000, per_s = 1 }");
    installation.set_in_city(
        "dhaka",
        "dispatch.back_to_back = false
        rides = { search_timeout_s = 600, quote_lifetime_s = 600 }
        positions = { report_every_s = 1, parked_report_every_s = 1, pickup_report_every_s = 1, expire_after_s = 10 }",
    );
    installation
}

fn three_alike(installation: &Arc<Installation>) -> [Pothik; 3] {
    [(); 3].map(|()| Pothik::node(installation.clone(), ""))
}

fn dispatcher_among(nodes: &[Pothik]) -> usize {
    eventually("one dispatcher", || {
        let mut holders = (0..nodes.len()).filter(|slot| dispatching(&nodes[*slot]) != json!([]));
        holders.next().filter(|_| holders.next().is_none())
    })
}

#[test]
fn offers_resume_when_the_dispatcher_is_killed_or_paused_past_its_lease() {
    let Some(services) = Services::shared() else { return };
    let installation = busy_city(&services);
    let mut nodes = three_alike(&installation);
    let traffic = Traffic::start(&nodes);

    for signal in ["KILL", "STOP"] {
        let victim = dispatcher_among(&nodes);
        traffic.avoid(victim);
        let struck_s = now_s();
        nodes[victim].signal(signal);
        let others = [1, 2].map(|step| &nodes[(victim + step) % 3]);
        let heir = eventually("a takeover", || {
            others.into_iter().find(|node| dispatching(node) == json!(["dhaka"]))
        });
        let resumed_s = traffic.first_offer_by(heir, struck_s) - struck_s;
        eprintln!("offers resumed {resumed_s:.1} s after SIG{signal}");
        assert!(resumed_s < OFFERS_RESUME_WITHIN_S, "offers resumed after {resumed_s} s");
        if signal == "KILL" {
            nodes[victim] = Pothik::node(installation.clone(), "");
        } else {
            nodes[victim].signal("CONT");
            wait_to_dispatch(&nodes[victim], json!([]));
        }
        traffic.send_to(victim, &nodes[victim]);
        traffic.wait_for_rides();
    }
    traffic.finish(&nodes[0]);
}

#[test]
fn a_rolling_restart_fails_no_ride() {
    let Some(services) = Services::shared() else { return };
    let installation = busy_city(&services);
    let mut nodes = three_alike(&installation);
    let traffic = Traffic::start(&nodes);

    let first = dispatcher_among(&nodes);
    for slot in [0, 1, 2].map(|step| (first + step) % 3) {
        let node = &mut nodes[slot];
        let mut socket = node.register("parked", json!({})).socket();
        socket.expect("snapshot");
        node.signal("TERM");
        let refused = || Some(node.anonymous().get("/readyz")).filter(|reply| reply.status == 503);
        eventually("the drain", refused).body.has(json!({"draining": true}));
        traffic.avoid(slot);
        socket.skip_to("rate");
        assert_eq!(socket.close_code(), 1012);
        assert_eq!(node.exit_code(), Some(0));
        *node = Pothik::node(installation.clone(), "");
        traffic.send_to(slot, node);
        traffic.wait_for_rides();
    }
    assert!(installation.read("log").contains("dhaka is handed over"));
    traffic.finish(&nodes[0]);
}

fn flush_redis(services: &Services) {
    let url = reqwest::Url::parse(&services.url("POTHIK_REDIS_URL")).unwrap();
    let mut redis = TcpStream::connect(("127.0.0.1", url.port().unwrap())).unwrap();
    let sign_in = url.password().map(|password| format!("AUTH {password}\r\n"));
    write!(redis, "{}FLUSHALL\r\nQUIT\r\n", sign_in.unwrap_or_default()).unwrap();
    assert!(BufReader::new(redis).lines().all(|line| line.unwrap() == "+OK"));
}

#[test]
fn trips_finish_while_each_server_is_restarted_and_redis_is_flushed() {
    let Some(services) = Services::start(&["postgres", "kafka", "redis"]) else { return };
    let nodes = one_of_each(&busy_city(&services));
    let traffic = Traffic::start(&nodes);
    let all_say = |readiness: serde_json::Value| {
        nodes.iter().for_each(|node| drop(node.anonymous().wait_for("/readyz", readiness.clone())));
    };
    let unexported = "pothik_events_unexported{city=\"dhaka\"}";

    flush_redis(&services);
    traffic.wait_for_rides();
    for name in ["redis", "kafka"] {
        let up = format!("pothik_dependency_up{{dependency=\"{name}\"}}");
        services.halt(name);
        all_say(json!({"ready": true, "dependencies": {name: "down"}}));
        nodes[2].wait_for_metric(&up, |up| up == 0.0);
        traffic.wait_for_rides();
        if name == "kafka" {
            nodes[dispatcher_among(&nodes)].wait_for_metric(unexported, |events| events > 20.0);
        }
        services.resume(name);
        all_say(json!({"dependencies": {name: "up"}}));
        eventually("cars at the gateway", || {
            nodes[2].drivers_near(crate::harness::at(4.0, 0.0)).pop()
        });
    }
    let streamed = "pothik_fix_age_seconds_count{city=\"dhaka\"}";
    let before = nodes[1].wait_for_metric(streamed, |_| true);
    nodes[1].wait_for_metric(streamed, |count| count > before);

    services.halt("postgres");
    all_say(json!({"ready": false, "cities": {"dhaka": "store_down"}}));
    services.resume("postgres");
    all_say(json!({"ready": true, "dependencies": {"accounts": "up"}}));
    traffic.wait_for_rides();
    traffic.finish(&nodes[0]);
    nodes[dispatcher_among(&nodes)].wait_for_metric(unexported, |events| events == 0.0);
}
