//! Wake-ups, on one channel for each city. A message is its sender's number, then one topic a line.

use std::fmt::Write;

use futures_util::StreamExt;
use pothik_city::ports::{Push, Topic, Wakeups};
use redis::Pipeline;
use rustc_hash::FxHashSet;
use tokio::time::timeout;

use super::{PATIENCE, PROBE_EVERY, RedisCity};

impl Push for RedisCity {
    fn wake(&self, topic: &Topic) {
        self.here.wake(topic);
        self.queue(|unsent| {
            unsent.wakeups.insert(topic.clone());
        });
    }

    fn wake_here(&self, topic: &Topic) {
        self.here.wake(topic);
    }

    fn subscribe(&self, topic: Topic) -> Box<dyn Wakeups> {
        self.here.subscribe(topic)
    }
}

impl RedisCity {
    fn channel(&self) -> String {
        format!("{}:wake", self.prefix)
    }

    pub(super) fn write_wakeups(&self, topics: &FxHashSet<Topic>, commands: &mut Pipeline) {
        if topics.is_empty() {
            return;
        }
        let mut message = self.origin.to_string();
        for topic in topics {
            let _ = match topic {
                Topic::Ride(ride) => write!(message, "\nride {ride}"),
                Topic::Driver(driver) => write!(message, "\ndriver {driver}"),
                Topic::Feed => write!(message, "\nfeed"),
                Topic::Guidance => write!(message, "\nguidance"),
            };
        }
        commands.publish(self.channel(), message).ignore();
    }

    pub(super) async fn keep_listening(&self) {
        loop {
            self.listen().await;
            tokio::time::sleep(PROBE_EVERY).await;
        }
    }

    /// Returns when the subscription is lost.
    async fn listen(&self) -> Option<()> {
        let pubsub = timeout(PATIENCE, self.redis.client.get_async_pubsub()).await.ok()?.ok()?;
        let (mut requests, mut messages) = pubsub.split();
        timeout(PATIENCE, requests.subscribe(self.channel())).await.ok()?.ok()?;
        // Whatever was missed meanwhile is in the store.
        [Topic::Feed, Topic::Guidance].iter().for_each(|topic| self.here.wake(topic));
        let own = self.origin.to_string();
        loop {
            let Ok(message) = timeout(PATIENCE, messages.next()).await else {
                // A quiet channel and a dead connection look alike.
                timeout(PATIENCE, requests.ping::<()>()).await.ok()?.ok()?;
                continue;
            };
            let text = message?.get_payload::<String>().unwrap_or_default();
            let mut lines = text.lines();
            if lines.next() != Some(&own) {
                lines.filter_map(read_topic).for_each(|topic| self.here.wake(&topic));
            }
        }
    }
}

/// `None` for one that a newer release has added.
fn read_topic(line: &str) -> Option<Topic> {
    match line.split_once(' ').unwrap_or((line, "")) {
        ("ride", ride) => ride.parse().ok().map(Topic::Ride),
        ("driver", driver) => driver.parse().ok().map(Topic::Driver),
        ("feed", _) => Some(Topic::Feed),
        ("guidance", _) => Some(Topic::Guidance),
        _ => None,
    }
}
