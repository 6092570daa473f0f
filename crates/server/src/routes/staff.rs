//! What a dispatch desk does with rides.

use axum::Json;
use pothik_city::CityError;
use pothik_city::ports::DispatchRecord;
use pothik_rides::{Refusal, Ride};
use pothik_units::{CityId, RideId};
use pothik_wire::{
    AssignRequest, Assignment, DispatchHistory, DispatchRound, OfferRecord, RidePage, RideReceipt,
    RidesQuery,
};

use crate::app::Shared;
use crate::auth::{Allow, SERVICE, STAFF, call, caller};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, Mutation, PathId, Query, bounded};
use crate::views;

pub(super) fn page_size(limit: Option<usize>) -> ApiResult<usize> {
    bounded("limit", limit, 100, 500)
}

/// List a city's active rides
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/rides", params(("id" = String, Path), RidesQuery),
    responses((status = 200, body = RidePage)))]
pub(super) async fn list_rides(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(RidesQuery { status, cursor, limit }): Query<RidesQuery>,
) -> ApiResult<Json<RidePage>> {
    if status.is_some_and(|status| !status.is_active()) {
        return Err(ApiError::invalid("status", "use MATCHING, ACCEPTED, ARRIVED or ON_TRIP"));
    }
    let (city, limit) = (app.named_cell(&grant, &id)?.enter(Lane::Trips).await?, page_size(limit)?);
    let page = city.store().active_rides(status, cursor.as_ref(), limit as u32).await?;
    let (mut rides, caller) = (Vec::with_capacity(page.len()), caller(&grant));
    for ride in &page {
        rides.push(views::ride(&city, ride, &caller).await?);
    }
    Ok(Json(RidePage { rides, next_cursor: page.get(limit - 1).map(|last| last.id.clone()) }))
}

/// Give a ride to a driver
///
/// Roles: `operator`, `admin`. It replaces any open offer, or any driver before the trip starts.
#[utoipa::path(post, path = "/v1/rides/{id}/assign", params(("id" = String, Path)),
    request_body = AssignRequest, responses((status = 200, body = RideReceipt)))]
pub(super) async fn assign_ride(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<RideId>,
    Mutation(AssignRequest { driver_id, version }, key): Mutation<AssignRequest>,
) -> ApiResult<Json<RideReceipt>> {
    let city = app.ride_city(&grant, &id).await?;
    match city.assign(&call(&grant, key), &id, &driver_id, Some(version)).await {
        Err(CityError::Refused(refusal @ Refusal::DriverNotFound { .. })) => {
            Err(ApiError::invalid("driver_id", refusal))
        }
        done => Ok(Json(views::receipt(done?)?)),
    }
}

/// Why each offer went where it did
///
/// Roles: `operator`, `admin`.
#[utoipa::path(get, path = "/v1/rides/{id}/dispatch", params(("id" = String, Path)),
    responses((status = 200, body = DispatchHistory)))]
pub(super) async fn explain_dispatch(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<RideId>,
) -> ApiResult<Json<DispatchHistory>> {
    let city = app.ride_city(&grant, &id).await?;
    // Before the ride, so that the ride has the offers of every round read.
    let records = city.store().dispatch_records(&id).await?;
    let ride = city.ride_for(&caller(&grant), &id).await?;
    let assignments = ride.assignments.iter().map(|assignment| Assignment {
        driver_id: assignment.driver.clone(),
        assigned_at: assignment.assigned_at,
        ended_at: assignment.ended.map(|(at, _)| at),
        end: assignment.ended.map(|(_, end)| end),
    });
    Ok(Json(DispatchHistory {
        ride_id: id,
        rounds: records.iter().map(|record| round(&ride, record)).collect::<ApiResult<_>>()?,
        assignments: assignments.collect(),
    }))
}

fn round(ride: &Ride, record: &DispatchRecord) -> ApiResult<DispatchRound> {
    let offers =
        ride.offers.iter().filter(|offer| offer.round == record.round).map(|offer| OfferRecord {
            offer_id: offer.id.clone(),
            driver_id: offer.driver.clone(),
            state: offer.state,
            pickup_eta_s: views::whole_s(offer.pickup_eta),
            closed_at: offer.closed_at,
        });
    let explanation =
        serde_json::from_str(&record.explanation_json).map_err(|_| ApiError::internal())?;
    Ok(DispatchRound { round: record.round, at: record.at, offers: offers.collect(), explanation })
}
