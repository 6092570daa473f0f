//! The whole city at a glance. Consoles poll these, so each answer is bounded.

use axum::Json;
use axum::http::HeaderMap;
use axum::response::Response;
use pothik_city::{CarCluster, CarsInView, City, Column, ServiceLevel};
use pothik_geo::BoundingBox;
use pothik_rides::{Caller, Ride};
use pothik_units::{CityId, DriverState, Timestamp};
use pothik_wire::{
    Attention, AttentionColumn, Board, BoardColumn, LiveCar, LiveCluster, LiveMap, LiveRider,
    LiveTotals, PeriodQuery, ServiceLevels, ServicePeriod, ServiceQuery, TrafficMap, TrafficRoad,
    ViewQuery,
};

use crate::app::Shared;
use crate::auth::{Allow, SERVICE, STAFF, caller};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, PathId, Query, compressed_json, fields};
use crate::views::{self, age_s, whole_s};
use crate::{clock, now};

const MOST_ROADS: usize = 2000;
/// A car may be just off the map's last road.
const MAP_MARGIN_M: f64 = 1000.0;

fn view(city: &City, ViewQuery { bbox }: ViewQuery) -> ApiResult<BoundingBox> {
    let whole_map = || Ok(city.setup().roads.map().bounds().grown_m(MAP_MARGIN_M));
    bbox.as_deref().map_or_else(whole_map, fields::view)
}

/// Further digits mean nothing, and do not compress.
fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale
}

/// The cars and waiting riders in a view
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/live", params(("id" = String, Path), ViewQuery),
    responses((status = 200, body = LiveMap)))]
pub(super) async fn get_live_map(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(query): Query<ViewQuery>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let (city, now) = (app.named_city(&grant, &id, Lane::Quotes).await?, now());
    let map = city.live_map(view(&city, query)?, now).await?;
    let totals = LiveTotals {
        available: map.cars_in_city(DriverState::Available),
        offered: map.cars_in_city(DriverState::Offered),
        en_route: map.cars_in_city(DriverState::EnRoute),
        on_trip: map.cars_in_city(DriverState::OnTrip),
        waiting: map.waiting_in_city,
    };
    let (cars, clusters) = match map.cars {
        CarsInView::Each(cars) => (cars.into_iter().map(|it| car(it, now)).collect(), Vec::new()),
        CarsInView::Clustered(clusters) => (Vec::new(), clusters.iter().map(cluster).collect()),
    };
    let waiting = map.waiting.into_iter().map(|ride| LiveRider {
        ride_id: ride.id,
        lat: ride.pickup.lat(),
        lon: ride.pickup.lon(),
        waited_s: whole_s(now.since(ride.wanted_at)),
    });
    compressed_json(&headers, &LiveMap { cars, clusters, waiting: waiting.collect(), totals })
}

fn car(car: pothik_city::LiveCar, now: Timestamp) -> LiveCar {
    LiveCar {
        id: car.driver,
        lat: rounded(car.live.position.lat(), 6),
        lon: rounded(car.live.position.lon(), 6),
        hdg: car.live.heading.map(|heading| heading.degrees().floor()),
        spd: car.live.speed_mps.map(|speed_mps| rounded(speed_mps.into(), 1) as f32),
        state: car.state,
        vehicle: car.vehicle,
        age_s: age_s(car.live.at, now),
        ride_id: car.ride,
    }
}

fn cluster(&CarCluster { centre, count, available }: &CarCluster) -> LiveCluster {
    LiveCluster { lat: rounded(centre.lat(), 6), lon: rounded(centre.lon(), 6), count, available }
}

/// The job board
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/board", params(("id" = String, Path)),
    responses((status = 200, body = Board)))]
pub(super) async fn get_board(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let (city, viewer) = (app.named_city(&grant, &id, Lane::Quotes).await?, caller(&grant));
    let pothik_city::Board { waiting, later, running, attention } = city.board(now()).await?;
    let (reasons, troubled): (Vec<_>, Vec<_>) = attention.first.into_iter().unzip();
    let troubled = std::iter::zip(reasons, views::rides(&city, &troubled, &viewer).await?);
    let rides = troubled.map(|(reason, ride)| Attention { reason, ride }).collect();
    let board = Board {
        waiting: column(&city, waiting, &viewer).await?,
        later: column(&city, later, &viewer).await?,
        running: column(&city, running, &viewer).await?,
        attention: AttentionColumn { count: attention.count, rides },
    };
    compressed_json(&headers, &board)
}

async fn column(city: &City, column: Column<Ride>, viewer: &Caller) -> ApiResult<BoardColumn> {
    Ok(BoardColumn { count: column.count, rides: views::rides(city, &column.first, viewer).await? })
}

/// A day's waits, match rate and fares
///
/// Roles: `operator`, `admin`, `service`. In a busy city the answer may be up to a minute old.
#[utoipa::path(get, path = "/v1/cities/{id}/service-levels", params(("id" = String, Path), ServiceQuery),
    responses((status = 200, body = ServiceLevels)))]
pub(super) async fn get_service_levels(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(ServiceQuery { date, every_min }): Query<ServiceQuery>,
) -> ApiResult<Json<ServiceLevels>> {
    let (cell, every_min) = (app.named_cell(&grant, &id)?, every_min.unwrap_or(60));
    if !(5..=1440).contains(&every_min) {
        return Err(ApiError::invalid("every_min", "use 5 to 1440"));
    }
    let zone = &cell.settings.timezone;
    let day = clock::read_period(&PeriodQuery { date, ..PeriodQuery::default() }, zone)?
        .unwrap_or_else(|| clock::day(clock::today(zone), zone));
    let (city, start) = (cell.enter(Lane::Quotes).await?, day.start);
    let work = async {
        let borders = clock::borders(day, every_min, zone);
        let (total, periods) = city.service_levels(&borders).await?;
        Ok(ServiceLevels {
            currency: cell.settings.currency,
            total: period((start, total)),
            periods: std::iter::zip(borders, periods).map(period).collect(),
        })
    };
    cell.service_levels.get_or((start, every_min), work).await.map(Json)
}

fn period((from, level): (Timestamp, ServiceLevel)) -> ServicePeriod {
    ServicePeriod {
        from,
        booked: level.booked,
        served: level.served,
        lost: level.lost,
        cancelled: level.cancelled,
        match_rate: level.match_rate().map(|rate| rounded(rate, 4)),
        wait_mean_s: level.wait_mean_s().map(|wait_s| rounded(wait_s, 1)),
        wait_p90_s: level.wait_p90_s(),
        fares: level.fares,
    }
}

/// The slowed and closed roads in a view
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/traffic", params(("id" = String, Path), ViewQuery),
    responses((status = 200, body = TrafficMap)))]
pub(super) async fn get_traffic_map(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(query): Query<ViewQuery>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let view = view(&city, query)?;
    let roads =
        city.on_own_threads(|city| async move { city.hindered_roads(view, MOST_ROADS).await });
    let roads = roads.await?.into_iter().map(|road| TrafficRoad {
        shape: road.shape,
        slowdown: rounded(road.slowdown.into(), 2),
        closed: road.is_closed,
    });
    compressed_json(&headers, &TrafficMap { roads: roads.collect() })
}
