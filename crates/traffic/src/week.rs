//! The time of week, as finely as usual speeds follow it.

use jiff::tz::TimeZone;
use pothik_units::Timestamp;

/// A quarter of an hour of the week on the city's clocks, counted from Monday 00:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u16);

impl Slot {
    const PER_HOUR: u16 = 4;

    pub fn at(instant: Timestamp, zone: &TimeZone) -> Self {
        let local = zone.to_datetime(instant.into());
        let hour = local.weekday().to_monday_zero_offset() as u16 * 24 + local.hour() as u16;
        Self(hour * Self::PER_HOUR + local.minute() as u16 * Self::PER_HOUR / 60)
    }

    /// Of its middle.
    pub(crate) fn hours_into_week(self) -> f32 {
        (f32::from(self.0) + 0.5) / f32::from(Self::PER_HOUR)
    }

    /// Monday is 0.
    pub(crate) fn weekday(self) -> u16 {
        self.0 / Self::PER_HOUR / 24
    }

    pub(crate) fn hour_of_day(self) -> u16 {
        self.0 / Self::PER_HOUR % 24
    }
}
