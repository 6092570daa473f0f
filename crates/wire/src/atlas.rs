use pothik_units::CityId;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PlaceQuery {
    /// What has been typed so far. Without it, the answer is what is at `lat` and `lon`.
    pub q: Option<String>,
    /// With `lon`, it puts near places first.
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    /// The most places to list: 8 by default, and at most 50.
    pub limit: Option<usize>,
    /// Any of the token's cities, if left out.
    #[param(value_type = Option<String>)]
    pub city: Option<CityId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PlaceList {
    /// Best first.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub name: String,
    /// Where it is, such as its street and district. It may be empty.
    pub detail: String,
    pub kind: PlaceKind,
    pub lat: f64,
    pub lon: f64,
    #[schema(value_type = String)]
    pub city: CityId,
    /// In a straight line from the request's `lat` and `lon`. Null without them.
    pub distance_m: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlaceKind {
    Address,
    Street,
    Junction,
    Place,
    /// A town or a district.
    Area,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StyleQuery {
    #[serde(default)]
    #[param(inline, required = false)]
    pub theme: MapTheme,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MapTheme {
    #[default]
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TileQuery {
    /// As in the style's URL for tiles. While it names the map in use, the tile may be cached for good.
    pub edition: Option<String>,
}
