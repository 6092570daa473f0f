//! Past and coming rides, filtered: a rider's in every city, a driver's, and a city's.

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use futures_util::future::join_all;
use pothik_city::City;
use pothik_city::ports::{RideCursor, RideFilter, RidePage};
use pothik_rides::{Caller, Ride};
use pothik_units::CityId;
use pothik_wire::{
    Format, FormatQuery, HistoryPage, HistoryQuery, PageQuery, PeriodQuery, PersonQuery,
};

use crate::app::Shared;
use crate::auth::{Allow, DRIVER, RIDER, SERVICE, STAFF, caller};
use crate::cell::{Cell, Lane};
use crate::clock::{local_text, read_period};
use crate::http::sheet::{self, SheetRow, maybe, number, text};
use crate::http::{ApiError, ApiResult, PathId, Query, bounded, fields};
use crate::views::{self, Drivers};

const EXPORT_PAGE_RIDES: u32 = 200;
const COLUMNS: &str = "ride_id,wanted_at,started_at,ended_at,status,channel,vehicle,rider_id,name,phone,driver_id,driver_name,plate,\
    pickup_address,dropoff_address,distance_m,payment,payment_status,account_id,currency,fare,tax,commission,tip,paid,refunded,owed";

type Asked = (Query<HistoryQuery>, Query<PeriodQuery>, Query<PageQuery>);

fn filter((Query(query), Query(period), _): &Asked, city: &City) -> ApiResult<RideFilter> {
    let HistoryQuery { status, payment, payment_status, channel, vehicle, account_id: company } =
        query.clone();
    let (from, until) = read_period(period, &city.setup().time_zone)?
        .map(|period| (period.start, period.end))
        .unzip();
    Ok(RideFilter {
        status,
        payment,
        payment_status,
        channel,
        vehicle,
        company,
        from,
        until,
        ..RideFilter::default()
    })
}

fn paging((.., Query(page)): &Asked) -> ApiResult<(Option<RideCursor>, usize)> {
    Ok((fields::timed_cursor(page.cursor.as_deref())?, bounded("limit", page.limit, 20, 100)?))
}

async fn page(
    city: &City,
    filter: &RideFilter,
    asked: &Asked,
    viewer: &Caller,
) -> ApiResult<Json<HistoryPage>> {
    let (before, limit) = paging(asked)?;
    let RidePage { rides, next } =
        city.store().records().history(filter, before.as_ref(), limit as u32).await?;
    let next_cursor = next.as_ref().map(fields::timed_cursor_text);
    Ok(Json(HistoryPage {
        rides: views::rides(city, &rides, viewer).await?,
        next_cursor,
        missing_cities: Vec::new(),
    }))
}

/// The rider's rides, in every city
///
/// Role: `rider`. Latest first. A city that cannot answer is named in `missing_cities`, and the others' rides still come.
#[utoipa::path(get, path = "/v1/rider/rides", params(HistoryQuery, PeriodQuery, PageQuery), responses((status = 200, body = HistoryPage)))]
pub(super) async fn list_own_rides(
    app: Shared,
    Allow(grant): Allow<RIDER>,
    asked: Asked,
) -> ApiResult<Json<HistoryPage>> {
    let ((before, limit), viewer) = (paging(&asked)?, caller(&grant));
    let ask = async |cell: &Cell| {
        let city = cell.enter(Lane::Quotes).await?;
        let filter = RideFilter { rider: Some(grant.subject.as_rider()), ..filter(&asked, &city)? };
        let RidePage { rides, next } =
            city.store().records().history(&filter, before.as_ref(), limit as u32).await?;
        let cursors: Vec<RideCursor> =
            rides.iter().map(|ride| (ride.wanted_at(), ride.id.clone())).collect();
        ApiResult::Ok((cursors.into_iter().zip(views::rides(&city, &rides, &viewer).await?), next))
    };
    let cells: Vec<&Cell> = app.cells_for(&grant).map(|cell| &**cell).collect();
    let patience = app.patience_with_each_city(cells.len());
    let asks: Vec<_> = cells.iter().map(|cell| tokio::time::timeout(patience, ask(cell))).collect();
    let (mut found, mut next, mut missing_cities, mut failure) =
        (Vec::new(), None, Vec::new(), None);
    for (answer, cell) in join_all(asks).await.into_iter().zip(&cells) {
        match answer.unwrap_or_else(|_| Err(cell.unavailable())) {
            Ok((rides, city_next)) => {
                found.extend(rides);
                next = next.max(city_next);
            }
            Err(error) => {
                missing_cities.push(cell.id.clone());
                failure = Some(error);
            }
        }
    }
    if let Some(error) = failure.filter(|_| missing_cities.len() == cells.len()) {
        return Err(error);
    }
    // The page ends where the first city stopped looking, or that city's next rides would be skipped.
    found.retain(|(cursor, _)| Some(cursor) >= next.as_ref());
    found.sort_by(|(a, _), (b, _)| b.cmp(a));
    let next = if found.len() > limit { Some(found[limit - 1].0.clone()) } else { next };
    let rides = found.into_iter().take(limit).map(|(_, ride)| ride).collect();
    Ok(Json(HistoryPage {
        rides,
        next_cursor: next.as_ref().map(fields::timed_cursor_text),
        missing_cities,
    }))
}

/// The driver's rides
///
/// Role: `driver`. Latest first, with those that they have claimed.
#[utoipa::path(get, path = "/v1/driver/rides", params(HistoryQuery, PeriodQuery, PageQuery), responses((status = 200, body = HistoryPage)))]
pub(super) async fn list_driven_rides(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    asked: Asked,
) -> ApiResult<Json<HistoryPage>> {
    let (city, driver) = app.own_city(&grant, Lane::Quotes).await?;
    page(
        &city,
        &RideFilter { driver: Some(driver), ..filter(&asked, &city)? },
        &asked,
        &caller(&grant),
    )
    .await
}

/// Search a city's rides
///
/// Roles: `operator`, `admin`, `service`. Latest first.
#[utoipa::path(get, path = "/v1/cities/{id}/history", params(("id" = String, Path), PersonQuery, HistoryQuery, PeriodQuery, PageQuery, FormatQuery),
    responses((status = 200, content((HistoryPage = "application/json"), (String = "text/csv")))))]
pub(super) async fn search_rides(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(PersonQuery { rider_id: rider, driver_id: driver, phone }): Query<PersonQuery>,
    Query(FormatQuery { format }): Query<FormatQuery>,
    asked: Asked,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    // A plus that was not escaped arrives as a space.
    let phone =
        phone.map(|phone| phone.strip_prefix(' ').map_or(phone.clone(), |rest| format!("+{rest}")));
    let phone = phone
        .map(|phone| phone.parse().map_err(|error| ApiError::invalid("phone", error)))
        .transpose()?;
    let filter = RideFilter { rider, driver, phone, ..filter(&asked, &city)? };
    if format != Some(Format::Csv) {
        return Ok(page(&city, &filter, &asked, &caller(&grant)).await?.into_response());
    }
    let city = city.shared();
    Ok(sheet::sheet(
        "rides",
        COLUMNS,
        sheet::pages(move |before| export_page(city.clone(), filter.clone(), before)),
    ))
}

async fn export_page(
    city: Arc<City>,
    filter: RideFilter,
    before: Option<RideCursor>,
) -> ApiResult<(Vec<SheetRow>, Option<RideCursor>)> {
    let RidePage { rides, next } =
        city.store().records().history(&filter, before.as_ref(), EXPORT_PAGE_RIDES).await?;
    let drivers = Drivers::of(&city, &rides).await?;
    let row = |ride: &Ride| {
        let (bill, details, currency) = (&ride.bill, &ride.details, ride.price.currency());
        let (contact, driver) =
            (details.contact.as_ref(), drivers.get(ride).map(|driver| driver.profile));
        let time = |at: Option<_>| maybe(at.map(|at| local_text(at, &city.setup().time_zone)));
        let mut row = vec![
            text(&ride.id),
            time(Some(ride.wanted_at())),
            time(ride.started_at),
            time(ride.ended_at),
            text(ride.status),
            text(ride.channel),
            text(&ride.needs.vehicle),
            maybe(ride.rider.as_ref()),
            maybe(contact.map(|it| &it.name)),
            maybe(contact.and_then(|it| it.phone.as_ref())),
            maybe(ride.driver()),
            maybe(driver.as_ref().map(|it| &it.name)),
            maybe(driver.map(|it| it.vehicle.plate)),
            maybe(details.pickup_address.as_ref()),
            maybe(details.dropoff_address.as_ref()),
            text(ride.price.distance_m),
            text(bill.payment.method()),
            text(ride.payment_status()),
            maybe(bill.payment.company()),
            text(currency),
        ];
        let (fare, tax) =
            ride.fare.as_ref().map_or((0, 0), |fare| (fare.total().minor_units, fare.tax));
        row.extend(
            [fare, tax, bill.commission, bill.tip, bill.paid, bill.refunded, ride.owed()]
                .map(|amount| number(amount, currency)),
        );
        row
    };
    Ok((rides.iter().map(row).collect(), next))
}
