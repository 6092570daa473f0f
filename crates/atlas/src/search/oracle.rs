//! Search with no index: every spelling is compared, and every entry is measured.

use std::fmt::Write;

use fastrand::Rng;
use pothik_roads::osm::Source;

use super::vocabulary::{FEWEST_LETTERS_FOR_TYPO, FEWEST_LETTERS_FOR_UNFINISHED_TYPO, Spelling};
use super::words::number_in;
use super::*;

fn likeness(word: &str, is_last: bool, Spelling { text, is_synonym, .. }: &Spelling) -> Likeness {
    let (letters, number) = (word.chars().count(), number_in(word));
    let is_typo_of = |text: &str| strsim::osa_distance(word, text) == 1;
    let may_be_typo =
        letters >= FEWEST_LETTERS_FOR_TYPO && number != word && number == number_in(text);
    if text == word {
        if *is_synonym { Likeness::Synonym } else { Likeness::Same }
    } else if text.starts_with(word) && (is_last || number.is_empty()) {
        Likeness::Start
    } else if may_be_typo && is_typo_of(text) {
        Likeness::Typo
    } else if may_be_typo
        && is_last
        && letters >= FEWEST_LETTERS_FOR_UNFINISHED_TYPO
        && text.char_indices().any(|(end, _)| is_typo_of(&text[..end]))
    {
        Likeness::StartWithTypo
    } else {
        Likeness::Unlike
    }
}

fn cheapest(
    search: &Search,
    near: Point,
    cost: impl Fn(&Entry, f64) -> Option<f64>,
) -> Vec<(f64, u32, Point)> {
    let priced = (0..).zip(&search.gazetteer.entries).filter_map(|(number, entry)| {
        let point = entry.point_nearest(near);
        Some((cost(entry, near.distance_m(point))?, number, point))
    });
    let mut all: Vec<_> = priced.collect();
    all.sort_by(|one, other| one.0.total_cmp(&other.0));
    all
}

fn find(search: &Search, texts: &[SmolStr], near: Position, limit: usize) -> Vec<Found> {
    let typed = |(index, text): (usize, &SmolStr)| {
        let (is_last, mut by_term) =
            (index + 1 == texts.len(), vec![Likeness::Unlike; search.names_with.len()]);
        for spelling in &search.vocabulary.0 {
            let known = &mut by_term[spelling.term as usize];
            *known = likeness(text, is_last, spelling).min(*known);
        }
        let is_region =
            by_term.iter().zip(&search.is_of_region).any(|it| it == (&Likeness::Same, &true));
        let is_needless = is_region || lexicon::is_filler(text);
        TypedWord { likeness: by_term, is_last, is_needless, is_number: words::is_number(text) }
    };
    let words: Vec<_> = texts.iter().enumerate().map(typed).collect();
    let ranking =
        Ranking { gazetteer: &search.gazetteer, is_generic: &search.is_generic, words: &words };
    let all = cheapest(search, Point::of(near), |entry, distance_m| {
        Some(f64::from(ranking.text_cost(entry)?) + distance_cost(distance_m))
    });
    let kept = all
        .iter()
        .copied()
        .take_while(|it| it.0 <= all[0].0 + WORST_BEHIND_BEST)
        .take(limit)
        .collect();
    search.describe(Best { limit, kept })
}

fn places_at(search: &Search, spot: Position, limit: usize) -> Vec<Found> {
    let mut kept = cheapest(search, Point::of(spot), |entry, distance_m| {
        let reach_m = if entry.kind == PlaceKind::Area { IN_DISTRICT_M } else { AT_SPOT_M };
        (distance_m <= reach_m).then(|| distance_m + handicap_m(entry))
    });
    kept.truncate(limit);
    search.describe(Best { limit, kept })
}

/// From so few letters that most words are a typo away from another.
fn phrase(random: &mut Rng) -> String {
    let word = |random: &mut Rng| match random.u8(..8) {
        0 => ["Street", "St", "West", "the", "улица", "রোড"][random.usize(..6)].to_owned(),
        1 => format!("{}{}", random.u8(1..25), ["", "th", "a"][random.usize(..3)]),
        _ => (0..random.u8(1..8)).map(|_| ['a', 'b', 's', 'ж', 'ক'][random.usize(..5)]).collect(),
    };
    (0..random.u8(1..4)).map(|_| word(random)).collect::<Vec<_>>().join(" ")
}

fn anywhere(random: &mut Rng) -> Position {
    Position::wrapping(55.0, 37.0).moved_m(random.f64() * 3_000.0, random.f64() * 3_000.0)
}

fn random_map(random: &mut Rng) -> Search {
    let streets: Vec<_> = (0..40).map(|_| phrase(random)).collect();
    let tag = |key: &str, value: &str| format!(r#"<tag k="{key}" v="{value}"/>"#);
    let mut xml = String::from("<osm>");
    for id in 1..400 {
        let tags = match random.u8(..30) {
            0 => {
                tag("place", ["town", "suburb", "suburb"][random.usize(..3)])
                    + &tag("name", &phrase(random))
            }
            1..15 => {
                tag("shop", "books")
                    + &tag("name", &phrase(random))
                    + &tag("alt_name", &phrase(random))
            }
            _ => {
                tag("addr:housenumber", &random.u8(1..25).to_string())
                    + &tag("addr:street", &streets[random.usize(..40)])
            }
        };
        let at = anywhere(random);
        write!(xml, r#"<node id="{id}" lat="{}" lon="{}">{tags}</node>"#, at.lat(), at.lon())
            .unwrap();
    }
    for (id, name) in streets.iter().enumerate() {
        let nodes = [(); 3].map(|()| format!(r#"<nd ref="{}"/>"#, random.u8(1..60))).concat();
        write!(
            xml,
            r#"<way id="{id}">{nodes}{}{}</way>"#,
            tag("highway", "primary"),
            tag("name", name)
        )
        .unwrap();
    }
    xml += "</osm>";
    Search::new(Gazetteer::new(&crate::extract::read(Source::Bytes(xml.as_bytes()), None).unwrap()))
}

#[test]
fn the_indexes_find_what_a_look_at_everything_finds() {
    let (mut random, mut answered) = (Rng::with_seed(1), 0);
    for _ in 0..3 {
        let search = random_map(&mut random);
        for _ in 0..200 {
            let entry = &search.gazetteer.entries[random.usize(..search.gazetteer.entries.len())];
            let mut text: Vec<_> = format!("{} {}", entry.title, entry.detail).chars().collect();
            text.truncate(random.usize(1..=text.len()));
            text.insert(random.usize(..=text.len()), ['a', 'ж', ' ', '\''][random.usize(..4)]);
            let text =
                if random.u8(..4) == 0 { phrase(&mut random) } else { String::from_iter(text) };
            let (query, near, limit) =
                (Query::new(&text).unwrap(), anywhere(&mut random), random.usize(1..12));
            let words = search.vocabulary.respaced(&query.0);
            let found = search.find_by_words(&words, Some(near), limit);
            assert_eq!(found, find(&search, &words, near, limit), "{text}");
            assert_eq!(search.places_at(near, limit), places_at(&search, near, limit), "{near:?}");
            answered += usize::from(!found.is_empty());
        }
    }
    assert!(answered > 400, "{answered}");
}
