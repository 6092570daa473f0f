//! What kind of place something named is, and how well known such places are.

use pothik_roads::osm::Tags;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// Decides how a label looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Group {
    Town,
    District,
    Water,
    Park,
    Transport,
    Landmark,
    Business,
    /// Searched for, but never labelled.
    Minor,
}

#[derive(Clone, Debug)]
pub(crate) struct Category {
    pub group: Group,
    /// The zoom from which such a place deserves a label: the lower, the better known.
    pub zoom: u8,
    /// The tag's value, such as `pharmacy`.
    pub word: SmolStr,
}

impl Category {
    pub(super) fn of(tags: Tags<'_>) -> Option<Self> {
        let known =
            tags.0.iter().filter_map(|&(key, value)| Some((standing(key, value)?, key, value)));
        let ((mut group, mut zoom), key, value) =
            known.min_by_key(|&((group, zoom), key, _)| {
                (zoom, group == Group::Minor, key == "building")
            })?;
        if group == Group::Transport && tags.is("station", "subway") {
            zoom = 15;
        }
        // An article in Wikipedia is the one sign of fame that the file holds.
        if tags.has("wikipedia") && group == Group::Business {
            (group, zoom) = (Group::Landmark, 15);
        }
        let word = match value {
            "yes" => key,
            "aerodrome" => "airport",
            _ => value,
        };
        Some(Self { group, zoom, word: word.into() })
    }

    pub(crate) fn is_area(&self) -> bool {
        matches!(self.group, Group::Town | Group::District)
    }
}

fn standing(key: &str, value: &str) -> Option<(Group, u8)> {
    Some(match (key, value) {
        (_, "no" | "nan" | "") => return None,
        ("place", "city") => (Group::Town, 4),
        ("place", "town") => (Group::Town, 8),
        ("place", "borough" | "village" | "suburb") => (Group::District, 11),
        ("place", "quarter" | "neighbourhood" | "hamlet") => (Group::District, 12),
        ("aeroway", "aerodrome") => (Group::Transport, 10),
        ("railway", "station") => (Group::Transport, 13),
        ("aeroway", "terminal")
        | ("railway", "halt")
        | ("amenity", "bus_station" | "ferry_terminal") => (Group::Transport, 14),
        ("natural", "water" | "bay" | "strait") => (Group::Water, 12),
        ("leisure", "park" | "nature_reserve" | "golf_course")
        | ("landuse", "cemetery" | "forest")
        | ("natural", "wood" | "beach") => (Group::Park, 12),
        ("amenity", "hospital" | "university") | ("leisure", "stadium") | ("shop", "mall") => {
            (Group::Landmark, 14)
        }
        (
            "amenity",
            "townhall" | "marketplace" | "college" | "theatre" | "cinema" | "courthouse",
        )
        | ("tourism", "museum" | "attraction" | "zoo" | "theme_park" | "hotel")
        | ("place", "square" | "island") => (Group::Landmark, 15),
        ("amenity", "bicycle_rental" | "bicycle_parking" | "bench" | "atm" | "vending_machine")
        | ("tourism", "artwork" | "information")
        | ("historic", "memorial")
        | ("railway", "subway_entrance" | "tram_stop")
        | ("highway", "bus_stop" | "pedestrian" | "services")
        | ("public_transport", "station")
        | ("man_made" | "landuse" | "natural" | "place", _) => (Group::Minor, 17),
        (
            "amenity" | "shop" | "tourism" | "leisure" | "office" | "craft" | "healthcare"
            | "historic" | "club" | "building",
            _,
        ) => (Group::Business, 16),
        _ => return None,
    })
}
