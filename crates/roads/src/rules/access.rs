//! The access hierarchy: the most specific key that is present decides.

use super::options::{ImportOptions, TravelMode, VehicleProfile};
use crate::osm::Tags;

/// From the least to the most permissive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Closed,
    /// Only to reach or leave a place that lies on it.
    LastResort,
    Open,
}

pub(crate) struct Vehicle {
    /// OSM's names for it, most specific first.
    modes: Vec<&'static str>,
    pub top_speed_kmh: f32,
    pub width_m: f32,
    pub height_m: f32,
    pub weight_t: f32,
    pub is_motorcycle: bool,
}

impl Vehicle {
    pub(crate) fn all(options: &ImportOptions) -> Vec<Self> {
        options.vehicles.values().map(|profile| Self::new(profile, options)).collect()
    }

    fn new(profile: &VehicleProfile, options: &ImportOptions) -> Self {
        let (mode, width_m, height_m, weight_t) = match profile.drives_as {
            TravelMode::Motorcar => ("motorcar", 1.9, 2.0, 2.0),
            TravelMode::Motorcycle => ("motorcycle", 0.9, 1.7, 0.4),
            TravelMode::AutoRickshaw => ("auto_rickshaw", 1.4, 1.8, 0.8),
        };
        let rights: &[&str] = match (profile.drives_as, options.taxi_lanes, options.bus_lanes) {
            (TravelMode::Motorcar, _, true) => &["taxi", "bus", "psv"],
            (TravelMode::Motorcar, true, false) => &["taxi", "psv"],
            _ => &[],
        };
        Self {
            modes: [rights, &[mode, "motor_vehicle", "vehicle"]].concat(),
            top_speed_kmh: profile.top_speed_kmh.unwrap_or(f32::INFINITY),
            width_m,
            height_m,
            weight_t,
            is_motorcycle: profile.drives_as == TravelMode::Motorcycle,
        }
    }

    pub(crate) fn is_a(&self, mode: &str) -> bool {
        self.modes.contains(&mode)
    }

    /// The value of the most specific `key:<mode>`. A taxi shares the rights of buses, not their duties.
    pub(crate) fn own_value<'a>(&self, tags: Tags<'a>, key: &str) -> Option<&'a str> {
        self.modes.iter().find_map(|&mode| {
            tags.get_suffixed(key, mode).filter(|&value| mode != "bus" || value == "no")
        })
    }

    /// What the tags say, and under which key. `direction` is `forward` or `backward`.
    pub(crate) fn access(
        &self,
        tags: Tags<'_>,
        direction: Option<&str>,
    ) -> Option<(Access, &'static str)> {
        self.modes.iter().chain(&["access"]).find_map(|&key| {
            let value = direction
                .and_then(|direction| tags.get_suffixed(key, direction))
                .or_else(|| tags.get(key))?;
            let access = value.split(';').map(|value| self.meaning(value.trim())).max()?;
            (key != "bus" || access == Access::Open).then_some((access, key))
        })
    }

    fn meaning(&self, value: &str) -> Access {
        match value.to_ascii_lowercase().as_str() {
            mode if self.is_a(mode) => Access::Open,
            "private" | "destination" | "delivery" | "customers" | "permit" | "residents"
            | "unknown" => Access::LastResort,
            "no" | "agricultural" | "forestry" | "emergency" | "emergency_vehicle" | "military"
            | "official" | "restricted" | "psv" | "taxi" | "share_taxi" | "bus" | "minibus"
            | "foot" => Access::Closed,
            _ => Access::Open,
        }
    }

    /// Whether it passes the signed limits, and the way's own width.
    pub(crate) fn fits(&self, tags: Tags<'_>) -> bool {
        let limit = |key: &str, read: fn(&str) -> Option<f32>| {
            tags.get_suffixed(key, "physical")
                .or_else(|| tags.get(key))
                .and_then(read)
                .filter(|&limit| limit > 0.0)
        };
        ["maxwidth", "width"]
            .iter()
            .all(|key| limit(key, metres).is_none_or(|width_m| width_m > self.width_m))
            && limit("maxheight", metres).is_none_or(|height_m| height_m >= self.height_m)
            && limit("maxweight", tonnes).is_none_or(|weight_t| weight_t >= self.weight_t)
    }
}

/// Splits `2,5 m` into 2.5 and `m`.
pub(super) fn number_and_unit(text: &str) -> Option<(f32, &str)> {
    let digits = text
        .find(|letter: char| !letter.is_ascii_digit() && !".,".contains(letter))
        .unwrap_or(text.len());
    let number: f32 = text[..digits].replace(',', ".").parse().ok()?;
    number.is_finite().then(|| (number, text[digits..].trim()))
}

pub(super) fn metres(text: &str) -> Option<f32> {
    let (number, unit) = number_and_unit(text)?;
    match (unit, unit.strip_prefix('\'')) {
        (_, Some(inches)) => Some(
            number * 0.3048
                + number_and_unit(inches.trim()).map_or(0.0, |(inches, _)| inches * 0.0254),
        ),
        ("" | "m", _) => Some(number),
        ("ft" | "feet", _) => Some(number * 0.3048),
        ("cm", _) => Some(number / 100.0),
        _ => None,
    }
}

fn tonnes(text: &str) -> Option<f32> {
    match number_and_unit(text)? {
        (number, "" | "t") => Some(number),
        (number, "st") => Some(number * 0.907),
        (number, "kg") => Some(number / 1000.0),
        // A comma before three digits groups thousands here.
        (_, "lbs") => number_and_unit(&text.replace(',', "")).map(|(pounds, _)| pounds / 2204.6),
        _ => None,
    }
}
