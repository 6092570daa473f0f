//! Reads past trips from the CSV files that operators have.

mod columns;
mod file;
mod header_words;
mod numbers;
mod problems;
mod row;
mod table;
mod times;

use std::time::Duration;

use jiff::tz::TimeZone;
use pothik_geo::{BoundingBox, Position};
use pothik_units::Timestamp;

pub use columns::{ColumnNames, Layout};
pub use file::TripFile;
pub use problems::{Problem, ReadError, SkipReason, Skipped};
pub use times::DateStyle;

/// One past trip.
#[derive(Clone, Debug, PartialEq)]
pub struct Trip {
    /// The line of the file on which it starts.
    pub line: u64,
    /// The same as `started_at`, unless the file has both.
    pub requested_at: Timestamp,
    pub started_at: Timestamp,
    pub pickup: Position,
    pub dropoff: Position,
    /// `None` where the file gives none, or a negative one.
    pub duration: Option<Duration>,
    /// In time order. Empty where the file holds only the two ends.
    pub trace: Vec<TracePoint>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TracePoint {
    pub at: Timestamp,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// `--columns`: overrides the names that are recognised.
    pub columns: ColumnNames,
    /// `--dates`: needed only where the file itself leaves the spelling open.
    pub dates: Option<DateStyle>,
    /// The zone of times that are written without one.
    pub time_zone: TimeZone,
    /// Rows outside are skipped. It also reveals swapped latitudes and longitudes.
    pub bounds: Option<BoundingBox>,
    /// The time between the points of a polyline.
    pub polyline_interval: Duration,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            columns: ColumnNames::default(),
            dates: None,
            time_zone: TimeZone::UTC,
            bounds: None,
            polyline_interval: Duration::from_secs(15),
        }
    }
}
