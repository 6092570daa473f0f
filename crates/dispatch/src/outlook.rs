use std::sync::Arc;
use std::time::Duration;

use pothik_geo::Position;
use pothik_units::{DriverId, VehicleClass};
use serde::{Deserialize, Serialize};

use crate::backlog::Waits;
use crate::queues::Places;
use crate::surge::SurgeTable;
use crate::{QueuePlace, SurgeCell};

/// What quotes, bookings and drivers' screens need of the dispatcher, as of its last window.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outlook {
    pub(crate) surge: Arc<SurgeTable>,
    pub(crate) waits: Waits,
    pub(crate) places: Places,
}

impl Outlook {
    /// The fare's multiplier, in steps of 0.1: 1 where there is no surge.
    pub fn surge(&self, vehicle: &VehicleClass, pickup: Position) -> f64 {
        self.surge.at(vehicle, pickup)
    }

    pub fn surge_cells(&self) -> impl Iterator<Item = SurgeCell> {
        self.surge.cells()
    }

    /// How long a new request should wait before it is made, where the backlog is past its limit.
    pub fn backlog_wait(&self, vehicle: &VehicleClass, pickup: Position) -> Option<Duration> {
        self.waits.at(vehicle, pickup)
    }

    pub fn queue_place(&self, driver: &DriverId) -> Option<&QueuePlace> {
        self.places.get(driver)
    }

    /// The drivers whose place in a queue is not what it was in `earlier`.
    pub fn requeued_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a DriverId> {
        let drivers = self.places.keys().chain(earlier.places.keys());
        drivers.filter(|driver| self.queue_place(driver) != earlier.queue_place(driver))
    }
}
