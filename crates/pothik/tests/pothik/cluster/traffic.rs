//! Riders and drivers who keep a cluster busy from behind a load balancer, retry as apps do,
//! and remember what they were told.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep, spawn};
use std::time::Duration;

use pothik_accounts::Role;
use pothik_units::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Client, Has, Pothik, Reply, at, eventually, now_s, text};

const RIDERS: usize = 3;
const DRIVERS: usize = 4;
const PAUSE: Duration = Duration::from_millis(200);
/// Longer than any outage that a test causes.
const MOST_TRIES: usize = 1500;

pub(super) struct Traffic {
    shared: Arc<Shared>,
    riders: Vec<JoinHandle<()>>,
    drivers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Each person's client on each node that is in rotation.
    nodes: Mutex<BTreeMap<usize, BTreeMap<String, Client>>>,
    turn: AtomicUsize,
    /// Acknowledged: each booking, and each acceptance.
    booked: Mutex<Vec<String>>,
    accepted: Mutex<Vec<(String, String)>>,
    paid: AtomicUsize,
    riders_stop: AtomicBool,
    everyone_stops: AtomicBool,
}

impl Traffic {
    pub(super) fn start(nodes: &[Pothik]) -> Self {
        let mut traffic = Self { shared: Arc::default(), riders: Vec::new(), drivers: Vec::new() };
        nodes.iter().enumerate().for_each(|(slot, node)| traffic.send_to(slot, node));
        for number in 0..DRIVERS {
            let (shared, name) = (traffic.shared.clone(), format!("driver-{number}"));
            nodes[0].online(&name);
            traffic.drivers.push(spawn(move || shared.drive(&name, number as f64)));
        }
        for number in 0..RIDERS {
            let shared = traffic.shared.clone();
            traffic.riders.push(spawn(move || shared.ride(&format!("rider-{number}"))));
        }
        traffic.wait_for_rides();
        traffic
    }

    pub(super) fn send_to(&self, slot: usize, node: &Pothik) {
        let people = [(Role::Rider, RIDERS), (Role::Driver, DRIVERS)].into_iter();
        let clients = people.flat_map(|(role, count)| {
            let names = (0..count).map(move |number| format!("{role}-{number}"));
            names.map(move |name| (name.clone(), node.person(role, &name)))
        });
        self.shared.nodes.lock().unwrap().insert(slot, clients.collect());
    }

    /// Requests that are under way there stay there.
    pub(super) fn avoid(&self, slot: usize) {
        self.shared.nodes.lock().unwrap().remove(&slot);
    }

    /// Until more have been paid than were under way, so some were booked and offered after the call.
    #[track_caller]
    pub(super) fn wait_for_rides(&self) {
        let before = self.shared.paid.load(Relaxed);
        eventually("more rides", || {
            (self.shared.paid.load(Relaxed) > before + RIDERS).then_some(())
        });
    }

    /// When a dispatcher next made an offer. One that was on its way as the last one fell does not count.
    pub(super) fn first_offer_by(&self, heir: &Pothik, struck_s: f64) -> f64 {
        eventually("an offer", || {
            let booked = self.shared.booked.lock().unwrap().clone();
            let offered_s = booked.iter().rev().take(4 * RIDERS).filter_map(|ride| {
                let history = heir.admin().get(&format!("{ride}/dispatch")).ok();
                let at: Timestamp = history["rounds"][0]["at"].as_str()?.parse().ok()?;
                Some(at.unix_s()).filter(|at_s| *at_s > struck_s + 2.0)
            });
            offered_s.min_by(f64::total_cmp)
        })
    }

    /// Every ride that was booked is paid, and was won by one driver: the one who was told so.
    pub(super) fn finish(mut self, node: &Pothik) {
        self.shared.riders_stop.store(true, Relaxed);
        self.riders.drain(..).for_each(|rider| rider.join().unwrap());
        self.shared.everyone_stops.store(true, Relaxed);
        self.drivers.drain(..).for_each(|driver| driver.join().unwrap());
        let (booked, accepted) =
            (self.shared.booked.lock().unwrap(), self.shared.accepted.lock().unwrap());
        assert_eq!(booked.len(), accepted.len());
        for ride in booked.iter() {
            let (_, driver) = accepted.iter().find(|(won, _)| won == ride).unwrap();
            node.admin().get(ride).ok().has(json!({"status": "PAID", "driver": {"id": driver}}));
        }
        let verified = node.run("verify --json").json();
        assert_eq!(verified["cities"]["dhaka"]["rides"], booked.len(), "{verified}");
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.shared.nodes.lock().unwrap().clear();
        self.shared.everyone_stops.store(true, Relaxed);
    }
}

impl Shared {
    /// Each try goes to the next node, under the same key. `None` once the test is over.
    fn call(&self, who: &str, method: &str, path: &str, body: Value) -> Option<Reply> {
        let key = self.turn.fetch_add(1, Relaxed);
        for turn in key..key + MOST_TRIES {
            let nodes = self.nodes.lock().unwrap();
            let client = nodes.values().cycle().nth(turn % 6)?[who].keyed(key);
            drop(nodes);
            let body = if body.is_null() { String::new() } else { body.to_string() };
            match client.try_send(method, path, body) {
                Ok(reply) if reply.status != 503 => return Some(reply),
                _ => sleep(PAUSE),
            }
        }
        panic!("no node answers {method} {path}");
    }

    fn ride(&self, who: &str) {
        while !self.riders_stop.load(Relaxed) {
            let Some(()) = self.take_one_ride(who) else { return };
        }
    }

    fn take_one_ride(&self, who: &str) -> Option<()> {
        let trip = json!({"pickup": at(5.0, 5.0), "dropoff": at(9.0, 5.0), "vehicle": "car"});
        let quote = self.call(who, "POST", "/v1/fare-quotes", trip)?.ok();
        let booking = json!({"quote_id": quote["quote_id"]});
        let booked = self.call(who, "POST", "/v1/rides", booking)?.is(201);
        let ride = format!("/v1/rides/{}", text(&booked["ride_id"]));
        self.booked.lock().unwrap().push(ride.clone());
        loop {
            match text(&self.call(who, "GET", &ride, Value::Null)?.ok()["status"]).as_str() {
                "PAID" => break,
                status @ ("NO_DRIVER" | "CANCELLED") => panic!("{ride} ended as {status}"),
                _ => sleep(PAUSE),
            }
        }
        self.paid.fetch_add(1, Relaxed);
        Some(())
    }

    fn drive(&self, who: &str, row: f64) {
        while !self.everyone_stops.load(Relaxed) {
            let Some(()) = self.look_for_a_ride(who, row) else { return };
        }
    }

    fn look_for_a_ride(&self, who: &str, row: f64) -> Option<()> {
        let report = || {
            sleep(PAUSE);
            let point =
                json!({"ts": now_s(), "lat": at(4.0, row).lat(), "lon": at(4.0, row).lon()});
            Some(self.call(who, "POST", "/v1/driver/locations", json!({"pts": [point]}))?.ok())
        };
        report()?;
        let status = self.call(who, "GET", "/v1/driver", Value::Null)?.ok();
        let Some(offer) = status["offer"]["offer_id"].as_str() else { return Some(()) };
        let won = self.call(who, "POST", &format!("/v1/offers/{offer}/accept"), Value::Null)?.ok();
        let ride = format!("/v1/rides/{}", text(&won["ride_id"]));
        self.accepted.lock().unwrap().push((ride.clone(), who.to_owned()));
        // Were a step lost after its acknowledgement, the next would be refused.
        for step in ["arrive", "start", "complete"] {
            report()?;
            self.call(who, "POST", &format!("{ride}/{step}"), Value::Null)?.ok();
        }
        Some(())
    }
}
