use pothik_units::{Currency, Money};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::{is_default, named_enum};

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

    /// The share of the fare that it adds.
    pub(super) fn extra(self) -> Decimal {
        Decimal::new(self.0.saturating_sub(Self::NONE.0).into(), 2)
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
        /// A zone-to-zone fare, in place of all the above.
        Fixed,
        Surcharge,
        Waiting,
        /// What the driver read off a sealed meter.
        Taximeter,
        CancellationFee,
        NoShowFee,
        /// Only where tax comes on top of the prices.
        Tax,
        Rounding,
    }
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FareLine {
    pub kind: FareLineKind,
    pub minor_units: i64,
    /// The zone or window behind a surcharge.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
}

/// The total is always the sum of the lines, so the two cannot disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fare {
    pub currency: Currency,
    pub lines: Vec<FareLine>,
    /// The part of the total that is tax, whether or not it has a line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tax: i64,
}

impl Fare {
    pub(super) fn empty(currency: Currency) -> Self {
        Self { currency, lines: Vec::new(), tax: 0 }
    }

    pub fn total(&self) -> Money {
        Money {
            minor_units: self.lines.iter().map(|line| line.minor_units).sum(),
            currency: self.currency,
        }
    }

    pub(super) fn add(&mut self, kind: FareLineKind, minor_units: i64) {
        self.lines.push(FareLine { kind, minor_units, label: None });
    }

    pub(super) fn add_unless_zero(&mut self, kind: FareLineKind, minor_units: i64) {
        if minor_units != 0 {
            self.add(kind, minor_units);
        }
    }

    /// To the nearest multiple of `step`, halves up, but never below the tax in it.
    pub fn rounded_to(mut self, step: i64) -> Self {
        if step > 1 {
            let total = self.total().minor_units;
            let nearest = (total + step / 2) / step * step;
            let rounded = if nearest < self.tax { nearest + step } else { nearest };
            self.add_unless_zero(FareLineKind::Rounding, rounded - total);
        }
        self
    }
}
