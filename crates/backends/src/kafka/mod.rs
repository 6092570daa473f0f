//! Kafka: each city's location stream, and a copy of its events for others to consume.
//!
//! The client is a C library, so it is behind the `kafka` feature. The traits here are all that the server sees of it.

#[cfg(feature = "kafka")]
mod client;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use pothik_city::ports::{LocationFeed, LocationStream, Placed};
use pothik_units::{CityId, seconds};
use serde::Deserialize;

#[cfg(feature = "kafka")]
pub use client::open_kafka;

/// The `[kafka]` table. What concerns topics applies when Pothik creates them.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KafkaSettings {
    pub url: Option<String>,
    pub topic_prefix: String,
    pub partitions: u16,
    /// The broker's default, when `None`.
    pub replicas: Option<u8>,
    #[serde(with = "seconds", rename = "positions_retention_s")]
    pub positions_retention: Duration,
    #[serde(with = "seconds", rename = "events_retention_s")]
    pub events_retention: Duration,
    /// librdkafka's own, such as `ssl.ca.location`.
    pub properties: BTreeMap<String, String>,
}

impl Default for KafkaSettings {
    fn default() -> Self {
        Self {
            url: None,
            topic_prefix: "pothik".into(),
            partitions: 4,
            replicas: None,
            positions_retention: Duration::from_hours(1),
            events_retention: Duration::from_hours(7 * 24),
            properties: BTreeMap::new(),
        }
    }
}

/// Leaves out what may hold a password.
impl std::fmt::Debug for KafkaSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("KafkaSettings").finish_non_exhaustive()
    }
}

/// Brokers that have answered once.
pub trait Kafka: Send + Sync {
    /// Creates the city's topics where they are missing. `origin` tells this node's records from others'.
    fn city(&self, city: &CityId, origin: u64) -> Result<Arc<dyn CityTopics>, String>;
}

/// A fix reaches this node's own feeds directly, so they go on while Kafka is down.
#[async_trait]
pub trait CityTopics: LocationStream {
    /// Brings other nodes' fixes into every feed, beginning `history` ago. The feed returned has only those.
    fn follow(&self, history: Duration) -> Box<dyn LocationFeed>;
    /// Whether it follows, and has read all that there was when it began or when Kafka came back.
    fn has_caught_up(&self) -> bool;
    fn is_up(&self) -> bool;
    /// How many of this node's fixes never reached Kafka.
    fn dropped_fixes(&self) -> u64;
    /// Returns once the brokers have them all. After a failure some may be there.
    async fn publish_events(&self, events: &[Placed]) -> Result<(), String>;
}

#[cfg(not(feature = "kafka"))]
pub fn open_kafka(_url: &str, _: &KafkaSettings) -> Result<Arc<dyn Kafka>, String> {
    Err("this binary was built without Kafka: build it with `--features kafka`".into())
}
