use futures_util::FutureExt;
use pothik_backends::InProcessPush;
use pothik_city::ports::{Push, Topic};
use pothik_units::{IdMint, Timestamp};

use super::{PATIENCE, eventually, two_redis_nodes};
use crate::world::id;

async fn suite(one: &dyn Push, other: &dyn Push) {
    // A node hears nothing until it has joined.
    let mut joined = other.subscribe(Topic::Driver(id("first")));
    eventually("the other node", async || {
        one.wake(&Topic::Driver(id("first")));
        joined.next().now_or_never()
    })
    .await;

    let ride = IdMint::new("dhaka".parse().unwrap(), 1).ride(Timestamp::default());
    let mut bystander = other.subscribe(Topic::Driver(id("nobody")));
    for topic in [Topic::Ride(ride), Topic::Driver(id("karim")), Topic::Feed, Topic::Guidance] {
        let readers = [one, other, other].map(|node| node.subscribe(topic.clone()));
        (0..1000).for_each(|_| one.wake(&topic));
        for mut reader in readers {
            tokio::time::timeout(PATIENCE, reader.next()).await.unwrap();
            assert_eq!(reader.next().now_or_never(), None, "wake-ups merge");
        }
    }
    assert_eq!(bystander.next().now_or_never(), None);
    other.wake_here(&Topic::Driver(id("nobody")));
    assert_eq!(bystander.next().now_or_never(), Some(()));
}

#[tokio::test]
async fn in_process() {
    let push = InProcessPush::default();
    suite(&push, &push).await;
}

#[tokio::test]
async fn on_redis() {
    let Some([one, other]) = two_redis_nodes(PATIENCE).await else { return };
    suite(one.as_ref(), other.as_ref()).await;
}
