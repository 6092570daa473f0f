use std::fmt;
use std::str::FromStr;

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MoneyError {
    #[error("{0:?} is not an ISO 4217 currency code such as USD or BDT")]
    UnknownCurrency(String),
    #[error("the amount {0} is too large")]
    TooLarge(Decimal),
}

/// An ISO 4217 currency that has a minor unit, which rules out gold and test codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Currency(iso_currency::Currency);

impl Currency {
    pub fn code(self) -> &'static str {
        self.0.code()
    }

    /// 2 for USD, 0 for JPY, 3 for KWD.
    pub fn decimals(self) -> u32 {
        self.0.exponent().map_or(0, u32::from)
    }
}

impl FromStr for Currency {
    type Err = MoneyError;

    fn from_str(code: &str) -> Result<Self, MoneyError> {
        iso_currency::Currency::from_code(&code.trim().to_ascii_uppercase())
            .filter(|currency| currency.exponent().is_some())
            .map(Self)
            .ok_or_else(|| MoneyError::UnknownCurrency(code.to_owned()))
    }
}

impl TryFrom<String> for Currency {
    type Error = MoneyError;

    fn try_from(code: String) -> Result<Self, MoneyError> {
        code.parse()
    }
}

impl From<Currency> for String {
    fn from(currency: Currency) -> Self {
        currency.code().to_owned()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.code())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Money {
    pub minor_units: i64,
    pub currency: Currency,
}

impl Money {
    /// Rounds half away from zero, as a taximeter does.
    pub fn from_major_units(amount: Decimal, currency: Currency) -> Result<Self, MoneyError> {
        amount
            .checked_mul(Decimal::from(10_i64.pow(currency.decimals())))
            .and_then(|minor| {
                minor.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero).to_i64()
            })
            .map(|minor_units| Self { minor_units, currency })
            .ok_or(MoneyError::TooLarge(amount))
    }

    /// Stops far enough below the largest `i64` that a bill's lines can still be summed.
    pub fn saturating(amount: Decimal, currency: Currency) -> Self {
        const MOST: i64 = 1 << 50;
        let minor_units =
            Self::from_major_units(amount, currency).map_or(MOST, |it| it.minor_units.min(MOST));
        Self { minor_units, currency }
    }

    pub fn major_units(self) -> Decimal {
        Decimal::new(self.minor_units, self.currency.decimals())
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.major_units(), self.currency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_currency_rounds_in_its_own_decimals() {
        let amount = Decimal::new(20_005_005, 4);
        for (code, minor_units, text) in [
            ("JPY", 2001, "2001 JPY"),
            ("usd", 200_050, "2000.50 USD"),
            ("KWD", 2_000_501, "2000.501 KWD"),
        ] {
            let money = Money::from_major_units(amount, code.parse().unwrap()).unwrap();
            assert_eq!((money.minor_units, money.to_string().as_str()), (minor_units, text));
        }
        assert!("XAU".parse::<Currency>().is_err());
    }
}
