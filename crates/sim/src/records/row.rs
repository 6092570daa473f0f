//! Turns the cells of one row into a trip or a fix.

use std::borrow::Cow;
use std::time::Duration;

use jiff::tz::TimeZone;
use pothik_geo::Position;
use pothik_units::Timestamp;

use super::columns::Field;
use super::header_words::says_seconds;
use super::numbers::{clock_span_s, decimal, grouped_decimal, is_blank, span_with_unit_s};
use super::problems::{BadRow, SkipReason, excerpt};
use super::table::Table;
use super::times::{self, WallClock, WrittenTime};
use super::{DateStyle, ReadOptions, TracePoint, Trip};

/// What a file leaves unsaid, and its other rows tell.
#[derive(Clone, Copy, Default)]
pub(super) struct Conventions {
    pub dates: Option<DateStyle>,
    /// Of a duration column whose name gives none.
    pub duration_unit_s: Option<f64>,
}

pub(super) enum RowError {
    Bad(BadRow),
    /// A date needs a style that is not known yet, or does not fit the known one.
    DateStyle {
        value: String,
    },
    DurationUnit,
}

impl<T: Into<BadRow>> From<T> for RowError {
    fn from(bad: T) -> Self {
        Self::Bad(bad.into())
    }
}

pub(super) struct Row<'a> {
    pub table: &'a Table,
    pub options: &'a ReadOptions,
    pub conventions: Conventions,
}

impl Row<'_> {
    pub(super) fn trip(&self) -> Result<Trip, RowError> {
        self.check_width()?;
        let (pickup, dropoff) = self.ends()?;
        let (requested_at, started_at) = self.request_and_start()?;
        let duration = self.duration(started_at)?;
        let line = self.table.line();
        Ok(Trip { line, requested_at, started_at, pickup, dropoff, duration, trace: Vec::new() })
    }

    pub(super) fn polyline_trip(&self) -> Result<Trip, RowError> {
        self.check_width()?;
        let unreadable = || self.bad(SkipReason::BadCoordinates, Field::Polyline);
        let pairs: Vec<[f64; 2]> =
            serde_json::from_str(&self.text(Field::Polyline)).map_err(|_| unreadable())?;
        let positions: Vec<_> = pairs.iter().map(|[lon, lat]| self.on_map(*lat, *lon)).collect();
        if let [Err(reason), ..] = positions[..]
            && positions.iter().all(Result::is_err)
        {
            return Err(reason.into());
        }
        let (requested_at, started_at) = self.request_and_start()?;
        let points = (0..).zip(pairs).filter_map(|(step, [lon, lat])| {
            let at = started_at + self.options.polyline_interval * step;
            Some(TracePoint { at, position: Position::new(lat, lon).ok()? })
        });
        let trip =
            traced_trip(self.table.line(), points.collect()).ok_or(SkipReason::ShortTrace)?;
        Ok(Trip { requested_at, ..trip })
    }

    pub(super) fn fix(&self) -> Result<(String, TracePoint), RowError> {
        self.check_width()?;
        let position = self.position(Field::PickupLat, Field::PickupLon)?;
        let (_, at) = self.request_and_start()?;
        Ok((self.text(Field::Id).into_owned(), TracePoint { at, position }))
    }

    pub(super) fn ends(&self) -> Result<(Position, Position), BadRow> {
        Ok((
            self.position(Field::PickupLat, Field::PickupLon)?,
            self.position(Field::DropoffLat, Field::DropoffLon)?,
        ))
    }

    /// A time's cell, joined to its date's where that has a column of its own.
    pub(super) fn written_time(&self, time: Field) -> Option<(WrittenTime, Cow<'_, str>)> {
        let own_date = Field::TIMES.iter().find(|(field, _)| *field == time).map(|pair| pair.1);
        let own_date = own_date.filter(|date| self.table.columns.has(*date));
        let is_beside_a_date = own_date.is_some() || self.table.columns.has(Field::PickupDate);
        let clock = is_beside_a_date.then(|| self.seconds_as_clock(time)).flatten();
        let text = clock.map_or_else(|| self.text(time), Cow::Owned);
        let written = times::parse(&text)?;
        match own_date {
            Some(date) if matches!(written, WrittenTime::TimeOfDay(_)) => {
                // Spreadsheets write a date alone as its midnight.
                let day = self.text(date);
                let text = format!("{} {text}", day.trim_end_matches(" 00:00:00"));
                Some((times::parse(&text)?, text.into()))
            }
            _ => Some((written, text)),
        }
    }

    /// `08:30:00` for 30600, in a column that is known to count seconds.
    fn seconds_as_clock(&self, time: Field) -> Option<String> {
        let seconds =
            decimal(&self.text(time)).filter(|seconds| (0.0..86_400.0).contains(seconds))? as u32;
        (self.options.dates == Some(DateStyle::Seconds)
            || says_seconds(&self.table.columns.name(time)))
        .then(|| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
    }

    pub(super) fn duration_number(&self, field: Field) -> Option<f64> {
        grouped_decimal(&self.text(field), self.decimal_mark())
    }

    fn decimal_mark(&self) -> char {
        if self.text(Field::PickupLat).contains(',') { ',' } else { '.' }
    }

    fn text(&self, field: Field) -> Cow<'_, str> {
        self.table.columns.index(field).map(|index| self.table.cell(index)).unwrap_or_default()
    }

    fn bad(&self, reason: SkipReason, field: Field) -> BadRow {
        let (column, value) = (self.table.columns.name(field), excerpt(&self.text(field)));
        BadRow { reason, detail: Some(format!("{value:?} in {column:?}")) }
    }

    /// Some exports leave out empty cells at a row's end, which is harmless beyond the cells that are read.
    pub(super) fn check_width(&self) -> Result<(), SkipReason> {
        let columns = &self.table.columns;
        if self.table.filled_cells() > columns.header.len() {
            Err(SkipReason::TooManyCells)
        } else if self.table.cells() < columns.header.len().min(columns.last_index() + 2) {
            Err(SkipReason::CutShort)
        } else {
            Ok(())
        }
    }

    fn position(&self, lat: Field, lon: Field) -> Result<Position, BadRow> {
        let degrees = |field| match self.text(field) {
            text if is_blank(&text) => Err(SkipReason::NoCoordinates.into()),
            text => decimal(text.trim_end_matches('°'))
                .ok_or_else(|| self.bad(SkipReason::BadCoordinates, field)),
        };
        Ok(self.on_map(degrees(lat)?, degrees(lon)?)?)
    }

    fn on_map(&self, lat: f64, lon: f64) -> Result<Position, SkipReason> {
        let is_inside =
            |position: &Position| self.options.bounds.is_none_or(|map| map.contains(*position));
        match Position::new(lat, lon) {
            _ if lat == 0.0 && lon == 0.0 => Err(SkipReason::NoCoordinates),
            Ok(position) if is_inside(&position) => Ok(position),
            _ if Position::new(lon, lat).is_ok_and(|swapped| is_inside(&swapped)) => {
                Err(SkipReason::SwappedCoordinates)
            }
            Ok(_) => Err(SkipReason::OffMap),
            Err(_) => Err(SkipReason::BadCoordinates),
        }
    }

    fn request_and_start(&self) -> Result<(Timestamp, Timestamp), RowError> {
        let started_at = self.time(Field::PickupTime, None)?;
        let requested_at = self.time(Field::RequestTime, started_at)?;
        match (requested_at, started_at) {
            // Booked ahead, the car is wanted for the pickup, not for the moment of booking.
            (Some(requested_at), Some(started_at))
                if started_at.since(requested_at) <= LONGEST_WAIT =>
            {
                Ok((requested_at.min(started_at), started_at))
            }
            (_, Some(only)) | (Some(only), None) => Ok((only, only)),
            (None, None) => Err(self.bad(SkipReason::BadTime, Field::PickupTime).into()),
        }
    }

    /// `None` for an empty cell. A time of day alone is the one nearest to `near`.
    fn time(&self, field: Field, near: Option<Timestamp>) -> Result<Option<Timestamp>, RowError> {
        if is_blank(&self.text(field)) {
            return Ok(None);
        }
        let unreadable = || self.bad(SkipReason::BadTime, field);
        let says_utc = self.table.columns.name(field).to_lowercase().contains("utc");
        let utc = TimeZone::UTC;
        let zone = if says_utc { &utc } else { &self.options.time_zone };
        let instant = match self.written_time(field).ok_or_else(unreadable)? {
            (WrittenTime::Plain(clock), _) => clock.in_zone(zone),
            (WrittenTime::Styled(readings), text) => {
                match readings.iter().find(|(style, _)| Some(*style) == self.conventions.dates) {
                    Some((_, clock)) => clock.in_zone(zone),
                    None if self.options.dates.is_some() => None,
                    // A stray number among dates, such as a total, says nothing of their style.
                    None if self.conventions.dates.is_some() && decimal(&text).is_some() => None,
                    None => return Err(RowError::DateStyle { value: excerpt(&text) }),
                }
            }
            (WrittenTime::TimeOfDay(time), _) => near.and_then(|near| {
                let day = zone.to_datetime(near.into()).date();
                let days = [day.yesterday().ok()?, day, day.tomorrow().ok()?];
                (days.into_iter())
                    .filter_map(|day| WallClock::local(day.to_datetime(time)).in_zone(zone))
                    .min_by_key(|instant| instant.unix_ms().abs_diff(near.unix_ms()))
            }),
        };
        Ok(Some(instant.ok_or_else(unreadable)?))
    }

    fn duration(&self, started_at: Timestamp) -> Result<Option<Duration>, RowError> {
        let Some(field) = Field::DURATIONS.into_iter().find(|field| self.table.columns.has(*field))
        else {
            let ended_at = self.time(Field::DropoffTime, Some(started_at))?;
            return Ok(ended_at.filter(|end| *end >= started_at).map(|end| end.since(started_at)));
        };
        let text = self.text(field);
        if is_blank(&text) {
            return Ok(None);
        }
        let seconds = match (self.duration_number(field), field) {
            (Some(seconds), Field::DurationS) => seconds,
            (Some(minutes), Field::DurationMin) => minutes * 60.0,
            (Some(number), _) => {
                number * self.conventions.duration_unit_s.ok_or(RowError::DurationUnit)?
            }
            (None, _) => clock_span_s(&text)
                .or_else(|| span_with_unit_s(&text, self.decimal_mark()))
                .ok_or_else(|| self.bad(SkipReason::BadDuration, field))?,
        };
        Ok(Duration::try_from_secs_f64(seconds).ok())
    }
}

/// A request longer than this before its pickup was a booking for later.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);

/// `None` with fewer than two points.
pub(super) fn traced_trip(line: u64, trace: Vec<TracePoint>) -> Option<Trip> {
    let [first, .., last] = trace[..] else { return None };
    Some(Trip {
        line,
        requested_at: first.at,
        started_at: first.at,
        pickup: first.position,
        dropoff: last.position,
        duration: Some(last.at.since(first.at)),
        trace,
    })
}
