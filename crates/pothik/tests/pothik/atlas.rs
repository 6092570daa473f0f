//! Tiles, styles and address search.

use std::f64::consts::TAU;

use pothik_accounts::{Cities, Grant, Role};
use pothik_geo::Position;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use serde_json::{Value, json};

use crate::harness::{Client, GRID, Has, Installation, Pothik, at, text};

const CITY: &str = "/v1/cities/dhaka";

/// By way of the style, as a map would.
fn tile_url(pothik: &Pothik, position: Position) -> String {
    let style = pothik.anonymous().get(&format!("{CITY}/style")).ok();
    let x = position.lon() / 360.0 + 0.5;
    let y = 0.5 - position.lat().to_radians().tan().asinh() / TAU;
    let [x, y] = [x, y].map(|share| (share * 16_384.0) as u32);
    text(&style["sources"]["atlas"]["tiles"][0]).replace("{z}/{x}/{y}", &format!("14/{x}/{y}"))
}

fn places(client: &Client, query: &str) -> Value {
    client.get(&format!("/v1/places?{query}")).ok()["places"].clone()
}

fn near(position: Position) -> String {
    format!("lat={}&lon={}", position.lat(), position.lon())
}

#[test]
fn anybody_can_draw_the_map() {
    let pothik = Pothik::start();
    let (anybody, url) = (pothik.anonymous(), tile_url(&pothik, at(5.0, 5.0)));
    assert!(anybody.text(&url).contains("roads"));
    let tile = anybody.header("accept-encoding", "gzip").get(&url);
    assert_eq!(tile.headers["content-type"], "application/vnd.mapbox-vector-tile");
    assert_eq!(tile.headers["content-encoding"], "gzip");
    anybody.get(&format!("{CITY}/tiles/14/0/0")).is(204);
    for tile in ["17/0/0", "1/2/0", "1/0/-1", "300/0/0", "0/0/0.png"] {
        anybody.get(&format!("{CITY}/tiles/{tile}")).refused(404, "not_found");
    }
    anybody.get("/v1/cities/sylhet/tiles/0/0/0").refused(422, "unknown_city");

    let city = &anybody.get("/v1/site").ok()["cities"][0];
    let [light, dark] =
        ["light_style", "dark_style"].map(|key| anybody.get(&text(&city[key])).ok());
    assert_ne!(light["layers"], dark["layers"]);
    assert!(text(&dark["sources"]["atlas"]["attribution"]).contains("OpenStreetMap"));
    anybody
        .get(&format!("{CITY}/style?theme=pink"))
        .refused(422, "invalid_field")
        .has(json!({"field": "theme"}));
}

#[test]
fn places_are_found_in_the_tokens_cities() {
    let (installation, milan) = (Installation::new(), Position::wrapping(45.46, 9.19));
    installation
        .add_city("milan", &AsciiMap::new("ab").origin(milan).way("ab", "name=Street_7").xml());
    let pothik = Pothik::serve(installation);
    let (ana, here) = (pothik.rider("ana"), near(at(3.0, 5.0)));
    places(&ana, &format!("q=stret+7&limit=1&{here}"))
        .has(json!([{"name": "Street_7", "kind": "street", "city": "dhaka", "distance_m": 400}]));
    places(&ana, &format!("q=&limit=1&{here}")).has(json!([{"kind": "junction", "distance_m": 0}]));
    places(&ana, &format!("q=street+7&{}", near(milan))).has(json!([{"city": "milan"}]));
    places(&ana, "q=street+7&city=milan").has(json!([{"city": "milan", "distance_m": null}]));
    places(&ana, &near(milan.moved_m(9_000.0, 0.0))).has(json!([]));

    let cities = Cities::Only(vec!["milan".parse().unwrap()]);
    let bela = pothik.granted(&Grant { cities, ..Pothik::grant(Role::Rider, "bela") });
    places(&bela, &format!("q=street+7&{here}")).has(json!([{"city": "milan"}]));
    bela.get("/v1/places?q=street&city=dhaka").refused(403, "forbidden");
    let too_long = format!("q={}", "a".repeat(201));
    for (query, field) in [
        ("", "q"),
        (&too_long, "q"),
        ("q=a&lat=1", "lon"),
        ("lat=91&lon=0", "lat"),
        ("q=a&limit=51", "limit"),
    ] {
        ana.get(&format!("/v1/places?{query}"))
            .refused(422, "invalid_field")
            .has(json!({"field": field}));
    }
}

#[test]
fn tiles_and_search_follow_a_reloaded_map() {
    let pothik = Pothik::start();
    let (admin, old_url) = (pothik.admin(), tile_url(&pothik, at(5.0, 5.0)));
    let is_kept_for_good = |url: &str| admin.get(url).headers["cache-control"] != "no-cache";
    assert!(is_kept_for_good(&old_url));
    places(&admin, "q=avenue+30").has(json!([]));
    pothik.write("dhaka.osm", StreetGrid { columns: 33, ..GRID }.xml());
    admin.act(&format!("{CITY}/map/reload")).is(202);
    admin.wait_for(&format!("{CITY}/map"), json!({"reloading": false}));
    places(&admin, "q=avenue+30&limit=1").has(json!([{"name": "Avenue_30"}]));
    assert!(!is_kept_for_good(&old_url) && is_kept_for_good(&tile_url(&pothik, at(5.0, 5.0))));
}

#[test]
fn without_the_file_the_cache_serves_and_without_either_rides_go_on() {
    let mut pothik = Pothik::start();
    let found = places(&pothik.admin(), "q=avenue+3");
    pothik.write("dhaka.osm", "");
    pothik.crash_and_restart();
    assert_eq!(places(&pothik.admin(), "q=avenue+3"), found);

    pothik.write("pothik-data/cities/dhaka/atlas.cache", "damaged");
    pothik.crash_and_restart();
    pothik.admin().get("/v1/places?q=avenue").refused(503, "city_unavailable");
    pothik.anonymous().get(&tile_url(&pothik, at(5.0, 5.0))).refused(503, "city_unavailable");
    let karim = pothik.driver("karim", at(4.0, 5.0));
    pothik.rider("ana").book();
    karim.accept_next_offer();

    pothik.write("dhaka.osm", GRID.xml());
    pothik.admin().act(&format!("{CITY}/map/reload")).is(202);
    pothik.admin().wait_for("/v1/places?q=avenue+3", json!({"places": found}));
}
