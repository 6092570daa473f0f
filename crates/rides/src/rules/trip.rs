//! The driver's steps from the pickup to the drop-off.

use std::sync::Arc;
use std::time::Duration;

use pothik_units::{DriverId, RideId, Timestamp, ascii_digit};

use super::{check_version, illegal};
use crate::decision::Decision;
use crate::{
    AssignmentEnd, Channel, EventKind, Halt, MAX_AMOUNT, Pricing, Refusal, Ride, RideStatus,
    START_CODE_TRIES, Step, StepFacts, Terms,
};

/// A reading this many times the estimate is a slip, such as a misplaced decimal point.
const TAXIMETER_SLIP: i64 = 10;
/// What stands for the estimate of a trip with no destination.
const LONGEST_OPEN_TRIP_M: u32 = 50_000;

impl Decision<'_> {
    pub(super) fn advance(
        &mut self,
        id: &RideId,
        driver: &DriverId,
        step: Step,
        facts: &StepFacts,
    ) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.ride(id)?;
        if ride.driver() != Some(driver) {
            return Err(Refusal::RideNotFound.into());
        }
        if ride.is_queued() {
            return Err(Refusal::RideQueued.into());
        }
        if matches!(ride.status, RideStatus::Cancelled | RideStatus::Requested) {
            return illegal(ride);
        }
        // A step taken offline lies between the one before it and the present.
        let at = facts.occurred_at.unwrap_or(now).min(now).max(last_step_at(ride));
        let (stop, is_departure) = match step {
            Step::Arrive { stop } => (stop, false),
            Step::Start { stop } => (stop, true),
            Step::Complete
                if facts.is_left_unpaid
                    && ride.channel == Channel::Street
                    && ride.status == RideStatus::OnTrip =>
            {
                return Err(Refusal::EditNotAllowed.into());
            }
            Step::Complete => return self.complete(id, at, facts),
        };
        // The drop-off is left by completing.
        if usize::from(stop) + usize::from(is_departure) >= ride.stops.len() && stop > 0 {
            return Err(Refusal::NoSuchStop { stop }.into());
        }
        let steps = 2 * u32::from(stop) + 1 + u32::from(is_departure);
        if steps <= ride.stop_steps {
            return Ok(());
        }
        let kind = match (ride.status, stop, is_departure) {
            (RideStatus::Accepted, 0, false) => {
                (ride.status, ride.arrived_at) = (RideStatus::Arrived, Some(at));
                ride.clocks.seen_away_at = facts.seen_away_at.filter(|seen_at| *seen_at > at);
                // From when the rider could know of it, which a driver cannot backdate.
                let told_at = ride.pickup_at.map_or(now, |booked| booked.max(now));
                (ride.clocks.no_show_from, ride.risk) =
                    (Some(told_at + ride.price.terms.no_show_after), None);
                EventKind::Arrived
            }
            (RideStatus::Arrived, 0, true) => {
                if let Some(refusal) = count_wrong_code(ride, facts.start_code.as_deref())? {
                    self.refusal = Some(refusal);
                    return self.record(EventKind::StartCodeRefused, id, None, None);
                }
                ride.clocks.waited =
                    at.since(ride.known_arrival().max(ride.pickup_at).unwrap_or(at));
                (ride.status, ride.started_at) = (RideStatus::OnTrip, Some(at));
                EventKind::Started
            }
            (RideStatus::OnTrip, _, false) => EventKind::StopReached,
            (RideStatus::OnTrip, _, true) if steps == ride.stop_steps + 1 => {
                if ride.price.pricing == Pricing::Upfront {
                    let waited = at.since(last_step_at(ride));
                    ride.clocks.waited += waited;
                    ride.clocks.waited_at_stops += waited;
                }
                EventKind::StopLeft
            }
            _ => return illegal(ride),
        };
        ride.stop_steps = steps;
        ride.clocks.stop_step_at = Some(at).filter(|_| stop > 0);
        self.record(kind, id, Some(driver), None)
    }

    /// Takes whichever steps the driver's phone did not, and needs no start code.
    pub(super) fn finish_by_hand(
        &mut self,
        id: &RideId,
        seen_version: Option<u64>,
        facts: &StepFacts,
    ) -> Result<(), Halt> {
        let now = self.now;
        let ride = self.ride(id)?;
        if matches!(ride.status, RideStatus::Completed | RideStatus::Paid) {
            return Ok(());
        }
        check_version(ride, seen_version)?;
        let Some(driver) = ride.driver().cloned() else { return illegal(ride) };
        ride.details.start_code = None;
        // A start that was not reported is dated by the trip's expected length, with no waiting before it.
        let (was_started, ended_at) =
            (ride.started_at.is_some(), facts.occurred_at.map_or(now, |at| at.min(now)));
        let unreported = StepFacts::taken_at(ended_at - ride.price.duration);
        self.advance(id, &driver, Step::Arrive { stop: 0 }, &unreported)?;
        self.advance(id, &driver, Step::Start { stop: 0 }, &unreported)?;
        let ride = self.ride(id)?;
        if !was_started {
            ride.clocks.waited = Duration::ZERO;
        }
        let at = ended_at.max(last_step_at(ride));
        self.complete(id, at, facts)
    }

    fn complete(&mut self, id: &RideId, at: Timestamp, facts: &StepFacts) -> Result<(), Halt> {
        let meter_by = self.now + self.settings.rides.late_fixes_wait;
        let ride = self.ride(id)?;
        match ride.status {
            RideStatus::OnTrip => {}
            RideStatus::Completed | RideStatus::Paid => return Ok(()),
            _ => return illegal(ride),
        }
        let price = &ride.price;
        let fare = match (price.pricing, facts.taximeter) {
            (Pricing::Taximeter, reading) => {
                let longest = || {
                    price
                        .fare_for(LONGEST_OPEN_TRIP_M, Duration::from_hours(1), Duration::ZERO)
                        .total()
                        .minor_units
                };
                let estimate = Some(ride.dropoff().map_or_else(longest, |_| price.range()[1]))
                    .filter(|it| *it > 0);
                let most = estimate
                    .map_or(MAX_AMOUNT, |it| it.saturating_mul(TAXIMETER_SLIP).min(MAX_AMOUNT));
                let reading = reading.filter(|reading| (1..=most).contains(reading));
                Some(price.taximeter_fare(reading.ok_or(Refusal::TaximeterReading { most })?))
            }
            (_, Some(_)) => return Err(Refusal::NoTaximeter.into()),
            (Pricing::Upfront, None) => {
                Some(price.fare_for(price.distance_m, price.duration, ride.clocks.waited))
            }
            (Pricing::Metered, None) => None,
        };
        (ride.status, ride.ended_at) = (RideStatus::Completed, Some(at));
        ride.bill.is_left_unpaid = facts.is_left_unpaid;
        match fare {
            Some(fare) => self.charge(id, fare)?,
            None => ride.clocks.meter_by = Some(meter_by),
        }
        self.end_assignment(id, AssignmentEnd::Completed, at, EventKind::Completed)
    }

    pub(super) fn meter(
        &mut self,
        id: &RideId,
        distance_m: u32,
        terms: &Terms,
    ) -> Result<(), Halt> {
        let ride = self.ride(id)?;
        let (Some(_), Some(started_at), Some(ended_at)) =
            (ride.clocks.meter_by.take(), ride.started_at, ride.ended_at)
        else {
            return Ok(());
        };
        let price = &mut ride.price;
        price.terms = Arc::new(terms.clone());
        (price.distance_m, price.duration) =
            (distance_m, Duration::from_secs(ended_at.since(started_at).as_secs()));
        let (fare, driver) = (
            price.fare_for(distance_m, price.duration, ride.clocks.waited),
            ride.driver().cloned(),
        );
        self.charge(id, fare)?;
        self.record(EventKind::Metered, id, driver.as_ref(), None)
    }
}

/// The refusal to commit, when the code uses up a try.
fn count_wrong_code(ride: &mut Ride, given: Option<&str>) -> Result<Option<Refusal>, Refusal> {
    let Some(code) = &mut ride.details.start_code else { return Ok(None) };
    match given {
        _ if code.wrong_tries >= START_CODE_TRIES => Err(Refusal::StartCodeLocked),
        None => Err(Refusal::WrongStartCode { tries_left: START_CODE_TRIES - code.wrong_tries }),
        Some(given) if given.trim().chars().map(ascii_digit).eq(code.code.chars()) => Ok(None),
        Some(_) => {
            code.wrong_tries += 1;
            Ok(Some(Refusal::WrongStartCode { tries_left: START_CODE_TRIES - code.wrong_tries }))
        }
    }
}

fn last_step_at(ride: &Ride) -> Timestamp {
    let assigned_at = ride.assignments.last().and_then(|assignment| assignment.current_at);
    let steps = [ride.clocks.stop_step_at, ride.started_at, ride.arrived_at, assigned_at];
    steps.into_iter().flatten().next().unwrap_or(ride.booked_at)
}
