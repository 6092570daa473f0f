//! Which events wake whose phone.

use std::time::Duration;

use futures_util::future::join_all;
use pothik_accounts::{Device, Role};
use pothik_backends::{Alert, Sent, Subscription};
use pothik_city::City;
use pothik_city::ports::{StoreError, StoreResult};
use pothik_rides::{
    AssignmentEnd, CancelledBy, Channel, Event, EventKind, OfferState, Party, Ride,
};
use serde::{Deserialize, Serialize};

use super::{OFFERS_OUTLET, PUSH_OUTLET};
use crate::app::App;
use crate::now;

const LIFETIME: Duration = Duration::from_mins(10);

/// Stored as JSON.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DeviceAddress {
    Fcm(String),
    WebPush(Subscription),
}

/// Offers last seconds, so they queue behind nothing else.
pub(super) fn outlet_of(kind: EventKind) -> Option<&'static str> {
    use EventKind::*;
    match kind {
        OfferMade => Some(OFFERS_OUTLET),
        Assigned
        | Queued
        | Reserved
        | Unassigned
        | Unreserved
        | Arrived
        | Cancelled
        | NoDriver
        | Edited
        | MessageSent
        | PaymentActionRequired
        | PaymentDeclined => Some(PUSH_OUTLET),
        _ => None,
    }
}

/// Whether it is news to the rider, and to the event's driver. Nobody is told what they did themselves.
fn audience(ride: &Ride, event: &Event, sequence: u32) -> [bool; 2] {
    use EventKind::*;
    let is_theirs = |driver| Some(driver) == event.driver.as_ref();
    match event.kind {
        OfferMade | Edited => [false, true],
        Assigned | Queued => [
            true,
            ride.channel != Channel::Street
                && !ride.offered_to(OfferState::Accepted).any(is_theirs),
        ],
        Reserved => [false, true],
        Unassigned | Unreserved => [
            event.kind == Unassigned,
            !ride.unassigned_from(AssignmentEnd::DriverCancelled).any(is_theirs),
        ],
        Cancelled => {
            [CancelledBy::Rider, CancelledBy::NoShow].map(|own| ride.cancelled_by != Some(own))
        }
        MessageSent => {
            let sender = ride
                .details
                .messages
                .iter()
                .find(|message| message.sequence == sequence)
                .map(|message| message.from);
            [Party::Driver, Party::Rider].map(|other| sender == Some(other))
        }
        _ => [true, false],
    }
}

pub(super) async fn send(app: &App, city: &City, event: &Event) -> StoreResult<Sent> {
    let needless = |why: &str| Ok(Sent::Delivered(why.to_owned()));
    let Some(mark) = &event.ride else { return needless("it is of no ride") };
    let Some(ride) = city.store().ride(&mark.id).await? else {
        return needless("the ride has gone");
    };
    let kind = if event.kind == EventKind::OfferMade {
        "offer".to_owned()
    } else {
        event.kind.to_string()
    };
    let data = [
        ("kind", kind.clone()),
        ("ride_id", ride.id.to_string()),
        ("status", mark.status.to_string()),
        ("sequence", mark.sequence.to_string()),
    ];
    let mut alert = Alert { kind, data: data.into(), lifetime: LIFETIME };
    if event.kind == EventKind::OfferMade {
        let offer = ride
            .open_offers()
            .find(|offer| Some(&offer.id) == event.offer.as_ref() && now() < offer.expires_at);
        let Some(offer) = offer else { return needless("the offer has ended") };
        alert.lifetime = offer.expires_at.since(now());
        alert.data.extend([
            ("offer_id", offer.id.to_string()),
            ("expires_at", offer.expires_at.to_string()),
        ]);
    }
    let [tells_rider, tells_driver] = audience(&ride, event, mark.sequence);
    let rider =
        ride.rider.as_ref().filter(|_| tells_rider).map(|rider| (Role::Rider, rider.as_str()));
    let driver = event
        .driver
        .as_ref()
        .filter(|_| tells_driver)
        .map(|driver| (Role::Driver, driver.as_str()));
    let mut sends = Vec::new();
    for (role, owner) in rider.into_iter().chain(driver) {
        let devices = app
            .accounts
            .belongings()
            .devices(role, owner)
            .await
            .map_err(|error| StoreError::Unavailable(error.0))?;
        sends.extend(devices.into_iter().map(|device| send_to(app, (role, owner), device, &alert)));
    }
    let results = join_all(sends).await;
    let reached = results.iter().filter(|sent| matches!(sent, Sent::Delivered(_))).count();
    // A retry for one device would ring all the others again.
    let failure =
        results.iter().find(|sent| reached == 0 && matches!(sent, Sent::Failed(_))).cloned();
    Ok(failure
        .unwrap_or_else(|| Sent::Delivered(format!("{reached} of {} devices", results.len()))))
}

async fn send_to(app: &App, (role, owner): (Role, &str), device: Device, alert: &Alert) -> Sent {
    let sent =
        match (serde_json::from_str(&device.address_json), &app.notices.fcm, &app.notices.web_push)
        {
            (Ok(DeviceAddress::Fcm(token)), Some(fcm), _) => fcm.send(&token, alert, now()).await,
            (Ok(DeviceAddress::WebPush(subscription)), _, Some(web_push)) => {
                web_push.send(&subscription, alert, now()).await
            }
            _ => Sent::Delivered("its service is not set up".into()),
        };
    if let Sent::Gone(_) = sent {
        // Should this fail, the next message finds the device gone again.
        let _ = app.accounts.belongings().remove_device(role, owner, &device.id).await;
    }
    sent
}
