use pothik_fleet::{Duty, Fleet, FleetSettings, NearQuery, Report};
use pothik_geo::{Geohash, Position};
use pothik_units::{DriverId, DriverState, VehicleClass};

use crate::{duty, east, fix_at, time};

/// Drivers are named by their place in the list.
fn fleet_of(cars: impl IntoIterator<Item = (Position, Duty)>) -> Fleet {
    let fleet = Fleet::new(FleetSettings::default());
    for (number, (position, duty)) in cars.into_iter().enumerate() {
        let driver: DriverId = number.to_string().parse().unwrap();
        fleet.set_duty(&driver, duty);
        let report = Report { fixes: vec![fix_at(0.0, position)], ..Report::default() };
        fleet.ingest(&driver, &report, time(0.0));
    }
    fleet
}

fn available(positions: impl IntoIterator<Item = Position>) -> Fleet {
    fleet_of(positions.into_iter().map(|position| (position, duty(1, DriverState::Available))))
}

fn names(fleet: &Fleet, query: &NearQuery, now_s: f64) -> String {
    fleet.nearest(query, time(now_s)).iter().map(|near| near.driver.as_str()).collect()
}

#[test]
fn drivers_across_a_cell_border_the_equator_or_the_date_line_are_found_in_order() {
    for (lat, lon) in [(22.5, 90.0), (0.0, 32.5), (-16.8, 180.0)] {
        let corner = Position::new(lat, lon).unwrap();
        let fleet =
            available([-300.0, 10.0, -90.0, 150.0].map(|step_m| corner.moved_m(step_m, step_m)));
        let query = NearQuery::available(corner.moved_m(-10.0, -10.0), 1000.0, 9, None);
        assert_eq!(names(&fleet, &query, 0.0), "1230");
    }
}

#[test]
fn searches_filter_by_vehicle_state_and_age() {
    let free = duty(1, DriverState::Available);
    let fleet = fleet_of([
        (east(0.0), duty(1, DriverState::OnTrip)),
        (east(10.0), Duty { vehicle: VehicleClass::BIKE, ..free.clone() }),
        (east(20.0), free),
    ]);
    let of = |vehicle| NearQuery::available(east(0.0), 100.0, 9, vehicle);
    assert_eq!(names(&fleet, &of(None), 0.0), "12");
    assert_eq!(names(&fleet, &of(Some(VehicleClass::CAR)), 0.0), "2");
    assert_eq!(names(&fleet, &of(Some(VehicleClass::CNG)), 0.0), "");
    let states = &[DriverState::Available, DriverState::OnTrip];
    let all = NearQuery { states, fresh_only: false, ..of(None) };
    assert_eq!([20.0, 40.0].map(|now_s| names(&fleet, &all, now_s)), ["012", "0"]);
}

#[test]
fn riders_learn_nothing_finer_than_the_grid() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut anywhere = || east(0.0).moved_m(random.f64() * 2000.0, random.f64() * 2000.0);
    let positions: Vec<_> = (0..300).map(|_| anywhere()).collect();
    let real = available(positions.iter().copied());
    let centred = available(positions.iter().rev().map(|&car| Geohash::new(car, 7).centre()));
    let mut seen = 0;
    for probe in 0..500 {
        let query = NearQuery::available(anywhere(), (probe % 50 * 12) as f64, probe % 13, None);
        let cars = real.cars_for_riders(&query, time(0.0));
        assert_eq!(cars, centred.cars_for_riders(&query, time(0.0)));
        assert_eq!(cars.len(), centred.nearest(&query, time(0.0)).len());
        seen += cars.len();
    }
    assert!(seen > 1000);
}
