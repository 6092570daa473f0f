use std::time::Duration;

use pothik_fleet::InvalidSetting;
use pothik_units::seconds;
use serde::{Deserialize, Serialize};

/// A named set of [`Levers`].
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Policy {
    /// Straight line, first come.
    Nearest,
    /// Road ETA, first come.
    Eta,
    /// Road ETA, with each window's requests assigned together.
    Batch,
    /// `Batch`, with priority for those who have waited, back-to-back rides and repositioning.
    #[default]
    Full,
}

/// What the policy and its overrides come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Levers {
    pub road_etas: bool,
    pub joint_assignment: bool,
    pub waiting_priority: bool,
    pub back_to_back: bool,
    pub repositioning: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Offering {
    #[default]
    OneAtATime,
    /// To the best `broadcast_size` drivers at once; the first to accept wins.
    Broadcast,
    /// One at a time for `rounds_before_broadcast` rounds, then broadcast.
    Fallback,
    /// No offers: staff assign every ride.
    Manual,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DispatchSettings {
    pub policy: Policy,
    /// Rank drivers by road ETA, not by the straight line. Unset, this and the next four follow `policy`.
    pub road_etas: Option<bool>,
    /// Assign each window's requests together, not first come, first served.
    pub joint_assignment: Option<bool>,
    /// When cars are short, favour riders who have waited longer.
    pub waiting_priority: Option<bool>,
    /// Offer rides to drivers who are about to drop off.
    pub back_to_back: Option<bool>,
    /// Suggest to idle drivers where to wait.
    pub repositioning: Option<bool>,
    /// How often requests are matched.
    #[serde(with = "seconds", rename = "window_s")]
    pub window: Duration,
    /// The longest road ETA that is offered, any unfinished trip included.
    #[serde(with = "seconds", rename = "longest_pickup_s")]
    pub longest_pickup: Duration,
    /// How many of the nearest drivers get a road ETA for each request.
    pub candidates: usize,
    /// How near its end a trip must be for its driver to be offered the next.
    #[serde(with = "seconds", rename = "back_to_back_within_s")]
    pub back_to_back_within: Duration,
    /// From arriving at a drop-off to driving on.
    #[serde(with = "seconds", rename = "drop_off_s")]
    pub drop_off: Duration,
    pub offering: Offering,
    pub broadcast_size: usize,
    pub rounds_before_broadcast: u32,
    /// With more riders than this unmatched within about a kilometre, new ones are told to wait.
    pub backlog_limit: usize,
    pub weights: Weights,
    pub moves: MoveSettings,
    pub queues: QueueSettings,
    pub surge: SurgeSettings,
}

/// What else counts beside the pickup ETA, all in seconds of ETA.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    /// A rider's claim on a contested driver, for each second waited.
    pub waited: f64,
    /// Against a driver, for each second of driving empty to the pickup, with back-to-back rides on.
    pub empty_driving: f64,
    /// Against a driver, for each star under five.
    pub rating: f64,
    /// For a driver, for each minute without a ride, up to half an hour.
    pub idle: f64,
    /// Against a driver who never accepts; in proportion for the rest.
    pub acceptance: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MoveSettings {
    /// How often suggestions are worked out.
    #[serde(with = "seconds", rename = "every_s")]
    pub every: Duration,
    /// How far ahead requests are weighed against cars.
    #[serde(with = "seconds", rename = "horizon_s")]
    pub horizon: Duration,
    /// The longest drive that is suggested.
    #[serde(with = "seconds", rename = "longest_s")]
    pub longest: Duration,
    /// A car is sent only where it, and those before it, should have rides within this time.
    #[serde(with = "seconds", rename = "ride_within_s")]
    pub ride_within: Duration,
    /// A district with a car to spare within this drive needs no other.
    #[serde(with = "seconds", rename = "near_enough_s")]
    pub near_enough: Duration,
    /// By how many seconds a move must bring its driver's next ride nearer, for each second of driving.
    pub drive_weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QueueSettings {
    /// How long a driver may be outside, silent or offline and keep their place.
    #[serde(with = "seconds", rename = "grace_s")]
    pub grace: Duration,
    /// A driver goes to the back after declining, ignoring or cancelling this many offers.
    pub refusals: u32,
    /// A queued driver gets a ride from elsewhere only when nearer by this much than any other.
    #[serde(with = "seconds", rename = "protection_s")]
    pub protection: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SurgeSettings {
    pub enabled: bool,
    /// The highest multiplier.
    pub cap: f64,
    /// What the multiplier gains for each request per free driver beyond the first.
    pub sensitivity: f64,
    /// How far back requests and free drivers are counted.
    #[serde(with = "seconds", rename = "window_s")]
    pub window: Duration,
    /// How long the multiplier takes to go about two thirds of the way to a new level.
    #[serde(with = "seconds", rename = "smoothing_s")]
    pub smoothing: Duration,
    /// Of the H3 cells: 7 is about 2.6 km across, 8 about 1 km, 9 about 400 m.
    pub h3_resolution: u8,
}

impl Default for DispatchSettings {
    fn default() -> Self {
        Self {
            policy: Policy::Full,
            road_etas: None,
            joint_assignment: None,
            waiting_priority: None,
            back_to_back: None,
            repositioning: None,
            window: Duration::from_secs(2),
            longest_pickup: Duration::from_secs(600),
            candidates: 24,
            back_to_back_within: Duration::from_secs(240),
            drop_off: Duration::from_secs(30),
            offering: Offering::OneAtATime,
            broadcast_size: 3,
            rounds_before_broadcast: 2,
            backlog_limit: 500,
            weights: Weights::default(),
            moves: MoveSettings::default(),
            queues: QueueSettings::default(),
            surge: SurgeSettings::default(),
        }
    }
}

impl Default for Weights {
    fn default() -> Self {
        Self { waited: 1.0, empty_driving: 0.5, rating: 0.0, idle: 0.0, acceptance: 0.0 }
    }
}

impl Default for MoveSettings {
    fn default() -> Self {
        let [every, horizon, longest, ride_within, near_enough] =
            [30, 600, 900, 900, 90].map(Duration::from_secs);
        Self { every, horizon, longest, ride_within, near_enough, drive_weight: 0.5 }
    }
}

impl Default for QueueSettings {
    fn default() -> Self {
        Self { grace: Duration::from_secs(120), refusals: 2, protection: Duration::from_secs(300) }
    }
}

impl Default for SurgeSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            cap: 2.0,
            sensitivity: 0.1,
            window: Duration::from_secs(180),
            smoothing: Duration::from_secs(60),
            h3_resolution: 8,
        }
    }
}

impl DispatchSettings {
    pub fn levers(&self) -> Levers {
        let is_full = self.policy == Policy::Full;
        Levers {
            road_etas: self.road_etas.unwrap_or(self.policy != Policy::Nearest),
            joint_assignment: self
                .joint_assignment
                .unwrap_or(is_full || self.policy == Policy::Batch),
            waiting_priority: self.waiting_priority.unwrap_or(is_full),
            back_to_back: self.back_to_back.unwrap_or(is_full),
            repositioning: self.repositioning.unwrap_or(is_full),
        }
    }

    pub fn validate(&self) -> Result<(), InvalidSetting> {
        let Self { weights, moves, queues, surge, .. } = self;
        let ranges = [
            ("window_s", self.window.as_secs_f64(), 0.01..=60.0),
            ("longest_pickup_s", self.longest_pickup.as_secs_f64(), 1.0..=7200.0),
            ("candidates", self.candidates as f64, 1.0..=200.0),
            ("back_to_back_within_s", self.back_to_back_within.as_secs_f64(), 0.0..=3600.0),
            ("drop_off_s", self.drop_off.as_secs_f64(), 0.0..=3600.0),
            ("broadcast_size", self.broadcast_size as f64, 1.0..=50.0),
            ("backlog_limit", self.backlog_limit as f64, 1.0..=1e6),
            ("weights.waited", weights.waited, 0.0..=100.0),
            ("weights.empty_driving", weights.empty_driving, 0.0..=10.0),
            ("weights.rating", weights.rating, 0.0..=3600.0),
            ("weights.idle", weights.idle, 0.0..=600.0),
            ("weights.acceptance", weights.acceptance, 0.0..=3600.0),
            ("moves.every_s", moves.every.as_secs_f64(), 1.0..=3600.0),
            ("moves.horizon_s", moves.horizon.as_secs_f64(), 60.0..=3600.0),
            ("moves.longest_s", moves.longest.as_secs_f64(), 60.0..=7200.0),
            ("moves.near_enough_s", moves.near_enough.as_secs_f64(), 0.0..=3600.0),
            ("moves.ride_within_s", moves.ride_within.as_secs_f64(), 60.0..=86_400.0),
            ("moves.drive_weight", moves.drive_weight, 0.0..=100.0),
            ("queues.grace_s", queues.grace.as_secs_f64(), 0.0..=86_400.0),
            ("queues.refusals", queues.refusals.into(), 1.0..=1e6),
            ("queues.protection_s", queues.protection.as_secs_f64(), 0.0..=7200.0),
            ("surge.cap", surge.cap, 1.0..=10.0),
            ("surge.sensitivity", surge.sensitivity, 0.0..=10.0),
            ("surge.window_s", surge.window.as_secs_f64(), 10.0..=3600.0),
            ("surge.smoothing_s", surge.smoothing.as_secs_f64(), 0.0..=3600.0),
            ("surge.h3_resolution", surge.h3_resolution.into(), 5.0..=10.0),
        ];
        ranges
            .into_iter()
            .try_for_each(|(key, value, range)| InvalidSetting::check(key, value, range))
    }
}
