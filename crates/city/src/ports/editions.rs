use async_trait::async_trait;
use pothik_units::Timestamp;

use super::StoreResult;

/// The author of what comes from the config file.
pub const CONFIG_AUTHOR: &str = "config";

/// One version of a tariff, or of the zones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edition {
    /// Counts a city's editions from 1. Two with one number conflict, so each is checked against all before it.
    pub revision: u32,
    /// `zones`, or `tariff:` and a vehicle class.
    pub subject: String,
    /// Counts its subject's editions from 1.
    pub version: u32,
    pub json: String,
    pub author: String,
    pub since: Timestamp,
}

/// The part of a city's store that reads tariffs and zones. They are written in a [`super::Change`].
#[async_trait]
pub trait EditionStore: Send + Sync {
    /// Or 0.
    async fn latest_revision(&self) -> StoreResult<u32>;
    /// Each subject's latest, and its latest from the config, by revision.
    async fn latest_editions(&self) -> StoreResult<Vec<Edition>>;
    /// From `version` back.
    async fn editions(&self, subject: &str, version: u32, limit: u32) -> StoreResult<Vec<Edition>>;
}
