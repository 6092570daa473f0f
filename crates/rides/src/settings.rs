use std::time::Duration;

use pothik_units::seconds;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RideSettings {
    /// How long a quote can be booked.
    #[serde(with = "seconds", rename = "quote_lifetime_s")]
    pub quote_lifetime: Duration,
    /// How long a driver has to answer an offer.
    #[serde(with = "seconds", rename = "offer_lifetime_s")]
    pub offer_lifetime: Duration,
    /// How long a search for a driver lasts before the ride ends in `NO_DRIVER`.
    #[serde(with = "seconds", rename = "search_timeout_s")]
    pub search_timeout: Duration,
    /// How late a trip may run before the ride queued behind it goes back to matching.
    #[serde(with = "seconds", rename = "overrun_grace_s")]
    pub overrun_grace: Duration,
    /// How far a stop may be from a road where a vehicle can halt.
    pub max_snap_distance_m: f64,
}

impl Default for RideSettings {
    fn default() -> Self {
        Self {
            quote_lifetime: Duration::from_secs(120),
            offer_lifetime: Duration::from_secs(15),
            search_timeout: Duration::from_secs(120),
            overrun_grace: Duration::from_secs(120),
            max_snap_distance_m: 300.0,
        }
    }
}

impl RideSettings {
    /// The error names the key.
    pub fn validate(&self) -> Result<(), String> {
        let lifetimes = [
            ("quote_lifetime_s", self.quote_lifetime),
            ("offer_lifetime_s", self.offer_lifetime),
            ("search_timeout_s", self.search_timeout),
        ];
        if let Some((key, _)) = lifetimes.iter().find(|(_, lifetime)| lifetime.as_millis() == 0) {
            return Err(format!("{key} must be above 0"));
        }
        if !(1.0..=5000.0).contains(&self.max_snap_distance_m) {
            return Err(format!(
                "max_snap_distance_m is {}: use 1 to 5000",
                self.max_snap_distance_m
            ));
        }
        Ok(())
    }
}
