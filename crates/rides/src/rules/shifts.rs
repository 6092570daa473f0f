//! A driver's own row: joining, leaving, and going on and off duty.

use pothik_units::DriverId;

use crate::decision::Decision;
use crate::{Driver, DriverProfile, EventKind, Halt, Refusal, Vehicle, Work};

impl Decision<'_> {
    pub(super) fn register(&mut self, id: &DriverId, profile: &DriverProfile) -> Result<(), Halt> {
        let now = self.now;
        match self.find_driver(id)? {
            None => self.add_driver(Driver {
                id: id.clone(),
                version: 0,
                profile: profile.clone(),
                retired: false,
                online: false,
                last_ride: false,
                since: now,
                offers_answered: 0,
                offers_accepted: 0,
                work: Work::default(),
            }),
            Some(driver) if !driver.retired && driver.profile == *profile => return Ok(()),
            Some(driver) => {
                // Offers and rides were given for the old vehicle, though a plate may be corrected at any time.
                let replated = Vehicle {
                    plate: profile.vehicle.plate.clone(),
                    ..driver.profile.vehicle.clone()
                };
                (driver.retired, driver.profile) = (false, profile.clone());
                if replated != profile.vehicle {
                    self.free_of_work(id)?;
                }
            }
        }
        self.record_driver(EventKind::DriverUpdated, id);
        Ok(())
    }

    pub(super) fn retire(&mut self, id: &DriverId) -> Result<(), Halt> {
        if self.find_driver(id)?.is_some_and(|driver| !driver.retired) {
            self.go_offline(id)?;
            self.driver(id)?.retired = true;
            self.record_driver(EventKind::DriverUpdated, id);
        }
        Ok(())
    }

    pub(super) fn go_online(&mut self, id: &DriverId) -> Result<(), Halt> {
        let now = self.now;
        let driver = self.driver(id)?;
        if !driver.online {
            (driver.online, driver.last_ride, driver.since) = (true, false, now);
            self.record_driver(EventKind::DriverOnline, id);
        }
        Ok(())
    }

    pub(super) fn go_offline(&mut self, id: &DriverId) -> Result<(), Halt> {
        if self.driver(id)?.online {
            self.free_of_work(id)?;
            let driver = self.driver(id)?;
            (driver.online, driver.last_ride) = (false, false);
            self.record_driver(EventKind::DriverOffline, id);
        }
        Ok(())
    }

    pub(super) fn set_last_ride(&mut self, id: &DriverId, last_ride: bool) -> Result<(), Halt> {
        let driver = self.driver(id)?;
        if driver.last_ride != last_ride {
            driver.last_ride = last_ride;
            if last_ride && driver.work.current.is_some() {
                self.withdraw_offer_to(id)?;
            }
            self.record_driver(EventKind::DriverUpdated, id);
        }
        Ok(())
    }

    fn free_of_work(&mut self, id: &DriverId) -> Result<(), Halt> {
        if self.driver(id)?.work.current.is_some() {
            return Err(Refusal::DriverHasRide.into());
        }
        self.withdraw_offer_to(id)
    }
}
