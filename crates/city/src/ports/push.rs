use async_trait::async_trait;
use pothik_units::{DriverId, RideId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The ride has new events, or one of its two parties has moved.
    Ride(RideId),
    /// The driver's offer, rides, queue place or suggestion may have changed.
    Driver(DriverId),
    /// Another node has added to the feed.
    Feed,
    /// The dispatcher has stored new guidance.
    Guidance,
}

/// Tells whoever holds a socket or stream to look again.
///
/// Wake-ups carry nothing and merge, so a slow reader costs no memory and misses no state.
pub trait Push: Send + Sync {
    /// Reaches every node, if it can. Readers also look on a timer, so a lost wake-up only delays them.
    fn wake(&self, topic: &Topic);
    /// For news that each node finds for itself.
    fn wake_here(&self, topic: &Topic);
    /// Subscribe before reading, or a change between the two is missed.
    fn subscribe(&self, topic: Topic) -> Box<dyn Wakeups>;
}

#[async_trait]
pub trait Wakeups: Send + Sync {
    /// Waits for a wake-up later than the last one returned. Safe to cancel.
    async fn next(&mut self);
}
