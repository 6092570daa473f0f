//! Cities and their surge.

use axum::Json;
use pothik_accounts::random_hex;
use pothik_city::City;
use pothik_units::CityId;
use pothik_wire::{self as wire, CityList, Site, SiteCity, SurgeCell, SurgeMap, SurgeSwitch};

use crate::app::Shared;
use crate::auth::{ANY_ROLE, Allow, DRIVER, SERVICE, STAFF};
use crate::cell::{Cell, Lane};
use crate::http::{ApiError, ApiResult, Mutation, PathId};

/// List the token's cities
///
/// Any role.
#[utoipa::path(get, path = "/v1/cities", responses((status = 200, body = CityList)))]
pub(super) async fn list_cities(app: Shared, Allow(grant): Allow<ANY_ROLE>) -> Json<CityList> {
    Json(CityList { cities: app.cells_for(&grant).map(|cell| describe(cell)).collect() })
}

/// What a page needs before anybody signs in
///
/// Anyone.
#[utoipa::path(get, path = "/v1/site", security(()), responses((status = 200, body = Site)))]
pub(super) async fn get_site(app: Shared) -> Json<Site> {
    let pages = &app.config.pages;
    let cities = app.cells.values().map(|cell| {
        let own_style = |theme| format!("/v1/cities/{}/style?theme={theme}", cell.id);
        let dark_style = pages.dark_style_url.as_ref().or(pages.style_url.as_ref());
        SiteCity {
            city: describe(cell),
            locale: cell.settings.locale.clone(),
            light_style: pages.style_url.clone().unwrap_or_else(|| own_style("light")),
            dark_style: dark_style.cloned().unwrap_or_else(|| own_style("dark")),
        }
    });
    Json(Site {
        name: pages.name.clone(),
        cards: app.cards.is_some(),
        calls: app.config.calls.is_some(),
        cities: cities.collect(),
    })
}

fn describe(cell: &Cell) -> wire::City {
    let settings = &cell.settings;
    let bounds = |city: &City| {
        cell.area.as_ref().map_or_else(|| city.setup().roads.map().bounds(), |area| area.bounds())
    };
    wire::City {
        id: cell.id.clone(),
        currency: settings.currency,
        currency_decimals: settings.currency.decimals(),
        timezone: settings.timezone.iana_name().unwrap_or("UTC").to_owned(),
        vehicles: settings.tariffs.keys().cloned().collect(),
        bbox: cell.running().as_deref().map(bounds),
    }
}

/// Where fares surge
///
/// Roles: `driver`, `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/surge", params(("id" = String, Path)),
    responses((status = 200, body = SurgeMap)))]
pub(super) async fn get_surge(
    app: Shared,
    Allow(grant): Allow<{ DRIVER | STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<SurgeMap>> {
    surge_map(&*app.named_cell(&grant, &id)?.enter(Lane::Quotes).await?).await
}

/// Switch surge off, or on again
///
/// Roles: `operator`, `admin`. It acts on the next quote, and lasts through a restart.
#[utoipa::path(put, path = "/v1/cities/{id}/surge", params(("id" = String, Path)),
    request_body = SurgeSwitch, responses((status = 200, body = SurgeMap)))]
pub(super) async fn switch_surge(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<CityId>,
    Mutation(SurgeSwitch { enabled }, key): Mutation<SurgeSwitch>,
) -> ApiResult<Json<SurgeMap>> {
    let city = app.named_cell(&grant, &id)?.enter(Lane::Trips).await?;
    if enabled && !city.setup().dispatch.surge.enabled {
        let mend = format!("first set cities.{id}.dispatch.surge.enabled in the config");
        return Err(ApiError::invalid("enabled", mend));
    }
    // A late retry must not undo a later switch. Switching off is always safe, so it is always done.
    let attempt = random_hex::<8>();
    let is_first = app.first_outcome(&grant, key, attempt.clone()).await? == attempt;
    if is_first || !enabled {
        city.switch_surge(enabled).await?;
    }
    surge_map(&city).await
}

async fn surge_map(city: &City) -> ApiResult<Json<SurgeMap>> {
    let cells = city.surge_cells().await?.into_iter().map(|cell| SurgeCell {
        cell: cell.cell.to_string(),
        centre: cell.centre,
        boundary: cell.corners(),
        vehicle: cell.vehicle,
        multiplier: cell.multiplier,
    });
    Ok(Json(SurgeMap { enabled: city.is_surge_on().await?, cells: cells.collect() }))
}
