//! Which column holds what.

use std::collections::BTreeMap;
use std::str::FromStr;

use strum::VariantArray;

use super::header_words::{mentions_latitude, recognise, squashed};
use super::problems::{Problem, excerpt};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub(super) enum Field {
    PickupTime,
    PickupLat,
    PickupLon,
    DropoffLat,
    DropoffLon,
    DropoffTime,
    RequestTime,
    PickupDate,
    DropoffDate,
    RequestDate,
    DurationS,
    DurationMin,
    /// In a unit that the name does not give.
    Duration,
    Polyline,
    Id,
}

impl Field {
    /// Each time of day, with the column that may hold its date.
    pub(super) const TIMES: [(Self, Self); 3] = [
        (Self::PickupTime, Self::PickupDate),
        (Self::RequestTime, Self::RequestDate),
        (Self::DropoffTime, Self::DropoffDate),
    ];
    pub(super) const DURATIONS: [Self; 3] = [Self::DurationS, Self::DurationMin, Self::Duration];
}

/// The value of `--columns`: `pickup_lat=Breite,pickup_time=3`, by name or by number from 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnNames(BTreeMap<Field, String>);

impl FromStr for ColumnNames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |pair: &str| {
            let (key, name) = pair.split_once('=')?;
            let field = key.trim().parse().ok().or_else(|| Some(recognise(key)?.0))?;
            Some((field, name.trim().to_owned()))
        };
        let refuse = |pair: &str| {
            let fields: Vec<_> = Field::VARIANTS.iter().map(Field::to_string).collect();
            format!("{pair:?} is not FIELD=COLUMN, where FIELD is one of {}", fields.join(", "))
        };
        let pairs = text.split(',').map(|text| pair(text).ok_or_else(|| refuse(text)));
        pairs.collect::<Result<_, _>>().map(Self)
    }
}

impl ColumnNames {
    /// Whether the columns can be found in a file that has no header.
    pub(super) fn are_all_numbers(&self) -> bool {
        !self.0.is_empty() && self.0.values().all(|name| name.parse::<usize>().is_ok())
    }
}

/// What one row of a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A trip's two ends.
    Ends,
    /// A trip's whole trace, as `[[lon,lat],…]`.
    Polylines,
    /// One fix of a vehicle or trip.
    Fixes,
}

#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub layout: Layout,
    /// Without the unnamed columns at its end.
    pub header: Vec<String>,
    indexes: BTreeMap<Field, usize>,
}

impl Columns {
    /// How much a row looks like the header.
    pub(super) fn likeness(row: &[String], names: &ColumnNames) -> usize {
        let is_named = |cell: &str| names.0.values().any(|name| is_same_name(name, cell));
        row.iter().filter(|cell| is_named(cell) || recognise(cell).is_some()).count()
    }

    pub(super) fn find(mut header: Vec<String>, names: &ColumnNames) -> Result<Self, Problem> {
        header
            .truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        let mut columns = Self { layout: Layout::Ends, header, indexes: BTreeMap::new() };
        for (field, name) in &names.0 {
            columns.indexes.insert(*field, columns.index_of(name)?);
        }
        let ties = columns.recognise_the_rest();
        columns.settle_times(names);
        columns.layout = columns.layout(names)?;
        if columns.layout != Layout::Fixes {
            columns.indexes.remove(&Field::Id);
        }
        // Any id will do to tell vehicles apart, and a column that is not read cannot mislead.
        match ties.into_iter().find(|(field, _)| *field != Field::Id && columns.has(*field)) {
            Some((field, other)) => Err(Problem::AmbiguousColumn {
                field: field.to_string(),
                first: columns.name(field),
                second: excerpt(&columns.header[other]),
            }),
            None => Ok(columns),
        }
    }

    pub(super) fn index(&self, field: Field) -> Option<usize> {
        self.indexes.get(&field).copied()
    }

    pub(super) fn has(&self, field: Field) -> bool {
        self.indexes.contains_key(&field)
    }

    pub(super) fn name(&self, field: Field) -> String {
        self.index(field).map(|index| excerpt(&self.header[index])).unwrap_or_default()
    }

    pub(super) fn last_index(&self) -> usize {
        self.indexes.values().copied().max().unwrap_or(0)
    }

    fn index_of(&self, name: &str) -> Result<usize, Problem> {
        let by_number = || name.parse::<usize>().ok()?.checked_sub(1);
        (self.header.iter().position(|cell| cell == name))
            .or_else(|| self.header.iter().position(|cell| is_same_name(name, cell)))
            .or_else(by_number)
            .filter(|index| *index < self.header.len())
            .ok_or_else(|| Problem::UnknownColumn { name: name.to_owned(), header: self.listing() })
    }

    /// Returns the fields that a second column fits as well as the chosen one.
    fn recognise_the_rest(&mut self) -> Vec<(Field, usize)> {
        let mut found: Vec<_> = (self.header.iter().enumerate())
            .filter(|(index, _)| !self.indexes.values().any(|named| named == index))
            .filter_map(|(index, name)| Some((recognise(name)?, index)))
            .filter(|((field, _), _)| !self.has(*field))
            .collect();
        found.sort_by_key(|((field, rank), _)| (*field, std::cmp::Reverse(*rank)));
        let mut ties = Vec::new();
        for rivals in found.chunk_by(|one, other| one.0.0 == other.0.0) {
            let (fit @ (field, _), index) = rivals[0];
            self.indexes.insert(field, index);
            ties.extend(rivals.get(1).filter(|next| next.0 == fit).map(|next| (field, next.1)));
        }
        ties
    }

    /// Leaves a pickup time, and at most one source of the duration.
    fn settle_times(&mut self, names: &ColumnNames) {
        if !self.has(Field::PickupTime) && self.has(Field::RequestTime) {
            let is_day_of_request = (self.name(Field::PickupDate).eq_ignore_ascii_case("date"))
                || !self.has(Field::PickupDate);
            if is_day_of_request {
                self.rename(Field::RequestTime, Field::PickupTime);
                self.rename(Field::RequestDate, Field::PickupDate);
            }
        }
        for (time, date) in Field::TIMES {
            if !self.has(time) {
                self.rename(date, time);
            }
        }
        if !self.has(Field::PickupTime) {
            self.rename(Field::RequestTime, Field::PickupTime);
        }
        // A stated duration beats a drop-off time, which some cities round to the quarter hour.
        let sources = [Field::DurationS, Field::DurationMin, Field::DropoffTime, Field::Duration];
        let best = (sources.into_iter().find(|field| names.0.contains_key(field)))
            .or_else(|| sources.into_iter().find(|field| self.has(*field)));
        self.indexes.retain(|field, _| !sources.contains(field) || Some(*field) == best);
    }

    fn rename(&mut self, from: Field, to: Field) {
        if let Some(index) = self.indexes.remove(&from) {
            self.indexes.insert(to, index);
        }
    }

    fn layout(&self, names: &ColumnNames) -> Result<Layout, Problem> {
        use Field::{DropoffLat, DropoffLon, Id, PickupLat, PickupLon, PickupTime, Polyline};
        let has_dropoff = self.has(DropoffLat) || self.has(DropoffLon);
        let is_plain_position = recognise(&self.name(PickupLat)).is_none_or(|(_, rank)| rank == 0);
        // A second latitude is most likely a drop-off under an unknown name.
        let is_one_position = names.0.contains_key(&Id)
            || self.header.iter().filter(|name| mentions_latitude(name)).count() < 2;
        let is_fix = self.has(Id) && self.has(PickupLat) && is_plain_position && is_one_position;
        let (layout, needed): (_, &[Field]) = if self.has(Polyline) && !has_dropoff {
            (Layout::Polylines, &[PickupTime])
        } else if is_fix && !has_dropoff {
            (Layout::Fixes, &[PickupTime, PickupLon])
        } else {
            (Layout::Ends, &[PickupTime, PickupLat, PickupLon, DropoffLat, DropoffLon])
        };
        let missing: Vec<_> =
            needed.iter().filter(|field| !self.has(**field)).map(Field::to_string).collect();
        if missing.is_empty() {
            return Ok(layout);
        }
        Err(Problem::MissingColumns {
            example: missing.join("=NAME,") + "=NAME",
            missing: missing.join(", "),
            header: self.listing(),
        })
    }

    fn listing(&self) -> String {
        let names = self.header.iter().take(40).map(|name| format!("{:?}", excerpt(name)));
        names.collect::<Vec<_>>().join(", ")
    }
}

fn is_same_name(name: &str, cell: &str) -> bool {
    let name = squashed(name);
    !name.is_empty() && name.parse::<usize>().is_err() && name == squashed(cell)
}
