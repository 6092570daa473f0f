//! Addresses and places, drawn from a real file's own tags, as people would type them.

use fastrand::Rng;
use pothik_atlas::{Atlas, Edition, Query};
use pothik_geo::{BoundingBox, Position};
use pothik_roads::osm::{Element, Pass, Source, Tags};
use pothik_units::test_data;
use rustc_hash::FxHashMap;

use crate::decode::View;

const SAMPLED_OF_EACH: usize = 250;
const RIGHT_WITHIN_M: f64 = 150.0;
/// The typist is anywhere within this of the target, east to west and north to south.
const TYPIST_WITHIN_M: f64 = 2_000.0;
const PLACE_KEYS: [&str; 5] = ["amenity", "shop", "tourism", "leisure", "office"];

struct Target {
    name: String,
    position: Position,
}

/// The addresses, and the places.
fn targets(source: Source<'_>) -> [Vec<Target>; 2] {
    let (mut addresses, mut places, mut nodes) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut note = |tags: Tags<'_>, position| {
        if let Some((numbers, street)) = tags.get("addr:housenumber").zip(tags.get("addr:street")) {
            let number = numbers.split(';').next().unwrap();
            addresses.push(Target { name: format!("{number} {street}"), position });
        }
        if let Some(name) = tags.get("name").filter(|_| PLACE_KEYS.iter().any(|key| tags.has(key)))
        {
            places.push(Target { name: name.to_owned(), position });
        }
    };
    for pass in [Pass::Nodes, Pass::WaysAndRelations] {
        let mut visit = |element: Element<'_>| match element {
            Element::Node { id, lat_e7, lon_e7, tags } => {
                note(tags, *nodes.entry(id).or_insert(Position::from_e7(lat_e7, lon_e7)));
            }
            Element::Way { nodes: ids, tags, .. } => {
                if let Some(frame) =
                    BoundingBox::around(ids.iter().filter_map(|id| nodes.get(id).copied()))
                {
                    note(tags, frame.centre());
                }
            }
            Element::Relation { .. } => {}
        };
        source.read(pass, &mut |_| (), &mut visit).unwrap();
    }
    [addresses, places]
}

fn abbreviated(name: &str, _: &mut Rng) -> String {
    let short = [
        ("street", "st"),
        ("avenue", "ave"),
        ("west", "w"),
        ("east", "e"),
        ("place", "pl"),
        ("saint", "st"),
        ("square", "sq"),
    ];
    let name = name.to_lowercase().replace(['\'', '’', '.'], "");
    let words =
        name.split(' ').map(|word| short.iter().find(|it| it.0 == word).map_or(word, |it| it.1));
    words.collect::<Vec<_>>().join(" ")
}

/// One letter, anywhere, is dropped, changed, added or swapped with the next.
fn mistyped(name: &str, random: &mut Rng) -> String {
    let mut letters: Vec<_> = name.chars().collect();
    let places: Vec<_> = (0..letters.len()).filter(|&at| letters[at].is_alphabetic()).collect();
    let Some(at) = random.choice(places) else { return name.to_owned() };
    match random.u8(..4) {
        0 => drop(letters.remove(at)),
        1 => letters[at] = random.lowercase(),
        2 if at + 1 < letters.len() => letters.swap(at, at + 1),
        _ => letters.insert(at, random.lowercase()),
    }
    letters.into_iter().collect()
}

#[test]
fn on_manhattan_the_right_answer_is_in_the_first_three() {
    let Some(path) = test_data::file("maps/manhattan-south.osm.pbf") else { return };
    let atlas = Atlas::import(Source::File(&path), None, Edition::of(0)).unwrap();
    let mut random = Rng::with_seed(1);
    let sample =
        targets(Source::File(&path)).map(|all| random.choose_multiple(all, SAMPLED_OF_EACH));
    let plain = |text: &str| text.to_lowercase().replace(|sign: char| !sign.is_alphanumeric(), "");
    let as_written: fn(&str, &mut Rng) -> String = |name, _| name.to_owned();
    for (manner, typed) in
        [("as written", as_written), ("abbreviated", abbreviated), ("with a typo", mistyped)]
    {
        let mut is_found = |Target { name, position }: &Target| {
            let [east_m, north_m] = [(); 2].map(|()| (2.0 * random.f64() - 1.0) * TYPIST_WITHIN_M);
            let query = Query::new(&typed(name, &mut random)).unwrap();
            let found = atlas.search(&query, Some(position.moved_m(east_m, north_m)), 3);
            found.iter().any(|it| {
                plain(&it.name) == plain(name) && it.position.distance_m(*position) < RIGHT_WITHIN_M
            })
        };
        let [addresses, places] =
            sample.each_ref().map(|targets| targets.iter().filter(|it| is_found(it)).count());
        eprintln!("{manner}: {addresses} addresses and {places} places, of {SAMPLED_OF_EACH} each");
        assert!(100 * (addresses + places) >= 95 * 2 * SAMPLED_OF_EACH, "{manner}");
    }

    let is_water = |lat, lon| View::of(&atlas, 13, Position::wrapping(lat, lon)).is_water();
    assert!(is_water(40.73, -74.018), "the Hudson");
    assert!(!is_water(40.7359, -73.9906), "Union Square");
}
