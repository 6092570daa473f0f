use std::collections::BTreeSet;

use pothik_atlas::{Theme, style};

use crate::decode::View;
use crate::sketch::{Sketch, at, square};

#[test]
fn each_style_draws_every_layer_of_the_tiles_and_fetches_nothing_else() {
    let mut sketch = Sketch::default();
    for tags in ["highway=primary|name=A", "railway=rail", "waterway=river", "aeroway=runway"] {
        sketch.way(&[(-50, 0), (50, 0)], tags);
    }
    for tags in ["natural=water", "leisure=park|name=B", "building=yes|addr:housenumber=1"] {
        sketch.way(&square((-10, -10), 20), tags);
    }
    let view = View::of(&sketch.atlas(), 16, at((0, 0)));
    let in_tiles: BTreeSet<_> =
        view.features.iter().map(|feature| feature.layer.as_str()).collect();
    for theme in [Theme::Light, Theme::Dark] {
        let style = style(theme, "/{z}/{x}/{y}");
        let layers = style["layers"].as_array().unwrap();
        let all =
            |key| layers.iter().filter_map(|layer| layer[key].as_str()).collect::<BTreeSet<_>>();
        assert_eq!(all("source-layer"), in_tiles);
        assert_eq!(all("id").len(), layers.len());
        assert!(style.get("glyphs").is_none() && style.get("sprite").is_none());
    }
}
