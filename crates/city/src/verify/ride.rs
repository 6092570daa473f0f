//! One ride's rows against its own events.

use std::collections::BTreeSet;

use pothik_rides::RideStatus::{
    Accepted, Arrived, Cancelled, Completed, Matching, NoDriver, OnTrip, Paid, Requested,
};
use pothik_rides::{AssignmentEnd, Event, EventKind, OfferState, Ride, RideStatus, Slot};

use super::Verification;

/// The status after an event of this kind, or `None` where it cannot happen.
fn status_after(
    status: Option<RideStatus>,
    kind: EventKind,
    is_held_for_later: bool,
) -> Option<RideStatus> {
    use EventKind as Kind;
    Some(match (status, kind) {
        (None, Kind::Booked) if is_held_for_later => Requested,
        (Some(Requested), Kind::Reserved | Kind::Unreserved)
        | (Some(Matching), Kind::Postponed) => Requested,
        (Some(Arrived), Kind::StartCodeRefused) => Arrived,
        (Some(Completed), Kind::Metered) => Completed,
        (Some(status), Kind::Edited | Kind::AtRisk | Kind::RiskCleared | Kind::MessageSent)
            if !status.has_ended() =>
        {
            status
        }
        (Some(status @ (Completed | Paid)), Kind::Rated | Kind::Tipped) => status,
        (
            Some(status @ (Completed | Paid | Cancelled)),
            Kind::PaymentOwed | Kind::Refunded | Kind::RefundFailed,
        ) => status,
        (
            Some(status),
            Kind::PaymentHeld
            | Kind::PaymentActionRequired
            | Kind::PaymentDeclined
            | Kind::PaymentReleased
            | Kind::PaymentReceived
            | Kind::Repaid,
        ) => status,
        (None, Kind::Booked)
        | (Some(Requested), Kind::Released)
        | (Some(Accepted | Arrived), Kind::Unassigned)
        | (
            Some(Matching),
            Kind::OfferMade
            | Kind::OfferAccepted
            | Kind::OfferDeclined
            | Kind::OfferExpired
            | Kind::OfferWithdrawn,
        ) => Matching,
        (Some(Matching), Kind::Assigned | Kind::Queued) | (Some(Accepted), Kind::Assigned) => {
            Accepted
        }
        (Some(Accepted), Kind::Arrived) => Arrived,
        (Some(Arrived), Kind::Started) | (Some(OnTrip), Kind::StopReached | Kind::StopLeft) => {
            OnTrip
        }
        (Some(OnTrip), Kind::Completed) => Completed,
        (Some(Completed), Kind::Paid) => Paid,
        (Some(Requested | Matching | Accepted | Arrived | OnTrip), Kind::Cancelled) => Cancelled,
        (Some(Matching), Kind::NoDriver) => NoDriver,
        _ => return None,
    })
}

pub(super) fn check(ride: &Ride, events: &[Event], verification: &mut Verification) {
    let mut require = |holds: bool, rule: &'static str, problem: &str| {
        verification.require(holds, rule, || format!("ride {} {problem}", ride.id));
    };
    // Later ones were committed after the ride was read.
    let events = &events[..events.len().min(ride.last_event as usize)];
    let sequences = events.iter().filter_map(|event| event.ride.as_ref()).map(|mark| mark.sequence);
    require(sequences.eq(1..=ride.last_event), "events_are_whole", "lacks some of its events");

    let (mut status, mut holder, mut open_offers) = (None, None, BTreeSet::new());
    for event in events {
        let recorded = event.ride.as_ref().map(|mark| mark.status);
        require(
            status_after(status, event.kind, recorded == Some(Requested)) == recorded,
            "steps_are_legal",
            "took a step that its status forbids",
        );
        status = recorded;
        match event.kind {
            EventKind::OfferMade => drop(open_offers.insert(event.offer.as_ref())),
            EventKind::Assigned => holder = event.driver.as_ref().zip(Some(Slot::Current)),
            EventKind::Queued => holder = event.driver.as_ref().zip(Some(Slot::Next)),
            EventKind::Reserved => holder = event.driver.as_ref().zip(Some(Slot::Reserved)),
            EventKind::Unassigned
            | EventKind::Unreserved
            | EventKind::Released
            | EventKind::Completed
            | EventKind::Cancelled => holder = None,
            _ => drop(open_offers.remove(&event.offer.as_ref())),
        }
    }
    let live: Vec<_> =
        ride.assignments.iter().filter(|assignment| assignment.ended.is_none()).collect();
    let rows_agree = status == Some(ride.status)
        && live.first().map(|assignment| (&assignment.driver, assignment.slot)) == holder
        && ride.open_offers().map(|offer| Some(&offer.id)).collect::<BTreeSet<_>>() == open_offers;
    require(
        rows_agree,
        "rows_match_events",
        "has a status, driver or open offer that its events do not lead to",
    );

    let needs_driver = matches!(ride.status, Accepted | Arrived | OnTrip);
    require(
        live.len() == usize::from(needs_driver) || ride.status == Requested && live.len() == 1,
        "one_driver_per_ride",
        "has the wrong number of drivers for its status",
    );
    require(
        ride.status == Matching || open_offers.is_empty(),
        "offers_resolve",
        "has an open offer outside matching",
    );
    let mut accepted = ride.offers.iter().filter(|offer| offer.state == OfferState::Accepted);
    let were_in_time =
        accepted.all(|offer| offer.closed_at.is_some_and(|at| at < offer.expires_at));
    require(were_in_time, "deadlines_hold", "has an offer that was accepted after it expired");

    let is_complete = matches!(ride.status, Completed | Paid);
    let completions = ride
        .assignments
        .iter()
        .filter(|assignment| matches!(assignment.ended, Some((_, AssignmentEnd::Completed))));
    require(
        completions.count() == usize::from(is_complete),
        "one_trip_per_ride",
        "was not completed exactly once",
    );
}
