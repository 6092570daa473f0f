//! Where a person's push messages go.

use axum::Json;
use axum::http::StatusCode;
use pothik_accounts::{Device, Role};
use pothik_backends::Subscription;
use pothik_wire::{self as wire, ErrorCode, NewDevice, PushKeys, PushOptions};
use sha2::{Digest, Sha256};

use crate::app::Shared;
use crate::auth::{Allow, DRIVER, RIDER};
use crate::http::{ApiError, ApiResult, Body, PathId};
use crate::notices::DeviceAddress;
use crate::now;

const LONGEST_TOKEN_BYTES: usize = 4096;

type Owner = Allow<{ RIDER | DRIVER }>;

/// Which kinds of push this server sends
///
/// Roles: `rider`, `driver`.
#[utoipa::path(get, path = "/v1/push", responses((status = 200, body = PushOptions)))]
pub(super) async fn get_push_options(app: Shared, Allow(_): Owner) -> Json<PushOptions> {
    let web_push_key = app.notices.web_push.as_ref().map(|push| push.public_key().to_owned());
    Json(PushOptions { fcm: app.notices.fcm.is_some(), web_push_key })
}

/// Register a device for push messages
///
/// Roles: `rider`, `driver`. Send it at each start of the app: a repeat changes nothing.
#[utoipa::path(post, path = "/v1/devices", request_body = NewDevice, responses((status = 201, body = wire::Device)))]
pub(super) async fn add_device(
    app: Shared,
    Allow(grant): Owner,
    Body(request): Body<NewDevice>,
) -> ApiResult<(StatusCode, Json<wire::Device>)> {
    // A token for another city must not hear of this driver's rides.
    if grant.role == Role::Driver
        && let Some(home) = app.city_of(&grant.subject.as_driver()).await?
    {
        app.named_cell(&grant, &home)?;
    }
    let not_set_up = |key| {
        ApiError::new(
            ErrorCode::NotSupported,
            format!("that is not set up: the config has no push.{key}"),
        )
    };
    let (name, address) = match request {
        NewDevice { fcm_token: Some(token), endpoint: None, keys: None } => {
            app.notices.fcm.as_ref().ok_or_else(|| not_set_up("fcm_key_file"))?;
            if !(1..=LONGEST_TOKEN_BYTES).contains(&token.len())
                || !token.bytes().all(|byte| byte.is_ascii_graphic())
            {
                return Err(ApiError::invalid("fcm_token", "pass it as Firebase gave it"));
            }
            (token.clone(), DeviceAddress::Fcm(token))
        }
        NewDevice {
            fcm_token: None,
            endpoint: Some(endpoint),
            keys: Some(PushKeys { p256dh, auth }),
        } => {
            let subscription = Subscription { endpoint: endpoint.clone(), p256dh, auth };
            let web_push =
                app.notices.web_push.as_ref().ok_or_else(|| not_set_up("web_push_contact"))?;
            web_push.check(&subscription).map_err(ApiError::keyed)?;
            (endpoint, DeviceAddress::WebPush(subscription))
        }
        _ => return Err(ApiError::invalid("fcm_token", "give either it, or endpoint and keys")),
    };
    let device = Device {
        id: hex::encode(&Sha256::digest(name)[..16]),
        sign_in: grant.sign_in.clone(),
        address_json: serde_json::to_string(&address).map_err(|_| ApiError::internal())?,
    };
    app.accounts
        .belongings()
        .put_device(grant.role, grant.subject.as_str(), &device, now())
        .await?;
    Ok((StatusCode::CREATED, Json(wire::Device { device_id: device.id })))
}

/// Stop a device's push messages
///
/// Its owner.
#[utoipa::path(delete, path = "/v1/devices/{id}", params(("id" = String, Path)), responses((status = 204, description = "It is not registered")))]
pub(super) async fn remove_device(
    app: Shared,
    Allow(grant): Owner,
    PathId(id): PathId<String>,
) -> ApiResult<StatusCode> {
    if hex::decode(&id).is_ok() {
        app.accounts.belongings().remove_device(grant.role, grant.subject.as_str(), &id).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}
