//! The ways to look drivers up: for staff, for riders and for the dispatcher.

use pothik_geo::{Geohash, Position};
use pothik_units::{DriverId, DriverState, Timestamp, VehicleClass};

use crate::driver::Driver;
use crate::fleet::layers_of;
use crate::{Duty, Fleet, LivePosition};

#[derive(Clone, Debug, PartialEq)]
pub struct NearQuery {
    pub centre: Position,
    pub radius_m: f64,
    pub limit: usize,
    /// `None` for any.
    pub vehicle: Option<VehicleClass>,
    /// Offline drivers are never found.
    pub states: &'static [DriverState],
    /// Leaves out drivers whose position is too old to be matched.
    pub fresh_only: bool,
}

impl NearQuery {
    /// Drivers who could be offered a ride now.
    pub fn available(
        centre: Position,
        radius_m: f64,
        limit: usize,
        vehicle: Option<VehicleClass>,
    ) -> Self {
        Self {
            centre,
            radius_m,
            limit,
            vehicle,
            states: &[DriverState::Available],
            fresh_only: true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nearby {
    pub driver: DriverId,
    pub live: LivePosition,
    pub distance_m: f64,
    pub state: DriverState,
    pub vehicle: VehicleClass,
}

/// A car as riders may see it.
#[derive(Clone, Debug, PartialEq)]
pub struct NearbyCar {
    /// The centre of the grid cell that the car is in.
    pub position: Position,
    pub vehicle: VehicleClass,
}

/// All that the dispatcher knows of a located driver.
#[derive(Clone, Copy, Debug)]
pub struct Car<'a> {
    pub driver: &'a DriverId,
    pub duty: &'a Duty,
    pub live: LivePosition,
    /// Whether the position is new enough to be matched.
    pub is_fresh: bool,
}

impl Fleet {
    /// Nearest first.
    pub fn nearest(&self, query: &NearQuery, now: Timestamp) -> Vec<Nearby> {
        let nearby = |car: Car<'_>, distance_m| Nearby {
            driver: car.driver.clone(),
            live: car.live,
            distance_m,
            state: car.duty.state,
            vehicle: car.duty.vehicle.clone(),
        };
        self.search(query, now, |_| true, nearby)
    }

    /// The same search as if every car stood at the centre of its grid cell, so that no series of
    /// queries can tell where in its cell a car is.
    pub fn cars_for_riders(&self, query: &NearQuery, now: Timestamp) -> Vec<NearbyCar> {
        let length = self.settings.rider_grid_geohash_length;
        let reach_m = Geohash::reach_m(length) + 1.0;
        // A car beyond the last true neighbour by over two reaches cannot pass it once both are snapped.
        let distances_m = self.search(query, now, |_| true, |_, distance_m| distance_m);
        let radius_m = match distances_m.last() {
            Some(last_m) if distances_m.len() == query.limit => last_m + 2.0 * reach_m,
            _ => query.radius_m + reach_m,
        };
        let snap = |car: Car<'_>, _| {
            let cell = Geohash::new(car.live.position, length);
            (query.centre.distance_m(cell.centre()), cell, car.duty.vehicle.clone())
        };
        let wider = NearQuery { radius_m, limit: usize::MAX, ..query.clone() };
        let mut cars = self.search(&wider, now, |_| true, snap);
        cars.retain(|(distance_m, ..)| *distance_m <= query.radius_m);
        cars.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| (a.1, &a.2).cmp(&(b.1, &b.2))));
        let cars = cars.into_iter().take(query.limit);
        cars.map(|(_, cell, vehicle)| NearbyCar { position: cell.centre(), vehicle }).collect()
    }

    /// The nearest cars that `accept` takes, each turned by `keep(car, distance_m)` into what the
    /// caller needs of it. Both run under the fleet's lock.
    pub fn search<T>(
        &self,
        query: &NearQuery,
        now: Timestamp,
        mut accept: impl FnMut(Car<'_>) -> bool,
        mut keep: impl FnMut(Car<'_>, f64) -> T,
    ) -> Vec<T> {
        let tables = self.tables.read();
        let Some(filter) = tables.filter(query.vehicle.as_ref(), query.states) else {
            return Vec::new();
        };
        let NearQuery { centre, radius_m, limit, fresh_only, .. } = *query;
        let found = tables.drivers.nearest_in(
            layers_of(query.states),
            centre,
            radius_m,
            limit,
            |tag, id, driver| {
                filter.takes(tag)
                    && self
                        .car(id, driver, now)
                        .is_some_and(|car| (car.is_fresh || !fresh_only) && accept(car))
            },
        );
        found
            .filter_map(|near| Some(keep(self.car(near.key, near.value, now)?, near.distance_m)))
            .collect()
    }

    /// Shows `visit` every online, located driver, under the fleet's lock.
    pub fn for_each_car(&self, now: Timestamp, visit: impl FnMut(Car<'_>)) {
        let tables = self.tables.read();
        tables.drivers.iter().filter_map(|(id, driver)| self.car(id, driver, now)).for_each(visit);
    }

    /// What `keep` makes of one driver, if they are online and located.
    pub fn with_car<T>(
        &self,
        driver: &DriverId,
        now: Timestamp,
        keep: impl FnOnce(Car<'_>) -> T,
    ) -> Option<T> {
        let tables = self.tables.read();
        self.car(driver, tables.drivers.get(driver)?, now).map(keep)
    }

    fn car<'a>(&self, id: &'a DriverId, driver: &'a Driver, now: Timestamp) -> Option<Car<'a>> {
        let duty = driver.duty.as_ref().filter(|duty| duty.state != DriverState::Offline)?;
        let live = driver.live().filter(|_| !driver.has_expired(&self.settings, now))?;
        Some(Car { driver: id, duty, live, is_fresh: driver.is_fresh(&self.settings, now) })
    }
}
