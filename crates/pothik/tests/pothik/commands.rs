//! `init`, `serve`, `token` and `verify` at the command line.

use serde_json::json;

use crate::harness::{GRID, Has, Installation, Pothik, at, square};

const INIT: &str = "init --map grid.osm --city dhaka --currency BDT --timezone Asia/Dhaka";

fn with_a_map() -> Installation {
    let folder = Installation::empty();
    folder.write("grid.osm", GRID.xml());
    folder
}

#[test]
fn init_gives_working_tariffs_the_area_and_the_speed() {
    let folder = with_a_map();
    folder.write("area.geojson", square(json!({}), (0.0, 0.0), (10.0, 10.0)));
    folder
        .run(&format!("{INIT} --area area.geojson --speed-kmh 12 --drive-on left --json"))
        .json()
        .has(json!({"city": "dhaka", "map": {"ways": 42}}));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(
            &folder.path("pothik-data/secret").metadata().unwrap()
        ) & 0o077,
        0
    );
    folder.run("verify").ok();

    let pothik = Pothik::serve(folder);
    let ana = pothik.bearer(pothik.run("token --role rider --id ana").ok());
    let [bike, cng, car] = ["bike", "cng", "car"].map(|vehicle| {
        ana.post(
            "/v1/fare-quotes",
            json!({"pickup": at(5.0, 5.0), "dropoff": at(15.0, 15.0), "vehicle": vehicle}),
        )
        .ok()
    });
    assert!(
        [&bike, &cng, &car]
            .map(|quote| quote["fare_max"].as_u64().unwrap())
            .is_sorted_by(|a, b| a < b)
    );
    let speed_kmh = car["distance_m"].as_f64().unwrap() / car["duration_s"].as_f64().unwrap() * 3.6;
    assert!((11.0..13.0).contains(&speed_kmh), "{speed_kmh}");
    ana.quote(at(15.0, 15.0), at(5.0, 5.0)).refused(422, "outside_service_area");
}

#[test]
fn init_again_adds_a_city_and_keeps_the_rest() {
    let folder = with_a_map();
    folder.run(INIT).ok();
    let edited = folder.read("pothik.toml") + "# no final newline";
    folder.write("pothik.toml", &edited);
    let secret = folder.read("pothik-data/secret");
    folder.run(INIT).fails(1, "already has the city dhaka");
    folder.run("init --map grid.osm --city west --currency jpy --timezone asia/tokyo --bbox -74.1,20,91,41").ok();
    let config = folder.read("pothik.toml");
    assert!(
        config.starts_with(&edited) && config.contains("timezone = \"Asia/Tokyo\""),
        "{config}"
    );
    assert_eq!(folder.read("pothik-data/secret"), secret);
    folder.run("token --role admin --id root --city west").ok();
}

#[test]
fn a_failed_init_names_the_cause_and_leaves_nothing() {
    let folder = with_a_map();
    folder.write("notes.txt", "hello");
    for (from, to, code, message) in [
        ("grid.osm", "missing.pbf", 1, "missing.pbf: cannot read it"),
        ("grid.osm", "notes.txt", 1, "notes.txt: "),
        ("BDT", "TAKA", 2, "not an ISO 4217 currency"),
        ("Asia/Dhaka", "Dhaka", 2, "not an IANA time zone"),
        ("--city dhaka", "--city ../dhaka", 2, "not a valid city id"),
        ("BDT", "BDT --bbox 1,1,2,2", 1, "none of its roads is inside"),
        ("BDT", "BDT --area notes.txt", 1, "notes.txt: "),
        ("BDT", "BDT --speed-kmh 0", 2, "from 1 to 200"),
    ] {
        folder.run(&INIT.replace(from, to)).fails(code, message);
        assert!(
            !folder.path("pothik.toml").exists() && !folder.path("pothik-data").exists(),
            "{to}"
        );
    }
}

#[test]
fn serve_starts_only_with_a_secret_a_city_and_the_folder_to_itself() {
    let serve = "serve --listen 127.0.0.1:0";
    Installation::empty().run(serve).fails(1, "run `pothik init`");
    let pothik = Pothik::start();
    pothik.run(serve).fails(1, "another server is using");
    pothik.run(&format!("serve --listen {}", pothik.address())).fails(1, "cannot listen on");

    let folder = Installation::new();
    folder.set_in_city("dhaka", "map = 'gone.pbf'\ndrive_on = 'left'");
    folder.run(serve).fails(1, "no city could start\ndhaka: gone.pbf");
    folder.write("pothik-data/secret", "secret");
    folder.run(serve).fails(1, "needs at least 32");
    std::fs::remove_file(folder.path("pothik-data/secret")).unwrap();
    folder.run(serve).fails(1, "cannot read the secret");
}

#[test]
fn token_refuses_what_it_does_not_know() {
    let folder = Installation::new();
    folder.run("token --role king --id ana").fails(2, "rider, driver, operator, admin, service");
    folder
        .run("token --role rider --id ana --city atlantis")
        .fails(2, "the configured ones are [dhaka]");
    let from_elsewhere =
        format!("token --role rider --id ana --config {}", folder.path("pothik.toml").display());
    assert_eq!(Installation::empty().run(&from_elsewhere).ok().split('.').count(), 3);
}

#[test]
fn the_ledger_cannot_be_rewritten_and_verify_finds_a_lone_posting() {
    let pothik = Pothik::start();
    let database = pothik.database("dhaka");
    let lone = "INSERT INTO ledger (source, number, at, kind, book, holder, amount) VALUES ('x', 1, 0, 'fare', 'rider', 'ana', 5)";
    database.execute(lone, []).unwrap();
    for change in ["UPDATE ledger SET amount = 0", "DELETE FROM ledger"] {
        assert_eq!(database.execute(change, []).unwrap_err().to_string(), "append only");
    }
    let ran = pothik.run("verify --json");
    assert!(ran.stdout.contains("ledger_balances"), "{}", ran.stdout);
    ran.fails(1, "breaks its invariants");
}

#[test]
fn verify_fails_on_a_doctored_or_missing_history() {
    let pothik = Pothik::start();
    pothik.rider("ana").book();
    assert_eq!(pothik.run("verify").ok(), "dhaka: 1 rides, 1 events, 0 postings, 0 breaches");
    pothik.database("dhaka").execute("UPDATE rides SET status = 'PAID'", []).unwrap();
    let ran = pothik.run("verify --json");
    serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap().has(json!({"ok": false}));
    ran.fails(1, "breaks its invariants");

    let folder = Installation::new();
    std::fs::remove_file(folder.path("pothik-data/cities/dhaka/city.sqlite")).unwrap();
    folder.run("verify").fails(1, "breaks its invariants");
}
