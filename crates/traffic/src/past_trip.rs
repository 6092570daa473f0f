use std::ops::RangeInclusive;
use std::time::Duration;

use pothik_geo::Position;
use pothik_units::Timestamp;

use crate::matching::TraceFix;

/// A trip with an end further than this from any road is neither learned from nor scored.
pub(crate) const NEAR_A_ROAD_M: f64 = 150.0;

/// A trip that was really driven.
#[derive(Clone, Debug, PartialEq)]
pub struct PastTrip {
    pub started_at: Timestamp,
    pub pickup: Position,
    pub dropoff: Position,
    pub duration: Option<Duration>,
    /// In time order. Empty where only the ends are known.
    pub trace: Vec<TraceFix>,
}

/// Why a trip is neither learned from nor scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unusable {
    NoDuration,
    OddDuration,
    OddSpeed,
    FarFromRoad,
    NoRoute,
}

impl PastTrip {
    pub(crate) fn duration_within(
        &self,
        range: RangeInclusive<Duration>,
    ) -> Result<Duration, Unusable> {
        let duration = self.duration.ok_or(Unusable::NoDuration)?;
        range.contains(&duration).then_some(duration).ok_or(Unusable::OddDuration)
    }
}
