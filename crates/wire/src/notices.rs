//! What other systems and phones are told.

use pothik_rides::RideStatus;
use pothik_units::{
    CityId, CompanyId, Currency, DriverId, OfferId, RideId, SettlementId, Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{Status, Time};

/// An item of the feed, and the body of a webhook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedEvent {
    /// Also the `webhook-id`. The same on every repeat.
    pub id: String,
    /// Such as `ride.assigned`, `offer.made` or `payment.received`.
    #[serde(rename = "type")]
    pub kind: String,
    #[schema(value_type = Time)]
    pub timestamp: Timestamp,
    /// Its place in the city's feed.
    pub cursor: String,
    pub data: EventData,
}

/// Ids only. Read the ride for the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EventData {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = Option<String>)]
    pub ride_id: Option<RideId>,
    /// Counts the ride's events from 1, without gaps.
    pub sequence: Option<u32>,
    /// After the event.
    #[schema(value_type = Option<Status>)]
    pub status: Option<RideStatus>,
    #[schema(value_type = Option<String>)]
    pub offer_id: Option<OfferId>,
    #[schema(value_type = Option<String>)]
    pub driver_id: Option<DriverId>,
    #[schema(value_type = Option<String>)]
    pub account_id: Option<CompanyId>,
    #[schema(value_type = Option<String>)]
    pub settlement_id: Option<SettlementId>,
    pub amount: Option<i64>,
    #[schema(value_type = String)]
    pub currency: Currency,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedPage {
    pub events: Vec<FeedEvent>,
    /// Never null: ask again with it for what comes next.
    pub next_cursor: String,
    pub has_more: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    pub webhook_id: String,
    pub url: String,
    /// `whsec_…`, for checking signatures.
    pub secret: String,
    /// Its events wait, and none is lost.
    pub paused: bool,
    pub pending: u32,
    #[schema(value_type = Time)]
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WebhookList {
    pub webhooks: Vec<Webhook>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookChange {
    pub url: Option<String>,
    pub paused: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveriesQuery {
    /// `pending`, `delivered` or `failed`.
    pub state: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub event: FeedEvent,
    pub state: String,
    pub attempts: u32,
    #[schema(value_type = Option<Time>)]
    pub tried_at: Option<Timestamp>,
    pub last_result: Option<String>,
    /// Null while it waits behind another of its ride's.
    #[schema(value_type = Option<Time>)]
    pub next_try_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DeliveryPage {
    /// Newest first.
    pub deliveries: Vec<Delivery>,
    pub next_cursor: Option<String>,
}

/// Give a `state`, or a range of the feed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// `failed`, or `pending` to cut their waits short.
    pub state: Option<String>,
    pub from_cursor: Option<String>,
    /// Included. Without it, the one event at `from_cursor`.
    pub to_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Replayed {
    pub queued: u32,
}

/// Give an `fcm_token`, or a browser's subscription as its `toJSON()` has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewDevice {
    pub fcm_token: Option<String>,
    pub endpoint: Option<String>,
    pub keys: Option<PushKeys>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Device {
    pub device_id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushOptions {
    pub fcm: bool,
    /// A browser's `applicationServerKey`. Null where Web Push is not set up.
    pub web_push_key: Option<String>,
}
