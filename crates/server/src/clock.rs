//! The server's clock, and times as people give them.

use std::ops::Range;
use std::time::Duration;

use jiff::ToSpan;
use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, TimeZone};
use pothik_units::Timestamp;
use pothik_wire::PeriodQuery;

use crate::http::{ApiError, ApiResult};

/// The server's clock, which orders every race.
pub fn now() -> Timestamp {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    #[cfg(feature = "test-clock")]
    let since_epoch = since_epoch + *TEST_CLOCK_AHEAD;
    Timestamp::default() + since_epoch
}

/// Lets a test play a day's hours in seconds.
#[cfg(feature = "test-clock")]
static TEST_CLOCK_AHEAD: std::sync::LazyLock<Duration> = std::sync::LazyLock::new(|| {
    let ahead_s =
        std::env::var("POTHIK_TEST_CLOCK_AHEAD_S").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(ahead_s.unwrap_or(0))
});

/// A time with no offset is on the city's clocks. One that they skip or show twice is refused.
pub(crate) fn read_time(field: &str, text: &str, zone: &TimeZone) -> ApiResult<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Ok(instant);
    }
    let local = text.parse::<DateTime>().ok().filter(|_| text.contains(':') && !text.contains('['));
    let local = local.ok_or_else(|| {
        ApiError::invalid(
            field,
            "write it as 2027-03-14T08:30, with an offset unless it is the city's time",
        )
    })?;
    let name = zone.iana_name().unwrap_or("the city");
    let problem = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => {
            return offset
                .to_timestamp(local)
                .map(Timestamp::from)
                .map_err(|error| ApiError::invalid(field, error));
        }
        AmbiguousOffset::Gap { .. } => format!(
            "the clocks of {name} go forward and skip {local}: give a time before or after the change"
        ),
        AmbiguousOffset::Fold { before, after } => {
            let [first, second] = [before, after].map(|offset| {
                offset.to_timestamp(local).unwrap_or_default().display_with_offset(offset)
            });
            format!(
                "the clocks of {name} go back and show {local} twice: give {first} for the first or {second} for the second"
            )
        }
    };
    Err(ApiError::invalid(field, problem))
}

/// As on the city's clocks, with the offset.
pub(crate) fn local_text(at: Timestamp, zone: &TimeZone) -> String {
    jiff::Timestamp::from(at)
        .to_zoned_datetime(zone.clone())
        .strftime("%Y-%m-%dT%H:%M:%S%:z")
        .to_string()
}

pub(crate) fn today(zone: &TimeZone) -> Date {
    zone.to_datetime(now().into()).date()
}

fn start_of(day: Date, zone: &TimeZone) -> Timestamp {
    let beyond = if day.year() > 0 { Timestamp::MAX } else { Timestamp::MIN };
    zone.to_ambiguous_timestamp(day.into()).compatible().map_or(beyond, Timestamp::from)
}

/// From midnight to midnight, be that 23 hours or 25.
pub(crate) fn day(date: Date, zone: &TimeZone) -> Range<Timestamp> {
    start_of(date, zone)..start_of(date.saturating_add(1.day()), zone)
}

/// The day's ends, and each time between them that the clocks show a multiple of `every_min` past midnight.
pub(crate) fn borders(day: Range<Timestamp>, every_min: u32, zone: &TimeZone) -> Vec<Timestamp> {
    let minutes = (1..).map(|count| day.start + Duration::from_mins(count));
    let within = minutes.take_while(|at| *at < day.end).filter(|&at| {
        let shown = zone.to_datetime(at.into());
        (shown.hour() as u32 * 60 + shown.minute() as u32).is_multiple_of(every_min)
    });
    [day.start].into_iter().chain(within).chain([day.end]).collect()
}

pub(crate) fn month(date: Date, zone: &TimeZone) -> Range<Timestamp> {
    start_of(date.first_of_month(), zone)..day(date.last_of_month(), zone).end
}

/// `None` when the query names no period.
pub(crate) fn read_period(
    query: &PeriodQuery,
    zone: &TimeZone,
) -> ApiResult<Option<Range<Timestamp>>> {
    let date = |text: &str| Date::strptime("%F", text).ok().filter(|date| date.year() >= 1000);
    let bound = |field, text: &Option<String>, open| match text {
        Some(text) => {
            date(text).map_or_else(|| read_time(field, text, zone), |date| Ok(start_of(date, zone)))
        }
        None => Ok(open),
    };
    let period = match (&query.date, &query.month, query.from.is_some() || query.until.is_some()) {
        (None, None, false) => return Ok(None),
        (Some(text), None, false) => day(
            date(text).ok_or_else(|| ApiError::invalid("date", "write it as 2027-03-14"))?,
            zone,
        ),
        (None, Some(text), false) => month(
            date(&format!("{text}-01"))
                .ok_or_else(|| ApiError::invalid("month", "write it as 2027-03"))?,
            zone,
        ),
        (None, None, true) => {
            bound("from", &query.from, Timestamp::MIN)?
                ..bound("until", &query.until, Timestamp::MAX)?
        }
        _ => return Err(ApiError::invalid("date", "give one of date, month, and from with until")),
    };
    if period.is_empty() {
        return Err(ApiError::invalid("until", "it is not included, so it must come after from"));
    }
    Ok(Some(period))
}
