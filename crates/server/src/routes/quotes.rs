use std::sync::Arc;

use axum::Json;
use pothik_accounts::Grant;
use pothik_city::{CityError, Quoted};
use pothik_geo::Position;
use pothik_rides::Needs;
use pothik_wire::{CityHealth, ErrorCode, Quote, QuoteRequest};

use crate::app::{App, Shared};
use crate::auth::{Allow, RIDER, STAFF, call};
use crate::cell::{Cell, Lane};
use crate::clock::read_time;
use crate::http::{ApiError, ApiResult, Mutation, fields};
use crate::now;
use crate::views::{self, whole_min, whole_s};

/// Price a trip
///
/// Role: `rider`; or staff, for a caller. The pickup decides the city.
#[utoipa::path(post, path = "/v1/fare-quotes", request_body = QuoteRequest,
    responses((status = 200, body = Quote)))]
pub(super) async fn create_quote(
    app: Shared,
    Allow(grant): Allow<{ RIDER | STAFF }>,
    Mutation(request, key): Mutation<QuoteRequest>,
) -> ApiResult<Json<Quote>> {
    let (pickup, pickup_at) = (request.pickup, request.pickup_at.clone());
    let mut request = checked(request, &grant)?;
    app.limiters.quotes.take(&grant).await?;
    let mut cells = cells_around(&app, &grant, pickup).await?.into_iter().peekable();
    while let Some(cell) = cells.next() {
        request.pickup_at = pickup_at
            .as_ref()
            .map(|text| read_time("pickup_at", text, &cell.settings.timezone))
            .transpose()?;
        let (city, call, request) =
            (cell.enter(Lane::Quotes).await?, call(&grant, key.clone()), request.clone());
        match city.on_own_threads(|city| async move { city.quote(&call, request).await }).await? {
            // The boxes around two maps may overlap where only one has roads.
            Err(CityError::OutsideArea | CityError::FarFromRoad { .. })
                if cells.peek().is_some() => {}
            quoted => return Ok(Json(view(quoted?))),
        }
    }
    let detail = "no city serves that point: check that lat and lon are not swapped";
    Err(ApiError::new(ErrorCode::OutsideServiceArea, detail).at("pickup"))
}

/// Without its pickup time, which depends on the city.
fn checked(request: QuoteRequest, grant: &Grant) -> ApiResult<pothik_city::QuoteRequest> {
    let QuoteRequest { pickup, dropoff, vehicle, via, seats, attributes, .. } = request;
    if dropoff.is_none()
        && (grant.role.is_public() || via.as_ref().is_some_and(|via| !via.is_empty()))
    {
        return Err(ApiError::invalid("dropoff", "it is missing"));
    }
    let needs = Needs {
        vehicle,
        seats: fields::seats(seats.unwrap_or(1))?,
        attributes: fields::attributes(attributes)?,
    };
    let stops = [pickup].into_iter().chain(via.into_iter().flatten()).chain(dropoff).collect();
    Ok(pothik_city::QuoteRequest { stops, needs, pickup_at: None })
}

/// The token's running cities that cover the pickup; those with an area of their own come first.
async fn cells_around<'a>(
    app: &'a App,
    grant: &'a Grant,
    pickup: Position,
) -> ApiResult<Vec<&'a Arc<Cell>>> {
    let covers = |cell: &&Arc<Cell>| cell.running().is_some_and(|city| city.covers(pickup));
    let mut found: Vec<_> = app.cells_for(grant).filter(covers).collect();
    found.sort_by_key(|cell| cell.area.is_none());
    if !found.is_empty() {
        return Ok(found);
    }
    if let Some(cell) = app.cells.values().find(covers) {
        return Ok(vec![app.named_cell(grant, &cell.id)?]);
    }
    // A city without a map may yet be the right one. For a failed city only its area can tell.
    for cell in app.cells_for(grant) {
        let is_starting = cell.health() == CityHealth::Starting;
        let may_cover = cell.area.as_ref().map_or(is_starting, |area| area.contains(pickup));
        if may_cover && cell.city().await?.covers(pickup) {
            return Ok(vec![cell]);
        }
    }
    Ok(Vec::new())
}

fn view(Quoted { quote, pickup_eta, backlog_wait }: Quoted) -> Quote {
    let ([fare_min, fare_max], (pricing, taximeter)) =
        (quote.price.range(), views::pricing(&quote.price));
    Quote {
        city: quote.id.city(),
        quote_id: quote.id,
        fare_min,
        fare_max,
        currency: quote.price.currency(),
        pricing,
        taximeter,
        fare: views::fare(&quote.price.fare),
        pickup_at: quote.pickup_at,
        surge: quote.price.surge.multiplier(),
        pickup_eta_min: pickup_eta.map(whole_min),
        pickup_eta_s: pickup_eta.map(whole_s),
        backlog_wait_s: backlog_wait.map(whole_s),
        expires_in_s: whole_s(quote.expires_at.since(now())),
        distance_m: quote.price.distance_m,
        duration_s: whole_s(quote.price.duration),
    }
}
