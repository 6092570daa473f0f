//! Rides that are booked ahead.

use axum::Json;
use pothik_city::City;
use pothik_rides::{Command, Ride};
use pothik_units::{CityId, RideId, Timestamp};
use pothik_wire::{BookingsQuery, HistoryPage, OpenBooking, OpenBookings, PageQuery, RideReceipt};

use crate::app::Shared;
use crate::auth::{Allow, DRIVER, SERVICE, STAFF, caller};
use crate::cell::Lane;
use crate::http::{ApiResult, Mutation, Nothing, PathId, Query, fields};
use crate::views;

/// How many bookings a filtered page looks at.
const SCAN_RIDES: usize = 500;

/// With the next page's cursor.
async fn page(
    city: &City,
    query: PageQuery,
    is_wanted: impl Fn(&Ride) -> bool,
) -> ApiResult<(Vec<Ride>, Option<String>)> {
    let (limit, after) =
        (fields::page_size(query.limit)?, fields::timed_cursor(query.cursor.as_deref())?);
    let scanned = city
        .store()
        .records()
        .bookings_ahead(after.as_ref(), Timestamp::MAX, SCAN_RIDES as u32)
        .await?;
    let cursor_at = |ride: &Ride| fields::timed_cursor_text(&(ride.wanted_at(), &ride.id));
    let scan_end = scanned.get(SCAN_RIDES - 1).map(cursor_at);
    let mut rides: Vec<_> = scanned.into_iter().filter(is_wanted).collect();
    let next = if rides.len() > limit { Some(cursor_at(&rides[limit - 1])) } else { scan_end };
    rides.truncate(limit);
    Ok((rides, next))
}

/// List the rides that are booked ahead
///
/// Roles: `operator`, `admin`, `service`. Those that have not ended, earliest first.
#[utoipa::path(get, path = "/v1/cities/{id}/bookings", params(("id" = String, Path), BookingsQuery, PageQuery),
    responses((status = 200, body = HistoryPage)))]
pub(super) async fn list_bookings(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(BookingsQuery { at_risk }): Query<BookingsQuery>,
    Query(query): Query<PageQuery>,
) -> ApiResult<Json<HistoryPage>> {
    let city = app.named_city(&grant, &id, Lane::Trips).await?;
    let (rides, next_cursor) =
        page(&city, query, |ride| at_risk.is_none_or(|at_risk| at_risk == ride.risk.is_some()))
            .await?;
    Ok(Json(HistoryPage {
        rides: views::rides(&city, &rides, &caller(&grant)).await?,
        next_cursor,
        missing_cities: Vec::new(),
    }))
}

/// List the bookings that the driver could claim
///
/// Role: `driver`, once approved. Those that their vehicle can serve.
#[utoipa::path(get, path = "/v1/driver/bookings", params(PageQuery), responses((status = 200, body = OpenBookings)))]
pub(super) async fn list_open_bookings(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    Query(query): Query<PageQuery>,
) -> ApiResult<Json<OpenBookings>> {
    let (city, id) = app.own_city(&grant, Lane::Quotes).await?;
    let driver = city.driver(&id).await?;
    driver.check_approved()?;
    let (rides, next_cursor) = page(&city, query, |ride| {
        ride.is_open_to_claims() && driver.profile.vehicle.meets(&ride.needs)
    })
    .await?;
    let bookings =
        rides.iter().map(|ride| OpenBooking { ride_id: ride.id.clone(), trip: views::trip(ride) });
    Ok(Json(OpenBookings { bookings: bookings.collect(), next_cursor }))
}

/// Claim a booking
///
/// Role: `driver`. They then get no offer that would make them late for it. Their cancel gives it up.
#[utoipa::path(post, path = "/v1/rides/{id}/claim", params(("id" = String, Path)), responses((status = 200, body = RideReceipt)))]
pub(super) async fn claim_ride(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    PathId(ride): PathId<RideId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<RideReceipt>> {
    app.command(&grant, key, Command::Claim { ride, driver: grant.subject.as_driver() }).await
}
