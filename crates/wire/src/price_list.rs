//! Tariffs and zones.

use pothik_dispatch::ZoneKind;
use pothik_rides::Tariff;
use pothik_units::{Currency, Timestamp, VehicleClass, ZoneId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{Purpose, Rates, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TariffEdition {
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub version: u32,
    #[schema(value_type = String)]
    pub currency: Currency,
    #[schema(value_type = Time)]
    pub since: Timestamp,
    /// `config`, or the admin.
    pub author: String,
    #[schema(value_type = Rates)]
    pub tariff: Tariff,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TariffList {
    pub tariffs: Vec<TariffEdition>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct VersionQuery {
    /// As last read. The change is refused if there has been another since.
    pub version: Option<u32>,
}

/// A GeoJSON feature collection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ZoneCollection {
    #[serde(flatten)]
    pub zones: Zones,
    pub version: u32,
}

/// A GeoJSON feature collection. Other forms that GIS programs write are read too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type")]
pub enum Zones {
    FeatureCollection { features: Vec<Zone> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type")]
pub enum Zone {
    Feature { properties: ZoneProperties, geometry: ZoneGeometry },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ZoneProperties {
    #[schema(value_type = Purpose)]
    pub kind: ZoneKind,
    /// Features that share a kind and a name are one zone.
    #[schema(value_type = Option<String>, required)]
    pub name: Option<ZoneId>,
}

/// Rings of `[lon, lat]`. The server answers with a `MultiPolygon`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type")]
pub enum ZoneGeometry {
    Polygon { coordinates: Vec<Vec<Vec<f64>>> },
    MultiPolygon { coordinates: Vec<Vec<Vec<Vec<f64>>>> },
}
