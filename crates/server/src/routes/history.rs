//! A rider's rides in every city, merged into one list.

use axum::Json;
use futures_util::future::join_all;
use pothik_rides::Ride;
use pothik_units::{RideId, Timestamp};
use pothik_wire::{HistoryPage, HistoryQuery};

use crate::app::Shared;
use crate::auth::{Allow, RIDER, caller};
use crate::cell::{Cell, Lane};
use crate::http::{ApiError, ApiResult, Query, bounded};
use crate::views;

/// The rider's rides, in every city
///
/// Role: `rider`. A city that cannot answer is named in `missing_cities`, and the others' rides still come.
#[utoipa::path(get, path = "/v1/rider/rides", params(HistoryQuery), responses((status = 200, body = HistoryPage)))]
pub(super) async fn list_own_rides(
    app: Shared,
    Allow(grant): Allow<RIDER>,
    Query(HistoryQuery { cursor, limit }): Query<HistoryQuery>,
) -> ApiResult<Json<HistoryPage>> {
    let (limit, rider) = (bounded("limit", limit, 20, 100)?, grant.subject.as_rider());
    let before = cursor.as_deref().map(read_cursor).transpose()?;
    let (before, patience) =
        (before.as_ref().map(|(at, id)| (*at, id)), app.patience_with_each_city(&grant));
    let ask = async |cell: &Cell| {
        let city = cell.enter(Lane::Quotes).await?;
        // One more than a page tells whether another follows.
        let rides = city.store().rides_of(&rider, before, limit as u32 + 1).await?;
        ApiResult::Ok((city.shared(), rides))
    };
    let cells: Vec<&Cell> = app.cells_for(&grant).map(|cell| &**cell).collect();
    let asks: Vec<_> = cells.iter().map(|cell| tokio::time::timeout(patience, ask(cell))).collect();
    let (mut found, mut missing_cities, mut failure) = (Vec::new(), Vec::new(), None);
    for (answer, cell) in join_all(asks).await.into_iter().zip(&cells) {
        match answer.unwrap_or_else(|_| Err(cell.unavailable())) {
            Ok((city, rides)) => found.extend(rides.into_iter().map(|ride| (city.clone(), ride))),
            Err(error) => {
                missing_cities.push(cell.id.clone());
                failure = Some(error);
            }
        }
    }
    if let Some(error) = failure.filter(|_| missing_cities.len() == cells.len()) {
        return Err(error);
    }
    found.sort_by(|(_, a), (_, b)| (b.booked_at, &b.id).cmp(&(a.booked_at, &a.id)));
    let next_cursor = (found.len() > limit).then(|| cursor_at(&found[limit - 1].1));
    let (mut rides, caller) = (Vec::new(), caller(&grant));
    for (city, ride) in found.iter().take(limit) {
        rides.push(views::ride(city, ride, &caller).await?);
    }
    Ok(Json(HistoryPage { rides, next_cursor, missing_cities }))
}

fn cursor_at(ride: &Ride) -> String {
    format!("{}.{}", ride.booked_at.unix_ms(), ride.id)
}

fn read_cursor(cursor: &str) -> ApiResult<(Timestamp, RideId)> {
    let read = || {
        let (booked_ms, id) = cursor.split_once('.')?;
        Some((Timestamp::from_unix_ms(booked_ms.parse().ok()?), id.parse().ok()?))
    };
    read().ok_or_else(|| ApiError::invalid("cursor", "pass the `next_cursor` of the page before"))
}
