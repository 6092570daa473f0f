//! What can be wrong with a whole file, and with one row.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("the file is empty: export it again")]
    Empty,
    #[error("this is not CSV text: save it as CSV, plain or gzipped")]
    NotText,
    #[error("there are no rows below the header")]
    NoRows,
    #[error("line {line} opens a quote that it never closes: mend or delete that line")]
    UnclosedQuote { line: u64 },
    #[error(
        "no column was recognised for {missing}. Trips need coordinates and a time; zone numbers \
         and addresses are not enough. If the file has them, name them with --columns {example}. \
         Its columns are: {header}"
    )]
    MissingColumns { missing: String, example: String, header: String },
    #[error("--columns names {name:?}, but the columns are: {header}")]
    UnknownColumn { name: String, header: String },
    #[error(
        "both {first:?} and {second:?} could be {field}: choose with --columns {field}=NAME, or \
         by the column's number"
    )]
    AmbiguousColumn { field: String, first: String, second: String },
    #[error("line {line}: {value:?} could be {readings}: say which with {options}")]
    AmbiguousDate { line: u64, value: String, readings: String, options: String },
    #[error(
        "line {line}: {value:?} is not {expected}, as the other dates are: write them all one way, \
         or pass --dates to skip the rows that differ"
    )]
    MixedDates { line: u64, value: String, expected: String },
    #[error(
        "{column:?} could hold seconds or minutes: say which with --columns duration_s=NAME or \
         --columns duration_min=NAME"
    )]
    AmbiguousDuration { column: String },
    #[error(
        "line {line}: {value:?} is a bare number, not a date and time: write times as 08:30 or, \
         if they count seconds since midnight, pass --dates seconds"
    )]
    BareNumber { line: u64, value: String },
    #[error(
        "every trip starts at midnight: name the column that holds the time of day with --columns \
         pickup_time=NAME"
    )]
    NoTimeOfDay,
    #[error("latitude and longitude look swapped in {rows} rows ({example}): {mend}")]
    Swapped { rows: u64, example: String, mend: String },
    #[error("no row can be used: {0}")]
    NothingUsable(Skipped),
    #[error("it holds over {most} trips on this map: split it, by day or by week")]
    TooManyTrips { most: usize },
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<csv::Error> for Problem {
    fn from(error: csv::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    CutShort,
    TooManyCells,
    BadTime,
    BadDuration,
    /// Empty, or 0,0.
    NoCoordinates,
    BadCoordinates,
    SwappedCoordinates,
    /// Fewer than two points.
    ShortTrace,
    OffMap,
    NoRoute,
    NoDuration,
    OddDuration,
    OddSpeed,
}

impl SkipReason {
    fn meaning(self) -> &'static str {
        match self {
            Self::CutShort => "fewer cells than the header",
            Self::TooManyCells => "more cells than the header, as when a decimal comma is unquoted",
            Self::BadTime => "not a date and time such as 2026-03-01 08:30:00",
            Self::BadDuration => "not a number or h:mm:ss",
            Self::NoCoordinates => "empty or zero",
            Self::BadCoordinates => "not degrees such as -73.99",
            Self::SwappedCoordinates => "latitude and longitude swapped",
            Self::ShortTrace => "fewer than two points",
            Self::OffMap => "too far from the map's roads",
            Self::NoDuration => "no duration or drop-off time, or an end before the start",
            Self::OddDuration => "too short or too long a trip",
            Self::OddSpeed => "too slow or too fast to be one trip between its ends",
            Self::NoRoute => "no road leads from pickup to drop-off",
        }
    }
}

/// Why one row is left out.
#[derive(Clone, Debug)]
pub(super) struct BadRow {
    pub reason: SkipReason,
    /// The column, and its text where that is unreadable.
    pub detail: Option<String>,
}

impl From<SkipReason> for BadRow {
    fn from(reason: SkipReason) -> Self {
        Self { reason, detail: None }
    }
}

/// Rows that were left out, by reason. Serialises as `{reason: count}`.
#[derive(Clone, Debug, Default)]
pub struct Skipped(BTreeMap<SkipReason, Tally>);

#[derive(Clone, Debug)]
struct Tally {
    rows: u64,
    first: String,
}

impl Skipped {
    pub fn add(&mut self, reason: SkipReason, line: u64) {
        self.add_row(reason.into(), line);
    }

    pub(super) fn add_row(&mut self, BadRow { reason, detail }: BadRow, line: u64) {
        let first = || match detail {
            Some(detail) => format!("first on line {line}, {detail}"),
            None => format!("first on line {line}"),
        };
        self.0.entry(reason).or_insert_with(|| Tally { rows: 0, first: first() }).rows += 1;
    }

    pub fn count(&self, reason: SkipReason) -> u64 {
        self.0.get(&reason).map_or(0, |tally| tally.rows)
    }

    pub fn counts(&self) -> impl Iterator<Item = (SkipReason, u64)> {
        self.0.iter().map(|(reason, tally)| (*reason, tally.rows))
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|tally| tally.rows).sum()
    }

    /// One for each reason, with what it means and where it first applied.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, Tally { rows, first })| {
            format!("{rows} {reason} ({}: {first})", reason.meaning())
        })
    }

    pub(super) fn first(&self, reason: SkipReason) -> Option<&str> {
        self.0.get(&reason).map(|tally| tally.first.as_str())
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines().collect::<Vec<_>>().join("; "))
    }
}

impl Serialize for Skipped {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.counts())
    }
}

/// A cell or a name, short enough for a message.
pub(super) fn excerpt(text: &str) -> String {
    text.chars().take(60).collect()
}
