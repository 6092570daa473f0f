//! OSRM's HTTP API. `scripts/test-osrm-clients` also drives it with other people's clients.

use pothik_geo::Position;
use pothik_roads::test_maps::AsciiMap;
use serde_json::{Value, json};

use crate::harness::{Client, GRID, Has, Installation, Pothik, Reply, at, text};

fn url(city: &str, service: &str, places: &[Position], options: &str) -> String {
    let pairs: Vec<_> =
        places.iter().map(|it| format!("{:.7},{:.7}", it.lon(), it.lat())).collect();
    format!("/osrm/{city}/{service}/v1/driving/{}?{options}", pairs.join(";"))
}

fn ask(client: &Client, service: &str, places: &[(f64, f64)], options: &str) -> Reply {
    let places: Vec<_> = places.iter().map(|&(column, row)| at(column, row)).collect();
    client.get(&url("dhaka", service, &places, options))
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_near(number: &Value, expected: f64) {
    assert!((number.as_f64().unwrap() - expected).abs() < 1.0, "{number} is not {expected}");
}

#[track_caller]
fn assert_at(lon_lat: &Value, expected: Position) {
    let position = Position::new(lon_lat[1].as_f64().unwrap(), lon_lat[0].as_f64().unwrap());
    assert!(position.unwrap().distance_m(expected) < 0.2, "{lon_lat} is not {expected:?}");
}

#[track_caller]
fn assert_fault(reply: Reply, code: &str, words: &str) {
    let fault = reply.is(400).has(json!({"code": code}));
    assert!(text(&fault["message"]).contains(words), "{fault}");
}

/// 600 m along one street.
const EAST: [(f64, f64); 2] = [(1.5, 2.1), (4.5, 2.0)];

#[test]
fn a_route_has_its_geometry_annotations_and_waypoints() {
    let pothik = Pothik::start();
    let route = |options: &str| ask(&pothik.rider("ana"), "route", &EAST, options).ok();
    let answer = route("geometries=geojson&overview=full&annotations=true").has(json!({
        "code": "Ok",
        "waypoints": [{"name": "Street_2", "hint": ""}, {"name": "Street_2"}],
        "routes": [{"geometry": {"type": "LineString"}, "legs": [{"steps": [], "annotation": {"nodes": [44, 45, 46, 47, 48]}}]}],
    }));
    let (trip, start) = (&answer["routes"][0], &answer["waypoints"][0]);
    assert_near(&trip["distance"], 600.0);
    assert_near(&trip["duration"], 86.4);
    assert_near(&start["distance"], 20.0);
    assert_at(&start["location"], at(1.5, 2.0));
    for (index, column) in [1.5, 2.0, 3.0, 4.0, 4.5].into_iter().enumerate() {
        assert_at(&trip["geometry"]["coordinates"][index], at(column, 2.0));
    }
    for kind in ["distance", "duration", "weight"] {
        let parts = numbers(&trip["legs"][0]["annotation"][kind]);
        assert_eq!(parts.len(), 4);
        assert_near(&trip[kind], parts.iter().sum());
    }

    let simplified = route("geometries=geojson&alternatives=true&hints=;");
    assert_eq!(simplified["routes"][0]["geometry"]["coordinates"].as_array().unwrap().len(), 2);
    assert!(route("overview=by_legs")["routes"][0]["legs"][0]["geometry"].is_string());
    let bare = route("overview=false&skip_waypoints=true")
        .has(json!({"routes": [{"distance": trip["distance"]}]}));
    assert_eq!([bare.get("waypoints"), bare["routes"][0].get("geometry")], [None, None]);

    for format in ["polyline", "polyline6"] {
        let encoded = text(&route(&format!("geometries={format}"))["routes"][0]["geometry"]);
        let escaped: String = encoded.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let again = pothik
            .service()
            .get(&format!("/osrm/dhaka/route/v1/car/{format}({escaped}).json"))
            .ok();
        assert_near(&again["routes"][0]["distance"], 600.0);
    }
}

#[test]
fn options_decide_how_a_place_is_left_passed_and_reached() {
    let pothik = Pothik::start();
    let route = |places: &[_], options| {
        ask(&pothik.service(), "route", places, options).ok()["routes"][0].clone()
    };
    let there_and_back = [(1.5, 2.0), (2.5, 2.0), (1.75, 2.0)];
    assert_near(&route(&there_and_back, "continue_straight=false")["distance"], 350.0);
    let round_the_block = route(&there_and_back, "").has(json!({"legs": [{}, {}]}));
    assert_near(&round_the_block["distance"], 950.0);
    route(&there_and_back, "waypoints=0;2")
        .has(json!({"legs": [{"distance": round_the_block["distance"]}]}));

    assert_near(&route(&EAST, "bearings=90,10;")["distance"], 600.0);
    assert_near(&route(&EAST, "bearings=270,10;")["distance"], 1200.0);
    // The first place is north of the street, which is on the left of those who drive east.
    assert_near(&route(&EAST, "approaches=opposite;")["distance"], 600.0);
    assert_near(&route(&EAST, "approaches=curb;unrestricted")["distance"], 1200.0);
}

#[test]
fn a_table_agrees_with_routes() {
    let pothik = Pothik::start();
    let places = [(1.5, 2.0), (7.0, 9.5), (12.0, 3.0)];
    let table = |options| ask(&pothik.service(), "table", &places, options).ok();
    let both = table("annotations=duration,distance");
    for (row, column) in (0..3).flat_map(|row| (0..3).map(move |column| (row, column))) {
        let route = ask(&pothik.service(), "route", &[places[row], places[column]], "").ok();
        assert_near(
            &both["durations"][row][column],
            route["routes"][0]["duration"].as_f64().unwrap(),
        );
        assert_near(
            &both["distances"][row][column],
            route["routes"][0]["distance"].as_f64().unwrap(),
        );
    }
    assert_eq!(
        table("sources=all").has(json!({"durations": both["durations"]})).get("distances"),
        None
    );
    assert_eq!(table("annotations=distance").get("durations"), None);
    table("sources=2%3B0&destinations=1").has(json!({
        "durations": [[both["durations"][2][1]], [both["durations"][0][1]]],
        "sources": [both["sources"][2], both["sources"][0]],
        "destinations": [{"name": "Avenue_7"}],
    }));
    assert_near(
        &table("scale_factor=2")["durations"][0][1],
        2.0 * both["durations"][0][1].as_f64().unwrap(),
    );
}

#[test]
fn places_that_no_road_joins_have_no_route() {
    let drawing = AsciiMap::new("a1-2b c3d").ways("ab").way("cd", "motorcycle=no");
    let installation = Installation::empty();
    installation.add_city("isles", &drawing.xml());
    let pothik = Pothik::serve(installation);
    let path = |service, options| {
        url("isles", service, &['1', '3'].map(|place| drawing.at(place)), options)
    };
    let get = |path: String| pothik.service().get(&path);

    assert_fault(get(path("route", "")), "NoRoute", "from coordinate 0");
    get(path("table", "annotations=duration,distance"))
        .ok()
        .has(json!({"durations": [[0, null], [null, 0]], "distances": [[0, null], [null, 0]]}));
    get(path("table", "fallback_speed=10"))
        .ok()
        .has(json!({"durations": [[0, 60], [60, 0]], "fallback_speed_cells": [[0, 1], [1, 0]]}));
    let by_bike = get(path("route", "").replace("driving", "bike")).ok();
    assert_at(&by_bike["waypoints"][1]["location"], drawing.at('b'));
}

#[test]
fn a_place_moves_off_an_island_unless_all_are_on_it() {
    let island = AsciiMap::new("x1--2y").cell_m(10.0).origin(at(3.3, 3.4)).way("xy", "");
    let island_xml = island.xml().replace(" id=\"", " id=\"900").replace(" ref=\"", " ref=\"900");
    let installation = Installation::empty();
    let body = island_xml.split_once("0.6\">").unwrap().1;
    installation.add_city("dhaka", &GRID.xml().replace("</osm>", body));
    let pothik = Pothik::serve(installation);
    let route =
        |to, options| pothik.service().get(&url("dhaka", "route", &[island.at('1'), to], options));

    route(island.at('2'), "").ok().has(json!({"waypoints": [{"name": "xy"}, {"name": "xy"}]}));
    route(at(8.0, 8.0), "").ok().has(json!({"waypoints": [{"name": "Avenue_3"}, {}]}));
    assert_fault(route(at(8.0, 8.0), "snapping=any"), "NoRoute", "");
}

#[test]
fn nearest_lists_roads_by_distance() {
    let pothik = Pothik::start();
    let nearest = |places: &[_], options| ask(&pothik.service(), "nearest", places, options).ok();
    let answer = nearest(&[(1.3, 2.1)], "number=2&generate_hints=false").has(json!({
        "waypoints": [{"name": "Street_2", "nodes": [44, 45]}, {"name": "Avenue_1", "nodes": [44, 65]}],
    }));
    assert_near(&answer["waypoints"][1]["distance"], 60.0);
    assert_eq!(answer["waypoints"][0].get("hint"), None);
    nearest(&[(1.3, 2.1)], "bearings=0,20").has(json!({"waypoints": [{"name": "Avenue_1"}]}));
    nearest(&EAST, "").has(json!({"waypoints": [[{"name": "Street_2"}], [{"name": "Street_2"}]]}));
}

#[test]
fn a_trace_is_matched_without_its_outlier_and_split_at_a_gap() {
    let pothik = Pothik::start();
    let trace = [(1.5, 2.03), (2.5, 1.96), (18.5, 18.5), (3.5, 2.02), (4.03, 2.5), (3.98, 3.5)];
    let matched = |times: &str, options: &str| {
        ask(&pothik.service(), "match", &trace, &format!("timestamps={times}&{options}"))
    };
    let (steady, paused) = ("0;20;30;40;60;80", "0;20;30;40;200;220");
    let answer = matched(steady, "tidy=true").ok().has(json!({
        "matchings": [{"legs": [{}, {}, {}, {}]}],
        "tracepoints": [{"waypoint_index": 0, "name": "Street_2"}, {}, null, {"waypoint_index": 2}, {}, {"name": "Avenue_4"}],
    }));
    assert!(
        (answer["matchings"][0]["distance"].as_f64().unwrap() - 800.0).abs() < 20.0,
        "{answer}"
    );
    matched(steady, "waypoints=0;5").ok().has(json!({
        "matchings": [{"legs": [{}]}],
        "tracepoints": [{}, {"waypoint_index": null}, null, {}, {}, {"waypoint_index": 1}],
    }));
    assert_fault(matched(steady, "waypoints=0;2;5"), "NoMatch", "waypoint 2");
    matched(paused, "").ok().has(json!({
        "tracepoints": [{"matchings_index": 0}, {}, null, {}, {"matchings_index": 1, "waypoint_index": 0}, {}],
    }));
    matched(paused, "gaps=ignore").ok().has(json!({"matchings": [{}]}));
    assert_fault(ask(&pothik.service(), "match", &[(1.5, 2.0), (90.0, 2.0)], ""), "NoMatch", "");
    assert_fault(ask(&pothik.service(), "match", &[(89.0, 2.0), (90.0, 2.0)], ""), "NoSegment", "");
}

#[test]
fn a_bad_request_gets_osrms_code_and_names_its_cause() {
    let pothik = Pothik::start();
    let client = pothik.service();
    for (service, options, code, words) in [
        ("route", "steps=true", "InvalidOptions", "does not support steps"),
        ("table", "exclude=toll", "InvalidOptions", "does not support exclude"),
        ("match", "approaches=curb;curb", "InvalidOptions", "does not support approaches"),
        ("route", "colour=red", "InvalidQuery", "colour"),
        ("route", "sources=0", "InvalidQuery", "route has no option called sources"),
        ("route", "overview=most", "InvalidQuery", "overview takes simplified"),
        ("route", "radiuses=NaN;1", "InvalidQuery", "radiuses"),
        ("route", "radiuses=50", "InvalidOptions", "1 items for 2 coordinates"),
        ("route", "radiuses=5;unlimited", "NoSegment", "within 5 m of coordinate 0"),
        ("route", "bearings=400,10;", "InvalidQuery", "bearings"),
        ("route", "waypoints=1;0", "InvalidValue", "waypoints"),
        ("table", "sources=2", "InvalidOptions", "coordinate 2"),
        ("table", "annotations=speed", "InvalidQuery", "duration or distance"),
        ("table", "scale_factor=0", "InvalidOptions", "scale_factor"),
        ("match", "timestamps=5;1", "InvalidValue", "timestamps"),
        ("nearest", "number=0", "InvalidOptions", "number"),
        ("nearest", "number=101", "TooBig", "limit is 100"),
        ("trip", "", "InvalidService", "trip"),
    ] {
        assert_fault(ask(&client, service, &EAST, options), code, words);
    }
    for (path, code, words) in [
        ("route/v1", "InvalidUrl", "the path must be"),
        ("route/v2/driving/90.4,23.78;90.41,23.78", "InvalidVersion", "v1"),
        ("route/v1/walking/90.4,23.78;90.41,23.78", "InvalidValue", "bike, car, cng"),
        ("route/v1/driving/90.4,23.78", "InvalidOptions", "two coordinates"),
        ("route/v1/driving/90.4,23.78;", "InvalidQuery", "coordinate 1"),
        ("route/v1/driving/23.78,90.4;23.78,90.41", "InvalidValue", "longitude"),
        ("route/v1/driving/NaN,1;inf,1", "InvalidValue", "coordinate 0"),
        ("route/v1/driving/90.4,23.78;23.78,89", "NoSegment", "longitude,latitude"),
        ("route/v1/driving/90.4,23.78;90.41,23.78.flatbuffers", "InvalidOptions", "flatbuffers"),
        ("nearest/v1/driving/polyline()", "InvalidQuery", "polyline"),
        ("nearest/v1/driving/polyline(%FF%01~~~~~~~~~~~~~~~~~~~~)", "InvalidQuery", "polyline"),
        ("nearest/v1/driving/polyline(~~~~~~~~~~~~~~~~~~~~~~)", "InvalidQuery", "polyline"),
    ] {
        assert_fault(client.get(&format!("/osrm/dhaka/{path}")), code, words);
    }
    client.get(&url("sylhet", "nearest", &[at(1.0, 1.0)], "")).refused(422, "unknown_city");
}

#[test]
fn riders_have_lower_limits_than_services() {
    let pothik = Pothik::start();
    let places: Vec<_> =
        (0..1001).map(|step| (f64::from(step) / 60.0, f64::from(step % 20))).collect();
    assert_fault(ask(&pothik.rider("ana"), "table", &places[..101], ""), "TooBig", "10201 cells");
    assert_fault(ask(&pothik.rider("ana"), "match", &places, ""), "TooBig", "1001 coordinates");
    assert_fault(ask(&pothik.service(), "route", &places[..501], ""), "TooBig", "501 coordinates");
    assert_fault(ask(&pothik.service(), "table", &places, ""), "TooBig", "1002001 cells");
    let zigzag = [(0.0, 0.0), (20.0, 20.0)].repeat(14);
    assert_fault(ask(&pothik.rider("ana"), "match", &zigzag, ""), "TooBig", "27 jumps");
    let wide = ask(&pothik.service(), "table", &places, "sources=0;1;2;3;4;5;6;7;8;9;10").ok();
    assert_eq!(numbers(&wide["durations"][10]).len(), 1001);
}

#[test]
fn only_a_routing_key_may_stand_in_the_url() {
    let pothik = Pothik::start();
    let [key, token] = ["--routing-only", ""]
        .map(|flag| pothik.run(&format!("token --role service --id maps {flag}")).ok());
    let nearest = |city: String, options: String| {
        pothik.anonymous().get(&url(&city, "nearest", &[at(1.0, 1.0)], &options))
    };
    let both_ways = |key: &str| {
        [
            nearest(format!("dhaka/key/{key}"), String::new()),
            nearest("dhaka".into(), format!("key={key}")),
        ]
    };
    assert_eq!(both_ways(&key).map(|reply| reply.status), [200; 2]);
    assert_eq!(both_ways(&token).map(|reply| reply.status), [403; 2]);
    assert_eq!(both_ways("guess").map(|reply| reply.status), [401; 2]);
    nearest("dhaka".into(), String::new()).refused(401, "token_required");
}
