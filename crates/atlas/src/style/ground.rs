//! The layers under the names, from the bottom up.

use serde_json::{Value, json};

use super::palette::Palette;
use super::{by_zoom, is_class, layer};

const ROAD_ZOOMS: [f64; 5] = [8.0, 12.0, 14.0, 16.0, 19.0];
/// Pixels at each of those zooms.
const ROAD_WIDTHS: [(&str, [f64; 5]); 6] = [
    ("motorway", [0.8, 2.6, 4.5, 10.0, 44.0]),
    ("primary", [0.5, 2.4, 4.8, 11.5, 48.0]),
    ("secondary", [0.3, 1.9, 3.8, 10.0, 42.0]),
    ("tertiary", [0.0, 1.4, 3.0, 8.5, 36.0]),
    ("minor", [0.0, 0.9, 2.2, 6.5, 30.0]),
    ("service", [0.0, 0.0, 0.7, 2.8, 14.0]),
];
const EDGE_WIDTHS: [f64; 5] = [0.4, 0.9, 1.3, 1.8, 2.6];
const LINK_SHARE: f64 = 0.6;

pub(super) fn layers(palette: &Palette) -> Vec<Value> {
    let mut layers = areas(palette);
    layers.extend(roads(palette, "tunnel"));
    layers.push(buildings(palette));
    layers.extend(roads(palette, "ground"));
    layers.extend(rail(palette));
    layers.extend(roads(palette, "bridge"));
    layers
}

fn areas(palette: &Palette) -> Vec<Value> {
    let land = |id, classes: &[&str], colour: &str| {
        layer(
            id,
            "fill",
            "land",
            json!({"filter": is_class(classes), "paint": {"fill-color": colour}}),
        )
    };
    let line = |id, colour: &str, width: Value| {
        layer(id, "line", id, json!({"paint": {"line-color": colour, "line-width": width}}))
    };
    let either = |class, wide: f64, narrow: f64| json!(["case", is_class(&[class]), wide, narrow]);
    let waterway = by_zoom([(9.0, either("river", 0.8, 0.3)), (18.0, either("river", 16.0, 5.0))]);
    let runway =
        by_zoom([(10.0, either("runway", 1.5, 0.3)), (17.0, either("runway", 70.0, 20.0))]);
    let path = json!({
        "filter": is_class(&["path"]),
        "paint": {"line-color": palette.path, "line-width": by_zoom([(15.0, 0.8), (19.0, 5.0)])},
    });
    vec![
        json!({"id": "atlas-background", "type": "background", "paint": {"background-color": palette.land}}),
        land("built", &["airport", "industry", "campus"], palette.built),
        land("park", &["park"], palette.park),
        land("wood", &["wood", "pitch"], palette.wood),
        land("sand", &["sand"], palette.sand),
        line("waterways", palette.water, waterway),
        layer("water", "fill", "water", json!({"paint": {"fill-color": palette.water}})),
        land("paved", &["paved", "pier"], palette.land),
        line("runways", palette.building_edge, runway),
        layer("paths", "line", "roads", path),
    ]
}

fn buildings(palette: &Palette) -> Value {
    let paint = json!({
        "fill-color": palette.building,
        "fill-outline-color": palette.building_edge,
        "fill-opacity": by_zoom([(15.0, 0.5), (16.0, 1.0)]),
    });
    layer("buildings", "fill", "buildings", json!({"paint": paint}))
}

/// Every edge lies under every surface of its level, so that roads run into each other.
fn roads(palette: &Palette, level: &str) -> [Value; 2] {
    let stroke = |part: &str, [motorway, main_road, street]: [&str; 3], edges: [f64; 5]| {
        let width = |stop: usize| {
            let classes =
                ROAD_WIDTHS.iter().flat_map(|(class, widths)| [json!(class), json!(widths[stop])]);
            let start = [json!("match"), json!(["get", "class"])].into_iter();
            let of_class: Value = start.chain(classes).chain([json!(0)]).collect();
            json!(["+", edges[stop], ["*", of_class, ["case", ["has", "link"], LINK_SHARE, 1]]])
        };
        let main_roads = ["primary", "secondary", "tertiary"];
        // A round end would show as a ring where a bridge lands.
        let cap = if level == "ground" || level == "bridge" && part == "surface" {
            "round"
        } else {
            "butt"
        };
        let rest = json!({
            "filter": ["all", ["==", ["get", "level"], level], ["!", is_class(&["path"])]],
            "layout": {"line-cap": cap, "line-join": "round"},
            "paint": {
                "line-color": ["match", ["get", "class"], "motorway", motorway, main_roads, main_road, street],
                "line-width": by_zoom((0..ROAD_ZOOMS.len()).map(|stop| (ROAD_ZOOMS[stop], width(stop)))),
                "line-opacity": if level == "tunnel" { 0.4 } else { 1.0 },
            },
        });
        layer(&format!("{level}-{part}"), "line", "roads", rest)
    };
    [
        stroke(
            "edge",
            [palette.motorway_edge, palette.main_road_edge, palette.street_edge],
            EDGE_WIDTHS,
        ),
        stroke("surface", [palette.motorway, palette.main_road, palette.street], [0.0; 5]),
    ]
}

fn rail(palette: &Palette) -> [Value; 2] {
    let track = json!({"paint": {
        "line-color": palette.rail,
        "line-width": by_zoom([(10.0, 0.6), (14.0, 1.2), (18.0, 2.4)]),
        "line-opacity": ["case", is_class(&["rail"]), 1, 0.45],
    }});
    let sleepers = json!({"minzoom": 12, "filter": is_class(&["rail"]), "paint": {
        "line-color": palette.rail,
        "line-width": by_zoom([(12.0, 3.0), (18.0, 9.0)]),
        "line-dasharray": [0.25, 3],
    }});
    [layer("rail", "line", "rail", track), layer("sleepers", "line", "rail", sleepers)]
}
