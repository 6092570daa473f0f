use pothik_geo::Position;
use pothik_units::{DriverId, QuoteId, RideId, RiderId, Timestamp};

use crate::{
    Assignment, AssignmentEnd, Caller, Fare, Needs, Offer, OfferState, Price, Slot, named_enum,
};

named_enum!(
    "SCREAMING_SNAKE_CASE",
    RideStatus { Matching, Accepted, Arrived, OnTrip, Completed, Paid, Cancelled, NoDriver }
);

impl RideStatus {
    /// A rider has at most one active ride.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Matching | Self::Accepted | Self::Arrived | Self::OnTrip)
    }
}

named_enum!("snake_case", PaymentMethod { Cash });

named_enum!(
    "snake_case",
    PaymentStatus {
        Pending,
        Paid,
        /// The ride ended with nothing to pay.
        NotDue,
    }
);

named_enum!("snake_case", CancelledBy { Rider, Staff });

/// A ride with all its offers and assignments, which share its version.
#[derive(Clone, Debug, PartialEq)]
pub struct Ride {
    pub id: RideId,
    pub version: u64,
    pub status: RideStatus,
    pub rider: Option<RiderId>,
    pub quote: Option<QuoteId>,
    pub needs: Needs,
    /// The pickup, any stops on the way, and the drop-off.
    pub stops: Vec<Position>,
    /// Arrivals and departures so far: 1 at the pickup, 2 after leaving it, 3 at the next stop, and so on.
    pub stop_steps: u32,
    pub price: Price,
    /// What is charged, once the trip is complete.
    pub fare: Option<Fare>,
    pub payment: PaymentMethod,
    pub payment_status: PaymentStatus,
    pub booked_at: Timestamp,
    pub search_ends_at: Timestamp,
    pub promised_pickup_at: Option<Timestamp>,
    pub arrived_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub cancelled_by: Option<CancelledBy>,
    /// Oldest first.
    pub offers: Vec<Offer>,
    /// Oldest first. Only the last can be live.
    pub assignments: Vec<Assignment>,
    /// The sequence number of its latest event.
    pub last_event: u32,
}

impl Ride {
    pub fn open_offers(&self) -> impl Iterator<Item = &Offer> {
        self.offers.iter().filter(|offer| offer.is_open())
    }

    pub fn live_assignment(&self) -> Option<&Assignment> {
        self.assignments.last().filter(|assignment| assignment.ended.is_none())
    }

    /// Who holds the ride, or held it when it ended.
    pub fn driver(&self) -> Option<&DriverId> {
        let assignment = self.assignments.last()?;
        matches!(
            assignment.ended,
            None | Some((_, AssignmentEnd::Completed | AssignmentEnd::RideCancelled))
        )
        .then_some(&assignment.driver)
    }

    /// Whether its driver is still on another trip.
    pub fn is_queued(&self) -> bool {
        self.live_assignment().is_some_and(|assignment| assignment.slot == Slot::Next)
    }

    /// Whether the dispatcher should find it a driver.
    pub fn awaits_offer(&self) -> bool {
        self.status == RideStatus::Matching && self.open_offers().next().is_none()
    }

    /// How many rounds of offers it has had.
    pub fn rounds(&self) -> u32 {
        self.offers.last().map_or(0, |offer| offer.round)
    }

    pub fn offered_to(&self, state: OfferState) -> impl Iterator<Item = &DriverId> {
        self.offers.iter().filter(move |offer| offer.state == state).map(|offer| &offer.driver)
    }

    pub fn unassigned_from(&self, reason: AssignmentEnd) -> impl Iterator<Item = &DriverId> {
        let ended_so =
            move |assignment: &&Assignment| assignment.ended.is_some_and(|(_, end)| end == reason);
        self.assignments.iter().filter(ended_so).map(|assignment| &assignment.driver)
    }

    /// Drivers who declined or cancelled it, and are never offered it again.
    pub fn refused_by(&self) -> impl Iterator<Item = &DriverId> {
        self.offered_to(OfferState::Declined)
            .chain(self.unassigned_from(AssignmentEnd::DriverCancelled))
    }

    /// The stops that the car has yet to reach.
    pub fn stops_ahead(&self) -> &[Position] {
        self.stops.get(self.stop_steps.div_ceil(2) as usize..).unwrap_or_default()
    }

    /// The drop-off, once the trip has left every stop before it.
    pub fn last_leg_to(&self) -> Option<Position> {
        let stops_left = self.stop_steps as usize / 2;
        self.stops
            .last()
            .copied()
            .filter(|_| self.status == RideStatus::OnTrip && stops_left + 1 >= self.stops.len())
    }

    /// When time alone next changes it. An open offer may outlast the search.
    pub fn deadline(&self) -> Option<Timestamp> {
        if self.status == RideStatus::Matching {
            self.open_offers().map(|offer| offer.expires_at).min().or(Some(self.search_ends_at))
        } else {
            self.live_assignment().filter(|_| self.is_queued())?.overrun_at
        }
    }

    pub fn is_visible_to(&self, caller: &Caller) -> bool {
        match caller {
            Caller::Rider(rider) => self.rider.as_ref() == Some(rider),
            Caller::Driver(driver) => self.driver() == Some(driver),
            Caller::Staff(_) => true,
        }
    }
}
