use pothik_units::{CompanyId, DriverId, OfferId, RideId, SettlementId, Timestamp};

use crate::{RideStatus, named_enum};

named_enum!(
    "snake_case",
    EventKind {
        Booked,
        Edited,
        /// A driver has claimed a ride that is booked ahead, or staff have chosen one.
        Reserved,
        Unreserved,
        /// A ride that was booked ahead is now active.
        Released,
        /// An active ride was moved to later.
        Postponed,
        AtRisk,
        RiskCleared,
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
        StartCodeRefused,
        Started,
        StopReached,
        StopLeft,
        Completed,
        /// A metered trip has its fare.
        Metered,
        Paid,
        Cancelled,
        NoDriver,
        MessageSent,
        Rated,
        PaymentHeld,
        PaymentActionRequired,
        PaymentDeclined,
        PaymentReleased,
        PaymentReceived,
        PaymentOwed,
        Tipped,
        /// A refund was granted.
        Refunded,
        /// Its money has gone back.
        Repaid,
        RefundFailed,
        /// A driver or company has paid the firm, or been paid.
        Settled,
        DriverUpdated,
        DriverOnline,
        DriverOffline,
    }
);

impl EventKind {
    /// Whether the ride's fare or fee, if it has one by then, comes with it.
    pub fn announces_fare(self) -> bool {
        matches!(self, Self::Completed | Self::Metered | Self::Paid | Self::Cancelled)
    }
}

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
    pub company: Option<CompanyId>,
    pub settlement: Option<SettlementId>,
    /// In minor units.
    pub amount: Option<i64>,
    /// The [`crate::Caller`] whose command on the ride caused it. `None` for the city's own doing.
    pub actor: Option<String>,
}

impl Event {
    pub fn bare(kind: EventKind, at: Timestamp) -> Self {
        Self {
            kind,
            at,
            ride: None,
            offer: None,
            driver: None,
            driver_version: None,
            company: None,
            settlement: None,
            amount: None,
            actor: None,
        }
    }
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
