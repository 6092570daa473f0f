//! The layers of names. Where two would overlap, the later layer's stays.

use serde_json::{Value, json};

use super::palette::Palette;
use super::{by_zoom, is_class, layer};

/// MapLibre reads the weight and slant from the first font's name, and draws in the first that exists.
fn font(look: &str) -> Value {
    json!([format!("Pothik {look}"), "system-ui"])
}

fn text(colour: &str, halo: &str, look: &str, size: Value, mut layout: Value) -> Value {
    layout["text-font"] = font(look);
    layout["text-size"] = size;
    if layout["text-field"].is_null() {
        layout["text-field"] = json!(["get", "name"]);
    }
    json!({"layout": layout, "paint": {"text-color": colour, "text-halo-color": halo, "text-halo-width": 1.3}})
}

fn symbols(id: &str, tile_layer: &str, filter: Value, zooms: [f64; 2], mut rest: Value) -> Value {
    (rest["filter"], rest["minzoom"], rest["maxzoom"]) = (filter, zooms[0].into(), zooms[1].into());
    layer(id, "symbol", tile_layer, rest)
}

pub(super) fn layers(palette: &Palette) -> Vec<Value> {
    let Palette {
        land, water, strong_text, text: plain, faint_text, water_text, park_text, ..
    } = *palette;
    let from = |zoom| [zoom, 24.0];
    let small = || by_zoom([(13.0, 11.0), (18.0, 13.0)]);
    let along = || json!({"symbol-placement": "line", "symbol-spacing": 380, "text-max-angle": 30, "text-padding": 6});
    let spot = |padding: u8| json!({"text-max-width": 8, "text-padding": padding, "symbol-sort-key": ["get", "rank"]});
    let place = |class, zooms, rest| {
        symbols(&format!("{class}-names"), "places", is_class(&[class]), zooms, rest)
    };
    let line = |id, classes: &[&str], zooms, rest| {
        symbols(id, "line_names", is_class(classes), zooms, rest)
    };
    let arrow = json!({
        "text-field": "→", "symbol-placement": "line", "symbol-spacing": 140, "text-keep-upright": false,
    });
    let mut arrows =
        text(faint_text, land, "Regular", by_zoom([(16.0, 10.0), (19.0, 18.0)]), arrow);
    arrows["paint"] = json!({"text-color": faint_text, "text-opacity": 0.55});
    let mut capitals = spot(14);
    (capitals["text-transform"], capitals["text-letter-spacing"]) =
        ("uppercase".into(), 0.08.into());
    let main_roads = ["motorway", "primary", "secondary", "tertiary"];
    vec![
        symbols("one-way", "roads", json!(["has", "one_way"]), from(16.0), arrows),
        symbols(
            "house-numbers",
            "house_numbers",
            json!(true),
            from(17.5),
            text(faint_text, land, "Regular", json!(10), json!({})),
        ),
        place("business", from(16.5), text(faint_text, land, "Regular", json!(11), spot(16))),
        line(
            "waterway-names",
            &["river", "stream"],
            from(12.0),
            text(water_text, water, "Italic", json!(13), along()),
        ),
        line(
            "street-names",
            &["minor", "service"],
            from(14.5),
            text(plain, land, "Regular", small(), along()),
        ),
        place("landmark", from(14.0), text(plain, land, "Regular", small(), spot(14))),
        line("road-names", &main_roads, from(13.0), text(plain, land, "Medium", small(), along())),
        place("water", from(11.0), text(water_text, water, "Italic", json!(13), spot(6))),
        place("park", from(12.0), text(park_text, land, "Regular", small(), spot(8))),
        place("transport", from(10.0), text(strong_text, land, "Medium", small(), spot(10))),
        place(
            "district",
            [11.0, 16.0],
            text(faint_text, land, "Semibold", by_zoom([(11.0, 10.0), (15.0, 13.0)]), capitals),
        ),
        place(
            "town",
            [0.0, 13.5],
            text(strong_text, land, "Semibold", by_zoom([(6.0, 12.0), (13.0, 19.0)]), spot(8)),
        ),
    ]
}
