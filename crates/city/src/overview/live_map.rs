//! The cars and waiting riders in a view, in an answer of bounded size.

use std::f64::consts::TAU;

use pothik_fleet::LivePosition;
use pothik_geo::{BoundingBox, Position};
use pothik_units::{DriverId, DriverState, RideId, Timestamp, VehicleClass};
use rustc_hash::FxHashMap;

use crate::ports::WaitingRide;
use crate::{City, CityResult};

const MOST_CARS: usize = 500;
const MOST_RIDERS: usize = 500;
/// The view's longer side spans from half this many cells to this many.
const MOST_CELLS_ACROSS: f64 = 24.0;
/// Cells of about two metres.
const FINEST_ZOOM: f64 = 24.0;
/// Where web maps end.
const FARTHEST_LAT: f64 = 85.06;

#[derive(Clone, Debug, PartialEq)]
pub struct LiveCar {
    pub driver: DriverId,
    pub live: LivePosition,
    pub state: DriverState,
    pub vehicle: VehicleClass,
    pub ride: Option<RideId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CarCluster {
    /// The mean of its cars' positions.
    pub centre: Position,
    pub count: u32,
    pub available: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CarsInView {
    Each(Vec<LiveCar>),
    Clustered(Vec<CarCluster>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveMap {
    pub cars: CarsInView,
    /// In the view, the longest wait first.
    pub waiting: Vec<WaitingRide>,
    pub waiting_in_city: usize,
    cars_in_city: [usize; 5],
}

impl LiveMap {
    /// Those with a position.
    pub fn cars_in_city(&self, state: DriverState) -> usize {
        self.cars_in_city[state as usize]
    }
}

impl City {
    pub async fn live_map(&self, view: BoundingBox, now: Timestamp) -> CityResult<LiveMap> {
        let mut waiting = self.store().overviews().waiting_rides().await?;
        let waiting_in_city = waiting.len();
        waiting.retain(|ride| view.contains(ride.pickup));
        waiting.truncate(MOST_RIDERS);

        self.gather_all(view.centre(), now).await;
        let (mut cars_in_city, mut dots, mut cars) = ([0; 5], Vec::new(), Vec::new());
        // Fixes wait for this lock, so it only copies.
        self.fleet().for_each_car(now, |car| {
            let (live, state) = (car.live, car.duty.state);
            cars_in_city[state as usize] += 1;
            if view.contains(live.position) {
                dots.push((live.position, state));
                if cars.len() < MOST_CARS {
                    let (driver, vehicle) = (car.driver.clone(), car.duty.vehicle.clone());
                    cars.push(LiveCar { driver, live, state, vehicle, ride: None });
                }
            }
        });
        let cars = if dots.len() > MOST_CARS {
            CarsInView::Clustered(clusters(view, &dots))
        } else {
            cars.iter_mut().for_each(|car| car.ride = self.roster.standing(&car.driver).current);
            CarsInView::Each(cars)
        };
        Ok(LiveMap { cars, waiting, waiting_in_city, cars_in_city })
    }
}

/// East and north on a web map, in widths of the world.
fn mercator(position: Position) -> (f64, f64) {
    let lat = position.lat().clamp(-FARTHEST_LAT, FARTHEST_LAT);
    (position.lon() / 360.0, lat.to_radians().sin().atanh() / TAU)
}

/// The cells are map tiles, whose zoom follows from the view's size on a screen. So a pan moves no border.
fn clusters(view: BoundingBox, dots: &[(Position, DriverState)]) -> Vec<CarCluster> {
    #[derive(Default)]
    struct Sums {
        lat: f64,
        lon: f64,
        count: u32,
        available: u32,
    }

    let ((west, south), (east, north)) = (mercator(view.south_west()), mercator(view.north_east()));
    let width = if east < west { east - west + 1.0 } else { east - west };
    let zoom = (MOST_CELLS_ACROSS / width.max(north - south)).log2().floor().min(FINEST_ZOOM);
    let (cells_around_the_world, mut cells) = (zoom.exp2(), FxHashMap::<_, Sums>::default());
    let cell_at = |share: f64| (share * cells_around_the_world).floor() as i32;
    for &(position, state) in dots {
        let (x, y) = mercator(position);
        let sums = cells.entry((cell_at(x), cell_at(y))).or_default();
        sums.lat += position.lat();
        sums.lon += position.lon();
        sums.count += 1;
        sums.available += u32::from(state == DriverState::Available);
    }
    let mut cells: Vec<_> = cells.into_iter().collect();
    cells.sort_by_key(|(cell, _)| *cell);
    let cluster = |(_, Sums { lat, lon, count, available })| CarCluster {
        centre: Position::wrapping(lat / f64::from(count), lon / f64::from(count)),
        count,
        available,
    };
    cells.into_iter().map(cluster).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(view: &str, places: &[(f64, f64)]) -> Vec<u32> {
        let dot = |&(lat, lon)| (Position::wrapping(lat, lon), DriverState::Available);
        let dots: Vec<_> = places.iter().map(dot).collect();
        clusters(view.parse().unwrap(), &dots).iter().map(|cluster| cluster.count).collect()
    }

    #[test]
    fn no_cluster_spans_the_date_line() {
        let places = [(-16.8, 179.9999), (-16.8, -179.9999), (-16.8, 179.9998), (-16.8, 179.91)];
        assert_eq!(counts("179.9,-16.9,-179.9,-16.7", &places), [1, 1, 2]);
    }

    #[test]
    fn a_view_may_be_one_point_or_the_whole_world() {
        assert_eq!(counts("90,23,90,23", &[(23.0, 90.0); 3]), [3]);
        assert_eq!(counts("-180,-90,180,90", &[(90.0, 1.0), (-90.0, 1.0), (89.0, 2.0)]), [1, 2]);
    }
}
