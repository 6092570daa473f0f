//! Tariffs and zones, changed while the city runs.

use std::sync::Arc;

use axum::Json;
use pothik_city::{Amendment, City};
use pothik_dispatch::Zones;
use pothik_rides::Tariff;
use pothik_units::{CityId, VehicleClass};
use pothik_wire::{
    self as wire, NewTariff, PageQuery, TariffEdition, TariffList, VersionQuery, ZoneCollection,
};

use crate::app::Shared;
use crate::auth::{ADMIN, Allow, DRIVER, SERVICE, STAFF, call};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, BulkMutation, Mutation, PathId, PathIds, Query, fields};

/// From `version` back.
async fn editions(
    city: &City,
    vehicle: &VehicleClass,
    version: u32,
    limit: usize,
) -> ApiResult<Vec<TariffEdition>> {
    let (past, currency) =
        (city.past_tariffs(vehicle, version, limit as u32).await?, city.setup().currency);
    let views = past.into_iter().map(|(it, tariff)| TariffEdition {
        vehicle: vehicle.clone(),
        version: it.version,
        currency,
        since: it.since,
        author: it.author,
        tariff,
    });
    Ok(views.collect())
}

/// The tariffs in force
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/tariffs", params(("id" = String, Path)), responses((status = 200, body = TariffList)))]
pub(super) async fn list_tariffs(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<TariffList>> {
    let (city, mut tariffs) = (app.named_city(&grant, &id, Lane::Quotes).await?, Vec::new());
    for vehicle in city.setup().tariffs.keys() {
        tariffs.extend(editions(&city, vehicle, u32::MAX, 1).await?);
    }
    Ok(Json(TariffList { tariffs, next_cursor: None }))
}

/// A tariff's versions
///
/// Roles: `operator`, `admin`, `service`. The one in force first.
#[utoipa::path(get, path = "/v1/cities/{id}/tariffs/{vehicle}", params(("id" = String, Path), ("vehicle" = String, Path), PageQuery),
    responses((status = 200, body = TariffList)))]
pub(super) async fn list_tariff_versions(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathIds(id, vehicle): PathIds<CityId, VehicleClass>,
    Query(PageQuery { cursor, limit }): Query<PageQuery>,
) -> ApiResult<Json<TariffList>> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    city.router(&vehicle)?;
    let tariffs = editions(
        &city,
        &vehicle,
        fields::cursor(cursor.as_deref())?.unwrap_or(u32::MAX),
        fields::page_size(limit)?,
    )
    .await?;
    let next_cursor =
        tariffs.last().filter(|last| last.version > 1).map(|last| (last.version - 1).to_string());
    Ok(Json(TariffList { tariffs, next_cursor }))
}

/// Replace a tariff
///
/// Role: `admin`. It holds from the next quote. A bad one is refused, and the old one stays.
#[utoipa::path(put, path = "/v1/cities/{id}/tariffs/{vehicle}", params(("id" = String, Path), ("vehicle" = String, Path), VersionQuery),
    request_body = NewTariff, responses((status = 200, body = TariffEdition)))]
pub(super) async fn put_tariff(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathIds(id, vehicle): PathIds<CityId, VehicleClass>,
    Query(VersionQuery { version }): Query<VersionQuery>,
    Mutation(tariff, key): Mutation<Box<Tariff>>,
) -> ApiResult<Json<TariffEdition>> {
    let city = app.named_city(&grant, &id, Lane::Trips).await?;
    city.amend_price_list(&call(&grant, key), &Amendment::Tariff(vehicle.clone(), tariff), version)
        .await?;
    editions(&city, &vehicle, u32::MAX, 1).await?.pop().map(Json).ok_or_else(ApiError::internal)
}

fn zones_in_force(city: &City) -> ApiResult<Json<ZoneCollection>> {
    let (version, zones) = city.price_list().zones.clone();
    let zones = serde_json::from_value(zones.to_geojson()).map_err(|_| ApiError::internal())?;
    Ok(Json(ZoneCollection { zones, version }))
}

/// The zones in force
///
/// Roles: `driver`, `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/zones", params(("id" = String, Path)), responses((status = 200, body = ZoneCollection)))]
pub(super) async fn get_zones(
    app: Shared,
    Allow(grant): Allow<{ DRIVER | STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<ZoneCollection>> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    city.refresh_price_list().await?;
    zones_in_force(&city)
}

/// Replace all the zones
///
/// Role: `admin`. The body is GeoJSON. It is refused if it lacks a zone that a tariff names.
#[utoipa::path(put, path = "/v1/cities/{id}/zones", params(("id" = String, Path), VersionQuery),
    request_body = wire::Zones, responses((status = 200, body = ZoneCollection)))]
pub(super) async fn put_zones(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<CityId>,
    Query(VersionQuery { version }): Query<VersionQuery>,
    BulkMutation(geojson, key): BulkMutation,
) -> ApiResult<Json<ZoneCollection>> {
    let zones =
        Zones::from_geojson(&geojson).map_err(|error| ApiError::invalid("features", error))?;
    let city = app.named_city(&grant, &id, Lane::Trips).await?;
    city.amend_price_list(&call(&grant, key), &Amendment::Zones(Arc::new(zones)), version).await?;
    zones_in_force(&city)
}
