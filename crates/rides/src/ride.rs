use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{DriverId, QuoteId, RideId, RiderId, Timestamp, seconds};
use serde::{Deserialize, Serialize};

use crate::{
    Assignment, AssignmentEnd, Bill, Caller, Details, Fare, Needs, Offer, OfferState, Price,
    Refusal, RideSettings, Slot, is_default, named_enum,
};

/// A rider cancels for free once the car is this late.
const LATE_ENOUGH_TO_CANCEL: Duration = Duration::from_mins(5);
const MAX_ASSIGNMENTS: usize = 200;

named_enum!(
    "SCREAMING_SNAKE_CASE",
    RideStatus {
        /// Booked ahead, and not released yet.
        Requested,
        Matching,
        Accepted,
        Arrived,
        OnTrip,
        Completed,
        Paid,
        Cancelled,
        NoDriver,
    }
);

impl RideStatus {
    /// A rider who has an active ride cannot book another for now.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Matching | Self::Accepted | Self::Arrived | Self::OnTrip)
    }

    pub fn has_ended(self) -> bool {
        !self.is_active() && self != Self::Requested
    }
}

named_enum!("snake_case", Channel { App, Phone, Street });

named_enum!(
    "snake_case",
    CancelledBy {
        Rider,
        Staff,
        /// The driver waited, and the rider did not come.
        NoShow,
        /// The card was declined or not confirmed, and no other way to pay was chosen in time.
        Payment,
    }
);

named_enum!(
    "snake_case",
    /// Why a ride that was booked ahead may be late.
    Risk {
        NoCarNear,
        /// Offline, or not reporting.
        DriverOffline,
        NoDriverYet,
        DriverLate,
        Payment,
    }
);

named_enum!(
    "snake_case",
    /// Why staff should look at a ride, the most pressing first.
    Concern { AtRisk, WaitingLong, CarSilent, PickupLate, NoDriver, PaymentFailed, FareMissing }
);

/// The times that only some rides have. Stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clocks {
    /// When it is released, wherever the cars are.
    #[serde(skip_serializing_if = "is_default")]
    pub release_by: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub released_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub no_show_from: Option<Timestamp>,
    /// The latest arrival at, or departure from, a stop on the way.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_step_at: Option<Timestamp>,
    /// At the pickup and, unless the trip's time is metered, at stops on the way.
    #[serde(skip_serializing_if = "is_default", with = "seconds", rename = "waited_s")]
    pub waited: Duration,
    #[serde(skip_serializing_if = "is_default", with = "seconds", rename = "waited_at_stops_s")]
    pub waited_at_stops: Duration,
    /// Set when fixes show the car still on its way after the arrival that its driver gave.
    #[serde(skip_serializing_if = "is_default")]
    pub seen_away_at: Option<Timestamp>,
    /// When it is metered, whether or not all its fixes have come.
    #[serde(skip_serializing_if = "is_default")]
    pub meter_by: Option<Timestamp>,
}

/// A ride with all its offers and assignments, which share its version.
#[derive(Clone, Debug, PartialEq)]
pub struct Ride {
    pub id: RideId,
    pub version: u64,
    pub status: RideStatus,
    pub channel: Channel,
    pub rider: Option<RiderId>,
    pub quote: Option<QuoteId>,
    pub needs: Needs,
    /// The pickup, any stops on the way, and the drop-off. The pickup alone, when the destination is open.
    pub stops: Vec<Position>,
    /// Arrivals and departures so far: 1 at the pickup, 2 after leaving it, 3 at the next stop, and so on.
    pub stop_steps: u32,
    pub price: Price,
    /// What is charged: the trip's fare once it is known, or a fee.
    pub fare: Option<Fare>,
    pub bill: Box<Bill>,
    pub details: Box<Details>,
    pub clocks: Clocks,
    pub risk: Option<Risk>,
    pub booked_at: Timestamp,
    /// Set when it was booked ahead.
    pub pickup_at: Option<Timestamp>,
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
    pub fn pickup(&self) -> Position {
        self.stops[0]
    }

    pub fn dropoff(&self) -> Option<Position> {
        self.stops[1..].last().copied()
    }

    /// When it is for, which orders history.
    pub fn wanted_at(&self) -> Timestamp {
        self.pickup_at.unwrap_or(self.booked_at)
    }

    /// The arrival that money is counted from.
    pub(crate) fn known_arrival(&self) -> Option<Timestamp> {
        self.arrived_at.and(self.arrived_at.max(self.clocks.seen_away_at))
    }

    pub fn active_since(&self) -> Timestamp {
        self.clocks.released_at.unwrap_or(self.booked_at)
    }

    /// Whether it takes its rider's one place in the city's unique index.
    pub fn holds_rider(&self) -> bool {
        self.status.is_active() && self.pickup_at.is_none()
    }

    pub fn is_open_to_claims(&self) -> bool {
        self.status == RideStatus::Requested && self.live_assignment().is_none()
    }

    /// Holds it for later, or begins its search, as its pickup time demands.
    pub(crate) fn schedule(&mut self, settings: &RideSettings, now: Timestamp) {
        self.clocks.release_by =
            self.pickup_at.map(|at| at - settings.release_margin).filter(|at| *at > now);
        if self.clocks.release_by.is_some() {
            self.status = RideStatus::Requested;
        } else {
            self.begin_search(settings, now);
        }
    }

    pub(crate) fn begin_search(&mut self, settings: &RideSettings, now: Timestamp) {
        if self.status == RideStatus::Requested {
            (self.clocks.release_by, self.clocks.released_at) = (None, Some(now));
        }
        self.status = RideStatus::Matching;
        self.search_ends_at =
            self.pickup_at.map_or(now, |at| at.max(now)) + settings.search_timeout;
    }

    /// Every commit writes them all, so a driver who claims and cancels over and over must be stopped.
    pub(crate) fn add_assignment(&mut self, assignment: Assignment) -> Result<(), Refusal> {
        if assignment.slot == Slot::Reserved && self.assignments.len() >= MAX_ASSIGNMENTS {
            return Err(Refusal::TooManyAssignments);
        }
        self.assignments.push(assignment);
        Ok(())
    }

    /// What the rider's cancel would cost now. It is free until a driver has been coming for a while,
    /// and again once they are late.
    pub fn cancellation_fee(&self, now: Timestamp) -> Option<Fare> {
        let set_off_at = self.live_assignment()?.current_at?;
        let is_late = self
            .promised_pickup_at
            .is_some_and(|at| self.known_arrival().unwrap_or(now) > at + LATE_ENOUGH_TO_CANCEL);
        let is_due = matches!(self.status, RideStatus::Accepted | RideStatus::Arrived)
            && now >= set_off_at + self.price.terms.free_cancellation
            && !is_late;
        self.price
            .cancellation_fee()
            .filter(|_| is_due)
            .map(|fee| fee.rounded_to(self.rounding_step()))
    }

    /// That its trip was completed and priced, and no earlier than `since`.
    pub(crate) fn check_recent_trip(&self, since: Timestamp) -> Result<(), Refusal> {
        if !matches!(self.status, RideStatus::Completed | RideStatus::Paid) || self.fare.is_none() {
            return Err(Refusal::IllegalStep { status: self.status });
        }
        if self.ended_at < Some(since) { Err(Refusal::TooLate) } else { Ok(()) }
    }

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
        self.status == RideStatus::Matching
            && self.open_offers().next().is_none()
            && !self.bill.awaits_card()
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
        self.dropoff()
            .filter(|_| self.status == RideStatus::OnTrip && stops_left + 1 >= self.stops.len())
    }

    /// When time alone next changes it. An open offer may outlast the search.
    pub fn deadline(&self) -> Option<Timestamp> {
        match self.status {
            RideStatus::Requested => self.clocks.release_by,
            RideStatus::Matching => {
                self.open_offers().map(|offer| offer.expires_at).min().or(Some(self.search_ends_at))
            }
            RideStatus::Completed => self.clocks.meter_by,
            _ => self.live_assignment().filter(|_| self.is_queued())?.overrun_at,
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
