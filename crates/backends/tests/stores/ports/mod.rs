//! One suite for each port beside the store. Each takes two nodes: on the embedded port they are one and the same.
#![allow(clippy::disallowed_methods, reason = "real servers run on real time")]

mod allowances;
mod push;
mod shared_positions;
mod stream;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pothik_backends::{Redis, RedisCity};
use pothik_test_services::Services;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn private_prefix() -> String {
    format!("t{:x}", RandomState::new().hash_one(()))
}

async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt().await {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn two_redis_clients() -> Option<[Arc<Redis>; 2]> {
    let (url, prefix) = (Services::shared()?.url("POTHIK_REDIS_URL"), private_prefix());
    let connect = async || Redis::connect(&url, &prefix).await.unwrap();
    Some([connect().await, connect().await])
}

async fn two_redis_nodes(expire_after: Duration) -> Option<[Arc<RedisCity>; 2]> {
    let mut origin = 0;
    Some(two_redis_clients().await?.map(|redis| {
        origin += 1;
        let node = Arc::new(RedisCity::new(redis, &"dhaka".parse().unwrap(), expire_after, origin));
        tokio::spawn(node.clone().run());
        node
    }))
}
