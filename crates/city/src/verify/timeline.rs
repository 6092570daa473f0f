//! Every ride's events in the order written, to catch two rides that held one person at any moment.

use pothik_rides::{Event, EventKind, RideMark};
use pothik_units::{DriverId, RideId, RiderId};
use rustc_hash::FxHashMap;

use super::Verification;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Hold {
    Rider(RiderId),
    Offer(DriverId),
    Current(DriverId),
    Next(DriverId),
}

#[derive(Default)]
pub(super) struct Timeline {
    holders: FxHashMap<Hold, RideId>,
}

impl Timeline {
    /// `rider` is needed where the ride begins or ends.
    pub(super) fn apply(
        &mut self,
        event: &Event,
        ride: &RideMark,
        rider: Option<RiderId>,
        verification: &mut Verification,
    ) {
        match rider.map(Hold::Rider) {
            Some(hold) if ride.status.is_active() => self.take(hold, &ride.id, verification),
            Some(hold) => self.release(hold, &ride.id),
            None => {}
        }
        let Some(driver) = &event.driver else { return };
        let [offer, current, next] =
            [Hold::Offer, Hold::Current, Hold::Next].map(|hold| hold(driver.clone()));
        match event.kind {
            EventKind::OfferMade => self.take(offer, &ride.id, verification),
            EventKind::Queued => self.take(next, &ride.id, verification),
            EventKind::Assigned => {
                self.release(next, &ride.id);
                self.take(current, &ride.id, verification);
            }
            EventKind::Unassigned | EventKind::Completed | EventKind::Cancelled => {
                self.release(current, &ride.id);
                self.release(next, &ride.id);
            }
            EventKind::Arrived
            | EventKind::Started
            | EventKind::StopReached
            | EventKind::StopLeft => {
                verification.require(
                    self.holders.get(&current) == Some(&ride.id),
                    "one_trip_per_driver",
                    || {
                        format!(
                            "driver {driver} drove ride {}, which was not their current one",
                            ride.id
                        )
                    },
                );
            }
            _ if event.offer.is_some() => self.release(offer, &ride.id),
            _ => {}
        }
    }

    fn take(&mut self, hold: Hold, ride: &RideId, verification: &mut Verification) {
        let Some(other) = self.holders.insert(hold.clone(), ride.clone()) else { return };
        let (rule, person) = match &hold {
            Hold::Rider(rider) => ("one_active_ride_per_rider", format!("rider {rider}")),
            Hold::Offer(driver) => ("one_open_offer_per_driver", format!("driver {driver}")),
            Hold::Current(driver) | Hold::Next(driver) => {
                ("one_trip_per_driver", format!("driver {driver}"))
            }
        };
        verification.require(false, rule, || {
            format!("{person} was held by rides {other} and {ride} at once")
        });
    }

    fn release(&mut self, hold: Hold, ride: &RideId) {
        if self.holders.get(&hold) == Some(ride) {
            self.holders.remove(&hold);
        }
    }
}
