use std::time::Duration;

use pothik_units::{Currency, Money, seconds};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::Receiver;

/// All that the rules need to know of a city.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub currency: Currency,
    pub rides: &'a RideSettings,
    pub payments: &'a PaymentSettings,
}

impl Settings<'_> {
    /// In minor units.
    pub fn driver_debt_limit(self) -> Option<i64> {
        self.payments
            .driver_debt_limit
            .map(|limit| Money::saturating(limit, self.currency).minor_units)
    }

    pub fn rider_debt_limit(self) -> Option<i64> {
        self.payments
            .rider_debt_limit
            .map(|limit| Money::saturating(limit, self.currency).minor_units)
    }
}

/// Amounts are in major units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PaymentSettings {
    /// A driver who owes the firm more gets no offers.
    pub driver_debt_limit: Option<Decimal>,
    /// A rider who owes more cannot book.
    pub rider_debt_limit: Option<Decimal>,
    /// Who has the money of an `external` payment that a driver records.
    pub external_goes_to: Receiver,
    /// Added to a card's hold when the fare can grow.
    pub hold_margin_percent: Decimal,
}

impl Default for PaymentSettings {
    fn default() -> Self {
        Self {
            driver_debt_limit: None,
            rider_debt_limit: None,
            external_goes_to: Receiver::Driver,
            hold_margin_percent: 20.into(),
        }
    }
}

impl PaymentSettings {
    /// The error names the key.
    pub fn validate(&self) -> Result<(), String> {
        let limits = [
            ("driver_debt_limit", self.driver_debt_limit),
            ("rider_debt_limit", self.rider_debt_limit),
        ];
        if let Some((key, _)) =
            limits.iter().find(|(_, limit)| limit.is_some_and(|it| it < Decimal::ZERO))
        {
            return Err(format!("{key} is what may be owed: use 0 or more"));
        }
        if !(Decimal::ZERO..=Decimal::ONE_THOUSAND).contains(&self.hold_margin_percent) {
            return Err(format!(
                "hold_margin_percent is {}: use 0 to 1000",
                self.hold_margin_percent
            ));
        }
        Ok(())
    }
}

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
    /// Whether every ride booked in an app needs its code to start.
    pub start_code: bool,
    /// How far ahead a ride can be booked.
    pub max_days_ahead: u32,
    /// The time to spare in releasing a ride that is booked ahead, and between it and a driver's other work.
    #[serde(with = "seconds", rename = "release_margin_s")]
    pub release_margin: Duration,
    /// In a straight line, from one ride's end to the pickup of a claimed one.
    pub transfer_speed_kmh: f64,
    /// How long a metered fare waits for fixes that have not come.
    #[serde(with = "seconds", rename = "late_fixes_wait_s")]
    pub late_fixes_wait: Duration,
}

impl Default for RideSettings {
    fn default() -> Self {
        Self {
            quote_lifetime: Duration::from_secs(120),
            offer_lifetime: Duration::from_secs(15),
            search_timeout: Duration::from_secs(120),
            overrun_grace: Duration::from_secs(120),
            max_snap_distance_m: 300.0,
            start_code: false,
            max_days_ahead: 90,
            release_margin: Duration::from_mins(5),
            transfer_speed_kmh: 15.0,
            late_fixes_wait: Duration::from_secs(15),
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
        if !(1.0..=200.0).contains(&self.transfer_speed_kmh) {
            return Err(format!("transfer_speed_kmh is {}: use 1 to 200", self.transfer_speed_kmh));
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
