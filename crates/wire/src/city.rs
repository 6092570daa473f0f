use std::collections::BTreeMap;

use pothik_geo::{BoundingBox, Position};
use pothik_units::{CityId, Currency, VehicleClass};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::LatLon;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CityList {
    pub cities: Vec<City>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct City {
    #[schema(value_type = String)]
    pub id: CityId,
    #[schema(value_type = String)]
    pub currency: Currency,
    /// How many digits of an amount are minor units: 2 for USD, 0 for JPY.
    pub currency_decimals: u32,
    pub timezone: String,
    #[schema(value_type = Vec<String>)]
    pub vehicles: Vec<VehicleClass>,
    /// West, south, east and north of where pickups may be. Null while the city is not running.
    #[schema(value_type = Option<Vec<f64>>)]
    pub bbox: Option<BoundingBox>,
}

/// What a page needs before anybody signs in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Site {
    pub name: String,
    /// Whether riders can pay by card.
    pub cards: bool,
    /// Whether riders and drivers can ring each other.
    pub calls: bool,
    pub cities: Vec<SiteCity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SiteCity {
    #[serde(flatten)]
    pub city: City,
    /// A BCP 47 tag, for the form of money and times. Null leaves it to the page.
    pub locale: Option<String>,
    /// The URL of a MapLibre style, which may be a path on this server.
    pub light_style: String,
    pub dark_style: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CityMap {
    /// Changes when the map is replaced.
    pub id: String,
    pub road_km: f64,
    pub ways: usize,
    pub junctions: usize,
    pub turn_restrictions: usize,
    /// What the import dropped, in words for people, and how many of each.
    pub left_out: BTreeMap<String, usize>,
    pub reloading: bool,
    /// Why the last reload to finish kept the old map. Null if it did not.
    pub reload_error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SurgeMap {
    /// Whether quotes carry surge: it is configured, and not switched off.
    pub enabled: bool,
    /// Those above 1.
    pub cells: Vec<SurgeCell>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SurgeCell {
    /// An H3 index, in hexadecimal.
    pub cell: String,
    #[schema(value_type = LatLon)]
    pub centre: Position,
    /// Its corners, anticlockwise. The first is not repeated.
    #[schema(value_type = Vec<LatLon>)]
    pub boundary: Vec<Position>,
    #[schema(value_type = String)]
    pub vehicle: VehicleClass,
    pub multiplier: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SurgeSwitch {
    pub enabled: bool,
}
