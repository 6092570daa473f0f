use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::harness::{Client, Double, Has, PATIENCE, Pothik, Received, at, eventually, text};

const WEBHOOKS: &str = "/v1/cities/dhaka/webhooks";

fn start(retry_delays_s: &str) -> Pothik {
    Pothik::with_global(&format!(
        "webhooks = {{ allow_private_addresses = true, timeout_s = 300, retry_delays_s = {retry_delays_s} }}"
    ))
}

/// Gives the webhook's path, and its secret.
fn add(admin: &Client, endpoint: &Double) -> (String, String) {
    let webhook = admin.post(WEBHOOKS, json!({"url": format!("{}/hook", endpoint.url)})).is(201);
    (format!("{WEBHOOKS}/{}", text(&webhook["webhook_id"])), text(&webhook["secret"]))
}

fn ride(pothik: &Pothik, driver: &Client) {
    let ride = pothik.rider("ana").book();
    driver.accept_next_offer();
    driver.steps(&ride, "arrive start complete");
}

pub(super) fn assert_signed(request: &Received, secret: &str) {
    let headers = request
        .headers
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    standardwebhooks::Webhook::new(secret).unwrap().verify(&request.body, &headers).unwrap();
}

fn feed(pothik: &Pothik, events: usize) -> Vec<Value> {
    eventually("the feed", || {
        let (mut all, mut cursor) = (Vec::new(), "0".to_owned());
        loop {
            let page = pothik
                .service()
                .get(&format!("/v1/cities/dhaka/events?limit=5&cursor={cursor}"))
                .ok();
            all.extend(page["events"].as_array().unwrap().iter().cloned());
            cursor = text(&page["next_cursor"]);
            if page["has_more"] == false {
                return (all.len() == events).then_some(all);
            }
        }
    })
}

#[test]
fn events_come_signed_and_in_order_through_failures_a_crash_and_a_dead_neighbour() {
    let mut pothik = start("[0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05]");
    let calls = AtomicUsize::new(0);
    let flaky = Double::start(move |_| {
        (
            [500, 200, 302, 200, 200][calls.fetch_add(1, Ordering::Relaxed) % 5],
            "location: /elsewhere\r\n",
            Value::Null,
        )
    });
    let dead = Double::start(|_| (std::thread::sleep(PATIENCE * 3), (200, "", Value::Null)).1);
    let (admin, karim) = (pothik.admin(), pothik.driver("karim", at(4.0, 5.0)));
    let (_, (path, secret)) = (add(&admin, &dead), add(&admin, &flaky));
    ride(&pothik, &karim);
    pothik.crash_and_restart();
    karim.report(at(4.0, 5.0));
    ride(&pothik, &karim);

    let events = feed(&pothik, 16);
    let types: Vec<_> = events[..8].iter().map(|event| text(&event["type"])).collect();
    assert_eq!(
        types.join(" "),
        "ride.booked offer.made offer.accepted ride.assigned ride.arrived ride.started ride.completed payment.paid"
    );
    events[7].clone().has(json!({"data": {"amount": 9000, "currency": "BDT", "status": "PAID", "driver_id": "karim", "sequence": 8}}));
    admin.wait_for(
        &format!("{path}/deliveries?state=delivered"),
        json!({"deliveries": vec![json!({"last_result": "HTTP 200"}); 16]}),
    );
    for request in flaky.received() {
        assert_signed(&request, &secret);
        assert_eq!(
            (&*request.path, json!(request.headers["webhook-id"])),
            ("/hook", request.json()["id"].clone())
        );
    }
    for own in events.chunks(8) {
        let mut got: Vec<_> = flaky
            .received()
            .iter()
            .map(Received::json)
            .filter(|event| event["data"]["ride_id"] == own[0]["data"]["ride_id"])
            .collect();
        got.dedup();
        assert_eq!(got, own);
    }
    assert!(flaky.received().len() > 20);
    assert!(dead.received().iter().all(|request| request.json()["type"] == "ride.booked"));
}

#[test]
fn what_has_failed_is_logged_and_can_be_replayed_and_a_410_pauses() {
    let (pothik, status) = (start("[0.05]"), Arc::new(AtomicU16::new(503)));
    let endpoint = Double::start({
        let status = status.clone();
        move |_| (status.load(Ordering::Relaxed), "", Value::Null)
    });
    let (admin, ana) = (pothik.admin(), pothik.rider("ana"));
    let (path, _) = add(&admin, &endpoint);
    let log = |state: &str, each: Value, count| {
        admin.wait_for(
            &format!("{path}/deliveries?state={state}"),
            json!({"deliveries": vec![each; count]}),
        )
    };
    ana.steps(&ana.book(), "cancel");
    log("failed", json!({"attempts": 2, "last_result": "HTTP 503"}), 2);
    status.store(204, Ordering::Relaxed);
    admin
        .post(&format!("{path}/replay"), json!({"state": "failed"}))
        .ok()
        .has(json!({"queued": 2}));
    log("delivered", json!({"attempts": 1}), 2);

    status.store(410, Ordering::Relaxed);
    admin
        .post(&format!("{path}/replay"), json!({"from_cursor": feed(&pothik, 2)[1]["cursor"]}))
        .ok()
        .has(json!({"queued": 1}));
    admin.wait_for(WEBHOOKS, json!({"webhooks": [{"paused": true, "pending": 1}]}));
    status.store(200, Ordering::Relaxed);
    ana.steps(&ana.book(), "cancel");
    admin.put(&path, json!({"paused": false})).ok();
    log("delivered", json!({}), 4);
    admin.send("DELETE", &path, "").is(204);
    admin.get(WEBHOOKS).ok().has(json!({"webhooks": []}));
}

#[test]
fn a_private_address_needs_the_setting_also_for_a_webhook_that_is_already_there() {
    let (mut pothik, endpoint) = (start("[]"), Double::accepting());
    let (path, _) = add(&pothik.admin(), &endpoint);
    pothik.set("webhooks.allow_private_addresses = false");
    pothik.crash_and_restart();
    for url in [endpoint.url.clone(), endpoint.url.replace("http://127.0.0.1", "https://localhost")]
    {
        pothik.admin().post(WEBHOOKS, json!({"url": url})).refused(422, "invalid_field");
    }
    pothik.rider("ana").book();
    pothik.admin().wait_for(&format!("{path}/deliveries"), json!({"deliveries": [{"state": "failed", "last_result": "the address is not a public one"}]}));
    assert!(endpoint.received().is_empty());
}
