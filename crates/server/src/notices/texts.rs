//! What somebody who booked by phone is told by SMS.

use pothik_backends::{Sent, fill_in};
use pothik_city::City;
use pothik_city::ports::StoreResult;
use pothik_rides::{Channel, Contact, Event, EventKind};

use crate::app::App;
use crate::config::SmsTexts;

pub(super) fn may_text(kind: EventKind) -> bool {
    matches!(
        kind,
        EventKind::Assigned | EventKind::Queued | EventKind::Arrived | EventKind::NoDriver
    )
}

pub(super) async fn send(app: &App, city: &City, event: &Event) -> StoreResult<Sent> {
    let needless = |why: &str| Ok(Sent::Delivered(why.to_owned()));
    let (Some(mark), Some(gateway), Some(settings)) =
        (&event.ride, &app.notices.sms, &app.config.sms)
    else {
        return needless("there is no gateway");
    };
    let Some(ride) =
        city.store().ride(&mark.id).await?.filter(|ride| ride.channel == Channel::Phone)
    else {
        return needless("it was not booked by phone");
    };
    let Some(Contact { name, phone: Some(phone) }) = &ride.details.contact else {
        return needless("it has no number");
    };
    // A plate that is no longer the right one would send the caller to the wrong car.
    let assignment = ride
        .live_assignment()
        .filter(|assignment| Some(&assignment.driver) == event.driver.as_ref());
    let template = match (event.kind, assignment) {
        (EventKind::NoDriver, _) => &settings.texts.no_driver,
        (EventKind::Arrived, Some(_)) if ride.started_at.is_none() => &settings.texts.arrived,
        // Not again when a queued ride becomes the driver's current one.
        (EventKind::Assigned | EventKind::Queued, Some(assignment))
            if assignment.assigned_at == event.at =>
        {
            &settings.texts.assigned
        }
        _ => return needless("the ride has moved on"),
    };
    if template.is_empty() {
        return needless("its text is empty");
    }
    let driver = match assignment {
        Some(assignment) => city.store().driver(&assignment.driver).await?,
        None => None,
    };
    let (driver, plate) = driver
        .map(|driver| (driver.profile.name, driver.profile.vehicle.plate))
        .unwrap_or_default();
    let link = app.share_link(app.config.public_url.as_deref().unwrap_or_default(), &ride.id).url;
    let values = [name.clone(), driver, plate, link];
    let text = fill_in(template, |name| {
        SmsTexts::NAMES.iter().position(|known| *known == name).map(|place| values[place].clone())
    });
    Ok(gateway.send(&format!("{}_{}", ride.id, mark.sequence), phone, &text).await)
}
