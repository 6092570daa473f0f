use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use pothik_wire::{CityHealth, Health, Readiness};

use crate::app::Shared;

/// Whether the process answers
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, body = Health)))]
pub(super) async fn health() -> Json<Health> {
    Json(Health { version: env!("CARGO_PKG_VERSION").to_owned() })
}

/// Which cities run
///
/// One failed city must not take the others out of a load balancer, so any running city is a 200.
#[utoipa::path(get, path = "/readyz", security(()),
    responses((status = 200, body = Readiness), (status = 503, body = Readiness)))]
pub(super) async fn readiness(app: Shared) -> (StatusCode, Json<Readiness>) {
    let cities: BTreeMap<_, _> =
        app.cells.iter().map(|(id, cell)| (id.clone(), cell.health())).collect();
    let ready = cities.values().any(|health| *health == CityHealth::Running);
    let status = if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(Readiness { ready, cities }))
}
