//! OSRM's HTTP API, so that its clients work unchanged.

mod description;
mod fault;
mod geometry;
mod matching;
mod nearest;
mod options;
mod request;
mod route;
mod table;
mod trip;
mod waypoints;

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use pothik_roads::{DriveOn, Router};
use serde::Serialize;

use self::description::{OsrmAnswer, OsrmFault, OsrmOptions};
use self::fault::{Code, Fault};
use self::request::{Request, Service, Url};
use crate::app::Shared;
use crate::auth::admit_to_routing;
use crate::cell::Lane;
use crate::http::ApiResult;

/// The handler reads the path itself, to answer a malformed one as OSRM does.
pub(crate) const ALL_PATHS: &str = "/osrm/{*rest}";

/// What a request may ask for.
#[derive(Clone, Copy)]
struct Limits {
    route_coordinates: usize,
    table_cells: usize,
    match_coordinates: usize,
    match_jumps: usize,
    nearest_results: usize,
}

impl Limits {
    const RIDERS_AND_DRIVERS: Self = Self {
        route_coordinates: 500,
        table_cells: 10_000,
        match_coordinates: 1000,
        match_jumps: 25,
        nearest_results: 100,
    };
    const STAFF_AND_SERVICES: Self = Self {
        table_cells: 1_000_000,
        match_coordinates: 5000,
        match_jumps: 250,
        ..Self::RIDERS_AND_DRIVERS
    };
}

/// A request, and all that answering it takes.
struct Job {
    request: Request,
    router: Router,
    drive_on: DriveOn,
    limits: Limits,
}

#[derive(utoipa::OpenApi)]
#[openapi(paths(answer))]
pub(crate) struct Description;

/// OSRM's `route`, `table`, `match` and `nearest`
///
/// Any role. Options and answers are OSRM's; so are the errors with status 400. A routing-only key
/// may stand in the URL, as `?key=` or as `/key/{key}` after the city.
#[utoipa::path(get, path = "/osrm/{city}/{service}/v1/{vehicle}/{coordinates}", operation_id = "osrm",
    params(("city" = String, Path), ("service" = String, Path),
        ("vehicle" = String, Path, description = "A vehicle class; `driving` means `car`"),
        ("coordinates" = String, Path, description = "`lon,lat;lon,lat`"), OsrmOptions),
    responses((status = 200, description = "`code` is `Ok`", body = OsrmAnswer),
        (status = 400, description = "OSRM's `code` and `message`", body = OsrmFault)))]
pub(crate) async fn answer(app: Shared, uri: Uri, headers: HeaderMap) -> ApiResult<Response> {
    let url = Url::split(&uri);
    let grant = admit_to_routing(&app, &headers, url.key().as_deref()).await?;
    let (city, request) = match url.read() {
        Ok(read) => read,
        Err(fault) => return Ok(fault.into_response()),
    };
    let cell = app.named_cell(&grant, &city)?;
    let visit = cell.enter(Lane::Quotes).await?;
    let router = match visit.router(&request.vehicle) {
        Ok(router) => router,
        Err(unknown) => return Ok(Fault::new(Code::InvalidValue, unknown).into_response()),
    };
    let is_light = request.is_light();
    let limits = if grant.role.is_public() {
        Limits::RIDERS_AND_DRIVERS
    } else {
        Limits::STAFF_AND_SERVICES
    };
    let job = Job { request, router, drive_on: cell.settings.drive_on, limits };
    if is_light { Ok(job.run()) } else { visit.on_own_threads(|_| async { job.run() }).await }
}

impl Job {
    fn run(self) -> Response {
        match self.request.service {
            Service::Route => route::answer(&self),
            Service::Table => table::answer(&self),
            Service::Match => matching::answer(&self),
            Service::Nearest => nearest::answer(&self),
        }
        .into_response()
    }
}

fn ok(answer: impl Serialize) -> Result<Response, Fault> {
    Ok(reply(StatusCode::OK, "Ok", answer))
}

fn reply(status: StatusCode, code: impl Serialize, rest: impl Serialize) -> Response {
    #[derive(Serialize)]
    struct Reply<Code, Rest> {
        code: Code,
        #[serde(flatten)]
        rest: Rest,
    }
    let json = serde_json::to_vec(&Reply { code, rest }).expect("answers have text keys");
    (status, [(CONTENT_TYPE, "application/json")], json).into_response()
}

/// Seconds and metres are given to one decimal.
fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
