//! What a tariff comes to for one trip. A ride keeps its terms, so no later tariff changes its bill.

use std::sync::Arc;
use std::time::Duration;

use pothik_units::{Currency, Money, Timestamp, seconds};
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};

use super::{Fare, FareLine, FareLineKind, Pricing, Surge};
use crate::is_default;

/// The shortest and longest that a metered trip is expected to be: shares of its distance and time.
const LIKELY_RANGE: [(f64, f64); 2] = [(0.95, 0.8), (1.15, 1.5)];

/// Rates are in major units, and whole amounts in minor ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    #[serde(skip_serializing_if = "is_default")]
    pub window: Option<String>,
    pub base: Decimal,
    pub per_km: Decimal,
    pub per_minute: Decimal,
    pub minimum: Decimal,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_per_minute: Decimal,
    #[serde(with = "seconds", rename = "free_waiting_s")]
    pub free_waiting: Duration,
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub surcharges: Vec<FareLine>,
    #[serde(skip_serializing_if = "is_default")]
    pub cancellation_fee: i64,
    #[serde(with = "seconds", rename = "free_cancellation_s")]
    pub free_cancellation: Duration,
    #[serde(skip_serializing_if = "is_default")]
    pub no_show_fee: i64,
    #[serde(with = "seconds", rename = "no_show_after_s")]
    pub no_show_after: Duration,
    #[serde(skip_serializing_if = "is_default")]
    pub tax_percent: Decimal,
    #[serde(skip_serializing_if = "is_default")]
    pub tax_on_top: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub cash_rounding: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub commission_percent: Decimal,
    #[serde(skip_serializing_if = "is_default")]
    pub commission_per_ride: i64,
}

/// `amount` × `part` ÷ `whole`, with halves rounded away from zero.
pub(crate) fn share_of(amount: i64, part: Decimal, whole: Decimal) -> i64 {
    let exact = part.checked_div(whole).unwrap_or_default() * Decimal::from(amount);
    // Dividing first keeps it in range, and leaves a true half a hair short.
    let rounded =
        exact.round_dp(8).round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero);
    rounded.to_i64().unwrap_or(amount)
}

impl Terms {
    fn with_tax(&self, mut fare: Fare, is_on_top: bool) -> Fare {
        let (total, rate) = (fare.total().minor_units, self.tax_percent);
        let whole = if is_on_top { Decimal::ONE_HUNDRED } else { Decimal::ONE_HUNDRED + rate };
        fare.tax = share_of(total, rate, whole);
        if is_on_top {
            fare.add_unless_zero(FareLineKind::Tax, fare.tax);
        }
        fare
    }

    /// Prices whole metres and seconds, so that a rider can redo the sum from the receipt.
    fn fare(
        &self,
        currency: Currency,
        (distance_m, duration): (u32, Duration),
        surge: Surge,
        waited: Duration,
    ) -> Fare {
        let minor = |amount| Money::saturating(amount, currency).minor_units;
        let by_time = |rate: Decimal, span: Duration| {
            minor(rate * Decimal::from(span.as_secs()) / Decimal::from(60))
        };
        let mut fare = Fare::empty(currency);
        if let Some(fixed) = self.fixed {
            fare.add(FareLineKind::Fixed, fixed);
        } else {
            fare.add(FareLineKind::Base, minor(self.base));
            fare.add(
                FareLineKind::Distance,
                minor(self.per_km * Decimal::new(distance_m.into(), 3)),
            );
            fare.add(FareLineKind::Time, by_time(self.per_minute, duration));
            let shortfall = minor(self.minimum) - fare.total().minor_units;
            fare.add_unless_zero(FareLineKind::Minimum, shortfall.max(0));
            fare.add_unless_zero(
                FareLineKind::Surge,
                minor(fare.total().major_units() * surge.extra()),
            );
        }
        fare.lines.extend_from_slice(&self.surcharges);
        let charged_wait = waited.saturating_sub(self.free_waiting);
        fare.add_unless_zero(FareLineKind::Waiting, by_time(self.waiting_per_minute, charged_wait));
        self.with_tax(fare, self.tax_on_top)
    }

    /// What the firm keeps of a fare.
    pub fn commission(&self, fare: &Fare) -> i64 {
        let untaxed = fare.total().minor_units - fare.tax;
        let share = share_of(untaxed, self.commission_percent, Decimal::ONE_HUNDRED);
        (share + self.commission_per_ride).min(untaxed)
    }
}

/// A quoted fare and what it was worked out from. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub pricing: Pricing,
    /// Only an estimate, unless the pricing is upfront.
    pub fare: Fare,
    pub surge: Surge,
    pub tariff_version: u32,
    /// The moment whose rates it has.
    pub rated_at: Timestamp,
    pub terms: Arc<Terms>,
    pub distance_m: u32,
    #[serde(with = "seconds", rename = "duration_s")]
    pub duration: Duration,
}

impl Price {
    /// A fixed fare is upfront whatever the tariff's pricing. Neither it nor a sealed meter surges.
    pub fn new(
        currency: Currency,
        (tariff_version, pricing): (u32, Pricing),
        (rated_at, terms): (Timestamp, Terms),
        (distance_m, duration): (u32, Duration),
        surge: Surge,
    ) -> Self {
        let can_surge = terms.fixed.is_none() && pricing != Pricing::Taximeter;
        let surge = if can_surge { surge } else { Surge::NONE };
        Self {
            pricing: if terms.fixed.is_some() { Pricing::Upfront } else { pricing },
            fare: terms.fare(currency, (distance_m, duration), surge, Duration::ZERO),
            surge,
            tariff_version,
            rated_at,
            terms: Arc::new(terms),
            distance_m,
            duration,
        }
    }

    pub fn currency(&self) -> Currency {
        self.fare.currency
    }

    /// The least and the most that the trip is likely to cost.
    pub fn range(&self) -> [i64; 2] {
        LIKELY_RANGE.map(|(distance, time)| {
            if self.pricing == Pricing::Upfront {
                return self.fare.total().minor_units;
            }
            let distance_m = (f64::from(self.distance_m) * distance) as u32;
            self.fare_for(distance_m, self.duration.mul_f64(time), Duration::ZERO)
                .total()
                .minor_units
        })
    }

    pub fn fare_for(&self, distance_m: u32, duration: Duration, waited: Duration) -> Fare {
        self.terms.fare(self.currency(), (distance_m, duration), self.surge, waited)
    }

    /// A sealed meter shows all that is due, tax included.
    pub fn taximeter_fare(&self, reading: i64) -> Fare {
        let mut fare = Fare::empty(self.currency());
        fare.add(FareLineKind::Taximeter, reading);
        self.terms.with_tax(fare, false)
    }

    pub fn cancellation_fee(&self) -> Option<Fare> {
        self.fee(FareLineKind::CancellationFee, self.terms.cancellation_fee)
    }

    pub fn no_show_fee(&self) -> Option<Fare> {
        self.fee(FareLineKind::NoShowFee, self.terms.no_show_fee)
    }

    fn fee(&self, kind: FareLineKind, amount: i64) -> Option<Fare> {
        let mut fare = Fare::empty(self.currency());
        fare.add(kind, amount);
        (amount > 0).then(|| self.terms.with_tax(fare, self.terms.tax_on_top))
    }
}
