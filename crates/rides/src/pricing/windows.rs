//! The hours, weekdays and holidays at which a tariff has other rates.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time};
use rust_decimal::Decimal;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::is_default;

const MINUTES_A_DAY: u16 = 24 * 60;
const DAY_NAMES: [&str; 8] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holiday"];

/// Rates that are left out stay the tariff's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    pub name: String,
    /// The days on which it begins. Empty for every day.
    pub days: Vec<Day>,
    pub from: ClockTime,
    /// At or before `from`, it is on the next day.
    pub until: ClockTime,
    #[serde(skip_serializing_if = "is_default")]
    pub base: Option<Decimal>,
    #[serde(skip_serializing_if = "is_default")]
    pub per_km: Option<Decimal>,
    #[serde(skip_serializing_if = "is_default")]
    pub per_minute: Option<Decimal>,
    #[serde(skip_serializing_if = "is_default")]
    pub minimum: Option<Decimal>,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_per_minute: Option<Decimal>,
    #[serde(skip_serializing_if = "is_default")]
    pub surcharge: Option<Decimal>,
}

impl Window {
    pub(super) fn holds(&self, at: DateTime, holidays: &[Holiday]) -> bool {
        let begins_on = |date: Date| {
            self.days.is_empty() || self.days.iter().any(|day| day.includes(date, holidays))
        };
        let time = ClockTime::of(at.time());
        if self.from < self.until {
            (self.from..self.until).contains(&time) && begins_on(at.date())
        } else if time >= self.from {
            begins_on(at.date())
        } else {
            time < self.until && at.date().yesterday().is_ok_and(begins_on)
        }
    }
}

/// Minutes since midnight on the city's clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClockTime(u16);

impl ClockTime {
    fn of(time: Time) -> Self {
        Self(time.hour() as u16 * 60 + time.minute() as u16)
    }
}

impl FromStr for ClockTime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "24:00" {
            return Ok(Self(MINUTES_A_DAY));
        }
        let time = Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:00", text));
        time.map(Self::of).map_err(|_| format!("{text:?} is not a 24-hour time such as \"22:00\""))
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

/// A weekday, or any of the tariff's holidays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Day(usize);

impl Day {
    pub(super) const HOLIDAY: Self = Self(7);

    fn includes(self, date: Date, holidays: &[Holiday]) -> bool {
        match self {
            Self::HOLIDAY => holidays.iter().any(|holiday| holiday.falls_on(date)),
            Self(weekday) => date.weekday().to_monday_zero_offset() as usize == weekday,
        }
    }
}

impl FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let start = text.to_lowercase();
        let day = DAY_NAMES.iter().position(|name| start.len() >= 3 && name.starts_with(&start));
        day.map(Self).ok_or_else(|| format!("{text:?} is not a day: use mon to sun, or holiday"))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(DAY_NAMES[self.0])
    }
}

/// A date, with its year first so that no day is taken for a month.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holiday {
    date: Date,
    is_yearly: bool,
}

impl Holiday {
    fn falls_on(self, date: Date) -> bool {
        (self.date.month(), self.date.day()) == (date.month(), date.day())
            && (self.is_yearly || self.date.year() == date.year())
    }
}

impl FromStr for Holiday {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A leap year, which has every day.
        let date = text.replacen('*', "2000", 1).parse().map_err(|_| {
            format!("{text:?} is not a date: write \"2027-03-26\", or \"*-03-26\" for every year")
        })?;
        Ok(Self { date, is_yearly: text.starts_with('*') })
    }
}

impl fmt::Display for Holiday {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date.strftime(if self.is_yearly { "*-%m-%d" } else { "%F" }).fmt(formatter)
    }
}

/// Text, or one of TOML's unquoted dates and times, which come as a map around their text.
struct TextOrTomlDate;

impl<'de> Visitor<'de> for TextOrTomlDate {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("text in quotes")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<String, A::Error> {
        Ok(map.next_entry::<String, String>()?.unwrap_or_default().1)
    }
}

macro_rules! written_as_text {
    ($($name:ident),+) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(TextOrTomlDate)?.trim().parse().map_err(Error::custom)
            }
        }
    )+};
}
written_as_text!(ClockTime, Day, Holiday);
