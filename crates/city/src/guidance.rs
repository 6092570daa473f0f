//! What the dispatcher tells riders and drivers beside its offers: surge, waits, queue places and where to go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::RwLock;
use pothik_dispatch::{Advice, Move, Outlook, QueuePlace, SurgeCell};
use pothik_geo::Position;
use pothik_rides::Surge;
use pothik_units::{DriverId, Timestamp, VehicleClass};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::ports::{StoreError, Topic};
use crate::{City, CityResult};

const SURGE_SWITCH_DOCUMENT: &str = "surge_switch";
const GUIDANCE_DOCUMENT: &str = "guidance";
const SURGE_OFF: &[u8] = b"off";
/// A suggestion stands for the drive that it takes, and this much longer.
const SUGGESTION_GRACE: Duration = Duration::from_secs(60);

/// Where an idle driver would get a ride sooner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub to: Position,
    pub eta: Duration,
    pub made_at: Timestamp,
}

impl Suggestion {
    fn stands_at(&self, now: Timestamp) -> bool {
        now <= self.made_at + self.eta + SUGGESTION_GRACE
    }
}

#[derive(Default)]
pub(crate) struct Guidance {
    outlook: ArcSwap<Outlook>,
    suggestions: RwLock<FxHashMap<DriverId, Suggestion>>,
}

#[derive(Serialize, Deserialize)]
struct GuidanceDocument {
    outlook: Arc<Outlook>,
    suggestions: BTreeMap<DriverId, Suggestion>,
}

/// Carries guidance from the dispatcher to the other nodes, by way of the store. It remembers the last
/// document that passed, so that an unchanged one costs neither a write nor a parse.
#[derive(Default)]
pub struct SharedGuidance(Vec<u8>);

impl SharedGuidance {
    /// For the dispatcher, after a window.
    pub async fn publish(&mut self, city: &City, lease: u64) -> CityResult<()> {
        let document = GuidanceDocument {
            outlook: city.guidance.outlook.load_full(),
            suggestions: city.guidance.suggestions.read().clone().into_iter().collect(),
        };
        let json = serde_json::to_vec(&document).expect("guidance has text keys");
        if json != self.0 {
            city.put_document_under(lease, GUIDANCE_DOCUMENT, json.clone()).await?;
            self.0 = json;
            city.ports.push.wake(&Topic::Guidance);
        }
        Ok(())
    }

    /// For every other node. Wakes the drivers for whom something has changed.
    pub async fn follow(&mut self, city: &City) -> CityResult<()> {
        let stored = city.store().document(GUIDANCE_DOCUMENT).await?;
        let Some(json) = stored.filter(|json| *json != self.0) else { return Ok(()) };
        let GuidanceDocument { outlook, mut suggestions } = serde_json::from_slice(&json)
            .map_err(|error| StoreError::Corrupt(format!("the guidance: {error}")))?;
        self.0 = json;
        // The feed may have told of a ride since the document was written.
        suggestions.retain(|driver, _| city.roster.standing(driver).current.is_none());
        let old_outlook = city.guidance.outlook.swap(outlook.clone());
        let old = std::mem::replace(
            &mut *city.guidance.suggestions.write(),
            suggestions.clone().into_iter().collect(),
        );
        let redirected = suggestions.keys().chain(old.keys());
        let redirected = redirected.filter(|driver| suggestions.get(*driver) != old.get(*driver));
        for driver in redirected.chain(outlook.requeued_since(&old_outlook)) {
            city.ports.push.wake_here(&Topic::Driver(driver.clone()));
        }
        Ok(())
    }
}

impl Guidance {
    pub(crate) fn withdraw_suggestion(&self, driver: &DriverId) {
        self.suggestions.write().remove(driver);
    }

    pub(crate) fn forget_old_suggestions(&self, now: Timestamp) {
        self.suggestions.write().retain(|_, suggestion| suggestion.stands_at(now));
    }
}

impl City {
    pub fn queue_place(&self, driver: &DriverId) -> Option<QueuePlace> {
        self.guidance.outlook.load().queue_place(driver).cloned()
    }

    /// It is withdrawn once the driver takes a ride or goes offline.
    pub fn suggestion(&self, driver: &DriverId, now: Timestamp) -> Option<Suggestion> {
        self.guidance
            .suggestions
            .read()
            .get(driver)
            .copied()
            .filter(|suggestion| suggestion.stands_at(now))
    }

    /// Whether the city's settings have surge on, and staff have not switched it off.
    pub async fn is_surge_on(&self) -> CityResult<bool> {
        // Read from the store each time, so that the switch acts at once on every node.
        Ok(self.setup.dispatch.surge.enabled
            && self.store().document(SURGE_SWITCH_DOCUMENT).await?.as_deref() != Some(SURGE_OFF))
    }

    /// Outlives a restart. Switching on only undoes a switching off.
    pub async fn switch_surge(&self, is_on: bool) -> CityResult<()> {
        Ok(self
            .store()
            .put_document(SURGE_SWITCH_DOCUMENT, if is_on { b"on" } else { SURGE_OFF })
            .await?)
    }

    /// The cells where a quote would be surged now.
    pub async fn surge_cells(&self) -> CityResult<Vec<SurgeCell>> {
        let is_on = self.is_surge_on().await?;
        Ok(self.guidance.outlook.load().surge_cells().filter(|_| is_on).collect())
    }

    pub(crate) async fn surge_at(
        &self,
        vehicle: &VehicleClass,
        pickup: Position,
    ) -> CityResult<Surge> {
        let surge = Surge::from_multiplier(self.guidance.outlook.load().surge(vehicle, pickup));
        Ok(if surge > Surge::NONE && self.is_surge_on().await? { surge } else { Surge::NONE })
    }

    pub(crate) fn backlog_wait(
        &self,
        vehicle: &VehicleClass,
        pickup: Position,
    ) -> Option<Duration> {
        self.guidance.outlook.load().backlog_wait(vehicle, pickup)
    }

    pub(crate) fn publish_advice(
        &self,
        Advice { moves, queue_changes, outlook }: &Advice,
        now: Timestamp,
    ) {
        self.guidance.outlook.store(Arc::clone(outlook));
        let suggestions = moves.iter().map(|Move { driver, to, eta }| {
            (driver.clone(), Suggestion { to: *to, eta: *eta, made_at: now })
        });
        self.guidance.suggestions.write().extend(suggestions);
        let drivers = moves
            .iter()
            .map(|suggested| &suggested.driver)
            .chain(queue_changes.iter().map(|change| &change.driver));
        drivers.for_each(|driver| self.ports.push.wake_here(&Topic::Driver(driver.clone())));
    }
}
