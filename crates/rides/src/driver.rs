use pothik_geo::Position;
use pothik_units::{
    Attribute, DriverId, DriverState, OfferId, RideId, Timestamp, VehicleClass, VehicleId,
};

use crate::{Needs, Ride, RideStatus, Slot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vehicle {
    pub id: VehicleId,
    pub class: VehicleClass,
    pub plate: String,
    /// For passengers.
    pub seats: u8,
    pub attributes: Vec<Attribute>,
}

impl Vehicle {
    pub fn meets(&self, needs: &Needs) -> bool {
        self.class == needs.vehicle
            && self.seats >= needs.seats
            && needs.attributes.iter().all(|attribute| self.attributes.contains(attribute))
    }
}

/// What staff say about a driver.
#[derive(Clone, Debug, PartialEq)]
pub struct DriverProfile {
    pub name: String,
    /// From 1 to 5.
    pub rating: Option<f32>,
    pub vehicle: Vehicle,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Driver {
    pub id: DriverId,
    pub version: u64,
    pub profile: DriverProfile,
    /// Moved to another city. The row stays for the rides that name it.
    pub retired: bool,
    pub online: bool,
    /// Takes no further ride, and goes offline after finishing.
    pub last_ride: bool,
    /// When they came online or their current ride last changed.
    pub since: Timestamp,
    /// Accepted, declined or left to expire. A driver's cancel counts as one more declined.
    pub offers_answered: u32,
    pub offers_accepted: u32,
    /// Never stored: a store derives it from the driver's rides with [`Work::follow`].
    pub work: Work,
}

/// A driver's open offer and live assignments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub offer: Option<OpenOffer>,
    pub current: Option<CurrentRide>,
    pub next: Option<RideId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenOffer {
    pub id: OfferId,
    pub ride: RideId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CurrentRide {
    pub id: RideId,
    pub rider_aboard: bool,
    pub last_leg_to: Option<Position>,
}

impl Work {
    /// Replaces what this says about `ride` with what the ride says about `driver`.
    pub fn follow(&mut self, driver: &DriverId, ride: &Ride) {
        self.offer.take_if(|offer| offer.ride == ride.id);
        self.current.take_if(|current| current.id == ride.id);
        self.next.take_if(|next| *next == ride.id);
        if let Some(offer) = ride.open_offers().find(|offer| offer.driver == *driver) {
            self.offer = Some(OpenOffer { id: offer.id.clone(), ride: ride.id.clone() });
        }
        match ride
            .live_assignment()
            .filter(|assignment| assignment.driver == *driver)
            .map(|assignment| assignment.slot)
        {
            Some(Slot::Current) => {
                let rider_aboard = ride.status == RideStatus::OnTrip;
                self.current = Some(CurrentRide {
                    id: ride.id.clone(),
                    rider_aboard,
                    last_leg_to: ride.last_leg_to(),
                });
            }
            Some(Slot::Next) => self.next = Some(ride.id.clone()),
            None => {}
        }
    }

    pub fn of<'a>(driver: &DriverId, rides: impl IntoIterator<Item = &'a Ride>) -> Self {
        let mut work = Self::default();
        rides.into_iter().for_each(|ride| work.follow(driver, ride));
        work
    }

    pub fn current_id(&self) -> Option<&RideId> {
        self.current.as_ref().map(|current| &current.id)
    }
}

impl Driver {
    pub fn state(&self) -> DriverState {
        match &self.work.current {
            Some(current) if current.rider_aboard => DriverState::OnTrip,
            Some(_) => DriverState::EnRoute,
            None if self.work.offer.is_some() => DriverState::Offered,
            None if self.online => DriverState::Available,
            None => DriverState::Offline,
        }
    }

    /// The drop-off of a driver who may be offered a ride to follow this one.
    pub fn finishing(&self) -> Option<Position> {
        let takes_next = self.work.offer.is_none() && self.work.next.is_none() && !self.last_ride;
        self.work.current.as_ref().filter(|_| takes_next)?.last_leg_to
    }
}
