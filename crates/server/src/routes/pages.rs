//! The console, the rider's page and the driver's, at the paths that no route has.

use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use pothik_wire::ErrorCode;

use crate::app::Shared;
use crate::http::{ApiError, ApiResult};

pub(super) async fn page_or_file(
    app: Shared,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let is_read = matches!(method, Method::GET | Method::HEAD);
    let found = if is_read { app.pages.at(uri.path(), &headers) } else { None };
    found.ok_or_else(|| {
        ApiError::new(ErrorCode::NotFound, "no such route: /openapi.json lists them")
    })
}
