//! What an element's tags say, as far as tiles and search care.

use pothik_roads::osm::Tags;
use smol_str::SmolStr;

use super::{Category, Class, Level};

/// Two of them, as in a junction's name, fit a booking's address.
const LONGEST_TEXT_CHARS: usize = 96;
const OTHER_NAME_KEYS: [&str; 9] = [
    "name",
    "alt_name",
    "short_name",
    "official_name",
    "loc_name",
    "int_name",
    "name_1",
    "old_name",
    "iata",
];
const MOST_HOUSE_NUMBERS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Meaning {
    pub class: Option<Class>,
    pub level: Level,
    pub is_area: bool,
    pub is_link: bool,
    /// 1 along the way, -1 against it, 0 for both ways.
    pub one_way: i8,
    /// Boxed, since most buildings have none.
    pub identity: Option<Box<Identity>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    /// The first is the one to show.
    pub names: Vec<SmolStr>,
    pub category: Option<Category>,
    pub house_numbers: Vec<SmolStr>,
    pub street: Option<SmolStr>,
    pub postcode: Option<SmolStr>,
    /// The city, state and country of its address.
    pub regions: Vec<SmolStr>,
}

impl Meaning {
    pub(super) fn of_node(tags: Tags<'_>) -> Option<Self> {
        Some(Self { identity: Some(Identity::of(tags, false)?), ..Self::default() })
    }

    pub(super) fn of_way(tags: Tags<'_>, is_closed: bool) -> Option<Self> {
        let class = Class::of_line(tags)
            .filter(|&class| !(is_closed && tags.has("area")) || class == Class::Coastline);
        match class {
            Some(class) => Some(Self::of_line(tags, class)),
            None if is_closed => Self::of_area(tags),
            None => Self::of_node(tags),
        }
    }

    fn of_line(tags: Tags<'_>, class: Class) -> Self {
        let one_way = match tags.get("oneway") {
            Some("yes" | "true" | "1") => 1,
            Some("-1") => -1,
            None if tags.is("junction", "roundabout") || tags.is("highway", "motorway") => 1,
            _ => 0,
        };
        Self {
            class: Some(class),
            level: Level::of(tags),
            is_area: false,
            is_link: tags.get("highway").is_some_and(|kind| kind.ends_with("_link")),
            one_way: if class > Class::Service { one_way } else { 0 },
            identity: Identity::of(tags, true),
        }
    }

    pub(super) fn of_area(tags: Tags<'_>) -> Option<Self> {
        let (class, identity) = (Class::of_area(tags), Identity::of(tags, false));
        let (level, is_wanted) = (Level::of(tags), class.is_some() || identity.is_some());
        is_wanted.then(|| Self { class, level, is_area: true, identity, ..Self::default() })
    }

    /// For a house whose own tags name no street.
    pub(super) fn on_street(mut self, street: Option<&SmolStr>) -> Self {
        if let Some(identity) = self.identity.as_mut().filter(|it| it.street.is_none()) {
            identity.street = street.cloned();
        }
        self
    }

    pub(crate) fn name(&self) -> Option<&SmolStr> {
        self.identity.as_ref()?.names.first()
    }
}

impl Identity {
    fn of(tags: Tags<'_>, is_line: bool) -> Option<Box<Self>> {
        let mut names = names(tags);
        let category = if is_line || names.is_empty() { None } else { Category::of(tags) };
        if !is_line && category.is_none() {
            names.clear();
        }
        let numbers = tags.get("addr:housenumber").filter(|_| !is_line).unwrap_or_default();
        let house_numbers: Vec<_> =
            numbers.split(';').filter_map(text).take(MOST_HOUSE_NUMBERS).collect();
        let get = |key| tags.get(key).and_then(text);
        (!names.is_empty() || !house_numbers.is_empty()).then(|| {
            Box::new(Self {
                names,
                category,
                house_numbers,
                street: get("addr:street").or_else(|| get("addr:place")),
                postcode: get("addr:postcode"),
                regions: ["addr:city", "addr:state", "addr:country"]
                    .into_iter()
                    .filter_map(get)
                    .collect(),
            })
        })
    }
}

fn names(tags: Tags<'_>) -> Vec<SmolStr> {
    let is_name = |key: &str| {
        let (base, language) = key.split_once(':').unwrap_or((key, "en"));
        // Other suffixes, as in `name:etymology`, are not languages.
        OTHER_NAME_KEYS.contains(&base)
            && language.split(['-', '_']).next().is_some_and(|code| code.len() <= 3)
    };
    let others =
        tags.0.iter().filter(|(key, _)| is_name(key)).flat_map(|(_, value)| value.split(';'));
    let first = tags.get("name").or_else(|| tags.get("name:en"));
    let mut names = Vec::new();
    for name in first.into_iter().chain(others).filter_map(text) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// On one line and of bounded length, so that it can be sent back as a booking's address.
fn text(value: &str) -> Option<SmolStr> {
    let letters = value.trim().chars().take(LONGEST_TEXT_CHARS);
    let text: SmolStr =
        letters.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    (text != "nan" && text.contains(char::is_alphanumeric)).then_some(text)
}
