//! What joins several nodes, and what tells one node from another.

use std::fmt;
use std::time::Duration;

use pothik_units::{CityId, seconds};
use serde::Deserialize;

use super::Config;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedisSettings {
    pub url: Option<String>,
    pub key_prefix: String,
}

impl Default for RedisSettings {
    fn default() -> Self {
        Self { url: None, key_prefix: "pothik".into() }
    }
}

/// Leaves out the URL, which may hold a password.
impl fmt::Debug for RedisSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RedisSettings").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeSettings {
    /// The cities that it indexes and may dispatch; all, when `None`. For the rest it is a gateway.
    pub cities: Option<Vec<CityId>>,
    /// How long a silent dispatcher keeps its city.
    #[serde(with = "seconds", rename = "lease_s")]
    pub lease: Duration,
    /// From SIGTERM until it stops listening. A node on SQLite has nobody to hand over to, and does not wait.
    #[serde(with = "seconds", rename = "drain_s")]
    pub drain: Duration,
    /// Serves `/metrics` there with no token.
    pub metrics_listen: Option<String>,
}

impl Default for NodeSettings {
    fn default() -> Self {
        Self {
            cities: None,
            lease: Duration::from_secs(5),
            drain: Duration::from_secs(10),
            metrics_listen: None,
        }
    }
}

/// A URL, with the name under which the operator gave it.
pub(crate) struct GivenUrl {
    pub(crate) setting: &'static str,
    pub(crate) url: String,
}

fn given(variable: &'static str, key: &'static str, in_file: Option<&str>) -> Option<GivenUrl> {
    match std::env::var_os(variable).filter(|url| !url.is_empty()) {
        Some(url) => Some(GivenUrl { setting: variable, url: url.to_string_lossy().into_owned() }),
        None => in_file.map(|url| GivenUrl { setting: key, url: url.to_owned() }),
    }
}

impl Config {
    pub(crate) fn kafka_url(&self) -> Option<GivenUrl> {
        given("POTHIK_KAFKA_URL", "kafka.url", self.kafka.url.as_deref())
    }

    pub(crate) fn redis_url(&self) -> Option<GivenUrl> {
        given("POTHIK_REDIS_URL", "redis.url", self.redis.url.as_deref())
    }

    pub(crate) fn is_gateway_for(&self, city: &CityId) -> bool {
        self.node.cities.as_ref().is_some_and(|cities| !cities.contains(city))
    }

    /// The error names the key.
    pub(super) fn validate_cluster(&self) -> Result<(), String> {
        let kafka = &self.kafka;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        for (key, prefix) in [
            ("kafka.topic_prefix", &kafka.topic_prefix),
            ("redis.key_prefix", &self.redis.key_prefix),
        ] {
            if !(1..=100).contains(&prefix.len()) || !prefix.chars().all(is_plain) {
                return Err(format!("{key}: use 1 to 100 letters, digits, dots, _ and -"));
            }
        }
        let least = [
            ("kafka.partitions", kafka.partitions.into(), 1),
            ("kafka.replicas", kafka.replicas.unwrap_or(1).into(), 1),
            ("kafka.positions_retention_s", kafka.positions_retention.as_secs(), 60),
            ("kafka.events_retention_s", kafka.events_retention.as_secs(), 60),
            ("node.lease_s", self.node.lease.as_secs(), 1),
        ];
        if let Some((key, _, least)) = least.iter().find(|(_, value, least)| value < least) {
            return Err(format!("{key} must be at least {least}"));
        }
        let mut named = self.node.cities.iter().flatten();
        named.try_for_each(|id| {
            self.city(id).map(drop).map_err(|error| format!("node.cities: {error}"))
        })
    }
}
