//! The query string. Every option is honoured or refused by name.

use std::str::FromStr;

use pothik_geo::Heading;
use pothik_roads::Bearing;
use strum::EnumString;

use super::fault::{Code, Fault};
use super::request::Service::{self, Match, Nearest, Route, Table};

/// On which side of the car a coordinate must lie.
#[derive(Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Approach {
    Unrestricted,
    Curb,
    Opposite,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Overview {
    #[default]
    Simplified,
    Full,
    ByLegs,
    False,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Geometries {
    #[default]
    Polyline,
    Polyline6,
    GeoJson,
}

#[derive(Clone, Copy, PartialEq, Eq, EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Annotation {
    Duration,
    Distance,
    Nodes,
    Speed,
    Weight,
    Datasources,
}

/// Lists by coordinate are empty when the option is absent.
#[derive(Default)]
pub(super) struct Options {
    pub radiuses_m: Vec<Option<f64>>,
    pub bearings: Vec<Option<Bearing>>,
    pub approaches: Vec<Option<Approach>>,
    pub snaps_to_islands: bool,
    pub skips_hints: bool,
    pub skips_waypoints: bool,

    pub overview: Overview,
    pub geometries: Geometries,
    pub annotations: Vec<Annotation>,
    pub turns_round_at_waypoints: bool,
    /// The coordinates at which legs end; all of them when absent.
    pub waypoints: Option<Vec<usize>>,

    pub sources: Option<Vec<usize>>,
    pub destinations: Option<Vec<usize>>,
    pub fallback_speed_mps: Option<f64>,
    pub falls_back_from_snapped: bool,
    pub scale_factor: Option<f64>,

    pub timestamps_s: Vec<u32>,
    pub ignores_gaps: bool,

    pub number: Option<usize>,
}

impl Options {
    pub(super) fn read(query: &str, service: Service, coordinates: usize) -> Result<Self, Fault> {
        let mut options = Self::default();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            options.set(service, Value { name: &name, text: &text, coordinates })?;
        }
        Ok(options)
    }

    pub(super) fn annotates(&self, annotation: Annotation) -> bool {
        self.annotations.contains(&annotation)
    }

    fn set(&mut self, service: Service, value: Value<'_>) -> Result<(), Fault> {
        match (value.name, service) {
            // A hint only saves OSRM time, and it too passes over those of another map.
            ("key" | "hints", _) => {}
            ("exclude", _) => return Err(Fault::unsupported("exclude")),
            ("radiuses", _) => {
                self.radiuses_m = value.each("metres or unlimited", optional(radius_m))?
            }
            ("bearings", _) => self.bearings = value.each("degrees,range", optional(bearing))?,
            ("approaches", _) => self.set_approaches(service, value)?,
            ("snapping", _) => self.snaps_to_islands = value.choice(["default", "any"])?,
            ("generate_hints", _) => self.skips_hints = !value.flag()?,
            ("skip_waypoints", _) => self.skips_waypoints = value.flag()?,

            ("steps", Route | Match) if value.flag()? => {
                return Err(Fault::unsupported("steps=true: it gives no turn-by-turn directions"));
            }
            // Standing fixes are always merged.
            ("steps", Route | Match) | ("tidy", Match) => _ = value.flag()?,
            // OSRM promises none either.
            ("alternatives", Route) if value.text.parse::<u32>().is_ok() => {}
            ("alternatives", Route) => _ = value.flag()?,
            ("overview", Route | Match) => {
                self.overview = value.one("simplified, full, by_legs or false")?
            }
            ("geometries", Route | Match) => {
                self.geometries = value.one("polyline, polyline6 or geojson")?
            }
            ("annotations", Route | Match) => self.annotations = value.route_annotations()?,
            ("continue_straight", Route) => {
                self.turns_round_at_waypoints = value.text != "default" && !value.flag()?;
            }
            ("waypoints", Route | Match) => self.waypoints = Some(value.waypoints()?),

            ("sources", Table) => self.sources = value.indexes()?,
            ("destinations", Table) => self.destinations = value.indexes()?,
            ("annotations", Table) => self.annotations = value.table_annotations()?,
            ("fallback_speed", Table) => self.fallback_speed_mps = Some(value.positive()?),
            ("fallback_coordinate", Table) => {
                self.falls_back_from_snapped = value.choice(["input", "snapped"])?
            }
            ("scale_factor", Table) => self.scale_factor = Some(value.positive()?),

            ("timestamps", Match) => self.timestamps_s = value.timestamps_s()?,
            ("gaps", Match) => self.ignores_gaps = value.choice(["split", "ignore"])?,

            ("number", Nearest) => match value.one("a whole number")? {
                0 => return Err(value.misfit("must be at least 1")),
                number => self.number = Some(number),
            },
            (name, _) => {
                let message = format_args!("{service} has no option called {name:.40}");
                return Err(Fault::new(Code::InvalidQuery, message));
            }
        }
        Ok(())
    }

    fn set_approaches(&mut self, service: Service, value: Value<'_>) -> Result<(), Fault> {
        self.approaches = value.each("unrestricted, curb or opposite", optional(parsed))?;
        let is_restricted =
            self.approaches.iter().flatten().any(|&side| side != Approach::Unrestricted);
        if is_restricted && service == Match {
            return Err(Fault::unsupported("approaches in match"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Value<'a> {
    name: &'a str,
    text: &'a str,
    coordinates: usize,
}

impl Value<'_> {
    fn unreadable(self, part: &str, expected: &str) -> Fault {
        Fault::new(
            Code::InvalidQuery,
            format_args!("{} takes {expected}, not \"{part:.40}\"", self.name),
        )
    }

    fn misfit(self, problem: impl std::fmt::Display) -> Fault {
        Fault::new(Code::InvalidOptions, format_args!("{} {problem}", self.name))
    }

    fn one<T: FromStr>(self, expected: &str) -> Result<T, Fault> {
        parsed(self.text).ok_or_else(|| self.unreadable(self.text, expected))
    }

    /// Whether it is the second of the two.
    fn choice(self, words: [&str; 2]) -> Result<bool, Fault> {
        let place = words.iter().position(|word| word.eq_ignore_ascii_case(self.text));
        Ok(place.ok_or_else(|| self.unreadable(self.text, &words.join(" or ")))? == 1)
    }

    fn flag(self) -> Result<bool, Fault> {
        self.choice(["false", "true"])
    }

    fn positive(self) -> Result<f64, Fault> {
        let number = self.one("a number")?;
        let is_sound = (1e-6..=1e6).contains(&number);
        if is_sound { Ok(number) } else { Err(self.misfit("must be from 0.000001 to 1000000")) }
    }

    fn list<T>(
        self,
        separator: char,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let items = self.text.split(separator);
        items.map(|item| read(item).ok_or_else(|| self.unreadable(item, expected))).collect()
    }

    /// An item for each coordinate.
    fn each<T>(self, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, Fault> {
        let items = self.list(';', expected, read)?;
        if items.len() != self.coordinates {
            let (count, coordinates) = (items.len(), self.coordinates);
            return Err(
                self.misfit(format_args!("has {count} items for {coordinates} coordinates"))
            );
        }
        Ok(items)
    }

    /// `None` for all.
    fn indexes(self) -> Result<Option<Vec<usize>>, Fault> {
        if self.text == "all" {
            return Ok(None);
        }
        let indexes = self.list(';', "indexes of coordinates", parsed)?;
        match indexes.iter().find(|&&index| index >= self.coordinates) {
            Some(index) => {
                Err(self.misfit(format_args!("names coordinate {index}, which is not there")))
            }
            None => Ok(Some(indexes)),
        }
    }

    fn waypoints(self) -> Result<Vec<usize>, Fault> {
        let indexes = self.indexes()?.unwrap_or_else(|| (0..self.coordinates).collect());
        let spans_all =
            indexes.first() == Some(&0) && indexes.last() == Some(&(self.coordinates - 1));
        if !spans_all || !indexes.is_sorted_by(|before, after| before < after) {
            let rule = "waypoints must rise from the first coordinate to the last";
            return Err(Fault::new(Code::InvalidValue, rule));
        }
        Ok(indexes)
    }

    fn timestamps_s(self) -> Result<Vec<u32>, Fault> {
        let timestamps_s = self.each("whole seconds since 1970", parsed)?;
        if !timestamps_s.is_sorted() {
            return Err(Fault::new(Code::InvalidValue, "timestamps must not fall"));
        }
        Ok(timestamps_s)
    }

    fn route_annotations(self) -> Result<Vec<Annotation>, Fault> {
        match self.flag() {
            Ok(true) => Ok(<Annotation as strum::VariantArray>::VARIANTS.to_vec()),
            Ok(false) => Ok(Vec::new()),
            Err(_) => {
                self.list(',', "duration, distance, nodes, speed, weight or datasources", parsed)
            }
        }
    }

    fn table_annotations(self) -> Result<Vec<Annotation>, Fault> {
        let is_for_tables =
            |kind: &Annotation| matches!(kind, Annotation::Duration | Annotation::Distance);
        self.list(',', "duration or distance", |word| parsed(word).filter(is_for_tables))
    }
}

fn parsed<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// An empty item leaves that coordinate at the default.
fn optional<T>(read: impl Fn(&str) -> Option<T>) -> impl Fn(&str) -> Option<Option<T>> {
    move |item| if item.is_empty() { Some(None) } else { read(item).map(Some) }
}

fn radius_m(text: &str) -> Option<f64> {
    if text == "unlimited" {
        Some(f64::INFINITY)
    } else {
        parsed(text).filter(|&metres| metres >= 0.0)
    }
}

fn bearing(text: &str) -> Option<Bearing> {
    let (degrees, range) = text.split_once(',')?;
    let degrees = parsed(degrees).filter(|degrees| (0.0..=360.0).contains(degrees))?;
    let range: f32 = parsed(range).filter(|range| (0.0..=180.0).contains(range))?;
    // OSRM compares whole degrees.
    Some(Bearing { heading: Heading::wrapping(degrees), range_degrees: range + 0.5 })
}
