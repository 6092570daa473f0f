//! Tariffs and zones.

use pothik_rides::Tariff;
use pothik_units::{Currency, Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::schema::{Rates, Time};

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

/// A GeoJSON feature collection. Each feature has a `kind` and a `name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ZoneCollection {
    #[serde(rename = "type")]
    pub kind: String,
    pub version: u32,
    #[schema(value_type = Vec<Object>)]
    pub features: serde_json::Value,
}
