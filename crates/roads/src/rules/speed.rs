//! How fast a road is before anything has been learned about it.

use super::access::{metres, number_and_unit};
use crate::network::RoadClass;
use crate::osm::Tags;

/// Traffic keeps to about this share of the limit.
const SHARE_OF_LIMIT: f32 = 0.8;
pub(super) const FERRY_KMH: f32 = 5.0;

/// A road's class and its usual speed.
pub(super) fn classify(highway: &str) -> (RoadClass, f32) {
    match highway {
        "motorway" => (RoadClass::Motorway, 90.0),
        "motorway_link" => (RoadClass::Motorway, 45.0),
        "trunk" => (RoadClass::Trunk, 85.0),
        "trunk_link" => (RoadClass::Trunk, 40.0),
        "primary" => (RoadClass::Primary, 65.0),
        "primary_link" => (RoadClass::Primary, 30.0),
        "secondary" => (RoadClass::Secondary, 55.0),
        "secondary_link" => (RoadClass::Secondary, 25.0),
        "tertiary" => (RoadClass::Tertiary, 40.0),
        "tertiary_link" => (RoadClass::Tertiary, 20.0),
        "unclassified" => (RoadClass::Unclassified, 25.0),
        "residential" => (RoadClass::Residential, 25.0),
        "living_street" => (RoadClass::LivingStreet, 10.0),
        "service" => (RoadClass::Service, 15.0),
        "busway" => (RoadClass::Other, 25.0),
        _ => (RoadClass::Other, 10.0),
    }
}

pub(super) fn speed_kmh(tags: Tags<'_>, usual_kmh: f32, direction: &str, is_two_way: bool) -> f32 {
    let limit =
        ["maxspeed:advisory", "maxspeed", "source:maxspeed", "maxspeed:type", "zone:maxspeed"]
            .iter()
            .find_map(|key| {
                tags.get_suffixed(key, direction).or_else(|| tags.get(key)).and_then(limit_kmh)
            });
    limit.map_or(usual_kmh, |limit| limit * SHARE_OF_LIMIT).min(surface_cap_kmh(tags))
        * ease(tags, is_two_way)
}

fn limit_kmh(value: &str) -> Option<f32> {
    let value = value.split([';', '|']).next()?.trim().to_ascii_lowercase();
    let limit = match number_and_unit(&value) {
        Some((number, "mph")) => number * 1.609,
        Some((number, "knots")) => number * 1.852,
        Some((number, _)) => number,
        None => zone_limit_kmh(&value)?,
    };
    (1.0..=200.0).contains(&limit).then_some(limit)
}

/// For values such as `RU:urban` and `DE:zone30`.
fn zone_limit_kmh(value: &str) -> Option<f32> {
    let (country, zone) = value.split_once(':').unwrap_or(("", value));
    if let Ok(number) = zone.trim_start_matches("zone").trim_start_matches(':').parse::<f32>() {
        return Some(if matches!(country, "gb" | "uk" | "us") { number * 1.609 } else { number });
    }
    Some(match (zone, country) {
        ("none", _) | ("motorway", "bg" | "de" | "pl") => 140.0,
        ("urban", "be-bru") => 30.0,
        ("urban", "ar" | "ph") => 40.0,
        ("urban", "by" | "ru" | "za") => 60.0,
        ("urban", _) => 50.0,
        ("rural", "be-bru" | "be-vlg") => 70.0,
        ("rural", "ca-on" | "ch" | "dk" | "fr" | "nl" | "no" | "ph") => 80.0,
        ("rural", "at" | "de" | "za")
        | ("trunk", "at" | "ch" | "nl" | "ro")
        | ("motorway", "ph") => 100.0,
        ("rural", _) | ("trunk", "es") => 90.0,
        ("trunk", _) | ("motorway", "by" | "no" | "ru") => 110.0,
        ("nsl_single", _) => 96.5,
        ("nsl_dual", _) | ("motorway", "gb" | "uk") => 112.6,
        ("motorway", "be" | "ch") => 120.0,
        ("motorway", _) => 130.0,
        ("living_street", "de") => 7.0,
        ("living_street", "lv" | "ru") => 20.0,
        _ => return None,
    })
}

fn surface_cap_kmh(tags: Tags<'_>) -> f32 {
    let cap_kmh = |value: &str| match value {
        "cement" | "compacted" | "fine_gravel" | "intermediate" => 80.0,
        "paving_stones" | "metal" | "bricks" | "grade1" => 60.0,
        "unpaved" | "gravel" | "ground" | "dirt" | "grass" | "grass_paver" | "wood" | "sett"
        | "pebblestone" | "grade2" | "bad" => 40.0,
        "cobblestone" | "unhewn_cobblestone" | "clay" | "snow" | "grade3" => 30.0,
        "grade4" => 25.0,
        "earth" | "stone" | "rocky" | "sand" | "ice" | "grade5" | "very_bad" => 20.0,
        "laterite" => 15.0,
        "mud" | "horrible" => 10.0,
        "very_horrible" => 5.0,
        _ => f32::INFINITY,
    };
    ["surface", "tracktype", "smoothness"]
        .iter()
        .filter_map(|key| tags.get(key))
        .map(cap_kmh)
        .fold(f32::INFINITY, f32::min)
}

/// The share of its speed that is left where one waits for oncoming cars or creeps between parked ones.
fn ease(tags: Tags<'_>, is_two_way: bool) -> f32 {
    let is_yard = matches!(
        tags.get("service"),
        Some("alley" | "parking" | "parking_aisle" | "driveway" | "drive-through")
    );
    let width_m = tags.get("width").and_then(metres).unwrap_or(f32::INFINITY);
    if tags.is("oneway", "alternating") {
        0.4
    } else if is_yard || (is_two_way && (tags.is("lanes", "1") || width_m <= 3.0)) {
        0.5
    } else if is_two_way && (width_m < 5.0 || tags.is("lane_markings", "no")) {
        0.75
    } else {
        1.0
    }
}

/// A ferry's `duration`: minutes, `H:MM`, `H:MM:SS` or ISO 8601's `PT1H30M`.
pub(super) fn crossing_s(value: &str) -> Option<f32> {
    let mut seconds = 0.0;
    if let Some(mut rest) = value.strip_prefix("PT") {
        for (letter, unit_s) in [('H', 3600.0), ('M', 60.0), ('S', 1.0)] {
            if let Some((number, after)) = rest.split_once(letter) {
                seconds += number.parse::<f32>().ok()? * unit_s;
                rest = after;
            }
        }
    } else {
        let units_s: &[f32] = if value.contains(':') { &[3600.0, 60.0, 1.0] } else { &[60.0] };
        for (number, unit_s) in value.split(':').zip(units_s) {
            seconds += number.parse::<f32>().ok()? * unit_s;
        }
    }
    (seconds > 0.0 && seconds.is_finite()).then_some(seconds)
}
