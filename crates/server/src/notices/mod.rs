//! Telling other systems, phones and callers what has happened. Each outlet reads the city's feed at
//! its own pace, so one that is down delays no other.

mod alerts;
mod events;
mod outlet;
mod texts;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use pothik_accounts::Secret;
use pothik_backends::{Fcm, Reach, SmsGateway, WebPush, WebhookSender};
use pothik_city::City;
use pothik_city::ports::{DeliveryStore, Outlet, StoreError, StoreResult};

pub(crate) use alerts::DeviceAddress;
pub(crate) use events::{feed_event, line_of};
pub(crate) use outlet::MAX_PENDING;

use crate::app::App;
use crate::cell::{Cell, Guard};
use crate::config::read_text;
use crate::errands::Errands;
use crate::{Config, ConfigError, now};

pub(crate) const MAX_WEBHOOKS: usize = 20;
const OFFERS_OUTLET: &str = "offers";
const PUSH_OUTLET: &str = "push";
const SMS_OUTLET: &str = "sms";
const LOOK_EVERY: Duration = Duration::from_millis(500);
const LOG_RETENTION: Duration = Duration::from_hours(30 * 24);
const PURGE_EVERY: Duration = Duration::from_secs(60);
/// A new outlet starts this far back, for what happened while the server was starting.
const LEAD_IN_EVENTS: u64 = 1000;

pub(crate) struct Notices {
    pub(crate) webhooks: WebhookSender,
    /// The config gives its address, so it may be anywhere.
    pub(crate) calls: WebhookSender,
    pub(crate) fcm: Option<Fcm>,
    pub(crate) web_push: Option<WebPush>,
    pub(crate) sms: Option<SmsGateway>,
}

impl Notices {
    pub(crate) fn open(config: &Config, secret: &Secret) -> Result<Self, ConfigError> {
        let (webhooks, push) = (&config.webhooks, &config.push);
        let in_config = |problem| ConfigError::in_file(&config.file, problem);
        let fcm = |file| {
            Fcm::new(&read_text(file)?, &push.fcm_url)
                .map_err(|problem| ConfigError::in_file(file, problem))
        };
        let web_push = |contact| {
            WebPush::new(
                &secret.derive("web push", ""),
                contact,
                Reach::allowing_private(push.allow_private_addresses),
            )
        };
        Ok(Self {
            webhooks: WebhookSender::new(
                Reach::allowing_private(webhooks.allow_private_addresses),
                webhooks.timeout,
            ),
            calls: WebhookSender::new(Reach::Anywhere, webhooks.timeout),
            fcm: push.fcm_key_file.as_deref().map(fcm).transpose()?,
            web_push: push
                .web_push_contact
                .as_deref()
                .map(web_push)
                .transpose()
                .map_err(in_config)?,
            sms: config.sms.as_ref().map(|sms| sms.gateway()).transpose().map_err(in_config)?,
        })
    }

    fn built_in(&self) -> impl Iterator<Item = &'static str> {
        let has_push = self.fcm.is_some() || self.web_push.is_some();
        [OFFERS_OUTLET, PUSH_OUTLET]
            .into_iter()
            .filter(move |_| has_push)
            .chain(self.sms.as_ref().map(|_| SMS_OUTLET))
    }
}

pub(crate) fn deliveries(city: &City) -> StoreResult<&dyn DeliveryStore> {
    city.store()
        .deliveries()
        .ok_or_else(|| StoreError::Unavailable("it keeps no deliveries".into()))
}

/// Only the node that dispatches the city sends, which keeps each ride's events in order.
pub(crate) async fn keep_delivering(app: Arc<App>, cell: Arc<Cell>) {
    let city = cell.until_running().await;
    let (mut guard, mut purged_at) = (Guard::new(&city, "deliveries"), now());
    let mut errands = Errands::new(2 * MAX_WEBHOOKS);
    loop {
        let outlets = match cell.held_lease() {
            Some(_) => guard.run(open_outlets(&app, &city)).await,
            None => Some(Vec::new()),
        };
        if let Some(outlets) = outlets {
            let key = |outlet: &Outlet| (outlet.id.clone(), outlet.url.clone());
            errands.stop_unless(|running| outlets.iter().any(|outlet| key(outlet) == *running));
            for outlet in outlets {
                errands.start(key(&outlet), || outlet::run(app.clone(), city.clone(), outlet));
            }
        }
        if cell.held_lease().is_some() && now().since(purged_at) >= PURGE_EVERY {
            purged_at = now();
            guard
                .run(async { deliveries(&city)?.purge_deliveries(now() - LOG_RETENTION).await })
                .await;
        }
        tokio::time::sleep(LOOK_EVERY).await;
        let _ = errands.ended().now_or_never();
    }
}

async fn open_outlets(app: &App, city: &City) -> StoreResult<Vec<Outlet>> {
    let store = deliveries(city)?;
    let mut outlets = store.outlets().await?;
    for id in app.notices.built_in() {
        if outlets.iter().all(|outlet| outlet.id != id) {
            let cursor = city.store().feed_end().await?.saturating_sub(LEAD_IN_EVENTS);
            let outlet = Outlet {
                id: id.to_owned(),
                url: None,
                cursor,
                is_paused: false,
                created_at: now(),
            };
            store.add_outlet(&outlet).await?;
            outlets.push(outlet);
        }
    }
    outlets.retain(|outlet| {
        !outlet.is_paused
            && (outlet.url.is_some() || app.notices.built_in().any(|id| id == outlet.id))
    });
    Ok(outlets)
}
