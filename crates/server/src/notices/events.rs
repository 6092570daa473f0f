//! The core's events as the feed and webhooks give them.

use pothik_backends::WebhookSecret;
use pothik_city::City;
use pothik_rides::{Event, EventKind};
use pothik_wire::{EventData, FeedEvent};

use crate::app::App;

/// Events keep their order within a line: a ride, or a settlement on its own. `None` for those that are not published.
pub(crate) fn line_of(event: &Event) -> Option<String> {
    event
        .ride
        .as_ref()
        .map(|ride| ride.id.to_string())
        .or(event.settlement.as_ref().map(ToString::to_string))
}

fn type_of(kind: EventKind) -> String {
    use EventKind::{Paid, RefundFailed, Refunded, Repaid, Settled, Tipped};
    let name: &str = kind.into();
    match name.split_once('_') {
        Some((subject @ ("offer" | "payment"), what)) => format!("{subject}.{what}"),
        _ if matches!(kind, Paid | Tipped | Refunded | Repaid | RefundFailed | Settled) => {
            format!("payment.{name}")
        }
        _ => format!("ride.{name}"),
    }
}

pub(crate) fn feed_event(city: &City, cursor: u64, event: Event) -> FeedEvent {
    let (setup, ride) = (city.setup(), event.ride);
    // Not the cursor, which a restored backup would give out again.
    let id = match (&ride, &event.settlement) {
        (Some(ride), _) => format!("{}_{}", ride.id, ride.sequence),
        (None, settlement) => settlement.as_ref().map(ToString::to_string).unwrap_or_default(),
    };
    FeedEvent {
        id: format!("evt_{id}"),
        kind: type_of(event.kind),
        timestamp: event.at,
        cursor: cursor.to_string(),
        data: EventData {
            city: setup.id.clone(),
            sequence: ride.as_ref().map(|ride| ride.sequence),
            status: ride.as_ref().map(|ride| ride.status),
            ride_id: ride.map(|ride| ride.id),
            offer_id: event.offer,
            driver_id: event.driver,
            account_id: event.company,
            settlement_id: event.settlement,
            amount: event.amount,
            currency: setup.currency,
        },
    }
}

impl App {
    pub(crate) fn webhook_secret(&self, outlet: &str) -> WebhookSecret {
        WebhookSecret(self.secret.derive("webhook", outlet).into())
    }
}
