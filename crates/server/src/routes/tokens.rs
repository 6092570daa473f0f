//! Tokens for those whom a service signs in, and tickets for streams.

use std::time::Duration;

use axum::Json;
use pothik_accounts::{Cities, Grant, Role, Scope};
use pothik_wire::{ErrorCode, Ticket, TicketRequest, Token, TokenRequest};

use crate::app::Shared;
use crate::auth::{ANY_ROLE, Allow, MID_RIDE, SERVICE};
use crate::http::{ApiError, ApiResult, Body, Mutation};
use crate::now;

const TICKET_LIFETIME_S: u32 = 60;
const LONGEST_PATH_BYTES: usize = 256;

/// Make a rider's or driver's token
///
/// Role: `service`. For operators who sign people in themselves.
#[utoipa::path(post, path = "/v1/tokens", request_body = TokenRequest,
    responses((status = 200, body = Token)))]
pub(super) async fn create_token(
    app: Shared,
    Allow(service): Allow<SERVICE>,
    Mutation(request, key): Mutation<TokenRequest>,
) -> ApiResult<Json<Token>> {
    let role = request.role.parse::<Role>().map_err(|_| ApiError::invalid("role", ROLE_RULE))?;
    if !role.is_public() {
        return Err(ApiError::new(ErrorCode::Forbidden, ROLE_RULE).at("role"));
    }
    let subject = request.id.parse().map_err(|error| ApiError::invalid("id", error))?;
    let longest = app.config.auth.token_lifetime;
    let lifetime = request.lifetime_s.map_or(longest, |span_s| Duration::from_secs(span_s.into()));
    if lifetime.is_zero() || lifetime > longest {
        return Err(ApiError::invalid("lifetime_s", format!("use 1 to {}", longest.as_secs())));
    }
    for city in request.cities.iter().flatten() {
        app.named_cell(&service, city).map_err(|error| error.at("cities"))?;
    }
    let cities = request.cities.map_or_else(|| service.cities.clone(), Cities::Only);
    let grant = Grant { cities, ..Grant::new(role, subject, now() + lifetime) };
    let grant = app.first_outcome(&service, key, grant).await?;
    Ok(Json(Token {
        token: app.tokens.signer().sign(&grant),
        sign_in_id: grant.sign_in.map(|id| id.0).unwrap_or_default(),
        expires_at: grant.expires_at,
    }))
}

const ROLE_RULE: &str = "use `rider` or `driver`; `pothik token` makes the other roles";

/// Get a ticket for one stream
///
/// Any role. For browsers, which cannot send headers to a stream or socket.
#[utoipa::path(post, path = "/v1/stream-tickets", request_body = TicketRequest,
    responses((status = 200, body = Ticket)))]
pub(super) async fn create_ticket(
    app: Shared,
    Allow(grant): Allow<{ ANY_ROLE | MID_RIDE }>,
    Body(TicketRequest { path }): Body<TicketRequest>,
) -> ApiResult<Json<Ticket>> {
    let is_stream = path.ends_with("/events") || path.ends_with("/socket");
    if !path.starts_with("/v1/") || !is_stream || path.len() > LONGEST_PATH_BYTES {
        let mend = "give a stream's path with no query, such as /v1/driver/socket";
        return Err(ApiError::invalid("path", mend));
    }
    let ticket = Grant {
        scope: Scope::Stream { path, until: grant.expires_at },
        expires_at: now() + Duration::from_secs(TICKET_LIFETIME_S.into()),
        ..Grant::clone(&grant)
    };
    Ok(Json(Ticket { ticket: app.tokens.signer().sign(&ticket), expires_in_s: TICKET_LIFETIME_S }))
}
