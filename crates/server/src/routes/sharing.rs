//! Share-my-trip links. A link is the ride's id and a signature, so nothing is stored for it.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::Json;
use axum::extract::RawQuery;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use html_escape::encode_text;
use pothik_rides::{Caller, Refusal, RideStatus};
use pothik_units::RideId;
use pothik_wire::{ErrorCode, ShareLink, SharedTrip};

use crate::app::{App, Shared};
use crate::auth::{Allow, MID_RIDE, RIDER, STAFF, caller};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, PathId};
use crate::views;

const SIGNATURE_BYTES: usize = 12;

impl App {
    pub(crate) fn share_link(&self, base_url: &str, ride: &RideId) -> ShareLink {
        let signature = BASE64_URL_SAFE_NO_PAD
            .encode(&self.secret.derive("share", ride.as_str())[..SIGNATURE_BYTES]);
        // The signature first: a phone may leave a final dash or underscore out of a link.
        let token = format!("{signature}.{ride}");
        ShareLink { url: format!("{}/share/{token}", base_url.trim_end_matches('/')), token }
    }
}

/// Get a link that shows the trip
///
/// Its rider, and staff. Anyone who holds the link sees the car until the ride ends.
#[utoipa::path(post, path = "/v1/rides/{id}/share", params(("id" = String, Path)), responses((status = 200, body = ShareLink)))]
pub(super) async fn share_ride(
    app: Shared,
    Allow(grant): Allow<{ RIDER | STAFF | MID_RIDE }>,
    PathId(id): PathId<RideId>,
    headers: HeaderMap,
) -> ApiResult<Json<ShareLink>> {
    let ride = app.ride_city(&grant, &id).await?.ride_for(&caller(&grant), &id).await?;
    if ride.status.has_ended() {
        return Err(Refusal::IllegalStep { status: ride.status }.into());
    }
    Ok(Json(app.share_link(&app.base_url(&headers), &id)))
}

async fn shared(app: &App, token: &str) -> ApiResult<SharedTrip> {
    let ended =
        || ApiError::new(ErrorCode::NotFound, "the trip has ended, or the link is not whole");
    let id = token.split_once('.').and_then(|(_, id)| id.parse::<RideId>().ok());
    let id = id
        .filter(|id| {
            verify_slices_are_equal(app.share_link("", id).token.as_bytes(), token.as_bytes())
                .is_ok()
        })
        .ok_or_else(ended)?;
    app.limiters.share_views.take_for(id.as_str()).await?;
    let city = app.cells.get(&id.city()).ok_or_else(ended)?.enter(Lane::Quotes).await?;
    let ride =
        city.store().ride(&id).await?.filter(|ride| !ride.status.has_ended()).ok_or_else(ended)?;
    let (driver_name, plate) =
        views::ride_driver(&city, &ride).await?.map(|driver| (driver.name, driver.plate)).unzip();
    let car = city.tracking(&Caller::Staff(String::new()), &ride).await?.map(views::position);
    Ok(SharedTrip {
        city: id.city(),
        status: ride.status,
        pickup: ride.pickup(),
        dropoff: ride.dropoff(),
        vehicle: ride.needs.vehicle,
        driver_name,
        plate,
        car,
    })
}

/// What a share link shows
///
/// Anyone who holds its token. It is a 404 once the ride has ended.
#[utoipa::path(get, path = "/v1/shares/{token}", params(("token" = String, Path)), security(()), responses((status = 200, body = SharedTrip)))]
pub(super) async fn get_shared_trip(
    app: Shared,
    PathId(token): PathId<String>,
) -> ApiResult<impl IntoResponse> {
    Ok(([(CACHE_CONTROL, "no-store")], Json(shared(&app, &token).await?)))
}

/// The same as a page, which follows the car on a map. With `?plain`, it needs no script.
pub(super) async fn shared_page(
    app: Shared,
    PathId(token): PathId<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let trip = shared(&app, &token).await;
    let has_ended = trip.as_ref().is_err_and(|error| error.code() == ErrorCode::NotFound);
    match app.pages.share(&headers).filter(|_| query.as_deref() != Some("plain")) {
        Some(page) if has_ended => (StatusCode::NOT_FOUND, page).into_response(),
        Some(page) => page,
        None => plain_page(trip).into_response(),
    }
}

fn plain_page(trip: ApiResult<SharedTrip>) -> impl IntoResponse {
    let (status, content) = match trip {
        Ok(trip) => (StatusCode::OK, described(&trip)),
        Err(error) if error.code() == ErrorCode::NotFound => {
            (StatusCode::NOT_FOUND, "<h1>This trip has ended</h1>".to_owned())
        }
        Err(_) => (
            StatusCode::SERVICE_UNAVAILABLE,
            "<h1>The trip cannot be shown just now</h1>".to_owned(),
        ),
    };
    let refresh = if status == StatusCode::NOT_FOUND {
        ""
    } else {
        r#"<meta http-equiv="refresh" content="10">"#
    };
    let page = format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">{refresh}<title>A shared trip</title><main>{content}</main></html>"#
    );
    (
        status,
        [
            (CACHE_CONTROL, "no-store"),
            (REFERRER_POLICY, "no-referrer"),
            (CONTENT_SECURITY_POLICY, "default-src 'none'"),
        ],
        Html(page),
    )
}

fn described(trip: &SharedTrip) -> String {
    let headline = match trip.status {
        RideStatus::Requested => "The ride is booked",
        RideStatus::Matching => "Looking for a car",
        RideStatus::Accepted => "The car is on its way",
        RideStatus::Arrived => "The car is at the pickup",
        _ => "On the trip",
    };
    let mut lines = vec![format!("<h1>{headline}</h1>")];
    if let (Some(name), Some(plate)) = (&trip.driver_name, &trip.plate) {
        lines.push(format!(
            "<p><strong>{}</strong>, driven by {}</p>",
            encode_text(plate),
            encode_text(name)
        ));
    }
    let car = trip.car.clone().unwrap_or_default();
    if let Some(eta_s) = car.eta_s.filter(|_| trip.status != RideStatus::Arrived) {
        lines.push(format!("<p>About {} min to go</p>", eta_s.div_ceil(60).max(1)));
    }
    if let (Some(lat), Some(lon), Some(age_s)) = (car.lat, car.lon, car.age_s) {
        lines.push(format!(r#"<p><a href="geo:{lat:.5},{lon:.5}?q={lat:.5},{lon:.5}">See the car on a map</a> (seen {age_s:.0} s ago)</p>"#));
    }
    lines.join("\n")
}
