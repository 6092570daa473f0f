//! Address search and reverse lookup.

use std::sync::Arc;

use axum::Json;
use futures_util::future::join_all;
use pothik_accounts::Grant;
use pothik_atlas::{self as atlas, Atlas, Found};
use pothik_geo::Position;
use pothik_units::CityId;
use pothik_wire::{Place, PlaceKind, PlaceList, PlaceQuery};

use super::rides::position;
use crate::app::{App, Shared};
use crate::auth::{ANY_ROLE, Allow};
use crate::cell::Cell;
use crate::http::{ApiError, ApiResult, Query, bounded};

const DEFAULT_LIMIT: usize = 8;
const MAX_LIMIT: usize = 50;
/// From a point this near some cities' roads, only those cities are searched.
const NEAR_CITY_M: f64 = 30_000.0;

/// Find addresses and places, or what is at a point
///
/// Any role.
#[utoipa::path(get, path = "/v1/places", params(PlaceQuery), responses((status = 200, body = PlaceList)))]
pub(super) async fn find_places(
    app: Shared,
    Allow(grant): Allow<ANY_ROLE>,
    Query(PlaceQuery { q, lat, lon, limit, city }): Query<PlaceQuery>,
) -> ApiResult<Json<PlaceList>> {
    let limit = bounded("limit", limit, DEFAULT_LIMIT, MAX_LIMIT)?;
    let text = q.filter(|text| !text.trim().is_empty());
    let query = text.map(|text| atlas::Query::new(&text)).transpose();
    let query = query.map_err(|error| ApiError::invalid("q", error))?;
    let near = match (lat, lon) {
        (Some(lat), Some(lon)) => Some(position(lat, lon)?),
        (None, None) if query.is_some() => None,
        (None, None) => return Err(ApiError::invalid("q", "give it, or lat and lon")),
        (None, _) => return Err(ApiError::invalid("lat", "give it with lon")),
        (_, None) => return Err(ApiError::invalid("lon", "give it with lat")),
    };
    let cells = match city {
        Some(city) => vec![app.named_cell(&grant, &city)?],
        None => cells_around(&app, &grant, near),
    };
    let atlases = atlases_of(&app, &cells).await?;
    let search = move || {
        let mut all = Vec::new();
        for (city, atlas) in atlases {
            let found = match &query {
                Some(query) => atlas.search(query, near, limit),
                None => near.map(|spot| atlas.places_at(spot, limit)).unwrap_or_default(),
            };
            all.extend(found.into_iter().map(|found| (found.cost, describe(found, &city, near))));
        }
        all.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut places: Vec<_> = all.into_iter().map(|(_, place)| place).collect();
        // Neighbours' maps overlap.
        places.dedup_by(|one, other| {
            (&one.name, one.lat, one.lon) == (&other.name, other.lat, other.lon)
        });
        places.truncate(limit);
        PlaceList { places }
    };
    Ok(Json(app.searching.run(search).await?))
}

fn cells_around<'a>(app: &'a App, grant: &'a Grant, near: Option<Position>) -> Vec<&'a Arc<Cell>> {
    let is_near = |cell: &&Arc<Cell>| {
        let bounds = cell.running().map(|city| city.setup().roads.map().bounds());
        bounds.zip(near).is_some_and(|(bounds, near)| bounds.grown_m(NEAR_CITY_M).contains(near))
    };
    let (close, far): (Vec<_>, _) = app.cells_for(grant).partition(is_near);
    if close.is_empty() { far } else { close }
}

/// Cities that cannot answer are passed over, unless none can.
async fn atlases_of(app: &App, cells: &[&Arc<Cell>]) -> ApiResult<Vec<(CityId, Arc<Atlas>)>> {
    let patience = app.patience_with_each_city(cells.len());
    let answers = cells.iter().map(|cell| async move {
        let atlas = tokio::time::timeout(patience, cell.atlas()).await;
        Ok((cell.id.clone(), atlas.map_err(|_| cell.unavailable())??))
    });
    let mut answers: Vec<ApiResult<_>> = join_all(answers).await;
    if answers.iter().any(Result::is_ok) {
        answers.retain(Result::is_ok);
    }
    answers.into_iter().collect()
}

fn describe(found: Found, city: &CityId, near: Option<Position>) -> Place {
    Place {
        name: found.name.into(),
        detail: found.detail.into(),
        kind: match found.kind {
            atlas::PlaceKind::Address => PlaceKind::Address,
            atlas::PlaceKind::Street => PlaceKind::Street,
            atlas::PlaceKind::Junction => PlaceKind::Junction,
            atlas::PlaceKind::Place => PlaceKind::Place,
            atlas::PlaceKind::Area => PlaceKind::Area,
        },
        lat: found.position.lat(),
        lon: found.position.lon(),
        city: city.clone(),
        distance_m: near.map(|near| near.distance_m(found.position).round() as u32),
    }
}
