//! What a driver's app does: shifts, offers and the steps of a trip.

use axum::Json;
use pothik_accounts::Grant;
use pothik_city::City;
use pothik_rides::{Refusal, Step, StepFacts};
use pothik_units::{DriverId, OfferId, RideId};
use pothik_wire::{DriverStatus, LastRide, OfferReceipt, RideReceipt, StepRequest};

use crate::app::{App, Shared};
use crate::auth::{Allow, DRIVER, MID_RIDE, call};
use crate::cell::Lane;
use crate::http::{ApiResult, Mutation, Nothing, PathId};
use crate::views;

type OnRide = Allow<{ DRIVER | MID_RIDE }>;

async fn status(city: &City, driver: &DriverId) -> ApiResult<Json<DriverStatus>> {
    Ok(Json(views::driver_status(city, &city.driver(driver).await?).await?))
}

/// The driver's state, offer and rides
///
/// Role: `driver`.
#[utoipa::path(get, path = "/v1/driver", responses((status = 200, body = DriverStatus)))]
pub(super) async fn get_own_status(
    app: Shared,
    Allow(grant): OnRide,
) -> ApiResult<Json<DriverStatus>> {
    let (city, driver) = app.own_city(&grant, Lane::Trips).await?;
    status(&city, &driver).await
}

/// Go online
///
/// Role: `driver`. Offers come while positions do.
#[utoipa::path(post, path = "/v1/driver/online", responses((status = 200, body = DriverStatus)))]
pub(super) async fn go_online(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<DriverStatus>> {
    let (city, driver) = app.own_city(&grant, Lane::Trips).await?;
    city.go_online(&call(&grant, key), &driver).await?;
    status(&city, &driver).await
}

/// Go offline
///
/// Role: `driver`. Withdraws an open offer; refused during a ride.
#[utoipa::path(post, path = "/v1/driver/offline", responses((status = 200, body = DriverStatus)))]
pub(super) async fn go_offline(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<DriverStatus>> {
    let (city, driver) = app.own_city(&grant, Lane::Trips).await?;
    city.go_offline(&call(&grant, key), &driver).await?;
    status(&city, &driver).await
}

/// Make this ride the last
///
/// Role: `driver`.
#[utoipa::path(post, path = "/v1/driver/last-ride", request_body = Option<LastRide>,
    responses((status = 200, body = DriverStatus)))]
pub(super) async fn set_last_ride(
    app: Shared,
    Allow(grant): OnRide,
    Mutation(LastRide { last_ride }, key): Mutation<LastRide>,
) -> ApiResult<Json<DriverStatus>> {
    let (city, driver) = app.own_city(&grant, Lane::Trips).await?;
    city.set_last_ride(&call(&grant, key), &driver, last_ride).await?;
    status(&city, &driver).await
}

/// Accept an offer
///
/// Its driver. A retry gets the same answer; too late is `offer_gone`.
#[utoipa::path(post, path = "/v1/offers/{id}/accept", params(("id" = String, Path)),
    responses((status = 200, body = OfferReceipt)))]
pub(super) async fn accept_offer(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    PathId(id): PathId<OfferId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<OfferReceipt>> {
    let city = app.city_in_id(&grant, &id.city(), Refusal::OfferNotFound).await?;
    let done = city.accept(&call(&grant, key), &id).await?;
    Ok(Json(OfferReceipt { ride_id: views::receipt(done)?.ride_id }))
}

/// Decline an offer
///
/// Its driver, who is not offered that ride again.
#[utoipa::path(post, path = "/v1/offers/{id}/decline", params(("id" = String, Path)),
    responses((status = 200, body = OfferReceipt)))]
pub(super) async fn decline_offer(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    PathId(id): PathId<OfferId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<OfferReceipt>> {
    let city = app.city_in_id(&grant, &id.city(), Refusal::OfferNotFound).await?;
    let done = city.decline(&call(&grant, key), &id).await?;
    Ok(Json(OfferReceipt { ride_id: views::receipt(done)?.ride_id }))
}

/// Arrive at the pickup, or at a stop
///
/// Its driver.
#[utoipa::path(post, path = "/v1/rides/{id}/arrive", params(("id" = String, Path)),
    request_body = Option<StepRequest>, responses((status = 200, body = RideReceipt)))]
pub(super) async fn arrive(
    app: Shared,
    Allow(grant): OnRide,
    PathId(id): PathId<RideId>,
    request: Mutation<StepRequest>,
) -> ApiResult<Json<RideReceipt>> {
    advance(&app, &grant, &id, request, |stop| Step::Arrive { stop }).await
}

/// Start the trip, or leave a stop
///
/// Its driver.
#[utoipa::path(post, path = "/v1/rides/{id}/start", params(("id" = String, Path)),
    request_body = Option<StepRequest>, responses((status = 200, body = RideReceipt)))]
pub(super) async fn start(
    app: Shared,
    Allow(grant): OnRide,
    PathId(id): PathId<RideId>,
    request: Mutation<StepRequest>,
) -> ApiResult<Json<RideReceipt>> {
    advance(&app, &grant, &id, request, |stop| Step::Start { stop }).await
}

/// Complete the trip
///
/// Its driver. A cash ride is `PAID` as soon as it has its fare, which for a metered one may take some seconds.
#[utoipa::path(post, path = "/v1/rides/{id}/complete", params(("id" = String, Path)),
    request_body = Option<StepRequest>, responses((status = 200, body = RideReceipt)))]
pub(super) async fn complete(
    app: Shared,
    Allow(grant): OnRide,
    PathId(id): PathId<RideId>,
    request: Mutation<StepRequest>,
) -> ApiResult<Json<RideReceipt>> {
    advance(&app, &grant, &id, request, |_| Step::Complete).await
}

async fn advance(
    app: &App,
    grant: &Grant,
    ride: &RideId,
    Mutation(request, key): Mutation<StepRequest>,
    step_at: fn(u8) -> Step,
) -> ApiResult<Json<RideReceipt>> {
    let (city, step) = (app.ride_city(grant, ride).await?, step_at(request.stop.unwrap_or(0)));
    let StepRequest { occurred_at, start_code, taximeter_fare: taximeter, unpaid, .. } = request;
    let facts = StepFacts {
        occurred_at,
        start_code,
        taximeter,
        is_left_unpaid: unpaid == Some(true),
        seen_away_at: None,
    };
    let done = city.advance(&call(grant, key), ride, step, facts).await?;
    Ok(Json(views::receipt(done)?))
}
