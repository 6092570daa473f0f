use std::time::Duration;

use jiff::civil::DateTime;
use pothik_units::{Currency, Money, ZoneId, seconds};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Day, FareLine, FareLineKind, Holiday, Terms, Window};
use crate::named_enum;

/// Low enough that no trip on Earth overflows an `i64` of minor units.
const MAX_RATE: i64 = 100_000_000;
const MAX_LIST_LENGTH: usize = 1000;
const LONGEST_NAME_CHARS: usize = 100;

named_enum!(
    "snake_case",
    #[derive(Default)]
    Pricing {
        /// The rider pays what was quoted.
        #[default]
        Upfront,
        /// By the route that was driven, and the time that it took.
        Metered,
        /// By a sealed meter in the car.
        Taximeter,
    }
);

/// Prices in the currency's major unit, such as 2.50 dollars.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tariff {
    #[serde(default)]
    pub pricing: Pricing,
    pub base: Decimal,
    pub per_km: Decimal,
    pub per_minute: Decimal,
    pub minimum: Decimal,
    #[serde(default)]
    pub waiting_per_minute: Decimal,
    #[serde(default = "minutes::<5>", with = "seconds", rename = "free_waiting_s")]
    pub free_waiting: Duration,
    #[serde(default)]
    pub cancellation_fee: Decimal,
    /// From when the driver sets off.
    #[serde(default = "minutes::<2>", with = "seconds", rename = "free_cancellation_s")]
    pub free_cancellation: Duration,
    #[serde(default)]
    pub no_show_fee: Decimal,
    #[serde(default = "minutes::<5>", with = "seconds", rename = "no_show_after_s")]
    pub no_show_after: Duration,
    #[serde(default)]
    pub tax_percent: Decimal,
    /// Whether tax comes on top of these prices, and is not within them.
    #[serde(default)]
    pub tax_on_top: bool,
    /// The smallest coin in use.
    #[serde(default)]
    pub cash_rounding: Decimal,
    /// Of the fare without its tax.
    #[serde(default)]
    pub commission_percent: Decimal,
    #[serde(default)]
    pub commission_per_ride: Decimal,
    #[serde(default)]
    pub holidays: Vec<Holiday>,
    /// The first that holds at the pickup time applies.
    #[serde(default)]
    pub windows: Vec<Window>,
    /// The first that fits applies.
    #[serde(default)]
    pub fixed_fares: Vec<FixedFare>,
    #[serde(default)]
    pub surcharges: Vec<Surcharge>,
}

fn minutes<const COUNT: u64>() -> Duration {
    Duration::from_mins(COUNT)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedFare {
    pub from: ZoneId,
    pub to: ZoneId,
    pub amount: Decimal,
    #[serde(default)]
    pub one_way: bool,
}

named_enum!(
    "snake_case",
    #[derive(Default)]
    TripEnd {
        Pickup,
        Dropoff,
        #[default]
        Either,
    }
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Surcharge {
    pub zone: ZoneId,
    #[serde(default)]
    pub at: TripEnd,
    pub amount: Decimal,
}

/// The zones around a trip's two ends.
#[derive(Clone, Debug, Default)]
pub struct TripZones {
    pub pickup: Vec<ZoneId>,
    pub dropoff: Vec<ZoneId>,
    /// A fixed fare is for a trip with no stop on the way.
    pub is_direct: bool,
}

impl TripZones {
    fn fits(&self, fare: &FixedFare) -> bool {
        let joins = |from, to| self.pickup.contains(from) && self.dropoff.contains(to);
        self.is_direct
            && (joins(&fare.from, &fare.to) || !fare.one_way && joins(&fare.to, &fare.from))
    }

    fn incurs(&self, Surcharge { zone, at, .. }: &Surcharge) -> bool {
        *at != TripEnd::Dropoff && self.pickup.contains(zone)
            || *at != TripEnd::Pickup && self.dropoff.contains(zone)
    }
}

impl Tariff {
    /// Upfront, with no fee, tax or commission.
    pub fn plain(base: Decimal, per_km: Decimal, per_minute: Decimal, minimum: Decimal) -> Self {
        Self {
            pricing: Pricing::Upfront,
            base,
            per_km,
            per_minute,
            minimum,
            waiting_per_minute: Decimal::ZERO,
            free_waiting: minutes::<5>(),
            cancellation_fee: Decimal::ZERO,
            free_cancellation: minutes::<2>(),
            no_show_fee: Decimal::ZERO,
            no_show_after: minutes::<5>(),
            tax_percent: Decimal::ZERO,
            tax_on_top: false,
            cash_rounding: Decimal::ZERO,
            commission_percent: Decimal::ZERO,
            commission_per_ride: Decimal::ZERO,
            holidays: Vec::new(),
            windows: Vec::new(),
            fixed_fares: Vec::new(),
            surcharges: Vec::new(),
        }
    }

    /// Each zone that it names, with the key that names it.
    pub fn zones(&self) -> impl Iterator<Item = (String, &ZoneId)> {
        let fixed = self.fixed_fares.iter().enumerate().flat_map(|(index, fare)| {
            [("from", &fare.from), ("to", &fare.to)]
                .map(|(key, zone)| (format!("fixed_fares[{index}].{key}"), zone))
        });
        let surcharged = self.surcharges.iter().enumerate();
        fixed.chain(surcharged.map(|(index, it)| (format!("surcharges[{index}].zone"), &it.zone)))
    }

    /// The error starts with the key.
    pub fn validate(&self, currency: Currency) -> Result<(), String> {
        let lengths = [
            ("holidays", self.holidays.len()),
            ("windows", self.windows.len()),
            ("fixed_fares", self.fixed_fares.len()),
            ("surcharges", self.surcharges.len()),
        ];
        if let Some((key, _)) = lengths.iter().find(|(_, length)| *length > MAX_LIST_LENGTH) {
            return Err(format!("{key} is too long: give at most {MAX_LIST_LENGTH}"));
        }
        for (key, amount) in [
            ("base", self.base),
            ("per_km", self.per_km),
            ("per_minute", self.per_minute),
            ("minimum", self.minimum),
            ("waiting_per_minute", self.waiting_per_minute),
            ("cancellation_fee", self.cancellation_fee),
            ("no_show_fee", self.no_show_fee),
            ("cash_rounding", self.cash_rounding),
            ("commission_per_ride", self.commission_per_ride),
        ] {
            check_range(key, amount, MAX_RATE)?;
        }
        check_range("tax_percent", self.tax_percent, 100)?;
        check_range("commission_percent", self.commission_percent, 100)?;
        if self.cash_rounding.normalize().scale() > currency.decimals() {
            return Err(format!(
                "cash_rounding is {}, which is finer than {currency} goes",
                self.cash_rounding
            ));
        }
        for (index, window) in self.windows.iter().enumerate() {
            self.check_window(window).map_err(|problem| format!("windows[{index}].{problem}"))?;
        }
        for (index, fare) in self.fixed_fares.iter().enumerate() {
            check_range(&format!("fixed_fares[{index}].amount"), fare.amount, MAX_RATE)?;
        }
        self.surcharges.iter().enumerate().try_for_each(|(index, surcharge)| {
            check_range(&format!("surcharges[{index}].amount"), surcharge.amount, MAX_RATE)
        })
    }

    fn check_window(&self, window: &Window) -> Result<(), String> {
        if !(1..=LONGEST_NAME_CHARS).contains(&window.name.trim().chars().count()) {
            return Err(format!("name needs 1 to {LONGEST_NAME_CHARS} characters"));
        }
        if window.days.contains(&Day::HOLIDAY) && self.holidays.is_empty() {
            return Err("days has holiday, but the tariff lists no holidays".into());
        }
        let amounts = [
            ("base", window.base),
            ("per_km", window.per_km),
            ("per_minute", window.per_minute),
            ("minimum", window.minimum),
            ("waiting_per_minute", window.waiting_per_minute),
            ("surcharge", window.surcharge),
        ];
        amounts
            .into_iter()
            .try_for_each(|(key, amount)| check_range(key, amount.unwrap_or_default(), MAX_RATE))
    }

    /// What holds for a trip with this pickup time, on the city's clocks.
    pub fn terms(&self, currency: Currency, pickup_at: DateTime, zones: &TripZones) -> Terms {
        let minor = |amount| Money::saturating(amount, currency).minor_units;
        let window = self.windows.iter().find(|window| window.holds(pickup_at, &self.holidays));
        let rate = |own: Decimal, other: fn(&Window) -> Option<Decimal>| {
            window.and_then(other).unwrap_or(own)
        };
        let by_hour = window.and_then(|window| Some((window.name.clone(), window.surcharge?)));
        let by_zone = self.surcharges.iter().filter(|surcharge| zones.incurs(surcharge));
        let surcharges =
            by_hour.into_iter().chain(by_zone.map(|it| (it.zone.to_string(), it.amount)));
        let line = |(label, amount)| FareLine {
            kind: FareLineKind::Surcharge,
            minor_units: minor(amount),
            label: Some(label),
        };
        Terms {
            window: window.map(|window| window.name.clone()),
            base: rate(self.base, |window| window.base),
            per_km: rate(self.per_km, |window| window.per_km),
            per_minute: rate(self.per_minute, |window| window.per_minute),
            minimum: rate(self.minimum, |window| window.minimum),
            waiting_per_minute: rate(self.waiting_per_minute, |window| window.waiting_per_minute),
            free_waiting: self.free_waiting,
            fixed: self
                .fixed_fares
                .iter()
                .find(|fare| zones.fits(fare))
                .map(|fare| minor(fare.amount)),
            surcharges: surcharges.map(line).collect(),
            cancellation_fee: minor(self.cancellation_fee),
            free_cancellation: self.free_cancellation,
            no_show_fee: minor(self.no_show_fee),
            no_show_after: self.no_show_after,
            tax_percent: self.tax_percent,
            tax_on_top: self.tax_on_top,
            cash_rounding: minor(self.cash_rounding),
            commission_percent: self.commission_percent,
            commission_per_ride: minor(self.commission_per_ride),
        }
    }
}

fn check_range(key: &str, value: Decimal, most: i64) -> Result<(), String> {
    let is_within = (Decimal::ZERO..=Decimal::from(most)).contains(&value);
    if is_within {
        Ok(())
    } else {
        Err(format!("{key} is {value}: use an amount from 0 to {most}"))
    }
}
