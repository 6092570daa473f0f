//! A MapLibre style for the tiles. It needs no glyphs and no sprite: text is drawn in the device's fonts.

mod ground;
mod lettering;
mod palette;

use serde_json::{Value, json};

use crate::MAX_ZOOM;

const ATTRIBUTION: &str = "© <a href=\"https://www.openstreetmap.org/copyright\" target=\"_blank\" \
    rel=\"noopener\">OpenStreetMap</a> contributors";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Light,
    Dark,
}

/// `tiles_url` has `{z}`, `{x}` and `{y}` in it.
pub fn style(theme: Theme, tiles_url: &str) -> Value {
    let (name, palette) = match theme {
        Theme::Light => ("Pothik light", &palette::LIGHT),
        Theme::Dark => ("Pothik dark", &palette::DARK),
    };
    let source = json!({"type": "vector", "tiles": [tiles_url], "maxzoom": MAX_ZOOM, "attribution": ATTRIBUTION});
    let layers = [ground::layers(palette), lettering::layers(palette)].concat();
    json!({"version": 8, "name": name, "sources": {"atlas": source}, "layers": layers})
}

/// Its id is prefixed, so that a page's own layers can have any plain name.
fn layer(id: &str, kind: &str, tile_layer: &str, mut rest: Value) -> Value {
    rest["id"] = format!("atlas-{id}").into();
    rest["type"] = kind.into();
    rest["source"] = "atlas".into();
    rest["source-layer"] = tile_layer.into();
    rest
}

fn is_class(classes: &[&str]) -> Value {
    json!(["match", ["get", "class"], classes, true, false])
}

/// Between these zooms, the value grows nearly as the map does.
fn by_zoom<T: Into<Value>>(stops: impl IntoIterator<Item = (f64, T)>) -> Value {
    let stops = stops.into_iter().flat_map(|(zoom, value)| [zoom.into(), value.into()]);
    [json!("interpolate"), json!(["exponential", 1.5]), json!(["zoom"])]
        .into_iter()
        .chain(stops)
        .collect()
}
