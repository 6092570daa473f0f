//! Reading and cancelling a ride.

use axum::Json;
use axum::http::StatusCode;
use pothik_accounts::Role;
use pothik_geo::Position;
use pothik_rides::Command;
use pothik_units::RideId;
use pothik_wire::{CancelRequest, Ride, RideReceipt, RiderLocation, RiderStatus};

use crate::app::Shared;
use crate::auth::{ANY_ROLE, Allow, DRIVER, MID_RIDE, RIDER, STAFF, call, caller};
use crate::http::{ApiError, ApiResult, Body, Mutation, Nothing, PathId};
use crate::{now, views};

/// The rider's active ride
///
/// Role: `rider`.
#[utoipa::path(get, path = "/v1/rider", responses((status = 200, body = RiderStatus)))]
pub(super) async fn get_rider(
    app: Shared,
    Allow(grant): Allow<{ RIDER | MID_RIDE }>,
) -> ApiResult<Json<RiderStatus>> {
    let ride = match app.active_ride(&grant).await? {
        Some((city, ride)) => Some(views::ride(&city, &ride, &caller(&grant)).await?),
        None => None,
    };
    Ok(Json(RiderStatus { ride_id: ride.as_ref().map(|ride| ride.ride_id.clone()), ride }))
}

/// Read a ride
///
/// Its rider, its driver, staff and services.
#[utoipa::path(get, path = "/v1/rides/{id}", params(("id" = String, Path)), responses((status = 200, body = Ride)))]
pub(super) async fn get_ride(
    app: Shared,
    Allow(grant): Allow<{ ANY_ROLE | MID_RIDE }>,
    PathId(id): PathId<RideId>,
) -> ApiResult<Json<Ride>> {
    let (city, caller) = (app.ride_city(&grant, &id).await?, caller(&grant));
    Ok(Json(views::ride(&city, &city.ride_for(&caller, &id).await?, &caller).await?))
}

/// Cancel a ride
///
/// Its rider, before the trip starts, for the ride's `cancellation_fee`; staff, at any time. Its driver's cancel sends it back to matching.
#[utoipa::path(post, path = "/v1/rides/{id}/cancel", params(("id" = String, Path)),
    request_body = Option<CancelRequest>, responses((status = 200, body = RideReceipt)))]
pub(super) async fn cancel_ride(
    app: Shared,
    Allow(grant): Allow<{ RIDER | DRIVER | STAFF | MID_RIDE }>,
    PathId(id): PathId<RideId>,
    Mutation(request, key): Mutation<CancelRequest>,
) -> ApiResult<Json<RideReceipt>> {
    let city = app.ride_city(&grant, &id).await?;
    let (seen_version, staff_charge_fee) = (request.version, request.charge_fee == Some(true));
    let cancel =
        Command::Cancel { ride: id, caller: caller(&grant), seen_version, staff_charge_fee };
    let done = city.run(&call(&grant, key), cancel).await?;
    if done.had_effect && grant.role == Role::Rider {
        app.limiters.cancellations.charge(&grant).await;
    }
    Ok(Json(views::receipt(done)?))
}

/// Report that the rider did not come
///
/// Its driver, and staff, from the ride's `no_show_from`. It cancels the ride, and charges the tariff's fee.
#[utoipa::path(post, path = "/v1/rides/{id}/no-show", params(("id" = String, Path)), responses((status = 200, body = RideReceipt)))]
pub(super) async fn report_no_show(
    app: Shared,
    Allow(grant): Allow<{ DRIVER | STAFF | MID_RIDE }>,
    PathId(ride): PathId<RideId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<RideReceipt>> {
    app.command(&grant, key, Command::NoShow { ride, caller: caller(&grant) }).await
}

/// Show the driver where the rider is
///
/// Its rider, while the ride is active.
#[utoipa::path(post, path = "/v1/rides/{id}/location", params(("id" = String, Path)),
    request_body = RiderLocation, responses((status = 204, description = "Noted")))]
pub(super) async fn share_location(
    app: Shared,
    Allow(grant): Allow<{ RIDER | MID_RIDE }>,
    PathId(id): PathId<RideId>,
    Body(RiderLocation { lat, lon }): Body<RiderLocation>,
) -> ApiResult<StatusCode> {
    let city = app.ride_city(&grant, &id).await?;
    city.share_rider_position(&caller(&grant), &id, position(lat, lon)?, now()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) fn position(lat: f64, lon: f64) -> ApiResult<Position> {
    Position::new(lat, lon).map_err(|error| match error {
        pothik_geo::InvalidPosition::Latitude(_) => ApiError::invalid("lat", error),
        pothik_geo::InvalidPosition::Longitude(_) => ApiError::invalid("lon", error),
    })
}
