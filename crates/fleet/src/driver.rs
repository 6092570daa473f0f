use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{Attribute, DriverState, Timestamp, VehicleClass};

use crate::clock::PhoneClock;
use crate::track::Track;
use crate::{Fix, FleetSettings, LivePosition, Report, Verdict};

/// What the store says of a driver: a copy, for matching.
#[derive(Clone, Debug, PartialEq)]
pub struct Duty {
    /// The driver's version in the store, by which copies that arrive out of order are told apart.
    pub version: u64,
    pub state: DriverState,
    pub vehicle: VehicleClass,
    pub seats: u8,
    pub attributes: Vec<Attribute>,
    /// When the driver went online or last ended a ride.
    pub free_since: Timestamp,
    pub rating: Option<f32>,
    /// Accepted, declined or left to expire. A driver's cancel counts as one more declined.
    pub offers_answered: u32,
    pub offers_accepted: u32,
    /// The drop-off of a driver who is on the last leg of a trip and may be offered a next ride.
    pub finishing: Option<Position>,
}

/// One row of the fleet's table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Driver {
    pub duty: Option<Duty>,
    /// The duty's state and vehicle, as the index filters by them.
    pub tag: u32,
    pub track: Option<Track>,
    /// When the last message came.
    pub heard_at: Timestamp,
    clock: PhoneClock,
}

impl Driver {
    pub(crate) fn state(&self) -> DriverState {
        self.duty.as_ref().map_or(DriverState::Offline, |duty| duty.state)
    }

    pub(crate) fn live(&self) -> Option<LivePosition> {
        self.track.as_ref().map(Track::live)
    }

    pub(crate) fn report_every(&self, settings: &FleetSettings) -> Duration {
        match self.state() {
            DriverState::EnRoute => settings.pickup_report_every,
            DriverState::OnTrip => settings.report_every,
            _ if self.track.as_ref().is_some_and(Track::is_standing) => {
                settings.parked_report_every
            }
            _ => settings.report_every,
        }
    }

    /// Whether the position is new enough to be matched.
    pub(crate) fn is_fresh(&self, settings: &FleetSettings, now: Timestamp) -> bool {
        let limit = 2 * self.report_every(settings) + settings.stale_margin;
        self.live().is_some_and(|live| now <= live.at + limit.min(settings.expire_after))
    }

    pub(crate) fn has_expired(&self, settings: &FleetSettings, now: Timestamp) -> bool {
        !self.state().has_ride()
            && self.live().is_some_and(|live| now > live.at + settings.expire_after)
    }

    /// Dates and judges the report's fixes, which are in the phone's order of time.
    pub(crate) fn hear(
        &mut self,
        report: &Report,
        fixes: &mut [Fix],
        settings: &FleetSettings,
        now: Timestamp,
    ) {
        self.heard_at = now;
        let is_overtaken = self.clock.date(report, fixes, now);
        for fix in fixes.iter_mut().filter(|fix| fix.verdict == Verdict::Live) {
            match &mut self.track {
                Some(track) => fix.verdict = track.follow(fix, is_overtaken, settings),
                None => self.track = Some(Track::start(fix)),
            }
        }
    }
}
