//! What passes between a ride's rider and its driver.

use axum::Json;
use pothik_accounts::{Role, random_hex};
use pothik_rides::{Command, Rating, Refusal};
use pothik_units::{Phone, RideId, ascii_digit};
use pothik_wire::{self as wire, ErrorCode, MaskedCall, NewMessage, RideReceipt};
use serde_json::json;

use crate::app::Shared;
use crate::auth::{Allow, DRIVER, MID_RIDE, RIDER, caller};
use crate::http::{ApiError, ApiResult, Mutation, Nothing, PathId, fields};
use crate::now;

/// Enough of a number's end to know it by, with or without its country's prefix.
const TELLING_DIGITS: usize = 8;

type Party = Allow<{ RIDER | DRIVER | MID_RIDE }>;

/// Send the other party a message
///
/// Its rider and its driver, until the ride ends. Messages are in the ride, and come on its stream and the driver's socket.
#[utoipa::path(post, path = "/v1/rides/{id}/messages", params(("id" = String, Path)),
    request_body = NewMessage, responses((status = 200, body = RideReceipt)))]
pub(super) async fn send_message(
    app: Shared,
    Allow(grant): Party,
    PathId(ride): PathId<RideId>,
    Mutation(NewMessage { text }, key): Mutation<NewMessage>,
) -> ApiResult<Json<RideReceipt>> {
    let text = Some(fields::prose("text", &text)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| ApiError::invalid("text", "it is empty"))?;
    app.command(&grant, key, Command::Say { ride, caller: caller(&grant), text }).await
}

/// Rate the other party
///
/// Its rider and its driver, once each, within 30 days of the trip.
#[utoipa::path(post, path = "/v1/rides/{id}/rating", params(("id" = String, Path)),
    request_body = wire::Rating, responses((status = 200, body = RideReceipt)))]
pub(super) async fn rate_ride(
    app: Shared,
    Allow(grant): Party,
    PathId(ride): PathId<RideId>,
    Mutation(wire::Rating { stars, comment }, key): Mutation<wire::Rating>,
) -> ApiResult<Json<RideReceipt>> {
    if !(1..=5).contains(&stars) {
        return Err(ApiError::invalid("stars", "use 1 to 5"));
    }
    let comment = Some(fields::prose("comment", comment.as_deref().unwrap_or_default())?)
        .filter(|text| !text.is_empty());
    app.command(
        &grant,
        key,
        Command::Rate { ride, caller: caller(&grant), rating: Rating { stars, comment } },
    )
    .await
}

/// Call the other party, with neither's number shown
///
/// Its rider and its driver, while the ride is active. The operator's own service makes the connection.
#[utoipa::path(post, path = "/v1/rides/{id}/call", params(("id" = String, Path)), responses((status = 200, body = MaskedCall)))]
pub(super) async fn call_party(
    app: Shared,
    Allow(grant): Party,
    PathId(id): PathId<RideId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<MaskedCall>> {
    let city = app.ride_city(&grant, &id).await?;
    let ride = city.ride_for(&caller(&grant), &id).await?;
    let hook = app.config.calls.as_ref().ok_or_else(|| {
        ApiError::new(ErrorCode::NotSupported, "calls are not set up: the config has no [calls]")
    })?;
    let driver = ride
        .driver()
        .filter(|_| ride.status.is_active())
        .ok_or(Refusal::IllegalStep { status: ride.status })?;
    let driver = city.driver(driver).await?;
    drop(city);
    app.limiters.calls.take(&grant).await?;
    let phones = [
        ride.details.contact.as_ref().and_then(|contact| contact.phone.as_ref()),
        driver.profile.phone.as_ref(),
    ];
    let body = json!({
        "type": "call.requested",
        "timestamp": now(),
        "data": {"ride_id": id, "from": grant.role, "rider": {"id": ride.rider, "phone": phones[0]}, "driver": {"id": driver.id, "phone": phones[1]}},
    });
    let call_id = app.first_outcome(&grant, key, format!("call_{}", random_hex::<12>())).await?;
    let answer =
        app.notices.calls.ask(&hook.url, &hook.secret, &call_id, body.to_string(), now()).await;
    let other = phones[usize::from(grant.role == Role::Rider)];
    answer.and_then(|answer| read_answer(&answer, other)).map(Json).map_err(|cause| {
        tracing::error!("the service for masked calls failed: {cause}");
        ApiError::new(
            ErrorCode::ProviderUnavailable,
            "the call could not be set up: try again, or send a message",
        )
    })
}

fn read_answer(body: &[u8], other: Option<&Phone>) -> Result<MaskedCall, String> {
    let body = if body.trim_ascii().is_empty() { b"{}" } else { body };
    let call: MaskedCall =
        serde_json::from_slice(body).map_err(|_| "its answer is not JSON with `dial` as text")?;
    let digits: String = call
        .dial
        .iter()
        .flat_map(|dial| dial.chars())
        .map(ascii_digit)
        .filter(char::is_ascii_digit)
        .collect();
    let other = other.map(|phone| phone.as_str().trim_start_matches('+'));
    if other
        .is_some_and(|other| digits.contains(&other[other.len().saturating_sub(TELLING_DIGITS)..]))
    {
        return Err("it answered with the other person's own number".into());
    }
    Ok(call)
}
