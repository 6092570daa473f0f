//! `pothik sim`.

use pothik_units::test_data;
use serde_json::{Value, json};

use crate::harness::{GRID, Has, Installation, at, square};

/// Ten trips of 1 km along one street, a minute apart, that each took 200 s.
fn trips() -> String {
    let row = |minute: u32| {
        let (from, to) = (at(2.5, minute.into()), at(7.5, minute.into()));
        let ends = [from.lat(), from.lon(), to.lat(), to.lon()].map(|degrees| degrees.to_string());
        format!("2026-03-02 08:{minute:02}:00,200,{}\n", ends.join(","))
    };
    let header = "pickup_time,duration_s,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n";
    header.to_owned() + &(0..10).map(row).collect::<String>()
}

fn folder_with_trips() -> Installation {
    let folder = Installation::empty();
    folder.write("grid.osm", GRID.xml());
    folder.write("trips.csv", trips());
    folder
}

const REPLAY: &str = "sim --map grid.osm --demand trips.csv --fleet 8";

#[test]
fn speeds_follow_the_flag_or_else_the_files_durations() {
    let folder = folder_with_trips();
    let run = |flags: &str| folder.run(&format!("{REPLAY} --json {flags}")).json();
    run("").has(
        json!({"requests": 10, "speed_kmh": 18, "runs": [{"policy": "full", "with_rider_km": 10}]}),
    );
    run("--speed-kmh 40").has(json!({"speed_kmh": 40, "speed_from": "flag"}));
    folder.write("trips.csv", trips().replace("duration_s", "fare"));
    run("").has(json!({"speed_kmh": 25, "speed_from": "map"}));
    folder.write("trips.csv", trips().replace(",200,", ",7000,"));
    folder.run(REPLAY).fails(1, "imply a median speed of 0.5 km/h");
}

#[test]
fn bad_rows_are_counted_and_the_order_of_rows_changes_nothing() {
    let folder = folder_with_trips();
    let clean = folder.run(&format!("{REPLAY} --json")).json();
    let trips = trips();
    let mut rows: Vec<_> = trips.lines().collect();
    rows[1..].reverse();
    rows.extend(["2026-03-02 08:00:00,200,0,0,0,0", "2026-03-02 08:00:00,200,48.1,11.5,48.2,11.6"]);
    folder.write("trips.csv", rows.join("\n"));
    let skipped = json!({"no_coordinates": 1, "off_map": 1});
    folder
        .run(&format!("{REPLAY} --json"))
        .json()
        .has(json!({"skipped": skipped, "runs": clean["runs"]}));
    assert!(
        folder
            .run(REPLAY)
            .ok()
            .contains("1 off_map (too far from the map's roads: first on line 13)")
    );
}

#[test]
fn a_config_brings_its_tariff_zones_and_settings() {
    let installation = Installation::new();
    installation.write("trips.csv", trips());
    installation
        .write("closed.geojson", square(json!({"kind": "no_pickup"}), (2.0, 0.5), (3.0, 2.5)));
    installation.set_in_city(
        "dhaka",
        "zones = [{ file = 'closed.geojson' }]\ndispatch = { policy = 'eta', window_s = 2 }",
    );
    let run = json!({"policy": "eta", "served": 8, "lost_refused": 2, "fares": 8 * 7000, "currency": "BDT"});
    let command = "sim --config pothik.toml --demand trips.csv --fleet 20 --json";
    installation.run(command).json().has(json!({"requests": 10, "skipped": {}, "runs": [run]}));
    assert!(
        installation.run(&command.replace("--json", "")).ok().contains("up to 2 could not book")
    );
    installation.write("area.geojson", square(json!({}), (0.0, 0.0), (6.0, 6.0)));
    installation.set_in_city("dhaka", "area = 'area.geojson'");
    let generated = installation.run("sim --config pothik.toml --fleet 10 --json").json();
    generated.has(json!({"requests": 30, "runs": [{"lost_refused": 0}]}));
    installation.run(&format!("{command} --vehicle bus")).fails(2, "use one of bike, car, cng");
}

#[test]
fn the_report_compares_fleets_and_policies_and_needs_nothing_else() {
    let folder = Installation::empty();
    folder.write("<b>.osm", GRID.xml());
    let command = "sim --map <b>.osm --fleet 5,20 --policy nearest --policy full:repositioning=false --hours 0.5";
    let result = folder.run(&format!("{command} --report out.html --json")).json();
    let run = |policy, fleet| json!({"policy": policy, "fleet": fleet});
    let lean = "full:repositioning=false";
    result.clone().has(json!({"requests": 8, "runs": [run("nearest", 5), run(lean, 5), run("nearest", 20), run(lean, 20)]}));
    assert_eq!(folder.run(&format!("{command} --jobs 1 --json")).json(), result);

    let page = folder.read("out.html");
    for part in [
        "How many cars do I need?",
        "With 5 cars",
        "With 20 cars",
        "Where riders wait",
        "&lt;b&gt;.osm",
    ] {
        assert!(page.contains(part), "{part}");
    }
    for part in ["<script", "http:", "https:", "NaN", "inf"] {
        assert!(!page.contains(part), "{part}");
    }
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let folder = folder_with_trips();
    for (flags, code, cause) in [
        ("--fleet 0", 2, "from 1 to 200000"),
        ("--fleet 6,000", 2, "write 6000 for one fleet"),
        ("--accept 60", 2, "from 0 to 1"),
        ("--speed-kmh NaN", 2, "from 2 to 150"),
        ("--policy best", 2, "use nearest, eta, batch, full"),
        ("--report trips.csv", 2, "one of the input files"),
        ("--report missing/out.html", 1, "cannot write the report"),
        ("--columns pickup_lat=Breite", 1, "trips.csv: --columns names \"Breite\""),
    ] {
        folder.run(&format!("{REPLAY} {flags}")).fails(code, cause);
    }
    assert_eq!(folder.read("trips.csv"), trips());
    folder.run("sim --demand trips.csv --fleet 5").fails(2, "--map");
}

/// Every third request of the first ten minutes, since the whole hour takes minutes unoptimised.
#[test]
fn a_manhattan_morning_replays_the_same_and_batch_beats_nearest() {
    let Some(map) = test_data::file("maps/manhattan-full.osm.pbf") else { return };
    let hour = std::fs::read_to_string(test_data::file("trips/nyc-0800.csv").unwrap()).unwrap();
    let folder = Installation::empty();
    std::fs::copy(map, folder.path("map.pbf")).unwrap();
    folder.write("trips.csv", hour.lines().take(3600).step_by(3).collect::<Vec<_>>().join("\n"));
    let run = |policies: &str| {
        folder
            .run(&format!(
                "sim --map map.pbf --demand trips.csv --fleet 900 --json --policy {policies}"
            ))
            .json()
    };
    let result = run("nearest,batch,full");
    let (runs, number) =
        (result["runs"].as_array().unwrap(), |value: &Value| value.as_f64().unwrap());
    let skipped: f64 = result["skipped"].as_object().unwrap().values().map(number).sum();
    assert_eq!(number(&result["requests"]) + skipped, 1199.0);
    for run in runs {
        run.clone().has(json!({"double_assignments": 0, "invariant_breaches": 0}));
        assert_eq!(number(&run["served"]) + number(&run["lost"]), number(&result["requests"]));
    }
    assert!(number(&runs[1]["score_s"]) < number(&runs[0]["score_s"]), "{result}");
    assert_eq!(run("full")["runs"][0], runs[2]);
}
