use pothik_units::{DriverId, OfferId, RideId, Timestamp};

use crate::{RideStatus, named_enum};

named_enum!(
    "snake_case",
    EventKind {
        Booked,
        OfferMade,
        OfferAccepted,
        OfferDeclined,
        OfferExpired,
        OfferWithdrawn,
        /// It is now the driver's current ride.
        Assigned,
        /// It is now the driver's next ride.
        Queued,
        /// The driver no longer holds it, and it is back in matching.
        Unassigned,
        Arrived,
        Started,
        StopReached,
        StopLeft,
        Completed,
        Paid,
        Cancelled,
        NoDriver,
        DriverUpdated,
        DriverOnline,
        DriverOffline,
    }
);

/// A row of the outbox. It holds ids only, so it outlives a person's erasure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: EventKind,
    pub at: Timestamp,
    pub ride: Option<RideMark>,
    pub offer: Option<OfferId>,
    pub driver: Option<DriverId>,
    /// The driver's new version, when the commit changed them.
    pub driver_version: Option<u64>,
}

/// An event's place in its ride's history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RideMark {
    pub id: RideId,
    /// Counts from 1, without gaps.
    pub sequence: u32,
    /// After the event.
    pub status: RideStatus,
}
