//! HTTP, WebSocket, auth and limits. Internal to Pothik: no stable API.

#![allow(clippy::disallowed_methods, reason = "the server drives the core on real time")]

mod app;
mod auth;
mod cell;
pub mod config;
mod fixes;
mod http;
mod limiter;
mod live;
mod metrics;
mod node;
mod osrm;
mod refusals;
mod routes;
mod server;
mod views;

use pothik_units::Timestamp;

pub use config::{CitySettings, Config, ConfigError};
pub use http::bind;
pub use server::{Server, StartError, lock_data_dir};

/// The server's clock, which orders every race.
pub fn now() -> Timestamp {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp::default() + since_epoch
}
