//! What riders, drivers and staff can ask of a city. Each is safe to send twice.

use pothik_rides::{Caller, Command, DriverProfile, Refusal, RideStatus, Step, StepFacts};
use pothik_units::{DriverId, OfferId, RideId};

use crate::transaction::Intent;
use crate::{Call, City, CityResult, Done};

impl City {
    pub async fn cancel(
        &self,
        call: &Call,
        ride: &RideId,
        seen_version: Option<u64>,
    ) -> CityResult<Done> {
        self.run(
            call,
            Command::Cancel {
                ride: ride.clone(),
                caller: call.caller.clone(),
                seen_version,
                staff_charge_fee: false,
            },
        )
        .await
    }

    pub async fn accept(&self, call: &Call, offer: &OfferId) -> CityResult<Done> {
        let (ride, driver) = self.parties_to(call, offer).await?;
        self.run(call, Command::Accept { ride, offer: offer.clone(), driver }).await
    }

    pub async fn decline(&self, call: &Call, offer: &OfferId) -> CityResult<Done> {
        let (ride, driver) = self.parties_to(call, offer).await?;
        self.run(call, Command::Decline { ride, offer: offer.clone(), driver }).await
    }

    /// Arrives, starts or completes.
    pub async fn advance(
        &self,
        call: &Call,
        ride: &RideId,
        step: Step,
        mut facts: StepFacts,
    ) -> CityResult<Done> {
        let Caller::Driver(driver) = &call.caller else { return Err(Refusal::RideNotFound.into()) };
        if step == (Step::Arrive { stop: 0 }) && facts.occurred_at.is_some() {
            facts.seen_away_at = self.last_seen_on_the_way(ride).await?;
        }
        self.run(call, Command::Advance { ride: ride.clone(), driver: driver.clone(), step, facts })
            .await
    }

    /// Staff give the ride to a driver, in place of any offer or driver that it has.
    pub async fn assign(
        &self,
        call: &Call,
        ride: &RideId,
        driver: &DriverId,
        seen_version: Option<u64>,
    ) -> CityResult<Done> {
        let Caller::Staff(_) = &call.caller else { return Err(Refusal::RideNotFound.into()) };
        let pickup_eta =
            self.eta_to_next_stop(driver, &self.ride_for(&call.caller, ride).await?).await?;
        self.run(
            call,
            Command::Assign {
                ride: ride.clone(),
                driver: driver.clone(),
                seen_version,
                pickup_eta,
            },
        )
        .await
    }

    /// Adds the driver, or changes their name or vehicle.
    pub async fn register_driver(
        &self,
        call: &Call,
        driver: &DriverId,
        profile: DriverProfile,
    ) -> CityResult<Done> {
        self.router(&profile.vehicle.class)?;
        self.run(call, Command::Register { driver: driver.clone(), profile, approval: None }).await
    }

    /// For a driver who moves to another city. Refused while they have a ride.
    pub async fn retire_driver(&self, call: &Call, driver: &DriverId) -> CityResult<Done> {
        self.run(call, Command::Retire { driver: driver.clone() }).await
    }

    pub async fn go_online(&self, call: &Call, driver: &DriverId) -> CityResult<Done> {
        self.run(call, Command::GoOnline { driver: driver.clone() }).await
    }

    /// Withdraws any open offer. Refused while the driver has a ride.
    pub async fn go_offline(&self, call: &Call, driver: &DriverId) -> CityResult<Done> {
        self.run(call, Command::GoOffline { driver: driver.clone() }).await
    }

    pub async fn set_last_ride(
        &self,
        call: &Call,
        driver: &DriverId,
        last_ride: bool,
    ) -> CityResult<Done> {
        self.run(call, Command::SetLastRide { driver: driver.clone(), last_ride }).await
    }

    /// For the commands that need nothing but their rows. The caller must have been authorised for it.
    pub async fn run(&self, call: &Call, command: Command) -> CityResult<Done> {
        let done = self.transact(call, Intent::Command(&command)).await?;
        let may_need_metering = matches!(
            command,
            Command::Advance { .. } | Command::Finish { .. } | Command::Expire { .. }
        );
        if let Some(ride) = done
            .receipt
            .ride
            .as_ref()
            .filter(|ride| may_need_metering && ride.status == RideStatus::Completed)
        {
            let metered = Box::pin(self.meter(&ride.id, call.now)).await;
            // The step itself is committed, and the ride's deadline tries the meter again.
            if matches!(command, Command::Expire { .. }) {
                metered?;
            }
        }
        Ok(done)
    }

    async fn parties_to(&self, call: &Call, offer: &OfferId) -> CityResult<(RideId, DriverId)> {
        match (self.store().ride_of_offer(offer).await?, &call.caller) {
            (Some(ride), Caller::Driver(driver)) => Ok((ride, driver.clone())),
            _ => Err(Refusal::OfferNotFound.into()),
        }
    }
}
