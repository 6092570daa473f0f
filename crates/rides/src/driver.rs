use pothik_geo::Position;
use pothik_units::{
    Attribute, DriverId, DriverState, OfferId, Phone, RideId, Timestamp, VehicleClass, VehicleId,
    ascii_digit,
};

use crate::{Needs, Refusal, Reservation, Ride, RideStatus, Slot, named_enum};

/// How many riders' ratings the one that staff gave counts for.
const STAFF_RATING_WEIGHT: f32 = 5.0;

/// The same for every way of typing one plate.
pub fn plate_key(plate: &str) -> String {
    let is_spacing = |sign: &char| {
        sign.is_whitespace() || sign.is_ascii_punctuation() || "·‐‑–—".contains(*sign)
    };
    plate.to_uppercase().chars().filter(|sign| !is_spacing(sign)).map(ascii_digit).collect()
}

named_enum!("snake_case", Approval { Pending, Approved, Suspended });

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
    pub phone: Option<Phone>,
    pub tax_number: Option<String>,
    pub vehicle: Vehicle,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Driver {
    pub id: DriverId,
    pub version: u64,
    pub profile: DriverProfile,
    /// Moved to another city. The row stays for the rides that name it.
    pub retired: bool,
    pub approval: Approval,
    pub online: bool,
    /// Takes no further ride, and goes offline after finishing.
    pub last_ride: bool,
    /// When they came online or their current ride last changed.
    pub since: Timestamp,
    /// Accepted, declined or left to expire. A driver's cancel counts as one more declined.
    pub offers_answered: u32,
    pub offers_accepted: u32,
    /// The sum and the count of riders' ratings.
    pub stars: u32,
    pub ratings: u32,
    /// Of their ledger account, in minor units. Below zero they owe the firm.
    pub balance: i64,
    /// Never stored: a store derives it from the driver's rides with [`Work::follow`].
    pub work: Work,
}

/// A driver's open offer and live assignments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub offer: Option<OpenOffer>,
    pub current: Option<CurrentRide>,
    pub next: Option<RideId>,
    /// Earliest first.
    pub reserved: Vec<Reservation>,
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
        self.reserved.retain(|reserved| reserved.ride != ride.id);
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
            Some(Slot::Reserved) => {
                self.reserved.extend(Reservation::of(ride));
                self.reserved.sort_by(|a, b| (a.starts_at, &a.ride).cmp(&(b.starts_at, &b.ride)));
            }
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

    /// Riders' ratings, which start from the one that staff gave.
    pub fn rating(&self) -> Option<f32> {
        if self.ratings == 0 {
            return self.profile.rating;
        }
        let (given, weight) =
            self.profile.rating.map_or((0.0, 0.0), |it| (it, STAFF_RATING_WEIGHT));
        let mean = (given * weight + self.stars as f32) / (weight + self.ratings as f32);
        Some((mean * 100.0).round() / 100.0)
    }

    pub fn is_over_debt_limit(&self, limit: Option<i64>) -> bool {
        limit.is_some_and(|limit| -self.balance > limit)
    }

    pub fn takes_offers(&self, debt_limit: Option<i64>) -> bool {
        self.approval == Approval::Approved && !self.is_over_debt_limit(debt_limit)
    }

    pub fn check_approved(&self) -> Result<(), Refusal> {
        let is_approved = self.approval == Approval::Approved;
        if is_approved {
            Ok(())
        } else {
            Err(Refusal::DriverNotApproved { driver: self.id.clone() })
        }
    }

    /// The key of the plate that they hold by being online.
    pub fn online_plate(&self) -> Option<String> {
        self.online.then(|| plate_key(&self.profile.vehicle.plate))
    }

    /// The drop-off of a driver who may be offered a ride to follow this one.
    pub fn finishing(&self) -> Option<Position> {
        let takes_next = self.work.offer.is_none() && self.work.next.is_none() && !self.last_ride;
        self.work.current.as_ref().filter(|_| takes_next)?.last_leg_to
    }
}
