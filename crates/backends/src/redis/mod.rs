//! Redis: wake-ups between nodes, shared rate limits and the copy of positions. Nothing in it is the
//! only record of anything, so while it is down calls fail at once and callers do without.

mod allowances;
mod city;
mod positions;
mod push;

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::RwLock;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, Pipeline, RedisResult};

use crate::Link;

pub use allowances::RedisAllowances;
pub use city::RedisCity;

/// A request waits this long at most, and only until Redis is known to be down.
const PATIENCE: Duration = Duration::from_secs(2);
const PROBE_EVERY: Duration = Duration::from_millis(500);

pub struct Redis {
    client: Client,
    /// Of every key and channel.
    prefix: String,
    /// `None` while it is down.
    connection: RwLock<Option<MultiplexedConnection>>,
    link: Link,
}

impl Redis {
    /// Keeps reconnecting, on the current runtime, until dropped. The error never holds the password.
    pub async fn connect(url: &str, prefix: &str) -> Result<Arc<Self>, String> {
        let client = Client::open(url).map_err(|_| {
            "write it as redis://[:PASSWORD@]HOST:PORT, or with rediss:// for TLS; \
             percent-encode any @ : / # in the password"
        })?;
        let address = client.get_connection_info().addr().to_string();
        let (prefix, link) = (prefix.to_owned(), Link::new("Redis"));
        let redis = Arc::new(Self { client, prefix, connection: RwLock::default(), link });
        redis.probe().await.map_err(|error| format!("cannot use Redis at {address}: {error}"))?;
        tokio::spawn(keep_connected(Arc::downgrade(&redis)));
        Ok(redis)
    }

    pub fn is_up(&self) -> bool {
        self.link.is_up()
    }

    /// A write, since a replica and a full server both answer a ping.
    async fn probe(&self) -> RedisResult<()> {
        let held = self.connection.read().clone();
        let mut connection = match held {
            Some(connection) => connection,
            None => {
                let settings = AsyncConnectionConfig::new()
                    .set_connection_timeout(Some(PATIENCE))
                    .set_response_timeout(Some(PATIENCE));
                self.client.get_multiplexed_async_connection_with_config(&settings).await?
            }
        };
        let mut write = redis::cmd("SETEX");
        write.arg(format!("{}:probe", self.prefix)).arg(10).arg(1);
        let written = write.exec_async(&mut connection).await;
        *self.connection.write() = written.is_ok().then_some(connection);
        written
    }

    /// `None` when it fails. The probe decides whether that means an outage.
    async fn run<T: FromRedisValue>(&self, commands: &Pipeline) -> Option<T> {
        let mut connection = self.connection.read().clone()?;
        let answer = commands.query_async(&mut connection).await;
        answer.inspect_err(|error| tracing::debug!("Redis: {error}")).ok()
    }
}

async fn keep_connected(redis: Weak<Redis>) {
    loop {
        tokio::time::sleep(PROBE_EVERY).await;
        let Some(redis) = redis.upgrade() else { return };
        redis.link.note(&redis.probe().await);
    }
}
