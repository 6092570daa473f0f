//! Why an offer went where it did. Stored with the ride, so it holds ids and numbers but no coordinates.

use pothik_units::{DriverId, RideId, ZoneId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    pub method: Method,
    /// How long the rider had waited.
    pub waited_s: u32,
    /// Drivers who could have had the ride, best first.
    pub candidates: Vec<RankedDriver>,
    /// Drivers nearby who could not, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// Set when the best candidate went to this other ride instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub farther_for: Option<RideId>,
    /// The queue whose order ranked the candidates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue: Option<ZoneId>,
}

impl Explanation {
    /// Records that the store found a candidate no longer free.
    pub fn note_taken(&mut self, driver: &DriverId) {
        for RankedDriver { driver, distance_m, .. } in
            self.candidates.extract_if(.., |candidate| candidate.driver == *driver)
        {
            let place = self.left_out.partition_point(|other| other.distance_m <= distance_m);
            self.left_out.insert(place, LeftOut { driver, distance_m, reason: Exclusion::Taken });
        }
        self.farther_for = self.candidates.first().and_then(|best| best.given_to.clone());
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Method {
    /// The window's requests were served oldest first.
    FirstCome,
    /// The window's requests were assigned together.
    Joint,
    /// The first driver in a zone's queue.
    Queue,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RankedDriver {
    pub driver: DriverId,
    /// In a straight line, from the car or from its drop-off.
    pub distance_m: u32,
    pub eta_s: u32,
    /// What was compared: the ETA with the city's weights, or metres when ranking by straight line.
    pub cost: u32,
    /// For a driver on a trip: how long it should still take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub free_in_s: Option<u32>,
    /// The ride that this window gave the driver to, if not this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given_to: Option<RideId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub driver: DriverId,
    pub distance_m: u32,
    pub reason: Exclusion,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Exclusion {
    /// The position is too old.
    Stale,
    TooFewSeats,
    LacksAttribute,
    /// Declined or cancelled this ride.
    Refused,
    /// Let an offer of this ride expire, and others could be asked.
    TimedOut,
    /// Has claimed a booking that this ride leaves no room for.
    BookedAhead,
    /// Chosen, but no longer free when the offer was written.
    Taken,
    /// No road leads from the car to the pickup.
    NoRoute,
    /// The ETA is beyond the longest pickup.
    TooFar,
}
