use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::RwLock;
use pothik_city::ports::{Push, Topic, Wakeups};
use rustc_hash::FxHashMap;
use tokio::sync::Notify;

type Subscribers = RwLock<FxHashMap<Topic, Vec<Arc<Notify>>>>;

#[derive(Default)]
pub struct InProcessPush {
    subscribers: Arc<Subscribers>,
}

struct Subscription {
    topic: Topic,
    signal: Arc<Notify>,
    subscribers: Arc<Subscribers>,
}

impl Push for InProcessPush {
    fn wake(&self, topic: &Topic) {
        self.wake_here(topic);
    }

    fn wake_here(&self, topic: &Topic) {
        self.subscribers
            .read()
            .get(topic)
            .into_iter()
            .flatten()
            .for_each(|signal| signal.notify_one());
    }

    fn subscribe(&self, topic: Topic) -> Box<dyn Wakeups> {
        let signal = Arc::new(Notify::new());
        self.subscribers.write().entry(topic.clone()).or_default().push(signal.clone());
        Box::new(Subscription { topic, signal, subscribers: self.subscribers.clone() })
    }
}

#[async_trait]
impl Wakeups for Subscription {
    async fn next(&mut self) {
        self.signal.notified().await;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut subscribers = self.subscribers.write();
        if let Some(signals) = subscribers.get_mut(&self.topic) {
            signals.retain(|signal| !Arc::ptr_eq(signal, &self.signal));
            if signals.is_empty() {
                subscribers.remove(&self.topic);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn wakeups_merge_and_reach_only_their_topic() {
        let push = InProcessPush::default();
        let [one, other] = ["d1", "d2"].map(|id| Topic::Driver(id.parse().unwrap()));
        let (mut first, mut second) = (push.subscribe(one.clone()), push.subscribe(other));
        (0..1000).for_each(|_| push.wake(&one));
        assert!(first.next().now_or_never().is_some());
        assert!(first.next().now_or_never().is_none());
        assert!(second.next().now_or_never().is_none());
        drop((first, second));
        assert!(push.subscribers.read().is_empty());
    }
}
