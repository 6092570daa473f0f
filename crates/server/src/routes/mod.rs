//! The API. A route is registered together with its description, so the OpenAPI document lists them all.

mod cities;
mod driver;
mod drivers;
mod health;
mod history;
mod locations;
mod map;
mod nearby;
mod openapi;
mod quotes;
mod rides;
mod roads;
mod sign_ins;
mod staff;
mod streams;
mod trackers;

use std::sync::Arc;

use axum::routing::get;
use axum::{Extension, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::http::guarded;
use crate::osrm;

pub(crate) fn router(app: &Arc<App>) -> Router {
    let (router, document) = OpenApiRouter::with_openapi(openapi::frame())
        .routes(routes!(health::health))
        .routes(routes!(health::readiness))
        .routes(routes!(health::get_metrics))
        .routes(routes!(openapi::document))
        .routes(routes!(sign_ins::create_token))
        .routes(routes!(sign_ins::revoke_sign_in))
        .routes(routes!(sign_ins::create_ticket))
        .routes(routes!(cities::list_cities))
        .routes(routes!(cities::get_surge, cities::switch_surge))
        .routes(routes!(map::get_map))
        .routes(routes!(map::reload_map))
        .routes(routes!(quotes::create_quote))
        .routes(routes!(rides::book_ride))
        .routes(routes!(rides::get_rider))
        .routes(routes!(history::list_own_rides))
        .routes(routes!(rides::get_ride))
        .routes(routes!(rides::cancel_ride))
        .routes(routes!(rides::share_location))
        .routes(routes!(nearby::nearby_drivers))
        .routes(routes!(streams::ride_events))
        .routes(routes!(streams::nearby_events))
        .routes(routes!(streams::driver_socket))
        .routes(routes!(driver::get_own_status))
        .routes(routes!(driver::go_online))
        .routes(routes!(driver::go_offline))
        .routes(routes!(driver::set_last_ride))
        .routes(routes!(driver::accept_offer))
        .routes(routes!(driver::decline_offer))
        .routes(routes!(driver::arrive))
        .routes(routes!(driver::start))
        .routes(routes!(driver::complete))
        .routes(routes!(locations::report_location))
        .routes(routes!(locations::report_locations))
        .routes(routes!(trackers::issue_tracker, trackers::revoke_own_tracker))
        .routes(routes!(trackers::revoke_tracker))
        .routes(routes!(trackers::tracker_get, trackers::tracker_post))
        .routes(routes!(drivers::register_driver, drivers::get_driver))
        .routes(routes!(drivers::list_drivers))
        .routes(routes!(staff::list_rides))
        .routes(routes!(staff::assign_ride))
        .routes(routes!(staff::explain_dispatch))
        .routes(routes!(roads::get_driven_route))
        .routes(routes!(roads::get_road_conditions))
        .routes(routes!(roads::close_road, roads::list_closures))
        .routes(routes!(roads::lift_closure))
        .route(osrm::ALL_PATHS, get(osrm::answer))
        .split_for_parts();
    let router = router.layer(Extension(openapi::Document::new(document)));
    guarded(router.with_state(app.clone()), &app.config.http)
}

pub(crate) fn metrics_router(app: &Arc<App>) -> Router {
    Router::new().route("/metrics", get(health::open_metrics)).with_state(app.clone())
}
