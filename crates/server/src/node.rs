//! This process as one of several: its name, its share of the cities, and the systems that join it to the rest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pothik_backends::{Kafka, Link, Redis, open_kafka};
use pothik_units::CityId;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::config::GivenUrl;
use crate::{Config, StartError};

/// The share of a drain in which nothing is closed, so that a load balancer can notice it first.
const NOTICE_SHARE: f64 = 0.3;

pub(crate) struct Node {
    /// New at each start.
    pub(crate) id: u64,
    pub(crate) redis: Option<Arc<Redis>>,
    pub(crate) kafka: Option<Arc<dyn Kafka>>,
    pub(crate) accounts_store: Link,
    /// For each city, the number of the lease that it holds.
    pub(crate) leases: BTreeMap<CityId, watch::Sender<Option<u64>>>,
    /// When it last gave a city to a less busy node.
    pub(crate) gave_way_at: Mutex<Option<Instant>>,
    pub(crate) drain: Duration,
    pub(crate) draining: CancellationToken,
    stopping: CancellationToken,
}

impl Node {
    /// Fails unless each system that is named answers: at a start, a mistake is likelier than an outage.
    pub(crate) async fn join(
        config: &Config,
        stopping: &CancellationToken,
    ) -> Result<Self, StartError> {
        let is_shared = |city| config.city_store(city).shared.is_some();
        let (kafka_url, redis_url) = (config.kafka_url(), config.redis_url());
        let is_joined = kafka_url.is_some() && redis_url.is_some();
        let mut fronted = config.cities.keys().filter(|city| config.is_gateway_for(city));
        if let Some(city) = fronted.find(|city| !is_joined || !is_shared(city)) {
            return Err(StartError::LoneGateway(city.clone()));
        }
        let mut node = Self {
            id: getrandom::u64().map_err(|error| std::io::Error::other(error.to_string()))?,
            redis: None,
            kafka: None,
            accounts_store: Link::new("the accounts' database"),
            leases: config.cities.keys().map(|id| (id.clone(), watch::Sender::new(None))).collect(),
            gave_way_at: Mutex::default(),
            drain: if config.cities.keys().any(is_shared) {
                config.node.drain
            } else {
                Duration::ZERO
            },
            draining: stopping.child_token(),
            stopping: stopping.clone(),
        };
        if let Some(GivenUrl { setting, url }) = redis_url {
            let redis = Redis::connect(&url, &config.redis.key_prefix).await;
            node.redis = Some(redis.map_err(|problem| StartError::Url { setting, problem })?);
        }
        if let Some(GivenUrl { setting, url }) = kafka_url {
            let settings = config.kafka.clone();
            let kafka = tokio::task::spawn_blocking(move || open_kafka(&url, &settings));
            let kafka = kafka.await.map_err(std::io::Error::from)?;
            node.kafka = Some(kafka.map_err(|problem| StartError::Url { setting, problem })?);
        }
        Ok(node)
    }

    pub(crate) fn name(&self) -> String {
        format!("node-{:016x}", self.id)
    }

    pub(crate) fn dispatching(&self) -> impl Iterator<Item = &CityId> {
        self.leases.iter().filter(|(_, lease)| lease.borrow().is_some()).map(|(city, _)| city)
    }

    /// When to end one socket or stream: each at its own moment of the drain, so they do not all return at once.
    pub(crate) fn farewell(&self) -> impl Future<Output = ()> + use<> {
        // A child has a lock of its own, so sockets do not contend at each poll.
        let (draining, stopping, drain) =
            (self.draining.child_token(), self.stopping.clone(), self.drain);
        async move {
            draining.cancelled().await;
            let turn = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
            let wait =
                tokio::time::sleep(drain.mul_f64(NOTICE_SHARE + turn * (1.0 - NOTICE_SHARE)));
            Box::pin(stopping.run_until_cancelled(wait)).await;
        }
    }
}
