//! A city's ties to Kafka and Redis, and the tasks that serve them.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use pothik_backends::{CityTopics, RedisCity, in_process_ports};
use pothik_city::City;
use pothik_city::ports::{Ports, Store};

use super::Cell;
use super::tasks::{Guard, ticks};
use crate::now;

const INDEX_EVERY: Duration = Duration::from_millis(20);
const EXPORT_EVERY: Duration = Duration::from_millis(500);
const EXPORT_EVENTS: u32 = 4096;
const EXPORT_CURSOR: &str = "kafka_events_cursor";
const PROBE_EVERY: Duration = Duration::from_secs(1);
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Outside {
    pub(crate) kafka: Option<Arc<dyn CityTopics>>,
    pub(crate) redis: Option<Arc<RedisCity>>,
}

impl Outside {
    pub(super) fn open(cell: &Cell) -> Result<Self, String> {
        let (node, expire_after) = (&cell.node, cell.settings.positions.expire_after);
        let redis = node.redis.clone();
        Ok(Self {
            kafka: node.kafka.as_ref().map(|kafka| kafka.city(&cell.id, node.id)).transpose()?,
            redis: redis
                .map(|redis| Arc::new(RedisCity::new(redis, &cell.id, expire_after, node.id))),
        })
    }

    pub(super) fn ports(&self, store: Arc<dyn Store>) -> Ports {
        let mut ports = in_process_ports(store);
        if let Some(kafka) = &self.kafka {
            ports.stream = kafka.clone();
        }
        if let Some(redis) = &self.redis {
            ports.push = redis.clone();
            ports.positions = Some(redis.clone());
        }
        ports
    }
}

impl Cell {
    /// Call it inside the city's runtime, with which the tasks end.
    pub(super) fn spawn_outside_tasks(self: &Arc<Self>, city: &Arc<City>, outside: &Outside) {
        // Until the index has caught up with the stream; on a gateway, for good.
        city.set_has_every_fix(!self.is_shared);
        if self.is_shared {
            tokio::spawn(self.clone().probe_store(city.clone()));
        }
        if let Some(redis) = &outside.redis {
            tokio::spawn(redis.clone().run());
        }
        if let Some(kafka) = outside.kafka.as_ref().filter(|_| !self.is_gateway) {
            tokio::spawn(self.clone().index_stream(city.clone(), kafka.clone()));
            tokio::spawn(self.clone().export_events(city.clone(), kafka.clone()));
        }
    }

    async fn probe_store(self: Arc<Self>, city: Arc<City>) {
        loop {
            match tokio::time::timeout(PROBE_PATIENCE, city.store().feed_end()).await {
                Ok(answer) => self.store_link.note(&answer),
                Err(_) => self.store_link.note(&Err::<(), _>("it does not answer")),
            }
            tokio::time::sleep(PROBE_EVERY).await;
        }
    }

    /// Keeps the index warm on every node that runs the city, so any can take over at once.
    async fn index_stream(self: Arc<Self>, city: Arc<City>, kafka: Arc<dyn CityTopics>) {
        let (mut fixes, mut ticks) =
            (kafka.follow(city.setup().positions.expire_after), ticks(INDEX_EVERY));
        let mut was_caught_up = false;
        loop {
            ticks.tick().await;
            // Before the drain, which then holds all that this speaks of.
            let has_caught_up = kafka.has_caught_up();
            for streamed in fixes.drain() {
                // History that is read on joining says nothing of the stream's delay.
                if city.adopt(&streamed) && was_caught_up {
                    self.meters.fix_age_s.observe(now().since(streamed.fix.at).as_secs_f64());
                }
            }
            self.meters.fixes_unindexed.inc_by(fixes.dropped() - self.meters.fixes_unindexed.get());
            city.set_has_every_fix(has_caught_up);
            was_caught_up = has_caught_up;
        }
    }

    /// The dispatcher copies the feed to Kafka. While Kafka is down the backlog waits in the store.
    async fn export_events(self: Arc<Self>, city: Arc<City>, kafka: Arc<dyn CityTopics>) {
        let (mut guard, mut ticks) = (Guard::new(&city, "event export"), ticks(EXPORT_EVERY));
        loop {
            ticks.tick().await;
            match self.held_lease() {
                Some(lease) => guard
                    .run(self.export_batch(&city, kafka.as_ref(), lease))
                    .await
                    .unwrap_or_default(),
                None => drop(self.meters.events_unexported.set(0)),
            }
        }
    }

    async fn export_batch(
        &self,
        city: &City,
        kafka: &dyn CityTopics,
        lease: u64,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let stored = city.store().document(EXPORT_CURSOR).await?;
        let cursor: u64 = stored.map_or(Ok(0), |json| serde_json::from_slice(&json))?;
        let backlog = city.store().feed_end().await?.saturating_sub(cursor);
        self.meters.events_unexported.set(backlog as i64);
        if !kafka.is_up() {
            return Err("it waits for Kafka".into());
        }
        if backlog > 0 {
            let events = city.store().feed(cursor, EXPORT_EVENTS).await?;
            kafka.publish_events(&events).await?;
            let end = events.last().map_or(cursor, |last| last.cursor);
            city.put_document_under(lease, EXPORT_CURSOR, end.to_string().into_bytes()).await?;
        }
        Ok(())
    }
}
