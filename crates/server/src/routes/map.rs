//! A city's map.

use axum::Json;
use axum::http::StatusCode;
use pothik_units::CityId;
use pothik_wire::CityMap;

use crate::app::Shared;
use crate::auth::{ADMIN, Allow, SERVICE, STAFF};
use crate::cell::{Cell, Lane};
use crate::http::{ApiResult, PathId};

/// The map in use, and how its last reload went
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/map", params(("id" = String, Path)),
    responses((status = 200, body = CityMap)))]
pub(super) async fn get_map(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<CityMap>> {
    describe(app.named_cell(&grant, &id)?).await
}

/// Import the city's map file again
///
/// Role: `admin`. Rides go on meanwhile. If the import fails, the old map stays.
#[utoipa::path(post, path = "/v1/cities/{id}/map/reload", params(("id" = String, Path)),
    responses((status = 202, body = CityMap)))]
pub(super) async fn reload_map(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<CityId>,
) -> ApiResult<(StatusCode, Json<CityMap>)> {
    let cell = app.named_cell(&grant, &id)?;
    cell.reload_map();
    Ok((StatusCode::ACCEPTED, describe(cell).await?))
}

async fn describe(cell: &Cell) -> ApiResult<Json<CityMap>> {
    let city = cell.enter(Lane::Trips).await?;
    // In this order, a reload that reads as over comes with its map.
    let (reloads, map) = (cell.map_reloads(), city.setup().roads.map());
    let report = map.report();
    let left_out = report.dropped.iter().map(|(reason, &count)| (reason.to_string(), count));
    Ok(Json(CityMap {
        id: map.id().to_string(),
        road_km: (report.road_km * 10.0).round() / 10.0,
        ways: report.ways,
        junctions: report.junctions,
        turn_restrictions: report.turn_restrictions,
        left_out: left_out.collect(),
        reloading: reloads.is_under_way(),
        reload_error: reloads.failure,
    }))
}
