//! A ride's events, with what the ride itself remembers of each.

use pothik_city::City;
use pothik_rides::{Event, EventKind, Ride};
use pothik_wire::{Timeline, TimelineEvent};

use super::ride::{as_at_the_time, shown};
use crate::http::ApiResult;

/// `ride` must have been read after `events`.
pub(crate) async fn timeline(city: &City, ride: &Ride, events: &[Event]) -> ApiResult<Timeline> {
    let mut ids: Vec<_> = events.iter().filter_map(|event| event.driver.clone()).collect();
    ids.sort();
    ids.dedup();
    let drivers = city.store().records().drivers_by_id(&ids).await?.into_iter().map(|driver| {
        let is_its_own = ride.driver() == Some(&driver.id);
        shown(&if is_its_own { as_at_the_time(driver, ride) } else { driver })
    });
    let drivers: Vec<_> = drivers.collect();
    let last_warning = events.iter().rfind(|event| event.kind == EventKind::AtRisk);
    let shown = |event: &Event| {
        let mark = event.ride.as_ref()?;
        let detail = match event.kind {
            EventKind::Cancelled => ride.cancelled_by.map(|by| by.to_string()),
            EventKind::Unassigned | EventKind::Unreserved => why_it_was_given_up(ride, event),
            EventKind::AtRisk if last_warning == Some(event) => {
                ride.risk.map(|risk| risk.to_string())
            }
            EventKind::MessageSent => {
                let mut messages = ride.details.messages.iter();
                messages.find(|it| it.sequence == mark.sequence).map(|it| it.text.clone())
            }
            _ => None,
        };
        // Staff's own names begin with their roles.
        let actor = event.actor.as_deref().map(|it| it.strip_prefix("staff:").unwrap_or(it));
        Some(TimelineEvent {
            at: event.at,
            kind: event.kind,
            status: mark.status,
            actor: actor.map(str::to_owned),
            driver: drivers.iter().find(|it| Some(&it.id) == event.driver.as_ref()).cloned(),
            detail,
            amount: event.amount,
        })
    };
    Ok(Timeline { events: events.iter().filter_map(shown).collect() })
}

fn why_it_was_given_up(ride: &Ride, event: &Event) -> Option<String> {
    let own = ride.assignments.iter().filter(|it| Some(&it.driver) == event.driver.as_ref());
    own.filter_map(|it| it.ended).find(|(at, _)| *at == event.at).map(|(_, end)| end.to_string())
}
