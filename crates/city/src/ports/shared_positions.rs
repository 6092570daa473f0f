use std::time::Duration;

use async_trait::async_trait;
use pothik_geo::Position;
use pothik_units::{DriverId, RideId, Timestamp, VehicleClass};

use super::TripFix;
use crate::Sighting;

/// The copy of a city's latest positions that every node can read. Writes never wait, and may be lost;
/// a read that fails finds nothing. The next fix mends both.
#[async_trait]
pub trait SharedPositions: Send + Sync {
    /// Searches find the driver for one to two times the city's `expire_after`, unless a newer fix comes.
    fn put_driver(
        &self,
        driver: &DriverId,
        vehicle: &VehicleClass,
        fix: TripFix,
        keep_for: Duration,
    );
    async fn driver(&self, driver: &DriverId) -> Option<TripFix>;
    /// The `most` nearest drivers, whatever they are doing.
    async fn drivers_near(
        &self,
        vehicle: &VehicleClass,
        centre: Position,
        radius_m: f64,
        most: usize,
        now: Timestamp,
    ) -> Vec<(DriverId, TripFix)>;

    fn put_rider(&self, ride: &RideId, sighting: Sighting, keep_for: Duration);
    fn forget_rider(&self, ride: &RideId);
    async fn rider(&self, ride: &RideId) -> Option<Sighting>;
}
