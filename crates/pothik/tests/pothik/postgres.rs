//! The server on real PostgreSQL servers.

use pothik_test_services::Services;
use serde_json::json;

use crate::cities::{all_running, ride_in_sylhet, sylhet, two_cities};
use crate::harness::{Has, Installation, Pothik, Ran, at, eventually};

/// A loaded machine must not pass for an outage.
fn patient(services: &Services, variable: &str) -> String {
    format!("{}&timeout_s=30", services.url(variable))
}

#[test]
fn rides_go_on_while_another_citys_database_or_the_accounts_are_down() {
    let Some(services) = Services::start(&["postgres"]) else { return };
    let (lasting, failing) =
        (Services::shared().unwrap().private_store_url(), patient(&services, "POTHIK_STORE_URL"));

    let installation = two_cities();
    installation.set(&format!("store.url = '{lasting}'"));
    installation.set_in_city("dhaka", &format!("store_url = '{failing}'"));
    let pothik = all_running(installation);
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let ride = ana.book();
    karim.accept_next_offer();
    services.halt("postgres");
    karim.act(&format!("{ride}/arrive")).refused(503, "store_unavailable");
    ride_in_sylhet(&pothik);
    let history = pothik.rider("sumi").get("/v1/rider/rides").ok();
    history.has(json!({"rides": [{"city": "sylhet"}], "missing_cities": ["dhaka"]}));
    services.resume("postgres");
    karim.steps(&ride, "arrive start complete").has(json!({"status": "PAID"}));
    pothik.run("verify").ok();
    drop(pothik);

    let installation = Installation::new();
    let own = Services::shared().unwrap().private_store_url();
    installation.set(&format!("store = {{ url = '{own}', accounts_url = '{failing}' }}"));
    let mut pothik = Pothik::serve(installation);
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let ride = ana.book();
    karim.accept_next_offer();
    // The new process has never looked this driver up.
    pothik.crash_and_restart();
    services.halt("postgres");
    karim.report(at(5.0, 5.0));
    karim.get("/v1/driver").ok().has(json!({"state": "en_route"}));
    karim.steps(&ride, "arrive start complete").has(json!({"status": "PAID"}));
    ana.book();
    karim.accept_next_offer();
    let newcomer = json!({"city": "dhaka", "vehicle": "car", "name": "New", "plate": "DHK-2"});
    pothik.admin().put("/v1/drivers/new", newcomer.clone()).refused(503, "store_unavailable");
    services.resume("postgres");
    eventually("the accounts", || {
        (pothik.admin().put("/v1/drivers/new", newcomer.clone()).status == 200).then_some(())
    });
    pothik.run("verify").ok();
}

#[test]
fn an_installation_moves_in_the_middle_of_a_trip() {
    let Some(services) = Services::shared() else { return };
    let mut pothik = all_running(two_cities());
    ride_in_sylhet(&pothik);
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    let quote = ana.quote(at(5.0, 5.0), at(15.0, 5.0)).ok();
    let booked = ana.book_quote(&quote).is(201);
    karim.accept_next_offer();
    pothik.run("move-to-postgres").fails(1, "no PostgreSQL database is named");
    pothik.set(&format!("store.url = '{}'", services.private_store_url()));
    pothik.run("move-to-postgres").fails(1, "another server is using");
    pothik.run("verify").fails(1, "breaks its invariants");
    pothik.terminate();

    let in_sylhet = |url: &str| pothik.set_in_city("sylhet", &format!("store_url = '{url}'"));
    in_sylhet(&services.private_store_url().replace("/postgres?", "/misspelt?"));
    pothik.run("move-to-postgres").fails(1, "cities.sylhet.store_url");
    in_sylhet(&services.private_store_url());
    pothik.run("move-to-postgres --json").json().has(json!({"stores": [
        {"city": null, "already_moved": true},
        {"city": "dhaka", "already_moved": true},
        {"city": "sylhet", "already_moved": false},
    ]}));
    pothik
        .run("verify --json")
        .json()
        .has(json!({"cities": {"dhaka": {"rides": 1}, "sylhet": {"rides": 1}}}));

    std::fs::remove_file(pothik.path("pothik-data/cities/dhaka/city.sqlite")).unwrap();
    pothik.crash_and_restart();
    assert_eq!(ana.book_quote(&quote).is(201), booked);
    let ride = format!("/v1/rides/{}", booked["ride_id"].as_str().unwrap());
    karim.steps(&ride, "arrive start complete").has(json!({"status": "PAID"}));
    pothik.rider("sumi").quote(sylhet().at('a'), sylhet().at('c')).ok();
    pothik.run("verify").ok();
}

#[test]
fn a_wrong_url_names_its_setting_and_hides_the_password() {
    let folder = Installation::new();
    let refuses = |url_variable: &str, message: &str| {
        let mut serve = folder.command(env!("CARGO_BIN_EXE_pothik"));
        let ran = Ran::of(
            serve.args(["serve", "--listen", "127.0.0.1:0"]).env("POTHIK_STORE_URL", url_variable),
        );
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
        ran.fails(1, message);
    };
    refuses("mysql://u:hunter2@127.0.0.1/d", "POTHIK_STORE_URL: give a URL");

    // It takes the connection, and says nothing.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let url = format!("postgres://u:hunter2@{address}/d?timeout_s=1");
    refuses(&url, &format!("in POTHIK_STORE_URL (postgres://u@{address}/d): "));

    let written = folder.read("pothik.toml");
    for (setting, message) in [
        (format!("store.accounts_url = '{url}'"), "in store.accounts_url"),
        (format!("store.url = '{url}&sslmode=on'"), "store.url: sslmode: use"),
        (format!("store.url = {url}"), "line 1"),
        (format!("store = '{url}'"), "line 1"),
        ("store.url = 'host=127.0.0.1 password=hunter2'".to_owned(), "store.url: give a URL"),
    ] {
        folder.write("pothik.toml", format!("{setting}\n{}", written.replace("[store]", "")));
        refuses("", message);
    }

    let Some(services) = Services::shared() else { return };
    folder.write("pothik.toml", written);
    let real = patient(&services, "POTHIK_STORE_URL");
    refuses(
        &format!("postgres://pothik:hunter2@{}", real.split_once('@').unwrap().1),
        "password authentication failed",
    );
}
