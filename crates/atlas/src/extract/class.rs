//! What a way or an area is drawn as.

use pothik_roads::osm::Tags;
use serde::{Deserialize, Serialize};

/// Within a layer, later classes are drawn over earlier ones.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Class {
    Airport,
    Industry,
    Campus,
    Park,
    Wood,
    Sand,
    Pitch,
    Paved,
    Water,
    Pier,
    Building,
    Coastline,
    Stream,
    River,
    Taxiway,
    Runway,
    Tram,
    Rail,
    Path,
    Service,
    Minor,
    Tertiary,
    Secondary,
    Primary,
    Motorway,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Level {
    Tunnel,
    #[default]
    Ground,
    Bridge,
}

impl Level {
    pub(super) fn of(tags: Tags<'_>) -> Self {
        let is_tunnel = tags.has("tunnel") && !tags.is("tunnel", "building_passage");
        if is_tunnel || tags.is("location", "underground") {
            Self::Tunnel
        } else if tags.has("bridge") {
            Self::Bridge
        } else {
            Self::Ground
        }
    }
}

impl Class {
    pub(crate) fn is_road(self) -> bool {
        self >= Self::Path
    }

    pub(super) fn of_line(tags: Tags<'_>) -> Option<Self> {
        tags.0.iter().find_map(|&(key, value)| {
            Some(match (key, value.strip_suffix("_link").unwrap_or(value)) {
                ("highway", "motorway" | "trunk") => Self::Motorway,
                ("highway", "primary") => Self::Primary,
                ("highway", "secondary") => Self::Secondary,
                ("highway", "tertiary") => Self::Tertiary,
                ("highway", "residential" | "unclassified" | "living_street" | "road") => {
                    Self::Minor
                }
                ("highway", "service" | "track" | "busway" | "pedestrian") => Self::Service,
                ("highway", "footway" | "path") if is_path_of_its_own(tags) => Self::Path,
                ("railway", "rail" | "narrow_gauge") if !tags.has("service") => Self::Rail,
                ("railway", "rail" | "tram" | "light_rail" | "subway" | "monorail") => Self::Tram,
                ("waterway", "river" | "canal") => Self::River,
                ("waterway", "stream") => Self::Stream,
                ("aeroway", "runway") => Self::Runway,
                ("aeroway", "taxiway") => Self::Taxiway,
                ("natural", "coastline") => Self::Coastline,
                _ => return None,
            })
        })
    }

    pub(super) fn of_area(tags: Tags<'_>) -> Option<Self> {
        let class = |&(key, value): &(&str, &str)| {
            Some(match (key, value) {
                (_, "no") => return None,
                ("building", _) => Self::Building,
                ("natural", "water")
                | ("waterway", "riverbank" | "dock")
                | ("landuse", "reservoir" | "basin") => Self::Water,
                ("man_made", "pier" | "breakwater") => Self::Pier,
                ("leisure", "park" | "garden" | "golf_course" | "common" | "recreation_ground")
                | (
                    "landuse",
                    "grass" | "cemetery" | "recreation_ground" | "village_green" | "meadow",
                )
                | ("natural", "grassland" | "heath" | "wetland") => Self::Park,
                ("natural", "wood" | "scrub") | ("landuse", "forest" | "orchard") => Self::Wood,
                ("natural", "beach" | "sand") => Self::Sand,
                ("leisure", "pitch" | "stadium" | "playground") => Self::Pitch,
                ("amenity", "hospital" | "university" | "college" | "school") => Self::Campus,
                ("landuse", "industrial" | "railway" | "port") => Self::Industry,
                ("aeroway", "aerodrome") => Self::Airport,
                ("aeroway", "apron") | ("highway", "pedestrian") => Self::Paved,
                _ => return None,
            })
        };
        tags.0.iter().filter_map(class).max()
    }
}

/// Pavements and crossings would draw every street three times.
fn is_path_of_its_own(tags: Tags<'_>) -> bool {
    !tags.has("footway") && !tags.has("indoor")
}
