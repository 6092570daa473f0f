//! The operator's areas: where pickups are allowed, where drivers queue, and where fares differ.

use pothik_geo::{Area, Feature, InvalidGeoJson, Position};
use pothik_units::{InvalidName, ZoneId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum ZoneKind {
    /// Once there is one, every pickup must lie in one.
    ServiceArea,
    NoPickup,
    /// Its pickups go to the drivers who have waited longest.
    Queue,
    /// Where the drivers of the queue of the same name wait, if not in the queue's own area.
    WaitingArea,
    /// Only for tariffs to name.
    Fare,
}

/// Features are numbered from 1, in the file's order.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidZones {
    #[error(transparent)]
    GeoJson(#[from] InvalidGeoJson),
    #[error("feature {0} is not a polygon: draw the zone's outline")]
    NoArea(usize),
    #[error(
        "feature {0} has no `kind` property: set it to service_area, no_pickup, queue, waiting_area or fare"
    )]
    NoKind(usize),
    #[error(
        "feature {0} has the kind {1:?}: use service_area, no_pickup, queue, waiting_area or fare"
    )]
    UnknownKind(usize, String),
    #[error("feature {0} is part of a queue or a fare zone, so it needs a `name` property")]
    NoName(usize),
    #[error("feature {0}: {1}")]
    Name(usize, InvalidName),
    #[error("the waiting area \"{0}\" has no queue of that name, in this file or an earlier one")]
    NoQueue(ZoneId),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PickupRefusal {
    #[error("the pickup is outside the service area")]
    OutsideServiceArea,
    #[error("pickups are not allowed in {}", .0.as_ref().map_or("this area", ZoneId::as_str))]
    NoPickupZone(Option<ZoneId>),
}

#[derive(Clone, Debug, PartialEq)]
struct Zone {
    /// Features that share a kind and a name are one zone.
    name: Option<ZoneId>,
    kind: ZoneKind,
    area: Area,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zones {
    zones: Vec<Zone>,
}

/// A property's text or number, whatever the letter case of its key: shapefiles shout.
fn property(feature: &Feature, key: &str) -> Option<String> {
    let named = feature.properties.iter().filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    named.into_iter().find_map(|(_, value)| match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

impl Zone {
    fn read(
        number: usize,
        feature: Feature,
        default_kind: Option<ZoneKind>,
    ) -> Result<Self, InvalidZones> {
        let kind = match property(&feature, "kind") {
            Some(text) => text
                .replace([' ', '-'], "_")
                .parse()
                .map_err(|_| InvalidZones::UnknownKind(number, text))?,
            None => default_kind.ok_or(InvalidZones::NoKind(number))?,
        };
        let name = ["name", "zone", "id"].iter().find_map(|key| property(&feature, key));
        let name = name.or(feature.id).map(|name| ZoneId::new(&name));
        let name = name.transpose().map_err(|error| InvalidZones::Name(number, error))?;
        if name.is_none()
            && matches!(kind, ZoneKind::Queue | ZoneKind::WaitingArea | ZoneKind::Fare)
        {
            return Err(InvalidZones::NoName(number));
        }
        Ok(Self { name, kind, area: feature.area.ok_or(InvalidZones::NoArea(number))? })
    }
}

impl Zones {
    /// A feature collection, which may be empty.
    pub fn from_geojson(text: &str) -> Result<Self, InvalidZones> {
        let mut zones = Self::default();
        zones.add_geojson(text, None).map(|()| zones)
    }

    /// Adds all of a file's features, or none. `default_kind` is for those without a `kind` property.
    pub fn add_geojson(
        &mut self,
        text: &str,
        default_kind: Option<ZoneKind>,
    ) -> Result<(), InvalidZones> {
        let mut all = self.clone();
        for (number, feature) in (1..).zip(Feature::all_from_geojson(text)?) {
            all.zones.push(Zone::read(number, feature, default_kind)?);
        }
        let has_queue = |name| all.named(ZoneKind::Queue).any(|(queue, _)| queue == name);
        if let Some((name, _)) =
            all.named(ZoneKind::WaitingArea).find(|(name, _)| !has_queue(*name))
        {
            return Err(InvalidZones::NoQueue(name.clone()));
        }
        *self = all;
        Ok(())
    }

    /// A feature collection that reads back as the same zones.
    pub fn to_geojson(&self) -> Value {
        let point = |position: &Position| [position.lon(), position.lat()];
        let feature = |Zone { name, kind, area }: &Zone| {
            let polygons: Vec<Vec<Vec<_>>> = area
                .polygons()
                .map(|rings| rings.iter().map(|ring| ring.iter().map(point).collect()).collect())
                .collect();
            let geometry = json!({"type": "MultiPolygon", "coordinates": polygons});
            json!({"type": "Feature", "properties": {"name": name, "kind": kind}, "geometry": geometry})
        };
        json!({"type": "FeatureCollection", "features": self.zones.iter().map(feature).collect::<Value>()})
    }

    pub fn has(&self, name: &ZoneId) -> bool {
        self.zones.iter().any(|zone| zone.name.as_ref() == Some(name))
    }

    /// The named zones, of any kind, that hold a point. A queue's waiting area is not the queue.
    pub fn around(&self, position: Position) -> Vec<ZoneId> {
        let holds =
            |zone: &&Zone| zone.kind != ZoneKind::WaitingArea && zone.area.contains(position);
        self.zones.iter().filter(holds).filter_map(|zone| zone.name.clone()).collect()
    }

    pub fn check_pickup(&self, pickup: Position) -> Result<(), PickupRefusal> {
        let mut service_areas = self.of_kind(ZoneKind::ServiceArea).peekable();
        if service_areas.peek().is_some() && !service_areas.any(|zone| zone.area.contains(pickup)) {
            return Err(PickupRefusal::OutsideServiceArea);
        }
        match self.of_kind(ZoneKind::NoPickup).find(|zone| zone.area.contains(pickup)) {
            Some(zone) => Err(PickupRefusal::NoPickupZone(zone.name.clone())),
            None => Ok(()),
        }
    }

    /// The queue that serves a pickup: where queues overlap, the first in the files.
    pub fn queue_at(&self, pickup: Position) -> Option<&ZoneId> {
        self.named(ZoneKind::Queue).find(|(_, area)| area.contains(pickup)).map(|(name, _)| name)
    }

    /// Where each queue's drivers wait. A queue may have several such areas.
    pub(crate) fn waiting_areas(&self) -> impl Iterator<Item = (&ZoneId, &Area)> {
        let waits_elsewhere =
            |queue| self.named(ZoneKind::WaitingArea).any(|(name, _)| name == queue);
        let in_place =
            self.named(ZoneKind::Queue).filter(move |(queue, _)| !waits_elsewhere(*queue));
        self.named(ZoneKind::WaitingArea).chain(in_place)
    }

    fn of_kind(&self, kind: ZoneKind) -> impl Iterator<Item = &Zone> {
        self.zones.iter().filter(move |zone| zone.kind == kind)
    }

    fn named(&self, kind: ZoneKind) -> impl Iterator<Item = (&ZoneId, &Area)> {
        self.of_kind(kind).filter_map(|zone| Some((zone.name.as_ref()?, &zone.area)))
    }
}
