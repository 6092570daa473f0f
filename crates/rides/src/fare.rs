use std::time::Duration;

use pothik_units::{Currency, Money, MoneyError};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::named_enum;

/// Low enough that no trip on Earth overflows an `i64` of minor units.
const MAX_RATE: i64 = 100_000_000;

/// Prices in the currency's major unit, such as 2.50 dollars.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tariff {
    pub base: Decimal,
    pub per_km: Decimal,
    pub per_minute: Decimal,
    pub minimum: Decimal,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} is {value}: use an amount from 0 to {MAX_RATE}")]
pub struct InvalidTariff {
    key: &'static str,
    value: Decimal,
}

/// A multiplier of the fare, in hundredths so that it is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Surge(u16);

impl Surge {
    pub const NONE: Self = Self(100);

    /// Never a discount.
    pub fn from_multiplier(multiplier: f64) -> Self {
        Self((multiplier * 100.0).round() as u16).max(Self::NONE)
    }

    pub fn multiplier(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

named_enum!(
    "snake_case",
    FareLineKind {
        Base,
        Distance,
        Time,
        /// What brings a short trip up to the minimum.
        Minimum,
        Surge,
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FareLine {
    pub kind: FareLineKind,
    pub minor_units: i64,
}

/// The total is always the sum of the lines, so the two cannot disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fare {
    pub currency: Currency,
    pub lines: Vec<FareLine>,
}

impl Fare {
    pub fn total(&self) -> Money {
        Money {
            minor_units: self.lines.iter().map(|line| line.minor_units).sum(),
            currency: self.currency,
        }
    }

    fn add(&mut self, kind: FareLineKind, major_units: Decimal) -> Result<(), MoneyError> {
        let Money { minor_units, .. } = Money::from_major_units(major_units, self.currency)?;
        self.lines.push(FareLine { kind, minor_units });
        Ok(())
    }
}

impl Tariff {
    pub fn validate(&self) -> Result<(), InvalidTariff> {
        [
            ("base", self.base),
            ("per_km", self.per_km),
            ("per_minute", self.per_minute),
            ("minimum", self.minimum),
        ]
        .into_iter()
        .find(|(_, value)| !(Decimal::ZERO..=Decimal::from(MAX_RATE)).contains(value))
        .map_or(Ok(()), |(key, value)| Err(InvalidTariff { key, value }))
    }

    /// Prices whole metres and seconds, so that a rider can redo the sum from the quote.
    pub fn fare(
        &self,
        currency: Currency,
        distance_m: u32,
        duration: Duration,
        surge: Surge,
    ) -> Result<Fare, MoneyError> {
        let mut fare = Fare { currency, lines: Vec::new() };
        fare.add(FareLineKind::Base, self.base)?;
        fare.add(FareLineKind::Distance, self.per_km * Decimal::new(distance_m.into(), 3))?;
        fare.add(
            FareLineKind::Time,
            self.per_minute * Decimal::from(duration.as_secs()) / Decimal::from(60),
        )?;
        let shortfall = self.minimum - fare.total().major_units();
        if shortfall > Decimal::ZERO {
            fare.add(FareLineKind::Minimum, shortfall)?;
        }
        if surge > Surge::NONE {
            let extra = Decimal::new((surge.0 - Surge::NONE.0).into(), 2);
            fare.add(FareLineKind::Surge, fare.total().major_units() * extra)?;
        }
        Ok(fare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amounts(
        tariff: [&str; 4],
        currency: &str,
        distance_m: u32,
        duration_s: u64,
        surge: f64,
    ) -> Vec<i64> {
        let [base, per_km, per_minute, minimum] = tariff.map(|amount| amount.parse().unwrap());
        let fare = Tariff { base, per_km, per_minute, minimum }
            .fare(
                currency.parse().unwrap(),
                distance_m,
                Duration::from_secs(duration_s),
                Surge::from_multiplier(surge),
            )
            .unwrap();
        fare.lines.iter().map(|line| line.minor_units).chain([fare.total().minor_units]).collect()
    }

    #[test]
    fn a_fare_is_base_distance_and_time() {
        assert_eq!(
            amounts(["40", "18", "3", "120"], "BDT", 6_250, 1_230, 1.0),
            [4000, 11250, 6150, 21400]
        );
    }

    #[test]
    fn a_short_trip_is_topped_up_before_surge() {
        assert_eq!(
            amounts(["40", "18", "3", "120"], "BDT", 500, 60, 1.5),
            [4000, 900, 300, 6800, 6000, 18000]
        );
    }

    #[test]
    fn lines_round_in_the_currencys_own_decimals() {
        assert_eq!(
            amounts(["500", "400.5", "40", "0"], "JPY", 3_000, 447, 1.0),
            [500, 1202, 298, 2000]
        );
        assert_eq!(
            amounts(["0.35", "0.125", "0.02", "0"], "KWD", 4_004, 500, 1.0),
            [350, 501, 167, 1018]
        );
    }

    #[test]
    fn a_negative_rate_is_named() {
        let tariff =
            Tariff { base: 1.into(), per_km: (-2).into(), per_minute: 0.into(), minimum: 0.into() };
        assert!(tariff.validate().unwrap_err().to_string().starts_with("per_km is -2"));
    }
}
