//! HTTP, WebSocket, auth and limits. Internal to Pothik: no stable API.

#![allow(clippy::disallowed_methods, reason = "the server drives the core on real time")]

pub mod config;

use pothik_units::Timestamp;

pub use config::{Config, ConfigError};

/// The server's clock, which orders every race.
pub fn now() -> Timestamp {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp::default() + since_epoch
}
