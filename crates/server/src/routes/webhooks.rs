//! A city's events: the feed, and the webhooks that are sent it.

use axum::Json;
use axum::http::StatusCode;
use pothik_accounts::{Grant, random_hex};
use pothik_city::City;
use pothik_city::ports::{DeliveryState, Outlet, Placed};
use pothik_units::CityId;
use pothik_wire::{
    DeliveriesQuery, Delivery, DeliveryPage, ErrorCode, FeedPage, NewWebhook, PageQuery, Replay,
    Replayed, Webhook, WebhookChange, WebhookList,
};

use crate::app::{App, Shared};
use crate::auth::{ADMIN, Allow, SERVICE, STAFF};
use crate::cell::{Lane, Visit};
use crate::http::{ApiError, ApiResult, Mutation, PathId, PathIds, Query, fields};
use crate::notices::{MAX_PENDING, MAX_WEBHOOKS, deliveries, feed_event, line_of};
use crate::now;

const MAX_REPLAYED: u32 = 2000;

type Named = PathIds<CityId, String>;

/// Read a city's events
///
/// Roles: `operator`, `admin`, `service`. Oldest first, from the beginning or after a cursor: the same events as webhooks carry.
#[utoipa::path(get, path = "/v1/cities/{id}/events", params(("id" = String, Path), PageQuery), responses((status = 200, body = FeedPage)))]
pub(super) async fn read_feed(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(PageQuery { cursor, limit }): Query<PageQuery>,
) -> ApiResult<Json<FeedPage>> {
    let (city, limit) =
        (app.named_city(&grant, &id, Lane::Quotes).await?, fields::page_size(limit)?);
    let after = fields::cursor(cursor.as_deref())?.unwrap_or(0);
    let page = city.store().feed(after, limit as u32).await?;
    let (has_more, next_cursor) =
        (page.len() == limit, page.last().map_or(after, |last| last.cursor).to_string());
    let published = page.into_iter().filter(|placed| line_of(&placed.event).is_some());
    Ok(Json(FeedPage {
        events: published
            .map(|Placed { cursor, event }| feed_event(&city, cursor, event))
            .collect(),
        next_cursor,
        has_more,
    }))
}

async fn view(app: &App, city: &City, outlet: Outlet) -> ApiResult<Webhook> {
    Ok(Webhook {
        secret: app.webhook_secret(&outlet.id).reveal(),
        pending: deliveries(city)?.pending_count(&outlet.id).await?,
        webhook_id: outlet.id,
        url: outlet.url.unwrap_or_default(),
        paused: outlet.is_paused,
        created_at: outlet.created_at,
    })
}

async fn webhooks(city: &City) -> ApiResult<Vec<Outlet>> {
    Ok(deliveries(city)?
        .outlets()
        .await?
        .into_iter()
        .filter(|outlet| outlet.url.is_some())
        .collect())
}

/// Also the outlets `offers`, `push` and `sms`, whose logs read the same way.
async fn find(app: &App, grant: &Grant, PathIds(city, id): Named) -> ApiResult<(Visit, Outlet)> {
    let city = app.named_city(grant, &city, Lane::Quotes).await?;
    let outlet = deliveries(&city)?.outlets().await?.into_iter().find(|outlet| outlet.id == id);
    Ok((city, outlet.ok_or_else(|| ApiError::not_found("webhook"))?))
}

/// Add a webhook
///
/// Role: `admin`. It gets the city's events from now on. Its address must be public and HTTPS, unless the config allows others.
#[utoipa::path(post, path = "/v1/cities/{id}/webhooks", params(("id" = String, Path)), request_body = NewWebhook, responses((status = 201, body = Webhook)))]
pub(super) async fn add_webhook(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<CityId>,
    Mutation(NewWebhook { url }, key): Mutation<NewWebhook>,
) -> ApiResult<(StatusCode, Json<Webhook>)> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let url = Some(checked_url(&app, &url)?);
    let (id, others) = (
        app.first_outcome(&grant, key, format!("wh_{}", random_hex::<12>())).await?,
        webhooks(&city).await?,
    );
    let outlet = match others.iter().find(|outlet| outlet.id == id) {
        Some(outlet) => outlet.clone(),
        None if others.len() >= MAX_WEBHOOKS => {
            return Err(ApiError::new(
                ErrorCode::LimitReached,
                format!("a city may have {MAX_WEBHOOKS} webhooks: remove one first"),
            ));
        }
        None => Outlet {
            id,
            url,
            cursor: city.store().feed_end().await?,
            is_paused: false,
            created_at: now(),
        },
    };
    deliveries(&city)?.add_outlet(&outlet).await?;
    Ok((StatusCode::CREATED, Json(view(&app, &city, outlet).await?)))
}

/// List a city's webhooks
///
/// Role: `admin`.
#[utoipa::path(get, path = "/v1/cities/{id}/webhooks", params(("id" = String, Path)), responses((status = 200, body = WebhookList)))]
pub(super) async fn list_webhooks(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<WebhookList>> {
    let (city, mut views) = (app.named_city(&grant, &id, Lane::Quotes).await?, Vec::new());
    for outlet in webhooks(&city).await? {
        views.push(view(&app, &city, outlet).await?);
    }
    Ok(Json(WebhookList { webhooks: views }))
}

/// Pause, resume or move a webhook
///
/// Role: `admin`. An endpoint that answers 410 pauses itself. A new address gets whatever is pending.
#[utoipa::path(put, path = "/v1/cities/{id}/webhooks/{webhook}", params(("id" = String, Path), ("webhook" = String, Path)),
    request_body = WebhookChange, responses((status = 200, body = Webhook)))]
pub(super) async fn change_webhook(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    named: Named,
    Mutation(change, key): Mutation<WebhookChange>,
) -> ApiResult<Json<Webhook>> {
    let (city, outlet) = find(&app, &grant, named).await?;
    let url = change
        .url
        .filter(|_| outlet.url.is_some())
        .map(|url| checked_url(&app, &url))
        .transpose()?;
    let store = deliveries(&city)?;
    app.once(&grant, key, async {
        Ok(store.change_outlet(&outlet.id, url.as_deref(), change.paused).await?)
    })
    .await?;
    let changed = store.outlets().await?.into_iter().find(|changed| changed.id == outlet.id);
    Ok(Json(view(&app, &city, changed.unwrap_or(outlet)).await?))
}

fn checked_url(app: &App, url: &str) -> ApiResult<String> {
    let refused = |problem| {
        ApiError::invalid(
            "url",
            format!(
                "{problem} (webhooks.allow_private_addresses allows private and plain HTTP ones)"
            ),
        )
    };
    app.notices.webhooks.reach().check(url).map(String::from).map_err(refused)
}

/// Remove a webhook
///
/// Role: `admin`. Its log, and whatever is still pending, go with it.
#[utoipa::path(delete, path = "/v1/cities/{id}/webhooks/{webhook}", params(("id" = String, Path), ("webhook" = String, Path)),
    responses((status = 204, description = "There is no such webhook")))]
pub(super) async fn remove_webhook(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathIds(city, id): Named,
) -> ApiResult<StatusCode> {
    let city = app.named_city(&grant, &city, Lane::Quotes).await?;
    if webhooks(&city).await?.iter().any(|outlet| outlet.id == id) {
        deliveries(&city)?.remove_outlet(&id).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

fn read_state(state: Option<String>) -> ApiResult<Option<DeliveryState>> {
    state
        .map(|state| {
            state
                .parse()
                .map_err(|_| ApiError::invalid("state", "use pending, delivered or failed"))
        })
        .transpose()
}

/// A webhook's delivery log
///
/// Role: `admin`. It goes back 30 days. The names `offers`, `push` and `sms` give those logs.
#[utoipa::path(get, path = "/v1/cities/{id}/webhooks/{webhook}/deliveries",
    params(("id" = String, Path), ("webhook" = String, Path), DeliveriesQuery, PageQuery), responses((status = 200, body = DeliveryPage)))]
pub(super) async fn list_deliveries(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    named: Named,
    Query(DeliveriesQuery { state }): Query<DeliveriesQuery>,
    Query(PageQuery { cursor, limit }): Query<PageQuery>,
) -> ApiResult<Json<DeliveryPage>> {
    let ((city, outlet), limit) = (find(&app, &grant, named).await?, fields::page_size(limit)?);
    let before = fields::cursor(cursor.as_deref())?.unwrap_or(u64::MAX);
    let page =
        deliveries(&city)?.deliveries(&outlet.id, read_state(state)?, before, limit as u32).await?;
    let next_cursor = page.get(limit - 1).map(|(last, _)| last.cursor.to_string());
    let views = page.into_iter().map(|(delivery, event)| Delivery {
        event: feed_event(&city, delivery.cursor, event),
        state: delivery.state.to_string(),
        attempts: delivery.attempts,
        tried_at: delivery.tried_at,
        last_result: delivery.last_result,
        next_try_at: delivery.due_at,
    });
    Ok(Json(DeliveryPage { deliveries: views.collect(), next_cursor }))
}

/// Send events again
///
/// Role: `admin`. At most 2,000 at a time: the latest in a state, or a range of the feed, even from before the webhook was added.
#[utoipa::path(post, path = "/v1/cities/{id}/webhooks/{webhook}/replay", params(("id" = String, Path), ("webhook" = String, Path)),
    request_body = Replay, responses((status = 200, body = Replayed)))]
pub(super) async fn replay(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    named: Named,
    Mutation(request, key): Mutation<Replay>,
) -> ApiResult<Json<Replayed>> {
    let (city, outlet) = find(&app, &grant, named).await?;
    outlet.url.as_ref().ok_or_else(|| ApiError::not_found("webhook"))?;
    app.once(&grant, key, queue_again(&city, &outlet, request)).await.map(Json)
}

async fn queue_again(city: &City, outlet: &Outlet, request: Replay) -> ApiResult<Replayed> {
    let (store, state) = (deliveries(city)?, read_state(request.state)?);
    let read = |field, text: Option<String>| {
        fields::cursor::<u64>(text.as_deref())
            .map_err(|_| ApiError::invalid(field, "give an event's cursor"))
    };
    let events: Vec<_> = match (
        state,
        read("from_cursor", request.from_cursor)?,
        read("to_cursor", request.to_cursor)?,
    ) {
        (Some(_), None, None) => {
            let found = store.deliveries(&outlet.id, state, u64::MAX, MAX_REPLAYED).await?;
            found.into_iter().rev().map(|(delivery, _)| (delivery.cursor, delivery.line)).collect()
        }
        (None, Some(from @ 1..), to) => {
            let count =
                to.unwrap_or(from).checked_sub(from).filter(|beyond| *beyond < MAX_REPLAYED.into());
            let count = count.ok_or_else(|| {
                ApiError::invalid(
                    "to_cursor",
                    format!("it must be within {MAX_REPLAYED} after from_cursor"),
                )
            })? + 1;
            let range = city.store().feed(from - 1, count as u32).await?;
            range
                .iter()
                .filter_map(|placed| Some((placed.cursor, line_of(&placed.event)?)))
                .collect()
        }
        _ => {
            return Err(ApiError::invalid(
                "state",
                "give either it, or a from_cursor of 1 or more",
            ));
        }
    };
    if state != Some(DeliveryState::Pending) && store.pending_count(&outlet.id).await? > MAX_PENDING
    {
        return Err(ApiError::new(
            ErrorCode::LimitReached,
            "the webhook's queue is full: let it empty first",
        ));
    }
    store.enqueue(&outlet.id, &events, None, now()).await?;
    Ok(Replayed { queued: events.len() as u32 })
}
