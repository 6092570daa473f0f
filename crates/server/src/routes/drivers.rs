//! The register of drivers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use axum::Json;
use pothik_accounts::Grant;
use pothik_city::Idempotency;
use pothik_rides::{Approval, Command, DriverProfile, Vehicle, plate_key};
use pothik_units::{CityId, DriverId};
use pothik_wire::{Driver, DriverPage, DriversQuery, ErrorCode, Registration, SeenVersion};
use tokio::sync::Mutex;

use crate::app::{App, Shared};
use crate::auth::{ADMIN, Allow, SERVICE, STAFF, call};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, Mutation, PathId, Query, fields};
use crate::{CitySettings, views};

/// A move between cities takes three commits, so registrations of one driver take turns.
static TURNS: [Mutex<()>; 1024] = [const { Mutex::const_new(()) }; 1024];

/// Register a driver, or change one
///
/// Role: `admin`. Another city or vehicle is refused while the driver has a ride.
#[utoipa::path(put, path = "/v1/drivers/{id}", params(("id" = String, Path)),
    request_body = Registration, responses((status = 200, body = Driver)))]
pub(super) async fn register_driver(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<DriverId>,
    Mutation(registration, key): Mutation<Registration>,
) -> ApiResult<Json<Driver>> {
    register(&app, &grant, &id, registration, key).await.map(Json)
}

pub(super) async fn register(
    app: &App,
    grant: &Grant,
    id: &DriverId,
    registration: Registration,
    key: Option<Idempotency>,
) -> ApiResult<Driver> {
    let cell = app.named_cell(grant, &registration.city).map_err(|error| error.at("city"))?;
    let (seen_version, mut approval) = (registration.version, registration.approval);
    let profile = profile(id, registration, &cell.settings)?;
    let city = cell.enter(Lane::Trips).await?;
    city.router(&profile.vehicle.class)?;
    let turn = BuildHasherDefault::<DefaultHasher>::default().hash_one(id) as usize % TURNS.len();
    let _turn = TURNS[turn].lock().await;
    let keyed = call(grant, key);
    // The key is stored last, so a retry after a crash halfway does the rest.
    if city.replay(&keyed).await?.is_none() {
        if let Some(seen_version) = seen_version {
            check_version(app, grant, id, seen_version).await?;
        }
        app.accounts.forget_city_of(id);
        let before = app.accounts.city_of(id).await?;
        if before.as_ref() != Some(&cell.id) {
            if let Some(before) = before.filter(|before| app.cells.contains_key(before)) {
                let old_city = app.named_cell(grant, &before)?.enter(Lane::Trips).await?;
                old_city.retire_driver(&call(grant, None), id).await?;
                // A move lifts no suspension.
                approval =
                    approval.or(old_city.store().driver(id).await?.map(|driver| driver.approval));
            }
            app.accounts.place_driver(id.clone(), cell.id.clone()).await?;
        }
        city.run(&keyed, Command::Register { driver: id.clone(), profile, approval }).await?;
    }
    let driver = city.store().driver(id).await?.ok_or_else(ApiError::internal)?;
    Ok(views::driver(&cell.id, driver))
}

async fn check_version(app: &App, grant: &Grant, id: &DriverId, seen: u64) -> ApiResult<()> {
    let version = match find_driver(app, grant, id).await {
        Err(error) if error.code() == ErrorCode::NotFound => 0,
        driver => driver?.version,
    };
    let stale = format!("the driver is now at version {version}: read them again");
    if version == seen { Ok(()) } else { Err(ApiError::new(ErrorCode::VersionConflict, stale)) }
}

pub(super) fn profile(
    id: &DriverId,
    registration: Registration,
    city: &CitySettings,
) -> ApiResult<DriverProfile> {
    let Registration {
        vehicle: class,
        name,
        plate,
        seats,
        attributes,
        rating,
        phone,
        tax_number,
        ..
    } = registration;
    if rating.is_some_and(|rating| !(1.0..=5.0).contains(&rating)) {
        return Err(ApiError::invalid("rating", "use 1 to 5"));
    }
    if plate_key(&plate).is_empty() {
        return Err(ApiError::invalid("plate", "it needs a letter or a digit"));
    }
    let vehicle = Vehicle {
        id: id.as_str().parse().map_err(|error| ApiError::invalid("id", error))?,
        seats: fields::seats(seats.unwrap_or_else(|| city.seats(&class)))?,
        class,
        plate: fields::line("plate", plate)?,
        attributes: fields::attributes(attributes)?,
    };
    Ok(DriverProfile {
        name: fields::line("name", name)?,
        rating,
        phone,
        tax_number: fields::optional_line("tax_number", tax_number)?,
        vehicle,
    })
}

/// Read a driver
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/drivers/{id}", params(("id" = String, Path)), responses((status = 200, body = Driver)))]
pub(super) async fn get_driver(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<DriverId>,
) -> ApiResult<Json<Driver>> {
    Ok(Json(find_driver(&app, &grant, &id).await?))
}

/// A driver in a city beyond the token's is not found.
pub(super) async fn find_driver(app: &App, grant: &Grant, id: &DriverId) -> ApiResult<Driver> {
    let lookup = async {
        let cell = app.driver_cell(grant, id).await?;
        ApiResult::Ok(views::driver(&cell.id, cell.enter(Lane::Trips).await?.driver(id).await?))
    };
    lookup.await.map_err(|error| match error.code().status() {
        400..500 => ApiError::new(ErrorCode::NotFound, "there is no such driver"),
        _ => error,
    })
}

/// List or search a city's drivers
///
/// Roles: `operator`, `admin`, `service`. In order of id.
#[utoipa::path(get, path = "/v1/cities/{id}/drivers", params(("id" = String, Path), DriversQuery),
    responses((status = 200, body = DriverPage)))]
pub(super) async fn list_drivers(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(query): Query<DriversQuery>,
) -> ApiResult<Json<DriverPage>> {
    let (city, limit) =
        (app.named_cell(&grant, &id)?.enter(Lane::Quotes).await?, fields::page_size(query.limit)?);
    let words = fields::optional_line("q", query.q)?.unwrap_or_default();
    let page = city
        .store()
        .records()
        .search_drivers(&words, query.approval, query.cursor.as_ref(), limit as u32)
        .await?;
    let next_cursor = page.get(limit - 1).map(|last| last.id.clone());
    let drivers = page.into_iter().map(|driver| views::driver(&id, driver));
    Ok(Json(DriverPage { drivers: drivers.collect(), next_cursor }))
}

/// Approve a driver
///
/// Roles: `operator`, `admin`. It also lifts a suspension.
#[utoipa::path(post, path = "/v1/drivers/{id}/approve", params(("id" = String, Path)),
    request_body = Option<SeenVersion>, responses((status = 200, body = Driver)))]
pub(super) async fn approve_driver(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<DriverId>,
    request: Mutation<SeenVersion>,
) -> ApiResult<Json<Driver>> {
    steer(
        &app,
        &grant,
        &id,
        request,
        Command::SetApproval { driver: id.clone(), approval: Approval::Approved },
    )
    .await
}

/// Suspend a driver
///
/// Roles: `operator`, `admin`. They finish the ride that they are on, lose any other, and go offline.
#[utoipa::path(post, path = "/v1/drivers/{id}/suspend", params(("id" = String, Path)),
    request_body = Option<SeenVersion>, responses((status = 200, body = Driver)))]
pub(super) async fn suspend_driver(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<DriverId>,
    request: Mutation<SeenVersion>,
) -> ApiResult<Json<Driver>> {
    steer(
        &app,
        &grant,
        &id,
        request,
        Command::SetApproval { driver: id.clone(), approval: Approval::Suspended },
    )
    .await
}

/// End a driver's shift
///
/// Roles: `operator`, `admin`. It frees their vehicle for the next driver. Refused during a ride.
#[utoipa::path(post, path = "/v1/drivers/{id}/offline", params(("id" = String, Path)),
    request_body = Option<SeenVersion>, responses((status = 200, body = Driver)))]
pub(super) async fn end_shift(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<DriverId>,
    request: Mutation<SeenVersion>,
) -> ApiResult<Json<Driver>> {
    steer(&app, &grant, &id, request, Command::GoOffline { driver: id.clone() }).await
}

async fn steer(
    app: &App,
    grant: &Grant,
    id: &DriverId,
    Mutation(seen, key): Mutation<SeenVersion>,
    command: Command,
) -> ApiResult<Json<Driver>> {
    let city = app.named_city(grant, &find_driver(app, grant, id).await?.city, Lane::Trips).await?;
    let call = call(grant, key);
    if let (Some(version), None) = (seen.version, city.replay(&call).await?) {
        check_version(app, grant, id, version).await?;
    }
    city.run(&call, command).await?;
    Ok(Json(views::driver(&city.setup().id, city.driver(id).await?)))
}
