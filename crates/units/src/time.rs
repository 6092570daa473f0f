use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant, to the millisecond, within the years 1 to 9998. Written as RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Timestamp(i64);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an RFC 3339 time such as 2026-03-01T08:30:00Z")]
pub struct InvalidTimestamp(String);

impl Timestamp {
    pub const MIN: Self = Self(-62_135_596_800_000);
    pub const MAX: Self = Self(253_370_764_799_999);

    /// Saturates, so no client's clock can overflow later arithmetic.
    pub const fn from_unix_ms(unix_ms: i64) -> Self {
        if unix_ms < Self::MIN.0 {
            Self::MIN
        } else if unix_ms > Self::MAX.0 {
            Self::MAX
        } else {
            Self(unix_ms)
        }
    }

    pub fn from_unix_s(unix_s: f64) -> Self {
        Self::from_unix_ms((unix_s * 1000.0).round() as i64)
    }

    pub const fn unix_ms(self) -> i64 {
        self.0
    }

    pub fn unix_s(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Zero when `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0) as u64)
    }
}

fn whole_ms(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_unix_ms(self.0.saturating_add(whole_ms(span)))
    }
}

impl AddAssign<Duration> for Timestamp {
    fn add_assign(&mut self, span: Duration) {
        *self = *self + span;
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_unix_ms(self.0.saturating_sub(whole_ms(span)))
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(instant: jiff::Timestamp) -> Self {
        Self::from_unix_ms(instant.as_millisecond())
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(instant: Timestamp) -> Self {
        Self::from_millisecond(instant.0).expect("a Timestamp's range lies within jiff's")
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from(*self).fmt(formatter)
    }
}

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, InvalidTimestamp> {
        text.parse::<jiff::Timestamp>()
            .map(Self::from)
            .map_err(|_| InvalidTimestamp(text.chars().take(80).collect()))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// For `#[serde(with = "seconds", rename = "…_s")]`: a `Duration` written as a number of seconds.
pub mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(span: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(span.as_secs_f64())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        const TEN_YEARS_S: f64 = 3.2e8;
        let span_s = f64::deserialize(deserializer)?;
        if (0.0..=TEN_YEARS_S).contains(&span_s) {
            Ok(Duration::from_secs_f64(span_s))
        } else {
            Err(serde::de::Error::custom(format!(
                "{span_s} is not a number of seconds from 0 to ten years"
            )))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_rfc_3339() {
        let instant: Timestamp = "2026-03-01T14:30:00.25+06:00".parse().unwrap();
        assert_eq!(instant.to_string(), "2026-03-01T08:30:00.25Z");
        assert!("2026-03-01 14:30".parse::<Timestamp>().is_err());
    }

    #[test]
    fn absurd_clocks_saturate() {
        assert_eq!(
            (Timestamp::from_unix_s(1e300) + Duration::MAX).to_string(),
            "9998-12-31T23:59:59.999Z"
        );
        assert_eq!(
            (Timestamp::from_unix_s(-1e300) - Duration::MAX).to_string(),
            "0001-01-01T00:00:00Z"
        );
        assert_eq!(Timestamp::MIN.since(Timestamp::MAX), Duration::ZERO);
    }
}
