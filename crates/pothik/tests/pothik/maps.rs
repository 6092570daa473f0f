//! A newer map under running trips.

use pothik_geo::Position;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use serde_json::{Value, json};

use crate::harness::{GRID, Has, Pothik, at, text};

const MAP: &str = "/v1/cities/dhaka/map";

/// Twelve more streets to the east, so every edge has another number.
const WIDER: StreetGrid = StreetGrid { columns: 33, ..GRID };

fn reload(pothik: &Pothik, xml: &str) -> Value {
    pothik.write("dhaka.osm", xml);
    pothik.admin().act(&format!("{MAP}/reload")).is(202);
    pothik.admin().wait_for(MAP, json!({"reloading": false}))
}

#[test]
fn a_newer_map_replaces_the_old_one_under_running_trips() {
    let pothik = Pothik::start();
    let (karim, ana) = (pothik.driver("karim", at(4.0, 5.0)), pothik.rider("ana"));
    let ride = ana.book();
    karim.accept_next_offer();
    karim.steps(&ride, "arrive start");
    let (rahim, bela) = (pothik.driver("rahim", at(9.0, 9.5)), pothik.rider("bela"));
    let quote = bela.quote(at(9.0, 12.5), at(3.0, 3.0)).ok();
    bela.quote(at(5.0, 5.0), at(32.0, 5.0)).refused(422, "no_road_nearby");
    let old = pothik.admin().get(MAP).ok().has(json!({"junctions": 21 * 21}));

    let new =
        reload(&pothik, &WIDER.xml()).has(json!({"junctions": 33 * 21, "reload_error": null}));
    assert_ne!(new["id"], old["id"]);
    bela.quote(at(5.0, 5.0), at(32.0, 5.0)).ok();
    karim.report(at(4.1, 5.0));
    karim.steps(&ride, "complete").has(json!({"status": "PAID"}));
    let booked = bela.book_quote(&quote).is(201);
    rahim.accept_next_offer().has(json!({"ride_id": booked["ride_id"]}));
    pothik.run("verify").ok();
}

#[test]
fn the_old_map_stays_when_the_new_one_is_broken_or_of_another_place() {
    let mut pothik = Pothik::start();
    let id = pothik.admin().get(MAP).ok()["id"].clone();
    let milan = AsciiMap::new("ab").origin(Position::wrapping(45.46, 9.19)).ways("ab").xml();
    for (xml, cause) in [
        (&WIDER.xml()[..5000], "dhaka.osm: line"),
        (&milan, "only 0% of the present roads"),
        ("", "is empty"),
    ] {
        let map = reload(&pothik, xml).has(json!({"id": id}));
        assert!(text(&map["reload_error"]).contains(cause), "{map}");
        pothik.rider("ana").quote(at(5.0, 5.0), at(15.0, 5.0)).ok();
    }
    pothik.crash_and_restart();
    pothik.admin().get(MAP).ok().has(json!({"id": id}));
    reload(&pothik, "");
    reload(&pothik, &GRID.xml()).has(json!({"id": id, "reload_error": null}));
}

#[cfg(unix)]
#[test]
fn a_hangup_reloads_the_map() {
    let pothik = Pothik::start();
    pothik.write("dhaka.osm", WIDER.xml());
    pothik.signal("HUP");
    pothik.admin().wait_for(MAP, json!({"junctions": 33 * 21}));
}
