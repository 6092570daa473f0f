//! Ids that operators choose.

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{value:?} is not a valid {kind}: {rule}")]
pub struct InvalidName {
    kind: &'static str,
    value: String,
    rule: &'static str,
}

impl InvalidName {
    pub(crate) fn new(kind: &'static str, value: &str, rule: &'static str) -> Self {
        Self { kind, value: value.chars().take(80).collect(), rule }
    }
}

/// Declares a string newtype that only holds text which `$is_valid` accepts.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $kind:literal, $is_valid:expr, $rule:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
        pub struct $name(SmolStr);

        impl $name {
            pub fn new(text: &str) -> Result<Self, InvalidName> {
                if $is_valid(text) { Ok(Self(text.into())) } else { Err(InvalidName::new($kind, text, $rule)) }
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                Self::new(text)
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::new(&SmolStr::deserialize(deserializer)?).map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use checked_text;

const SLUG_RULE: &str =
    "use 1 to 32 lower-case letters, digits, `-` or `_`, starting with a letter or digit";
const SUBJECT_RULE: &str =
    "use 1 to 128 bytes, with no control characters and no space at either end";

/// Safe in a file name, a URL path and a Kafka topic.
pub(crate) fn is_slug(text: &str) -> bool {
    (1..=32).contains(&text.len())
        && !text.starts_with(['-', '_'])
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

/// Wide enough for the `sub` of any identity provider.
fn is_subject(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.trim() == text && !text.contains(char::is_control)
}

checked_text!(CityId, "city id", is_slug, SLUG_RULE);
checked_text!(
    /// A kind of vehicle that riders can ask for, such as `car`.
    VehicleClass, "vehicle class", is_slug, SLUG_RULE
);
checked_text!(
    /// Something that a ride may need of a vehicle, such as `wheelchair`.
    Attribute, "attribute", is_slug, SLUG_RULE
);
checked_text!(CompanyId, "account id", is_slug, SLUG_RULE);
checked_text!(DriverId, "driver id", is_subject, SUBJECT_RULE);
checked_text!(RiderId, "rider id", is_subject, SUBJECT_RULE);
checked_text!(VehicleId, "vehicle id", is_subject, SUBJECT_RULE);
checked_text!(ZoneId, "zone id", is_subject, SUBJECT_RULE);

impl VehicleClass {
    pub const CAR: Self = Self(SmolStr::new_inline("car"));
    pub const BIKE: Self = Self(SmolStr::new_inline("bike"));
    pub const CNG: Self = Self(SmolStr::new_inline("cng"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_city_id_cannot_leave_its_folder() {
        for text in ["", "../x", "a/b", "a.b", "Dhaka", "-x", &"x".repeat(33)] {
            assert!(CityId::new(text).is_err(), "{text}");
        }
        assert_eq!(CityId::new("new_york-2").unwrap().as_str(), "new_york-2");
    }

    #[test]
    fn a_rider_id_takes_what_identity_providers_issue() {
        assert!(RiderId::new("auth0|5f7c8ec7c33c6c004bbafe82").is_ok());
        assert!(RiderId::new("line\nbreak").is_err());
        assert!(RiderId::new(" padded").is_err());
    }
}
