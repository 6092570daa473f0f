//! What a decision reads and what it writes.

use std::collections::BTreeMap;

use pothik_units::{DriverId, OfferId, RideId, Timestamp};

use crate::{
    Account, Caller, Driver, Event, EventKind, Refusal, Ride, RideMark, Settings, Transfer,
};

/// The rows loaded for a command so far. `None` marks one that does not exist.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub rides: BTreeMap<RideId, Option<Ride>>,
    pub drivers: BTreeMap<DriverId, Option<Driver>>,
    /// Who is online in the vehicle with each [`crate::plate_key`].
    pub plates: BTreeMap<String, Option<DriverId>>,
}

/// Why a decision stopped short. For a missing row, load it and decide again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    NeedsRide(RideId),
    NeedsDriver(DriverId),
    NeedsPlate(String),
    Refused(Refusal),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Every row that a decision read, in id order and one version on, with its events. Empty for a repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub rides: Vec<Ride>,
    pub drivers: Vec<Driver>,
    pub events: Vec<Event>,
    pub transfers: Vec<Transfer>,
    /// To be answered once the rest is committed: a wrong start code uses up a try.
    pub refusal: Option<Refusal>,
}

impl Outcome {
    pub fn is_empty(&self) -> bool {
        self.rides.is_empty() && self.events.is_empty()
    }
}

/// Working copies of the rows that a command touches. Reading one here commits to its version.
pub(crate) struct Decision<'a> {
    scope: &'a Scope,
    pub(crate) settings: Settings<'a>,
    pub(crate) now: Timestamp,
    rides: BTreeMap<RideId, Ride>,
    drivers: BTreeMap<DriverId, Driver>,
    events: Vec<Event>,
    transfers: Vec<Transfer>,
    has_changed: bool,
    pub(crate) refusal: Option<Refusal>,
}

impl<'a> Decision<'a> {
    pub(crate) fn new(scope: &'a Scope, settings: Settings<'a>, now: Timestamp) -> Self {
        Self {
            scope,
            settings,
            now,
            rides: BTreeMap::new(),
            drivers: BTreeMap::new(),
            events: Vec::new(),
            transfers: Vec::new(),
            has_changed: false,
            refusal: None,
        }
    }

    pub(crate) fn ride(&mut self, id: &RideId) -> Result<&mut Ride, Halt> {
        if !self.rides.contains_key(id) {
            let loaded = self.scope.rides.get(id).ok_or_else(|| Halt::NeedsRide(id.clone()))?;
            self.rides.extend(loaded.clone().map(|ride| (id.clone(), ride)));
        }
        self.rides.get_mut(id).ok_or(Refusal::RideNotFound.into())
    }

    /// Somebody else's ride is not found.
    pub(crate) fn visible_ride(&mut self, id: &RideId, caller: &Caller) -> Result<&mut Ride, Halt> {
        Some(self.ride(id)?)
            .filter(|ride| ride.is_visible_to(caller))
            .ok_or(Refusal::RideNotFound.into())
    }

    pub(crate) fn add_ride(&mut self, ride: Ride) {
        self.rides.insert(ride.id.clone(), ride);
    }

    pub(crate) fn changed_rides(&self) -> Vec<RideId> {
        self.rides.keys().filter(|_| self.has_changed).cloned().collect()
    }

    /// For a change that has no event.
    pub(crate) fn note_change(&mut self) {
        self.has_changed = true;
    }

    /// A unique index backs it up, so the holder's row need not be bumped.
    pub(crate) fn online_with_plate(&self, key: &str) -> Result<Option<&DriverId>, Halt> {
        self.scope
            .plates
            .get(key)
            .map(Option::as_ref)
            .ok_or_else(|| Halt::NeedsPlate(key.to_owned()))
    }

    /// A driver's row carries their balance, so that the debt limit holds under the driver's version.
    pub(crate) fn transfer(&mut self, transfer: Transfer) -> Result<(), Halt> {
        for (account, amount) in
            [(&transfer.debit, -transfer.amount), (&transfer.credit, transfer.amount)]
        {
            if let Account::Driver(id) = account {
                self.find_driver(id)?
                    .ok_or_else(|| Refusal::DriverNotFound { driver: id.clone() })?
                    .balance += amount;
            }
        }
        self.transfers.push(transfer);
        Ok(())
    }

    /// Retired drivers too.
    pub(crate) fn find_driver(&mut self, id: &DriverId) -> Result<Option<&mut Driver>, Halt> {
        if !self.drivers.contains_key(id) {
            let loaded = self.scope.drivers.get(id).ok_or_else(|| Halt::NeedsDriver(id.clone()))?;
            self.drivers.extend(loaded.clone().map(|driver| (id.clone(), driver)));
        }
        Ok(self.drivers.get_mut(id))
    }

    pub(crate) fn driver(&mut self, id: &DriverId) -> Result<&mut Driver, Halt> {
        let driver = self.find_driver(id)?.filter(|driver| !driver.retired);
        driver.ok_or_else(|| Refusal::DriverNotFound { driver: id.clone() }.into())
    }

    pub(crate) fn add_driver(&mut self, driver: Driver) {
        self.drivers.insert(driver.id.clone(), driver);
    }

    /// Records a change just made to a ride, and brings the driver that it concerns in step with it.
    pub(crate) fn record(
        &mut self,
        kind: EventKind,
        ride_id: &RideId,
        driver_id: Option<&DriverId>,
        offer: Option<OfferId>,
    ) -> Result<(), Halt> {
        let ride = self.ride(ride_id)?;
        ride.last_event += 1;
        let mark = RideMark { id: ride_id.clone(), sequence: ride.last_event, status: ride.status };
        let amount = ride
            .fare
            .as_ref()
            .filter(|_| kind.announces_fare())
            .map(|fare| fare.total().minor_units);
        if let Some(driver_id) = driver_id {
            self.find_driver(driver_id)?;
            if let Some(driver) = self.drivers.get_mut(driver_id) {
                let before = driver.work.current_id().cloned();
                driver.work.follow(driver_id, &self.rides[ride_id]);
                if driver.work.current_id() != before.as_ref() {
                    driver.since = self.now;
                }
            }
        }
        let driver = driver_id.cloned();
        self.push_event(Event {
            ride: Some(mark),
            offer,
            driver,
            amount,
            ..Event::bare(kind, self.now)
        });
        Ok(())
    }

    pub(crate) fn record_money(
        &mut self,
        kind: EventKind,
        ride: &RideId,
        driver: Option<&DriverId>,
        amount: i64,
    ) -> Result<(), Halt> {
        self.record(kind, ride, driver, None)?;
        if let Some(event) = self.events.last_mut() {
            event.amount = Some(amount);
        }
        Ok(())
    }

    pub(crate) fn record_driver(&mut self, kind: EventKind, driver: &DriverId) {
        self.push_event(Event { driver: Some(driver.clone()), ..Event::bare(kind, self.now) });
    }

    pub(crate) fn push_event(&mut self, event: Event) {
        let driver = event.driver.as_ref().and_then(|id| self.drivers.get(id));
        let driver_version = driver.map(|driver| driver.version + 1);
        self.events.push(Event { driver_version, ..event });
        self.has_changed = true;
    }

    pub(crate) fn into_outcome(self) -> Outcome {
        if !self.has_changed {
            return Outcome::default();
        }
        Outcome {
            rides: self
                .rides
                .into_values()
                .map(|ride| Ride { version: ride.version + 1, ..ride })
                .collect(),
            drivers: self
                .drivers
                .into_values()
                .map(|driver| Driver { version: driver.version + 1, ..driver })
                .collect(),
            events: self.events,
            transfers: self.transfers,
            refusal: self.refusal,
        }
    }
}
