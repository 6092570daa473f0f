//! A city's base map, for MapLibre.

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use pothik_atlas::{Edition, Theme, TileId};
use pothik_units::CityId;
use pothik_wire::{ErrorCode, MapTheme, StyleQuery, TileQuery};

use crate::app::Shared;
use crate::http::{ApiError, ApiResult, PathId, Query, compressed_json};

const TILE_MEDIA_TYPE: &str = "application/vnd.mapbox-vector-tile";
const FOR_GOOD: &str = "public, max-age=31536000, immutable";

/// A MapLibre style for the city's tiles
///
/// Anyone. Its URL for tiles is a path on this server, which the client must resolve.
#[utoipa::path(get, path = "/v1/cities/{id}/style", security(()),
    params(("id" = String, Path), StyleQuery), responses((status = 200, body = Object)))]
pub(super) async fn get_style(
    app: Shared,
    PathId(id): PathId<CityId>,
    Query(StyleQuery { theme }): Query<StyleQuery>,
    headers: HeaderMap,
) -> ApiResult<impl IntoResponse> {
    // It never waits for the atlas: a page needs a style to draw its cars on.
    let edition = app.cell(&id)?.running().map(|city| Edition::of(city.setup().roads.map().id()));
    let query = edition.map(|edition| format!("?edition={edition}")).unwrap_or_default();
    let theme = match theme {
        MapTheme::Light => Theme::Light,
        MapTheme::Dark => Theme::Dark,
    };
    let style =
        pothik_atlas::style(theme, &format!("/v1/cities/{id}/tiles/{{z}}/{{x}}/{{y}}{query}"));
    Ok(([(CACHE_CONTROL, "no-cache")], compressed_json(&headers, &style)?))
}

/// A vector tile of the city's map
///
/// Anyone. `z` is 0 to 16.
#[utoipa::path(get, path = "/v1/cities/{id}/tiles/{z}/{x}/{y}", security(()),
    params(("id" = String, Path), ("z" = u8, Path), ("x" = u32, Path), ("y" = u32, Path), TileQuery),
    responses(
        (status = 200, description = "A Mapbox vector tile", content_type = TILE_MEDIA_TYPE),
        (status = 204, description = "The map shows nothing there")))]
pub(super) async fn get_tile(
    app: Shared,
    path: Result<Path<(CityId, u8, u32, u32)>, PathRejection>,
    Query(TileQuery { edition }): Query<TileQuery>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let Path((city, zoom, x, y)) =
        path.map_err(|error| ApiError::new(ErrorCode::NotFound, error))?;
    let id = TileId::new(zoom, x, y).map_err(|error| ApiError::new(ErrorCode::NotFound, error))?;
    let atlas = app.cell(&city)?.atlas().await?;
    let is_edition = edition == Some(atlas.edition().to_string());
    let caching = [(CACHE_CONTROL, if is_edition { FOR_GOOD } else { "no-cache" })];
    let tile = match atlas.drawn_tile(id) {
        None => app.drawing.run(move || atlas.tile(id)).await?,
        drawn => drawn,
    };
    let Some(tile) = tile else { return Ok((StatusCode::NO_CONTENT, caching).into_response()) };
    let kind = [(CONTENT_TYPE, TILE_MEDIA_TYPE), (VARY, "accept-encoding")];
    Ok(if pothik_web::accepts_gzip(&headers) {
        (caching, kind, [(CONTENT_ENCODING, "gzip")], tile.gzipped().to_vec()).into_response()
    } else {
        (caching, kind, app.drawing.run(move || tile.unpacked()).await?).into_response()
    })
}
