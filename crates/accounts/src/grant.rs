//! What a token says about its bearer.

use pothik_units::{CityId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::secret::random_hex;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub role: Role,
    pub subject: Subject,
    pub cities: Cities,
    /// An outside issuer may leave it out; such a token cannot be revoked.
    pub sign_in: Option<SignInId>,
    pub expires_at: Timestamp,
    pub scope: Scope,
}

impl Grant {
    /// A new sign-in, for the whole API in every city.
    pub fn new(role: Role, subject: Subject, expires_at: Timestamp) -> Self {
        let sign_in = Some(SignInId(format!("s_{}", random_hex::<12>())));
        Self { role, subject, cities: Cities::All, sign_in, expires_at, scope: Scope::Api }
    }
}

/// Tokens that travel in URLs end up in logs and histories, so each opens one thing only.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Api,
    Routing,
    /// A ticket for the stream at `path`, which may stay open while the token behind it lasts.
    Stream {
        path: String,
        until: Timestamp,
    },
}

/// The id of a rider, driver, member of staff or program: they all follow one rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Subject(pothik_units::RiderId);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an id is 1 to 128 bytes, with no control characters and no space at either end")]
pub struct InvalidSubject;

impl Subject {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn as_rider(&self) -> pothik_units::RiderId {
        self.0.clone()
    }

    pub fn as_driver(&self) -> pothik_units::DriverId {
        self.as_str().parse().expect("riders' and drivers' ids follow one rule")
    }
}

impl std::str::FromStr for Subject {
    type Err = InvalidSubject;

    fn from_str(text: &str) -> Result<Self, InvalidSubject> {
        text.parse().map(Self).map_err(|_| InvalidSubject)
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl TryFrom<String> for Subject {
    type Error = InvalidSubject;

    fn try_from(text: String) -> Result<Self, InvalidSubject> {
        text.parse()
    }
}

/// Names one sign-in, and so every token and ticket that came from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SignInId(pub String);

/// Written as a list of ids, or `["*"]` for every city, present and future.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub enum Cities {
    #[default]
    All,
    Only(Vec<CityId>),
}

impl Cities {
    pub fn contains(&self, city: &CityId) -> bool {
        match self {
            Self::All => true,
            Self::Only(cities) => cities.contains(city),
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        match other {
            Self::All => *self == Self::All,
            Self::Only(cities) => cities.iter().all(|city| self.contains(city)),
        }
    }

    /// The cities in both.
    pub fn within(self, limit: &Self) -> Self {
        match self {
            Self::All => limit.clone(),
            Self::Only(cities) => {
                Self::Only(cities.into_iter().filter(|city| limit.contains(city)).collect())
            }
        }
    }
}

impl TryFrom<Vec<String>> for Cities {
    type Error = pothik_units::InvalidName;

    fn try_from(names: Vec<String>) -> Result<Self, Self::Error> {
        if names == ["*"] {
            return Ok(Self::All);
        }
        names.iter().map(|name| name.parse()).collect::<Result<_, _>>().map(Self::Only)
    }
}

impl From<Cities> for Vec<String> {
    fn from(cities: Cities) -> Self {
        match cities {
            Cities::All => vec!["*".to_owned()],
            Cities::Only(cities) => cities.iter().map(CityId::to_string).collect(),
        }
    }
}
