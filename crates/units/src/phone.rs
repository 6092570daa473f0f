use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The zeros of Arabic, Persian, Devanagari, Bengali and full-width digits.
const ZEROS: [char; 5] = ['٠', '۰', '०', '০', '０'];

/// The ASCII digit for one that a local keyboard types. Any other sign stays as it is.
pub fn ascii_digit(sign: char) -> char {
    let value = |zero: &char| char::from_digit(u32::from(sign).checked_sub(u32::from(*zero))?, 10);
    ZEROS.iter().find_map(value).unwrap_or(sign)
}

/// Digits, after a `+` if it was given one. It prints in debug output without them.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Phone(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a phone number is 5 to 15 digits, after an optional +; spaces, dashes, dots and brackets may part them"
)]
pub struct InvalidPhone;

impl Phone {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Phone {
    type Err = InvalidPhone;

    fn from_str(text: &str) -> Result<Self, InvalidPhone> {
        // In +44 (0)20…, the 0 is for callers at home. Phones put direction marks around a copied number.
        let text = if text.contains('+') { text.replace("(0)", "") } else { text.to_owned() };
        let is_spacing = |sign: &char| {
            sign.is_whitespace() || "-.()‐‑–\u{200e}\u{202a}\u{202c}\u{202d}".contains(*sign)
        };
        let number: String =
            text.chars().filter(|sign| !is_spacing(sign)).map(ascii_digit).collect();
        let digits = number.strip_prefix('+').unwrap_or(&number);
        // A program that took it for a number may have added a decimal.
        let is_valid = !text.trim_end().ends_with(".0")
            && (5..=15).contains(&digits.len())
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_valid { Ok(Self(number)) } else { Err(InvalidPhone) }
    }
}

impl TryFrom<String> for Phone {
    type Error = InvalidPhone;

    fn try_from(text: String) -> Result<Self, InvalidPhone> {
        text.parse()
    }
}

impl fmt::Display for Phone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Debug for Phone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Phone(…)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_reads_the_same_however_it_is_typed() {
        for (typed, kept) in [
            ("+880 1711-000111", "+8801711000111"),
            ("০১৭১১ ০০০১১১", "01711000111"),
            ("(212) 555.0100", "2125550100"),
            ("+44 (0)20 7946 0000", "+442079460000"),
        ] {
            assert_eq!(typed.parse::<Phone>().unwrap().as_str(), kept);
        }
        for typed in [
            "",
            "1234",
            "8.80171E+12",
            "555 0100 ext 2",
            "1+2345678",
            "1711000111.0",
            "555 0100 / 555 0101",
        ] {
            assert!(typed.parse::<Phone>().is_err(), "{typed}");
        }
    }
}
