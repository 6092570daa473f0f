//! `pothik demo`, as a newcomer runs it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Client, GRID, Has, Installation, Pothik, Ran, at, eventually, text};

/// It starts two hundred drivers and drives on real time, which is slow on a busy machine.
const PATIENCE: Duration = Duration::from_secs(240);

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A folder whose `tmp` is where the demo makes its own.
fn demo_in(folder: &Installation, flags: &[&str]) -> Command {
    fs::create_dir_all(folder.path("tmp")).unwrap();
    let mut command = folder.command(env!("CARGO_BIN_EXE_pothik"));
    command.arg("demo").args(flags).env("TMPDIR", folder.path("tmp"));
    command
}

fn leftovers(folder: &Installation) -> usize {
    fs::read_dir(folder.path("tmp")).unwrap().count()
}

fn visit(url: &str, role: &str) -> (Value, Client) {
    let session = Client::at(url, None).post("/v1/sign-ins", json!({"demo": role})).ok();
    (session.clone().has(json!({"role": role})), Client::at(url, Some(text(&session["token"]))))
}

/// The latest value of a live figure.
fn figure(output: &str, name: &str) -> Option<u32> {
    output.rsplit_once(&format!(" {name} "))?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn the_demo_completes_rides_answers_its_curl_line_and_leaves_nothing() {
    let folder = Installation::empty();
    let mut command = demo_in(&folder, &["--listen", "127.0.0.1:0"]);
    let mut demo =
        Demo(command.stdout(File::create(folder.path("output")).unwrap()).spawn().unwrap());
    let start = Instant::now();
    while figure(&folder.read("output"), "completed") < Some(2) {
        let is_running = demo.0.try_wait().unwrap().is_none();
        assert!(is_running && start.elapsed() < PATIENCE, "{}", folder.read("output"));
        std::thread::sleep(Duration::from_millis(250));
    }
    let output = folder.read("output");
    assert_eq!(figure(&output, "errors"), Some(0), "{output}");

    let line = |start: &str| output.lines().find(|line| line.starts_with(start)).unwrap();
    let shell =
        |line: &str| Ran::of(Command::new("sh").args(["-c", line]).env("no_proxy", "127.0.0.1"));
    let quote = shell(line("curl ")).json().has(json!({"city": "demo", "currency": "USD"}));
    assert!(quote["fare_min"].as_i64() > Some(0) && quote["pickup_eta_s"].is_u64(), "{quote}");
    let url = line("Drive ").split_whitespace().last().unwrap().strip_suffix("/drive").unwrap();
    check_the_city_is_alive(url);
    let config = line("pothik token").split_once("--config").unwrap().1;
    shell(&format!("'{}' verify --config {config}", env!("CARGO_BIN_EXE_pothik"))).ok();

    assert_eq!(leftovers(&folder), 1);
    shell(&format!("kill -INT {}", demo.0.id())).ok();
    assert!(eventually("the demo's exit", || demo.0.try_wait().unwrap()).success());
    assert_eq!(leftovers(&folder), 0);
}

fn check_the_city_is_alive(url: &str) {
    let (_, admin) = visit(url, "admin");
    let list = |path: &str, name: &str| {
        admin.get(&format!("/v1/cities/demo/{path}")).ok()[name].as_array().unwrap().clone()
    };
    assert_eq!(list("drivers?approval=pending", "drivers").len(), 1);
    assert_eq!((list("zones", "features").len(), list("accounts", "accounts").len()), (3, 1));
    assert!(list("bookings", "rides").len() >= 3);
    let rides = list("rides", "rides");
    assert!(rides.iter().all(|ride| ride["contact"]["name"].is_string()), "{rides:?}");
    assert!(rides.iter().any(|ride| ride["channel"] == "phone"));

    let (_, driver) = visit(url, "driver");
    driver.act("/v1/driver/online").ok();
    let spot = serde_json::from_value(rides[0]["dropoff"].clone()).unwrap();
    eventually("an offer for the visitor", || {
        driver.report(spot);
        driver.get("/v1/driver").ok()["offer"].is_object().then_some(())
    });
}

fn quiet_demo(folder: &Installation, store_url: &str) -> (Demo, String) {
    folder.write("grid.osm", GRID.xml());
    let flags = ["--listen", "127.0.0.1:0", "--map", "grid.osm", "--drivers", "0", "--json"];
    let mut command = demo_in(folder, &flags);
    command.env("POTHIK_STORE_URL", store_url).stdout(File::create(folder.path("output")).unwrap());
    let demo = Demo(command.spawn().unwrap());
    let printed =
        eventually("the demo", || serde_json::from_str::<Value>(&folder.read("output")).ok());
    (demo, text(&printed["url"]))
}

#[test]
fn a_demo_on_a_real_installations_database_sees_none_of_it() {
    let Some(services) = pothik_test_services::Services::shared() else { return };
    let (installation, store_url) = (Installation::new(), services.private_store_url());
    installation.set(&format!("store.url = '{store_url}'"));
    let real = Pothik::node(installation.into(), "");
    real.admin().post("/v1/invitations", json!({"role": "admin", "id": "mina"})).is(201);

    let folder = Installation::empty();
    let (_demo, url) = quiet_demo(&folder, &store_url);
    visit(&url, "admin").1.get("/v1/invitations").ok().has(json!({"invitations": []}));
    real.admin().get("/v1/sign-ins").ok().has(json!({"sign_ins": []}));
}

#[test]
fn a_quiet_demo_has_only_its_visitors() {
    let folder = Installation::empty();
    let (_demo, url) = quiet_demo(&folder, "");
    let browser = Client::at(&url, None);
    browser.get("/v1/sign-in-options").ok().has(json!({"demo": true, "sms": false}));
    browser.post("/v1/sign-ins", json!({"demo": "service"})).refused(422, "invalid_field");

    let [(_, admin), (_, rider), (session, driver)] =
        ["admin", "rider", "driver"].map(|role| visit(&url, role));
    let registered = json!({"id": session["id"], "name": session["name"], "approval": "approved"});
    admin.get("/v1/cities/demo/drivers").ok().has(json!({"drivers": [registered]}));
    admin.get("/v1/cities/demo/zones").ok().has(json!({"features": []}));
    admin.get("/v1/cities/demo/history").ok().has(json!({"rides": []}));
    driver.act("/v1/driver/online").ok();
    driver.report(at(4.0, 5.0));
    let ride = rider.book();
    driver.accept_next_offer();
    driver.steps(&ride, "arrive start complete").has(json!({"status": "PAID"}));

    let be_a_driver = |key| browser.keyed(key).post("/v1/sign-ins", json!({"demo": "driver"}));
    for number in 2..=200 {
        be_a_driver(number).ok();
    }
    be_a_driver(201).refused(409, "limit_reached");
    be_a_driver(2).ok().has(json!({"id": "visitor-2"}));
}

#[test]
fn a_taken_port_or_a_bad_map_is_named_and_leaves_nothing() {
    let (folder, taken) = (Installation::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let mend = format!("cannot listen on {address} (give a free HOST:PORT with --listen)");
    Ran::of(&mut demo_in(&folder, &["--listen", &address])).fails(1, &mend);
    folder.write("notes.txt", "not a map");
    Ran::of(&mut demo_in(&folder, &["--listen", "127.0.0.1:0", "--map", "notes.txt"]))
        .fails(1, "notes.txt");
    assert_eq!(leftovers(&folder), 0);
}
