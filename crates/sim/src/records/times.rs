//! Dates and times as people write them.

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use pothik_units::Timestamp;
use regex_lite::Regex;

use super::numbers::decimal;

/// The value of `--dates`: how to read the spellings that have several meanings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum DateStyle {
    Dmy,
    Mdy,
    Ymd,
    /// A spreadsheet's days since 1899-12-30.
    Serial,
    /// Seconds since the first midnight.
    Seconds,
}

impl DateStyle {
    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Dmy => "day first",
            Self::Mdy => "month first",
            Self::Ymd => "year first",
            Self::Serial => "a spreadsheet's day number",
            Self::Seconds => "seconds since midnight",
        }
    }
}

impl std::str::FromStr for DateStyle {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut styles = <Self as strum::VariantArray>::VARIANTS.iter().copied();
        let style = styles.find(|style| style.to_string().eq_ignore_ascii_case(text));
        style.ok_or("use dmy, mdy, ymd, serial or seconds")
    }
}

/// Files that count seconds start on a Monday.
const FIRST_MIDNIGHT: DateTime = date(2024, 1, 1).at(0, 0, 0, 0);
const SERIAL_DAY_ZERO: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
/// The years 2000 to 2049.
const SERIAL_DAYS: std::ops::Range<f64> = 36_526.0..54_789.0;
/// Systems write 1900 or 1970 for "unknown".
const YEARS: std::ops::Range<i16> = 1990..2100;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) (?: ^ | [\s,T_] )
          (?<hour> \d{1,2} ) (?: : (?<minute> \d\d ) (?: : (?<second> \d\d (?: [.,]\d+ )? ) )?
                               | \. (?<dot_minute> \d\d ) \. (?<dot_second> \d\d (?: [.,]\d+ )? ) \b )
          (?: \s* (?<half> [ap] ) \.? m \b \.? )?
          (?: \s* (?<utc> Z | UTC | GMT ) \b )?
          (?: \s* (?<sign> [+-] ) (?<offset_hour> \d\d? ) :? (?<offset_minute> \d\d )? (?: \s | $ ) )?",
    )
    .expect("the pattern is valid")
});

/// A cell's time, before the file's date style and zone are applied.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum WrittenTime {
    Plain(WallClock),
    /// What it would mean in each style that it fits.
    Styled(Vec<(DateStyle, WallClock)>),
    TimeOfDay(Time),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WallClock {
    civil: DateTime,
    offset: Option<Offset>,
}

impl WallClock {
    pub(super) fn local(civil: DateTime) -> Self {
        Self { civil, offset: None }
    }

    /// A local time that a clock change repeats is the earlier one; one that it skips moves on.
    pub(super) fn in_zone(self, zone: &TimeZone) -> Option<Timestamp> {
        let instant = match self.offset {
            Some(offset) => offset.to_timestamp(self.civil),
            None => zone.to_timestamp(self.civil),
        };
        instant.ok().filter(|_| YEARS.contains(&self.civil.year())).map(Timestamp::from)
    }
}

pub(super) fn parse(text: &str) -> Option<WrittenTime> {
    if let Some(number) = decimal(text) {
        return from_number(number);
    }
    if let Ok(pieces) = Pieces::parse(text) {
        let civil = pieces.date().to_datetime(pieces.time()?);
        return Some(WrittenTime::Plain(WallClock { civil, offset: pieces.to_numeric_offset() }));
    }
    spelled_out(&text.replace(['\u{a0}', '\u{202f}'], " "))
}

fn from_number(number: f64) -> Option<WrittenTime> {
    let after = |start: DateTime, seconds: f64| {
        start.checked_add(SignedDuration::from_millis((seconds * 1000.0).round() as i64)).ok()
    };
    if (0.0..1e8).contains(&number) {
        let mut readings = vec![(DateStyle::Seconds, after(FIRST_MIDNIGHT, number)?)];
        if SERIAL_DAYS.contains(&number) {
            readings
                .push((DateStyle::Serial, after(SERIAL_DAY_ZERO, (number * 86_400.0).round())?));
        }
        let readings = readings.into_iter().map(|(style, civil)| (style, WallClock::local(civil)));
        return Some(WrittenTime::Styled(readings.collect()));
    }
    // Within `YEARS`, the units of Unix time and 20260301083000 are told apart by size alone.
    let is_recent = |civil: &DateTime| YEARS.contains(&civil.year());
    let unix = [1.0, 1e3, 1e6, 1e9].into_iter().find_map(|per_second| {
        after(date(1970, 1, 1).at(0, 0, 0, 0), number / per_second).filter(is_recent)
    });
    Some(WrittenTime::Plain(match unix {
        Some(civil) => WallClock { civil, offset: Some(Offset::UTC) },
        None if (1e11..1e14).contains(&number) => {
            WallClock::local(DateTime::strptime("%Y%m%d%H%M%S", format!("{number:0<14}")).ok()?)
        }
        None => return None,
    }))
}

fn spelled_out(text: &str) -> Option<WrittenTime> {
    // The last, since a date with dots can look like a clock.
    let clock = CLOCK.captures_iter(text).last()?;
    let part = |name| clock.name(name).map(|found| found.as_str());
    let whole = |name| part(name).and_then(|digits| digits.parse::<i8>().ok());
    let hour = match (whole("hour")?, part("half")) {
        (hour, None) => hour,
        (hour @ 0..=12, Some(half)) => {
            hour % 12 + if half.eq_ignore_ascii_case("p") { 12 } else { 0 }
        }
        _ => return None,
    };
    let second = part("second").or(part("dot_second")).and_then(decimal).unwrap_or(0.0);
    let minute = whole("minute").or(whole("dot_minute"))?;
    let time = Time::new(hour, minute, second as i8, (second.fract() * 1e9) as i32).ok()?;
    let offset = match part("sign") {
        Some(sign) => {
            let minutes = i32::from(whole("offset_hour")?) * 60
                + i32::from(whole("offset_minute").unwrap_or(0));
            Some(
                Offset::from_seconds(if sign == "-" { -60 * minutes } else { 60 * minutes })
                    .ok()?,
            )
        }
        None => part("utc").map(|_| Offset::UTC),
    };
    let span = clock.get(0)?.range();
    let day = format!("{} {}", &text[..span.start], &text[span.end..]).to_lowercase();
    if day.trim().is_empty() {
        return offset.is_none().then_some(WrittenTime::TimeOfDay(time));
    }
    let at = |day: Date| WallClock { civil: day.to_datetime(time), offset };
    let readings: Vec<_> = dates(&day)?.into_iter().map(|(style, day)| (style, at(day))).collect();
    let is_plain = day.contains(char::is_alphabetic) || readings.first()?.0 == DateStyle::Ymd;
    Some(match readings[..] {
        [(_, only)] if is_plain => WrittenTime::Plain(only),
        [(_, one), (_, other)] if one == other => WrittenTime::Plain(one),
        _ => WrittenTime::Styled(readings),
    })
}

/// A weekday, a zone such as EST, or a small word of an English date.
fn is_filler(word: &str) -> bool {
    let is_zone =
        (3..=4).contains(&word.len()) && word.ends_with('t') && !["oct", "sept"].contains(&word);
    is_zone
        || ["", "st", "nd", "rd", "th", "at", "of", "the", "utc"].contains(&word)
        || ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().any(|day| word.starts_with(day))
}

/// Every date that the lower-case text could be.
fn dates(text: &str) -> Option<Vec<(DateStyle, Date)>> {
    let words = || text.split(|letter: char| !letter.is_ascii_alphabetic());
    let month_of = |word: &str| MONTHS.iter().position(|name| word.starts_with(name));
    let named_month = words().find_map(month_of).map(|index| (index + 1).to_string());
    // Among other languages' words, "mar" may well be a Tuesday.
    if named_month.is_some() && words().filter(|word| !is_filler(word)).count() > 1 {
        return None;
    }
    let numbers: Vec<_> = text
        .split(|letter: char| !letter.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .collect();
    let orders = match (named_month.as_deref(), &numbers[..]) {
        (Some(month), &[first, last]) if first.len() == 4 => {
            vec![(DateStyle::Ymd, [first, month, last])]
        }
        (Some(month), &[first, last]) => vec![(DateStyle::Dmy, [last, month, first])],
        (None, &[packed]) if packed.len() == 8 => {
            vec![(DateStyle::Ymd, [&packed[..4], &packed[4..6], &packed[6..]])]
        }
        (None, &[first, middle, last]) => vec![
            (DateStyle::Dmy, [last, middle, first]),
            (DateStyle::Mdy, [last, first, middle]),
            (DateStyle::Ymd, [first, middle, last]),
        ],
        _ => return None,
    };
    let to_date = |[year, month, day]: [&str; 3]| {
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return None,
        };
        Date::new(century + year.parse::<i16>().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
    };
    // No country writes the month first with dots.
    let is_written = |style: DateStyle| style != DateStyle::Mdy || !text.contains('.');
    let readings = orders.into_iter().filter(|(style, _)| is_written(*style));
    Some(readings.filter_map(|(style, parts)| Some((style, to_date(parts)?))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_the_same_instant() {
        let zone = TimeZone::get("America/New_York").unwrap();
        for text in [
            "2015-12-31 20:05:00",
            "2015-12-31T20:05",
            "2016-01-01T01:05:00.000Z",
            "01/01/2016 01:05:00 UTC",
            "2016-01-01 07:05:00 +0600",
            "2015-12-31 20:05:00-05",
            "2015/12/31 20:05:00",
            "12/31/2015 08:05:00 PM",
            "12/31/15 8:05\u{202f}p.m.",
            "31.12.2015, 20:05",
            "20:05 31-12-2015",
            "31-DEC-15 08.05.00.000000 PM",
            "December 31st, 2015 at 8:05pm",
            "Thu Dec 31 20:05:00 EST 2015",
            "Fri, 01 Jan 2016 01:05:00 GMT",
            "20151231200500",
            "201512312005",
            "20151231 20:05",
            "1451610300",
            "1451610300000",
            "1.4516103e18",
        ] {
            let clock = match parse(text) {
                Some(WrittenTime::Plain(clock)) => clock,
                Some(WrittenTime::Styled(readings)) if readings.len() == 1 => readings[0].1,
                other => panic!("{text}: {other:?}"),
            };
            assert_eq!(clock.in_zone(&zone).unwrap().to_string(), "2016-01-01T01:05:00Z", "{text}");
        }
    }

    #[test]
    fn what_is_not_a_date_and_time_is_refused() {
        for text in [
            "2015-12-31",
            "31.12.2015",
            "2015-02-30 08:00",
            "1/1/2015 13:00 PM",
            "-5",
            "x",
            "martes, 1 de diciembre de 2015 08:00",
            "mar 1 oct 2015 08:00",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
