//! One city's two topics, and the threads that serve them. The threads end soon after it is dropped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use pothik_city::ports::{LocationFeed, LocationStream, Placed, StreamedFix};
use pothik_units::CityId;
use prost::Message;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};

use super::{Brokers, PATIENCE, Quiet, START_PATIENCE, consumer, describe, producer, records};
use crate::in_process::STREAM_CAPACITY_FIXES;
use crate::{CityTopics, InProcessStream, Link};

const PROBE_EVERY: Duration = Duration::from_secs(1);
/// What waits for the producer beside its own queue. Past it, idle drivers' oldest fixes go first.
const MOST_UNSENT_FIXES: usize = 32_768;

pub(super) struct KafkaCity {
    shared: Arc<Shared>,
    unsent: InProcessStream,
    events: Mutex<Option<FutureProducer<Quiet>>>,
}

pub(super) struct Shared {
    pub(super) brokers: Brokers,
    pub(super) positions_topic: String,
    events_topic: String,
    pub(super) origin: u64,
    /// This node's feeds.
    pub(super) here: InProcessStream,
    pub(super) link: Link,
    /// Of the positions topic.
    pub(super) partitions: AtomicUsize,
    pub(super) has_caught_up: AtomicBool,
    pub(super) dropped_fixes: AtomicU64,
    is_closed: AtomicBool,
}

impl KafkaCity {
    pub(super) fn open(brokers: Brokers, city: &CityId, origin: u64) -> Result<Self, String> {
        let topic = |name| format!("{}.{city}.{name}", brokers.settings.topic_prefix);
        let admin = brokers.config(&[]).create_with_context(Quiet::default()).map_err(describe)?;
        let shared = Arc::new(Shared {
            positions_topic: topic("positions"),
            events_topic: topic("events"),
            brokers,
            origin,
            here: InProcessStream::new(STREAM_CAPACITY_FIXES),
            link: Link::new(format!("Kafka for {city}")),
            partitions: AtomicUsize::new(0),
            has_caught_up: AtomicBool::new(false),
            dropped_fixes: AtomicU64::new(0),
            is_closed: AtomicBool::new(false),
        });
        // A failure is an outage like any other: the city runs, and the probe tries again.
        shared.link.note(&shared.probe(&admin));
        let unsent = InProcessStream::new(MOST_UNSENT_FIXES);
        let feed = unsent.subscribe();
        shared.spawn("kafka-out", move |shared| producer::keep_sending(shared, feed));
        shared.spawn("kafka-probe", move |shared| {
            while shared.is_open_after(PROBE_EVERY) {
                shared.link.note(&shared.probe(&admin));
            }
        });
        Ok(Self { shared, unsent, events: Mutex::default() })
    }

    /// Made at first use, since only the dispatcher needs one, and again after a fatal error.
    fn event_producer(&self) -> Result<FutureProducer<Quiet>, String> {
        let mut held = self.events.lock();
        let producer = match held.take().filter(|held| held.client().fatal_error().is_none()) {
            Some(producer) => producer,
            None => {
                let config = self.shared.brokers.producer_config("10000");
                config.create_with_context(Quiet::default()).map_err(describe)?
            }
        };
        Ok(held.insert(producer).clone())
    }
}

impl Shared {
    fn spawn(self: &Arc<Self>, name: &str, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let shared = self.clone();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || work(&shared));
        thread.expect("the system has room for a thread");
    }

    pub(super) fn is_open(&self) -> bool {
        !self.is_closed.load(Relaxed)
    }

    pub(super) fn is_open_after(&self, pause: Duration) -> bool {
        std::thread::sleep(pause);
        self.is_open()
    }

    fn probe(&self, admin: &AdminClient<Quiet>) -> Result<(), String> {
        let settings = &self.brokers.settings;
        let partitions = self.ensure(admin, &self.positions_topic, settings.positions_retention)?;
        self.partitions.store(partitions, Relaxed);
        self.ensure(admin, &self.events_topic, settings.events_retention).map(drop)
    }

    /// Gives the topic's number of partitions. Brokers that come back empty get their topics again.
    fn ensure(
        &self,
        admin: &AdminClient<Quiet>,
        topic: &str,
        retention: Duration,
    ) -> Result<usize, String> {
        let metadata = admin.inner().fetch_metadata(Some(topic), PATIENCE).map_err(describe)?;
        let partitions = metadata.topics().first().map_or(&[][..], |topic| topic.partitions());
        if partitions.iter().any(|partition| partition.leader() < 0) {
            return Err(format!("a partition of {topic} has no leader"));
        } else if !partitions.is_empty() {
            return Ok(partitions.len());
        }
        let settings = &self.brokers.settings;
        let replicas = TopicReplication::Fixed(settings.replicas.map_or(-1, i32::from));
        // Kafka deletes whole segments, and by default closes one only after a week.
        let [retention_ms, segment_ms] =
            [retention, retention / 12].map(|span| span.as_millis().to_string());
        let new = NewTopic::new(topic, settings.partitions.into(), replicas)
            .set("retention.ms", &retention_ms)
            .set("segment.ms", &segment_ms);
        let options = AdminOptions::new().request_timeout(Some(START_PATIENCE));
        let mut created =
            pollster::block_on(admin.create_topics([&new], &options)).map_err(describe)?;
        match created.pop() {
            Some(Err((_, code))) if code != RDKafkaErrorCode::TopicAlreadyExists => {
                Err(format!("cannot create {topic}: {code}"))
            }
            _ => Ok(settings.partitions.into()),
        }
    }
}

impl LocationStream for KafkaCity {
    fn publish(&self, fixes: &[StreamedFix]) {
        self.shared.here.publish(fixes);
        self.unsent.publish(fixes);
    }

    fn subscribe(&self) -> Box<dyn LocationFeed> {
        self.shared.here.subscribe()
    }
}

#[async_trait]
impl CityTopics for KafkaCity {
    fn follow(&self, history: Duration) -> Box<dyn LocationFeed> {
        let others = InProcessStream::new(STREAM_CAPACITY_FIXES);
        let feed = others.subscribe();
        self.shared
            .spawn("kafka-in", move |shared| consumer::keep_reading(shared, history, &others));
        feed
    }

    fn has_caught_up(&self) -> bool {
        self.is_up() && self.shared.has_caught_up.load(Relaxed)
    }

    fn is_up(&self) -> bool {
        self.shared.link.is_up()
    }

    fn dropped_fixes(&self) -> u64 {
        self.shared.dropped_fixes.load(Relaxed)
    }

    async fn publish_events(&self, events: &[Placed]) -> Result<(), String> {
        let producer = self.event_producer()?;
        let send = |event: records::Event| {
            let body = event.encode_to_vec();
            let record = FutureRecord::to(&self.shared.events_topic).key(event.key());
            producer.send_result(record.payload(&body)).map_err(|(error, _)| describe(error))
        };
        let deliveries: Vec<_> =
            events.iter().map(records::Event::new).map(send).collect::<Result<_, _>>()?;
        for delivery in deliveries {
            let delivery = delivery.await.map_err(|error| error.to_string())?;
            delivery.map_err(|(error, _)| describe(error))?;
        }
        Ok(())
    }
}

impl Drop for KafkaCity {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Relaxed);
    }
}
