use pothik_units::{DriverId, RideId};

use super::TripFix;

#[derive(Clone, Debug, PartialEq)]
pub struct StreamedFix {
    pub driver: DriverId,
    /// `None` for an idle driver.
    pub ride: Option<RideId>,
    pub fix: TripFix,
}

/// Carries every fix to its consumers. It never blocks: under overload idle drivers' oldest fixes are dropped first.
pub trait LocationStream: Send + Sync {
    fn publish(&self, fixes: &[StreamedFix]);
    /// The feed gets what is published from now on.
    fn subscribe(&self) -> Box<dyn LocationFeed>;
}

pub trait LocationFeed: Send + Sync {
    /// What has arrived since the last call, in order.
    fn drain(&mut self) -> Vec<StreamedFix>;
    /// How many fixes this feed has lost by falling behind.
    fn dropped(&self) -> u64;
}
