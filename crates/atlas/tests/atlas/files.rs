use pothik_atlas::{Atlas, Edition, Query};
use pothik_geo::BoundingBox;
use pothik_roads::osm::Source;
use pothik_units::test_data;

use crate::decode::View;
use crate::sketch::{Sketch, at};

fn two_villages() -> Sketch {
    let mut sketch = Sketch::default();
    sketch.way(&[(0, 0), (2000, 0)], "highway=primary|name=Near Road");
    sketch.way(&[(9000, 0), (9500, 0)], "highway=primary|name=Far Road");
    sketch.node((9000, 50), "shop=books|name=Road Books");
    sketch
}

#[test]
fn a_cache_gives_the_same_atlas_unless_it_is_damaged_or_of_another_map() {
    let (atlas, folder) = (two_villages().atlas(), tempfile::tempdir().unwrap());
    let path = folder.path().join("atlas.cache");
    assert!(Atlas::open_cache(&path, atlas.edition()).is_none());
    atlas.write_cache(&path).unwrap();
    let answers = |atlas: &Atlas| {
        let tile = View::of(atlas, 13, at((0, 0))).features;
        (format!("{tile:?}"), atlas.search(&Query::new("road").unwrap(), None, 9))
    };
    assert_eq!(answers(&Atlas::open_cache(&path, atlas.edition()).unwrap()), answers(&atlas));
    assert!(Atlas::open_cache(&path, Edition::of("another")).is_none());
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[100] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(Atlas::open_cache(&path, atlas.edition()).is_none());
}

#[test]
fn only_what_reaches_into_the_bounds_is_kept() {
    let (xml, bounds) = (two_villages().xml(), BoundingBox::around([at((-99, -99)), at((99, 99))]));
    let atlas = Atlas::import(Source::Bytes(xml.as_bytes()), bounds, Edition::of(0)).unwrap();
    let found = atlas.search(&Query::new("road").unwrap(), None, 9);
    assert_eq!(found.iter().map(|found| &found.name).collect::<Vec<_>>(), ["Near Road"]);
}

#[test]
fn an_empty_map_has_nothing_to_show() {
    let atlas = Sketch::default().atlas();
    assert!(
        View::of(&atlas, 0, at((0, 0))).features.is_empty()
            && atlas.places_at(at((0, 0)), 1).is_empty()
    );
    assert!(atlas.search(&Query::new("road").unwrap(), None, 1).is_empty());
}

#[test]
fn real_exports_give_sound_tiles_and_streets_to_find() {
    for (file, text) in [
        ("dhaka-west.osm.pbf", "মিরপুর রোড"),
        ("moscow.osm.gz", "ул ботаническая"),
        ("awkward/beatty-josm.osm", "street"),
        ("awkward/manhattan-osmnx-export.osm.gz", "broadway"),
        ("awkward/volgograd-overpass.osm.gz", "улица"),
    ] {
        let Some(path) = test_data::file(&format!("maps/{file}")) else { return };
        let atlas = Atlas::import(Source::File(&path), None, Edition::of(0)).unwrap();
        let found = atlas.search(&Query::new(text).unwrap(), None, 1);
        let position = found.first().unwrap_or_else(|| panic!("{text} in {file}")).position;
        let with_roads =
            (0..=16).filter(|&zoom| View::of(&atlas, zoom, position).layer("roads").count() > 0);
        assert!(with_roads.count() >= 3, "{file}");
    }
}
