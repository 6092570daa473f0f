use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use pothik_units::seconds;
use serde::{Deserialize, Serialize};

const fn size(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).expect("a default size is positive")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSettings {
    /// Web origins whose pages may call the API; `["*"]` for any.
    pub cors_origins: Vec<String>,
    /// Sockets and streams count too.
    pub max_connections: NonZeroU32,
    /// For a request's headers, for its body, and for an idle connection's next request.
    #[serde(with = "seconds", rename = "read_timeout_s")]
    pub read_timeout: Duration,
    /// A client that takes nothing for this long is dropped.
    #[serde(with = "seconds", rename = "write_timeout_s")]
    pub write_timeout: Duration,
    /// Between pings on a socket and comments on a stream.
    #[serde(with = "seconds", rename = "heartbeat_s")]
    pub heartbeat: Duration,
    #[serde(with = "seconds", rename = "shutdown_timeout_s")]
    pub shutdown_timeout: Duration,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            cors_origins: Vec::new(),
            max_connections: const { NonZeroU32::new(50_000).unwrap() },
            read_timeout: Duration::from_secs(30),
            write_timeout: Duration::from_secs(15),
            heartbeat: Duration::from_secs(15),
            shutdown_timeout: Duration::from_secs(10),
        }
    }
}

/// `count` at once, and the allowance refills evenly over `per_s`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub count: NonZeroU32,
    #[serde(with = "seconds", rename = "per_s")]
    pub period: Duration,
}

impl Rate {
    pub const fn new(count: u32, period_s: u64) -> Self {
        Self {
            count: NonZeroU32::new(count).expect("a rate allows something"),
            period: Duration::from_secs(period_s),
        }
    }
}

/// Rates are for each rider or driver; staff and services have none.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Also the largest message on a socket.
    pub max_body_bytes: NonZeroUsize,
    pub max_points: NonZeroUsize,
    /// For `POST /v1/locations`.
    pub max_bulk_body_bytes: NonZeroUsize,
    pub max_bulk_fixes: NonZeroUsize,
    /// Sockets and streams that one rider or driver may hold open.
    pub max_streams: NonZeroUsize,
    /// HTTP requests and socket messages.
    pub requests: Rate,
    pub quotes: Rate,
    pub routing: Rate,
    pub bookings: Rate,
    /// A rider past this may still cancel, but must wait to book again.
    pub cancellations: Rate,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_body_bytes: size(256 * 1024),
            max_points: size(1000),
            max_bulk_body_bytes: size(4 * 1024 * 1024),
            max_bulk_fixes: size(20_000),
            max_streams: size(16),
            requests: Rate::new(600, 10),
            quotes: Rate::new(240, 60),
            routing: Rate::new(120, 60),
            bookings: Rate::new(40, 3600),
            cancellations: Rate::new(20, 3600),
        }
    }
}
