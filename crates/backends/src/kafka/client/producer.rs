//! From this node's queue of fixes to the positions topic.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pothik_city::ports::{LocationFeed, StreamedFix};
use prost::Message;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext};

use super::city::Shared;
use super::{PATIENCE, Quiet, describe, records};

const SEND_EVERY: Duration = Duration::from_millis(20);
/// By then the driver has sent several newer ones.
const GIVE_UP_AFTER_MS: &str = "30000";

struct CountsLosses(Arc<Shared>, Quiet);

impl ClientContext for CountsLosses {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.1.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.1.error(error, reason);
    }
}

impl ProducerContext for CountsLosses {
    type DeliveryOpaque = ();

    fn delivery(&self, delivery: &DeliveryResult<'_>, (): ()) {
        if delivery.is_err() {
            self.0.dropped_fixes.fetch_add(1, Relaxed);
        }
    }
}

pub(super) fn keep_sending(shared: &Arc<Shared>, mut unsent: Box<dyn LocationFeed>) {
    let mut shed = 0;
    while let Err(error) = send_until_closed(shared, unsent.as_mut(), &mut shed) {
        tracing::error!("starting the Kafka producer again: {}", describe(error));
        if !shared.is_open_after(PATIENCE) {
            return;
        }
    }
}

fn send_until_closed(
    shared: &Arc<Shared>,
    unsent: &mut dyn LocationFeed,
    shed: &mut u64,
) -> KafkaResult<()> {
    let context = CountsLosses(shared.clone(), Quiet::default());
    let producer: BaseProducer<_> =
        shared.brokers.producer_config(GIVE_UP_AFTER_MS).create_with_context(context)?;
    let mut body = Vec::new();
    while shared.is_open() {
        // It waits out the whole time, whatever happens in it.
        producer.poll(SEND_EVERY);
        let shed_before = std::mem::replace(shed, unsent.dropped());
        shared.dropped_fixes.fetch_add(*shed - shed_before, Relaxed);
        unsent.drain().iter().for_each(|fix| send(shared, &producer, fix, &mut body));
        if let Some((code, _)) = producer.client().fatal_error() {
            return Err(KafkaError::Global(code));
        }
    }
    Ok(())
}

/// Waits while the producer is full, so that what is shed is shed by the queue before it, which spares trips.
fn send(
    shared: &Shared,
    producer: &BaseProducer<CountsLosses>,
    fix: &StreamedFix,
    body: &mut Vec<u8>,
) {
    body.clear();
    records::Fix::new(fix, shared.origin).encode(body).expect("a Vec grows");
    let mut record = BaseRecord::to(&shared.positions_topic).key(fix.driver.as_str()).payload(body);
    while let Err((error, unsent)) = producer.send(record) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) || !shared.is_open() {
            shared.dropped_fixes.fetch_add(1, Relaxed);
            return;
        }
        producer.poll(SEND_EVERY);
        record = unsent;
    }
}
