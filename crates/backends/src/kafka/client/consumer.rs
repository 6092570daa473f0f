//! From the positions topic to this node's feeds.
//!
//! Every node needs every fix, so each assigns itself all partitions. There is no group to rebalance
//! and no offset to commit: a consumer starts from a time.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, UNIX_EPOCH};

use pothik_city::ports::LocationStream;
use prost::Message as _;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::{Message, Offset, TopicPartitionList};

use super::city::Shared;
use super::{PATIENCE, Quiet, describe, records};
use crate::InProcessStream;

const READ_EVERY: Duration = Duration::from_millis(10);
const RETRY_AFTER: Duration = Duration::from_millis(250);
const BATCH_RECORDS: usize = 4096;

/// Starts afresh after an outage, since the brokers may have come back with other offsets or partitions.
pub(super) fn keep_reading(shared: &Shared, history: Duration, others: &InProcessStream) {
    loop {
        if shared.link.is_up()
            && let Err(error) = read(shared, history, others)
        {
            tracing::debug!("starting the Kafka consumer again: {}", describe(error));
        }
        shared.has_caught_up.store(false, Relaxed);
        if !shared.is_open_after(RETRY_AFTER) {
            return;
        }
    }
}

fn read(shared: &Shared, history: Duration, others: &InProcessStream) -> KafkaResult<()> {
    let partitions = shared.partitions.load(Relaxed);
    let consumer = assigned(shared, partitions, history)?;
    let (mut read_to_the_end, mut fixes) = (BTreeSet::new(), Vec::new());
    while shared.is_open() && shared.link.is_up() && shared.partitions.load(Relaxed) == partitions {
        let mut taken = 0;
        for polled in std::iter::from_fn(|| consumer.poll(Duration::ZERO)).take(BATCH_RECORDS) {
            taken += 1;
            match polled {
                Ok(record) => {
                    let fix = records::Fix::decode(record.payload().unwrap_or_default()).ok();
                    let fix = fix.filter(|fix| fix.origin != shared.origin);
                    fixes.extend(fix.and_then(records::Fix::read));
                }
                Err(KafkaError::PartitionEOF(partition)) => drop(read_to_the_end.insert(partition)),
                Err(error @ KafkaError::MessageConsumptionFatal(_)) => return Err(error),
                // The library retries these by itself.
                Err(_) => {}
            }
        }
        others.publish(&fixes);
        shared.here.publish(&fixes);
        fixes.clear();
        shared.has_caught_up.store(read_to_the_end.len() == partitions, Relaxed);
        if taken < BATCH_RECORDS {
            std::thread::sleep(READ_EVERY);
        }
    }
    Ok(())
}

fn assigned(
    shared: &Shared,
    partitions: usize,
    history: Duration,
) -> KafkaResult<BaseConsumer<Quiet>> {
    let config = shared.brokers.config(&[
        // The library wants a name, though the group is never joined.
        ("group.id", &shared.brokers.settings.topic_prefix),
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("enable.partition.eof", "true"),
        ("queued.min.messages", "32768"),
        ("queued.max.messages.kbytes", "8192"),
        ("max.partition.fetch.bytes", "262144"),
        ("fetch.queue.backoff.ms", "10"),
    ]);
    let consumer: BaseConsumer<Quiet> = config.create_with_context(Quiet::default())?;
    let since = UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(history);
    let offsets_at = |time: Offset| {
        let mut times = TopicPartitionList::new();
        for partition in 0..partitions as i32 {
            times.add_partition_offset(&shared.positions_topic, partition, time)?;
        }
        consumer.offsets_for_times(times, PATIENCE)
    };
    // A partition with nothing so recent answers "the end". That is pinned first, or it would move on past new fixes.
    let ends = offsets_at(Offset::End)?;
    let recent = offsets_at(Offset::Offset(since.as_millis() as i64))?;
    let mut starts = TopicPartitionList::new();
    for (end, recent) in std::iter::zip(ends.elements(), recent.elements()) {
        end.error().and(recent.error())?;
        let start = if recent.offset() == Offset::End { end.offset() } else { recent.offset() };
        starts.add_partition_offset(end.topic(), end.partition(), start)?;
    }
    consumer.assign(&starts)?;
    Ok(consumer)
}
