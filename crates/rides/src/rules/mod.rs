//! The state machines. Rows may come from different moments, so no rule assumes that two of them agree:
//! where they do not, the commit's version check fails and the command is decided again.

mod assignments;
mod booking;
mod offers;
mod shifts;
mod trip;

use pothik_units::Timestamp;

pub use booking::book;

use crate::decision::Decision;
use crate::{Command, Halt, Outcome, Refusal, Ride, RideSettings, Scope};

pub fn decide(
    scope: &Scope,
    command: &Command,
    settings: &RideSettings,
    now: Timestamp,
) -> Result<Outcome, Halt> {
    let mut decision = Decision::new(scope, settings, now);
    match command {
        Command::Offer { ride, offers } => decision.offer(ride, offers),
        Command::Accept { ride, offer, driver } => decision.accept(ride, offer, driver),
        Command::Decline { ride, offer, driver } => decision.decline(ride, offer, driver),
        Command::Assign { ride, driver, seen_version, pickup_eta } => {
            decision.assign_by_hand(ride, driver, *seen_version, *pickup_eta)
        }
        Command::Advance { ride, driver, step, occurred_at } => {
            decision.advance(ride, driver, *step, *occurred_at)
        }
        Command::Cancel { ride, caller, seen_version } => {
            decision.cancel(ride, caller, *seen_version)
        }
        Command::Expire { ride } => decision.expire(ride),
        Command::Register { driver, profile } => decision.register(driver, profile),
        Command::Retire { driver } => decision.retire(driver),
        Command::GoOnline { driver } => decision.go_online(driver),
        Command::GoOffline { driver } => decision.go_offline(driver),
        Command::SetLastRide { driver, last_ride } => decision.set_last_ride(driver, *last_ride),
    }?;
    Ok(decision.into_outcome())
}

fn illegal(ride: &Ride) -> Result<(), Halt> {
    Err(Refusal::IllegalStep { status: ride.status }.into())
}

fn check_version(ride: &Ride, seen_version: Option<u64>) -> Result<(), Refusal> {
    if seen_version.is_some_and(|seen| seen != ride.version) {
        return Err(Refusal::StaleVersion { version: ride.version });
    }
    Ok(())
}
