//! What a decision reads and what it writes.

use std::collections::BTreeMap;

use pothik_units::{DriverId, OfferId, RideId, Timestamp};

use crate::{Driver, Event, EventKind, Refusal, Ride, RideMark, RideSettings, Work};

/// The rows loaded for a command so far. `None` marks one that does not exist.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub rides: BTreeMap<RideId, Option<Ride>>,
    pub drivers: BTreeMap<DriverId, Option<Driver>>,
}

/// Why a decision stopped short. For a missing row, load it and decide again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    NeedsRide(RideId),
    NeedsDriver(DriverId),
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
}

/// Working copies of the rows that a command touches. Reading one here commits to its version.
pub(crate) struct Decision<'a> {
    scope: &'a Scope,
    pub(crate) settings: &'a RideSettings,
    pub(crate) now: Timestamp,
    rides: BTreeMap<RideId, Ride>,
    drivers: BTreeMap<DriverId, Driver>,
    events: Vec<Event>,
}

impl<'a> Decision<'a> {
    pub(crate) fn new(scope: &'a Scope, settings: &'a RideSettings, now: Timestamp) -> Self {
        Self {
            scope,
            settings,
            now,
            rides: BTreeMap::new(),
            drivers: BTreeMap::new(),
            events: Vec::new(),
        }
    }

    pub(crate) fn ride(&mut self, id: &RideId) -> Result<&mut Ride, Halt> {
        if !self.rides.contains_key(id) {
            let loaded = self.scope.rides.get(id).ok_or_else(|| Halt::NeedsRide(id.clone()))?;
            self.rides.extend(loaded.clone().map(|ride| (id.clone(), ride)));
        }
        self.rides.get_mut(id).ok_or(Refusal::RideNotFound.into())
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
        if let Some(driver_id) = driver_id {
            let before: Option<Work> =
                self.find_driver(driver_id)?.map(|driver| driver.work.clone());
            if let Some((driver, before)) = self.drivers.get_mut(driver_id).zip(before) {
                driver.work.follow(driver_id, &self.rides[ride_id]);
                if driver.work.current_id() != before.current_id() {
                    driver.since = self.now;
                }
            }
        }
        self.push_event(kind, Some(mark), driver_id.cloned(), offer);
        Ok(())
    }

    pub(crate) fn record_driver(&mut self, kind: EventKind, driver: &DriverId) {
        self.push_event(kind, None, Some(driver.clone()), None);
    }

    fn push_event(
        &mut self,
        kind: EventKind,
        ride: Option<RideMark>,
        driver: Option<DriverId>,
        offer: Option<OfferId>,
    ) {
        let driver_version =
            driver.as_ref().and_then(|id| self.drivers.get(id)).map(|driver| driver.version + 1);
        self.events.push(Event { kind, at: self.now, ride, offer, driver, driver_version });
    }

    pub(crate) fn into_outcome(self) -> Outcome {
        if self.events.is_empty() {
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
        }
    }
}
