//! A store that lets a test choose the moment and the fate of a commit.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pothik_city::ports::*;
use pothik_rides::{Driver, Event, Quote, Ride, RideStatus};
use pothik_units::{DriverId, OfferId, QuoteId, RideId, RiderId, Timestamp, VehicleClass};
use tokio::sync::Barrier;

pub(crate) enum Mischief {
    /// Holds the commit until every racer has read its rows and reached its own.
    WaitAt(Arc<Barrier>),
    /// The connection drops during COMMIT, which may or may not have taken effect.
    LoseReply { is_committed: bool },
}

pub(crate) struct Meddler {
    store: Arc<dyn Store>,
    pub(crate) next_commit: Mutex<Option<Mischief>>,
    /// Given in place of a new lease, so that fencing does not decide a race between dispatchers.
    pub(crate) shared_lease: Mutex<Option<u64>>,
    /// The one waiting ride that the dispatcher is told of.
    pub(crate) only_ride: Mutex<Option<RideId>>,
}

impl Meddler {
    pub(crate) fn new(store: Arc<dyn Store>) -> Arc<Self> {
        Arc::new(Self {
            store,
            next_commit: Mutex::default(),
            shared_lease: Mutex::default(),
            only_ride: Mutex::default(),
        })
    }

    /// Makes the next commit of each wait for the other's.
    pub(crate) fn force_race(racers: [&Self; 2]) {
        let barrier = Arc::new(Barrier::new(racers.len()));
        for racer in racers {
            *racer.next_commit.lock() = Some(Mischief::WaitAt(barrier.clone()));
        }
    }
}

macro_rules! forward {
    ($port:ident { $($own:tt)* } $($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        #[async_trait]
        impl $port for Meddler {
            $($own)*
            $(async fn $name(&self, $($argument: $type),*) -> StoreResult<$result> {
                self.store.$name($($argument),*).await
            })*
        }
    };
}

forward! {
    Store {
        async fn commit(&self, change: &Change) -> Result<(), CommitError> {
            let mischief = self.next_commit.lock().take();
            match mischief {
                Some(Mischief::WaitAt(barrier)) => drop(barrier.wait().await),
                Some(Mischief::LoseReply { is_committed }) => {
                    if is_committed {
                        self.store.commit(change).await?;
                    }
                    return Err(StoreError::Unavailable("the connection dropped".into()).into());
                }
                None => {}
            }
            self.store.commit(change).await
        }

        async fn take_lease(&self) -> StoreResult<u64> {
            let shared = *self.shared_lease.lock();
            match shared {
                Some(lease) => Ok(lease),
                None => self.store.take_lease().await,
            }
        }

        async fn rides_awaiting_offer(&self, limit: u32) -> StoreResult<Vec<Ride>> {
            let mut rides = self.store.rides_awaiting_offer(limit).await?;
            rides.retain(|ride| self.only_ride.lock().as_ref().is_none_or(|only| ride.id == *only));
            Ok(rides)
        }
    }
    ride(id: &RideId) -> Option<Ride>;
    rides(after: Option<&RideId>, limit: u32) -> Vec<Ride>;
    active_rides(status: Option<RideStatus>, after: Option<&RideId>, limit: u32) -> Vec<Ride>;
    rides_due(now: Timestamp, limit: u32) -> Vec<RideId>;
    active_ride_of(rider: &RiderId) -> Option<RideId>;
    ride_of_offer(offer: &OfferId) -> Option<RideId>;
    ride_of_quote(quote: &QuoteId) -> Option<RideId>;
    dispatch_records(ride: &RideId) -> Vec<DispatchRecord>;
    driver(id: &DriverId) -> Option<Driver>;
    drivers(after: Option<&DriverId>, limit: u32) -> Vec<Driver>;
    quote(id: &QuoteId) -> Option<Quote>;
    answer(caller: &str, key: &str) -> Option<Answer>;
    purge(before: Timestamp) -> ();
    events_of_ride(ride: &RideId, after_sequence: u32) -> Vec<Event>;
    outbox(after_cursor: u64, limit: u32) -> Vec<Placed>;
    extend_feed(limit: u32) -> ();
    feed(after_cursor: u64, limit: u32) -> Vec<Placed>;
    feed_end() -> u64;
    tariff_version(vehicle: &VehicleClass, tariff_json: &str, now: Timestamp) -> u32;
    document(name: &str) -> Option<Vec<u8>>;
    put_document(name: &str, body: &[u8]) -> ();
}

forward! {
    TripStore {}
    append_fixes(fixes: &[(RideId, TripFix)]) -> ();
    fixes(ride: &RideId) -> Vec<TripFix>;
    trip_spans(driver: &DriverId, since: Timestamp) -> Vec<TripSpan>;
}
