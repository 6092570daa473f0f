//! Which cars are near a point.

use axum::Json;
use futures_util::future::join_all;
use pothik_accounts::{Grant, Role};
use pothik_city::City;
use pothik_fleet::{NearQuery, Nearby};
use pothik_units::{DriverState, Timestamp};
use pothik_wire::{ErrorCode, NearbyDriver, NearbyDrivers, NearbyQuery};

use super::rides::position;
use crate::app::{App, Shared};
use crate::auth::{Allow, RIDER, Rule, SERVICE, STAFF};
use crate::http::{ApiError, ApiResult, Query, bounded};
use crate::now;
use crate::views::age_s;

pub(super) const MAY_LOOK: Rule = RIDER | STAFF | SERVICE;
const DEFAULT_LIMIT: usize = 20;
const DEFAULT_RADIUS_M: f64 = 5_000.0;
const ONLINE: &[DriverState] =
    &[DriverState::Available, DriverState::Offered, DriverState::EnRoute, DriverState::OnTrip];

/// List free cars near a point
///
/// Riders get positions on a fixed grid, and no ids. Staff and services get exact ones.
#[utoipa::path(get, path = "/v1/nearby-drivers", params(NearbyQuery), responses((status = 200, body = NearbyDrivers)))]
pub(super) async fn nearby_drivers(
    app: Shared,
    Allow(grant): Allow<MAY_LOOK>,
    Query(query): Query<NearbyQuery>,
) -> ApiResult<Json<NearbyDrivers>> {
    Ok(Json(search(&app, &grant, &checked(&app, &grant, query)?).await))
}

pub(super) fn checked(app: &App, grant: &Grant, query: NearbyQuery) -> ApiResult<NearQuery> {
    let NearbyQuery { lat, lon, vehicle, limit, radius_m, include_busy } = query;
    let is_rider = grant.role == Role::Rider;
    let (most, farthest_m) = if is_rider { (50, 10_000.0) } else { (1000, 100_000.0) };
    let radius_m = radius_m.unwrap_or(DEFAULT_RADIUS_M);
    if !(1.0..=farthest_m).contains(&radius_m) {
        return Err(ApiError::invalid("radius_m", format!("use 1 to {farthest_m}")));
    }
    if is_rider && include_busy {
        return Err(
            ApiError::new(ErrorCode::Forbidden, "riders see only free cars").at("include_busy")
        );
    }
    if let Some(class) = &vehicle
        && !app.cells_for(grant).any(|cell| cell.settings.tariffs.contains_key(class))
    {
        let detail = format!("no city has the vehicle class \"{class}\": see /v1/cities");
        return Err(ApiError::new(ErrorCode::UnknownVehicle, detail).at("vehicle"));
    }
    Ok(NearQuery {
        centre: position(lat, lon)?,
        radius_m,
        limit: bounded("limit", limit, DEFAULT_LIMIT, most)?,
        vehicle,
        states: if include_busy { ONLINE } else { &[DriverState::Available] },
        fresh_only: false,
    })
}

/// In all of the token's cities, since a car may be just over a border.
pub(super) async fn search(app: &App, grant: &Grant, query: &NearQuery) -> NearbyDrivers {
    let now = now();
    let in_city = if grant.role == Role::Rider { on_the_grid } else { exactly };
    let cities: Vec<_> = app.cells_for(grant).filter_map(|cell| cell.running()).collect();
    join_all(cities.iter().map(|city| city.gather_near(query, now))).await;
    let mut found: Vec<_> = cities.iter().flat_map(|city| in_city(city, query, now)).collect();
    found.sort_by(|(one_m, _), (other_m, _)| one_m.total_cmp(other_m));
    NearbyDrivers {
        drivers: found.into_iter().take(query.limit).map(|(_, driver)| driver).collect(),
    }
}

fn on_the_grid(city: &City, query: &NearQuery, now: Timestamp) -> Vec<(f64, NearbyDriver)> {
    let cars = city.fleet().cars_for_riders(query, now).into_iter().map(|car| {
        let shown = NearbyDriver {
            lat: car.position.lat(),
            lon: car.position.lon(),
            vehicle: car.vehicle,
            id: None,
            state: None,
            distance_m: None,
            age_s: None,
            hdg: None,
        };
        (query.centre.distance_m(car.position), shown)
    });
    cars.collect()
}

fn exactly(city: &City, query: &NearQuery, now: Timestamp) -> Vec<(f64, NearbyDriver)> {
    let show = |Nearby { driver, live, distance_m, state, vehicle }| {
        let shown = NearbyDriver {
            lat: live.position.lat(),
            lon: live.position.lon(),
            vehicle,
            id: Some(driver),
            state: Some(state),
            distance_m: Some((distance_m * 10.0).round() / 10.0),
            age_s: Some(age_s(live.at, now)),
            hdg: live.heading.map(|heading| heading.degrees()),
        };
        (distance_m, shown)
    };
    city.fleet().nearest(query, now).into_iter().map(show).collect()
}
