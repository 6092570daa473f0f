//! Booking, reading and cancelling a ride.

use axum::Json;
use axum::http::StatusCode;
use futures_util::future::join_all;
use pothik_accounts::Role;
use pothik_city::{Call, City, CityError, CityResult};
use pothik_geo::Position;
use pothik_rides::{PaymentMethod, Refusal};
use pothik_units::{CityId, QuoteId, RideId, RiderId};
use pothik_wire::{
    Booking, CancelRequest, ErrorCode, Ride, RideReceipt, RiderLocation, RiderStatus,
};

use crate::app::{App, OTHER_CITY_PATIENCE, Shared};
use crate::auth::{ANY_ROLE, Allow, DRIVER, MID_RIDE, RIDER, STAFF, call, caller};
use crate::http::{ApiError, ApiResult, Body, Mutation, PathId};
use crate::{now, views};

/// Book a quote
///
/// Role: `rider`. A retry with the same key replays the answer, even once the quote has expired.
#[utoipa::path(post, path = "/v1/rides", request_body = Booking, responses((status = 201, body = RideReceipt)))]
pub(super) async fn book_ride(
    app: Shared,
    Allow(grant): Allow<RIDER>,
    Mutation(booking, key): Mutation<Booking>,
) -> ApiResult<(StatusCode, Json<RideReceipt>)> {
    if key.is_none() {
        let mend =
            "send a new random Idempotency-Key with each tap, and the same one with its retries";
        return Err(ApiError::new(ErrorCode::IdempotencyKeyRequired, mend));
    }
    let payment: PaymentMethod = booking.payment.parse().map_err(|_| {
        ApiError::new(ErrorCode::NotSupported, "the only way to pay is \"cash\"").at("payment")
    })?;
    let (call, rider) = (call(&grant, key), grant.subject.as_rider());
    let quote = booking.quote_id.parse::<QuoteId>().ok();
    let elsewhere =
        check_other_cities(&app, &call, &rider, quote.as_ref().map(QuoteId::city)).await;
    let Some(quote) = quote else {
        let is_reused = elsewhere == Err(CityError::KeyReused);
        return Err(
            if is_reused { CityError::KeyReused } else { Refusal::QuoteNotFound.into() }.into()
        );
    };
    let city = app.city_in_id(&grant, &quote.city(), Refusal::QuoteNotFound).await?;
    let done = match city.replay(&call).await? {
        Some(done) => done,
        None => {
            elsewhere?;
            app.limiters.cancellations.check(&grant).await?;
            app.limiters.bookings.check(&grant).await?;
            city.book(&call, &quote, payment).await?
        }
    };
    if done.had_effect {
        app.limiters.bookings.charge(&grant).await;
    }
    Ok((StatusCode::CREATED, Json(views::receipt(done)?)))
}

/// Looks for the key and for an active ride in the other cities. No transaction spans cities, so this is
/// best effort, and a city that cannot answer stops no booking.
async fn check_other_cities(
    app: &App,
    call: &Call,
    rider: &RiderId,
    own: Option<CityId>,
) -> CityResult<()> {
    async fn check(city: &City, call: &Call, rider: &RiderId) -> CityResult<()> {
        city.replay(call).await?;
        let active = city.store().active_ride_of(rider).await?;
        active.map_or(Ok(()), |ride| Err(Refusal::ActiveRideExists { ride }.into()))
    }
    let others = app.cells.values().filter(|cell| Some(&cell.id) != own.as_ref());
    let cities: Vec<_> = others.filter_map(|cell| cell.running()).collect();
    let checks = cities
        .iter()
        .map(|city| tokio::time::timeout(OTHER_CITY_PATIENCE, check(city, call, rider)));
    let mut answers = join_all(checks).await.into_iter().flatten();
    answers.find(|answer| !matches!(answer, Ok(()) | Err(CityError::Store(_)))).unwrap_or(Ok(()))
}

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
/// Its rider, before the trip starts; staff, at any time. Its driver's cancel sends it back to matching.
#[utoipa::path(post, path = "/v1/rides/{id}/cancel", params(("id" = String, Path)),
    request_body = Option<CancelRequest>, responses((status = 200, body = RideReceipt)))]
pub(super) async fn cancel_ride(
    app: Shared,
    Allow(grant): Allow<{ RIDER | DRIVER | STAFF | MID_RIDE }>,
    PathId(id): PathId<RideId>,
    Mutation(request, key): Mutation<CancelRequest>,
) -> ApiResult<Json<RideReceipt>> {
    let city = app.ride_city(&grant, &id).await?;
    let done = city.cancel(&call(&grant, key), &id, request.version).await?;
    if done.had_effect && grant.role == Role::Rider {
        app.limiters.cancellations.charge(&grant).await;
    }
    Ok(Json(views::receipt(done)?))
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
