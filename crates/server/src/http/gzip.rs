//! For answers that are large and polled.

use std::io::Write;

use axum::http::HeaderMap;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::{ApiError, ApiResult};

/// Anything shorter fits one packet as it is.
const LEAST_BYTES: usize = 1024;

/// Gzipped, if the request accepts that.
pub(crate) fn compressed_json(request: &HeaderMap, body: &impl Serialize) -> ApiResult<Response> {
    let json = serde_json::to_vec(body).map_err(|_| ApiError::internal())?;
    let headers = [(CONTENT_TYPE, "application/json"), (VARY, "accept-encoding")];
    if json.len() < LEAST_BYTES || !pothik_web::accepts_gzip(request) {
        return Ok((headers, json).into_response());
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let gzipped = encoder.write_all(&json).and_then(|()| encoder.finish());
    let gzipped = gzipped.map_err(|_| ApiError::internal())?;
    Ok((headers, [(CONTENT_ENCODING, "gzip")], gzipped).into_response())
}
