//! The brokers, through librdkafka.

mod address;
mod city;
mod consumer;
mod producer;
mod records;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pothik_units::CityId;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, DeliveryResult, Producer, ProducerContext};
use rdkafka::{ClientConfig, ClientContext};

use super::{CityTopics, Kafka, KafkaSettings};

const START_PATIENCE: Duration = Duration::from_secs(10);
/// For any one question to the brokers.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone)]
struct Brokers {
    connection: ClientConfig,
    settings: KafkaSettings,
}

/// Blocks until a broker answers. The error never holds the password.
pub fn open_kafka(url: &str, settings: &KafkaSettings) -> Result<Arc<dyn Kafka>, String> {
    let brokers = Brokers { connection: address::connection(url)?, settings: settings.clone() };
    let hosts = brokers.connection.get("bootstrap.servers").unwrap_or_default();
    let client: BaseProducer<Quiet> =
        brokers.config(&[]).create_with_context(Quiet::default()).map_err(describe)?;
    if let Err(error) = client.client().fetch_metadata(None, START_PATIENCE) {
        client.poll(Duration::from_millis(50));
        let cause = client.context().0.lock().take().unwrap_or_else(|| describe(error));
        return Err(format!("cannot use Kafka at {hosts}: {cause}"));
    }
    Ok(Arc::new(brokers))
}

impl Brokers {
    /// The operator's properties have the last word.
    fn config(&self, properties: &[(&str, &str)]) -> ClientConfig {
        let mut config = self.connection.clone();
        config.set("client.id", "pothik").set("reconnect.backoff.max.ms", "1000");
        // A topic that the broker made by itself would keep positions for a week.
        config.set("allow.auto.create.topics", "false").set("socket.keepalive.enable", "true");
        config.extend(properties.iter().map(|&(key, value)| (key.into(), value.into())));
        config.extend(self.settings.properties.clone());
        config
    }

    /// Retries neither repeat nor reorder, every replica in sync confirms, and keys go where Java's client puts them.
    fn producer_config(&self, gives_up_after_ms: &str) -> ClientConfig {
        self.config(&[
            ("enable.idempotence", "true"),
            ("partitioner", "murmur2_random"),
            ("compression.type", "lz4"),
            ("linger.ms", "20"),
            ("message.timeout.ms", gives_up_after_ms),
            ("queue.buffering.max.messages", "32768"),
        ])
    }
}

impl Kafka for Brokers {
    fn city(&self, city: &CityId, origin: u64) -> Result<Arc<dyn CityTopics>, String> {
        Ok(Arc::new(city::KafkaCity::open(self.clone(), city, origin)?))
    }
}

/// librdkafka's own message would quote the value, which may be a password.
fn describe(error: KafkaError) -> String {
    match error {
        KafkaError::ClientConfig(_, problem, key, _) if problem.contains("OpenSSL") => {
            format!("{key} needs a binary built with `--features kafka-tls`")
        }
        KafkaError::ClientConfig(_, _, key, _) => {
            format!("the property {key} or its value is wrong")
        }
        other => other.to_string(),
    }
}

/// Keeps the latest complaint in place of logging each: an outage is logged once, by its `Link`.
#[derive(Default)]
struct Quiet(Mutex<Option<String>>);

impl ClientContext for Quiet {
    fn log(&self, _: RDKafkaLogLevel, _: &str, message: &str) {
        tracing::debug!("Kafka: {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!("Kafka: {reason}");
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.0.lock() = Some(reason.to_owned());
        }
    }
}

impl rdkafka::consumer::ConsumerContext for Quiet {}

impl ProducerContext for Quiet {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}
}
