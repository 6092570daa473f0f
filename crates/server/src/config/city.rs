//! A `[cities.<id>]` table, and the files that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use pothik_city::CitySetup;
use pothik_dispatch::{DispatchSettings, ZoneKind, Zones};
use pothik_fleet::{FleetSettings, InvalidSetting};
use pothik_geo::{Area, BoundingBox};
use pothik_rides::{PaymentSettings, RideSettings, Tariff};
use pothik_roads::{DriveOn, ImportOptions, RoadMap, Roads, TravelMode, VehicleProfile};
use pothik_traffic::TrafficSettings;
use pothik_units::{CityId, Currency, VehicleClass};
use pothik_wire::Business;
use serde::{Deserialize, Deserializer};

use super::pages::is_locale;
use super::{ConfigError, StoreUrl, read_text};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CitySettings {
    /// OpenStreetMap, as PBF, XML or gzipped XML.
    pub map: PathBuf,
    pub currency: Currency,
    #[serde(deserialize_with = "time_zone")]
    pub timezone: TimeZone,
    /// A BCP 47 tag, for the form of money and times on the pages.
    pub locale: Option<String>,
    /// A PostgreSQL database of its own.
    pub store_url: Option<StoreUrl>,
    /// Where pickups may be. With neither this nor `area`, wherever the map has roads.
    pub bbox: Option<BoundingBox>,
    /// The same as GeoJSON polygons.
    pub area: Option<PathBuf>,
    /// How much map is kept around the area, for drop-offs.
    #[serde(default = "default_margin_m")]
    pub map_margin_m: f64,
    /// The mean speed of a typical trip. Without it, roads have their free-flowing speeds.
    pub speed_kmh: Option<f64>,
    #[serde(default)]
    pub drive_on: DriveOn,
    #[serde(default)]
    pub taxi_lanes: bool,
    #[serde(default)]
    pub bus_lanes: bool,
    #[serde(default)]
    pub zones: Vec<ZoneFile>,
    /// A vehicle class exists when it has a tariff.
    pub tariffs: BTreeMap<VehicleClass, Tariff>,
    #[serde(default)]
    pub vehicles: BTreeMap<VehicleClass, VehicleSettings>,
    #[serde(default)]
    pub rides: RideSettings,
    #[serde(default)]
    pub payments: PaymentSettings,
    /// Named on receipts and statements.
    pub firm: Option<Business>,
    #[serde(default)]
    pub positions: FleetSettings,
    #[serde(default)]
    pub dispatch: DispatchSettings,
    #[serde(default)]
    pub traffic: TrafficSettings,
}

/// How a class differs from what its name suggests.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VehicleSettings {
    pub seats: Option<u8>,
    pub drives_as: Option<TravelMode>,
    pub top_speed_kmh: Option<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { file = \"zones.geojson\" }")]
pub struct ZoneFile {
    pub file: PathBuf,
    /// For features that have no `kind` property.
    pub kind: Option<ZoneKind>,
}

fn default_margin_m() -> f64 {
    10_000.0
}

pub fn read_time_zone(name: &str) -> Result<TimeZone, String> {
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| format!("{name:?} is not an IANA time zone such as Asia/Dhaka"))
}

fn time_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimeZone, D::Error> {
    read_time_zone(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

impl CitySettings {
    /// For passengers, in a vehicle whose registration does not say.
    pub fn seats(&self, class: &VehicleClass) -> u8 {
        let usual = match class.as_str() {
            "bike" => 1,
            "cng" => 3,
            _ => 4,
        };
        self.vehicles.get(class).and_then(|vehicle| vehicle.seats).unwrap_or(usual)
    }

    pub fn read_area(&self) -> Result<Option<Area>, ConfigError> {
        let Some(file) = &self.area else { return Ok(self.bbox.map(Area::from)) };
        Area::from_geojson(&read_text(file)?)
            .map(Some)
            .map_err(|error| ConfigError::in_file(file, error))
    }

    pub fn read_zones(&self) -> Result<Zones, ConfigError> {
        let mut zones = Zones::default();
        for ZoneFile { file, kind } in &self.zones {
            zones
                .add_geojson(&read_text(file)?, *kind)
                .map_err(|error| ConfigError::in_file(file, error))?;
        }
        Ok(zones)
    }

    pub fn import_options(&self) -> Result<ImportOptions, ConfigError> {
        let profile = |class: &VehicleClass| {
            let usual = VehicleProfile::usual_for(class);
            let own = self.vehicles.get(class).copied().unwrap_or_default();
            VehicleProfile {
                drives_as: own.drives_as.unwrap_or(usual.drives_as),
                top_speed_kmh: own.top_speed_kmh.or(usual.top_speed_kmh),
            }
        };
        Ok(ImportOptions {
            bounds: self.read_area()?.map(|area| area.bounds().grown_m(self.map_margin_m)),
            drive_on: self.drive_on,
            taxi_lanes: self.taxi_lanes,
            bus_lanes: self.bus_lanes,
            vehicles: self.tariffs.keys().map(|class| (class.clone(), profile(class))).collect(),
        })
    }

    /// Imports the map unless `cache` already holds it. When the map file has since broken or gone,
    /// the cache stands in.
    pub fn open_roads(&self, cache: &Path) -> Result<Roads, ConfigError> {
        let options = self.import_options()?;
        let map = RoadMap::import_cached(&self.map, &options, cache, |_| ()).or_else(|error| {
            let last = RoadMap::open_cache(cache, &options);
            last.inspect(|_| tracing::warn!("{error}; using the map as it was last imported"))
                .map_err(|_| ConfigError::in_file(&error.file, error.fault))
        })?;
        let roads = Roads::new(map);
        if let Some(speed_kmh) = self.speed_kmh {
            roads.scale_to_typical_speed(speed_kmh);
        }
        Ok(roads)
    }

    pub fn setup(
        &self,
        id: CityId,
        roads: Arc<Roads>,
        seed: u64,
    ) -> Result<CitySetup, ConfigError> {
        Ok(CitySetup {
            id,
            currency: self.currency,
            time_zone: self.timezone.clone(),
            tariffs: self.tariffs.clone(),
            rides: self.rides.clone(),
            payments: self.payments.clone(),
            positions: self.positions.clone(),
            dispatch: self.dispatch.clone(),
            traffic: self.traffic,
            area: self.read_area()?,
            zones: Arc::new(self.read_zones()?),
            roads,
            seed,
        })
    }

    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let zones = self.zones.iter_mut().map(|zone| &mut zone.file);
        [&mut self.map].into_iter().chain(&mut self.area).chain(zones)
    }

    /// The error starts with the key.
    pub(super) fn validate(&self) -> Result<(), String> {
        let named =
            |table: &str, InvalidSetting { key, problem }| format!("{table}{key} {problem}");
        if let Some(locale) = self.locale.as_deref().filter(|locale| !is_locale(locale)) {
            return Err(format!("locale is {locale:?}: write it as \"bn-BD\" or \"pt-BR\""));
        }
        if self.bbox.is_some() && self.area.is_some() {
            return Err("bbox and area are both set: keep one".into());
        }
        InvalidSetting::check("map_margin_m", self.map_margin_m, 0.0..=500_000.0)
            .and(InvalidSetting::check("speed_kmh", self.speed_kmh.unwrap_or(1.0), 1.0..=200.0))
            .map_err(|error| named("", error))?;
        if self.tariffs.is_empty() {
            return Err("tariffs is empty: give one for each vehicle class".into());
        }
        for (class, tariff) in &self.tariffs {
            tariff.validate(self.currency).map_err(|error| format!("tariffs.{class}.{error}"))?;
        }
        for (class, vehicle) in &self.vehicles {
            if !self.tariffs.contains_key(class) {
                return Err(format!("vehicles.{class} has no tariff: add tariffs.{class}"));
            }
            InvalidSetting::check("seats", vehicle.seats.unwrap_or(1), 1..=u8::MAX)
                .and(InvalidSetting::check(
                    "top_speed_kmh",
                    vehicle.top_speed_kmh.unwrap_or(1.0),
                    1.0..=300.0,
                ))
                .map_err(|error| named(&format!("vehicles.{class}."), error))?;
        }
        self.rides.validate().map_err(|problem| format!("rides.{problem}"))?;
        self.payments.validate().map_err(|problem| format!("payments.{problem}"))?;
        self.traffic.validate().map_err(|problem| format!("traffic.{problem}"))?;
        self.positions.validate().map_err(|error| named("positions.", error))?;
        self.dispatch.validate().map_err(|error| named("dispatch.", error))
    }
}
