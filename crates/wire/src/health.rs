use std::collections::BTreeMap;

use pothik_units::CityId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CityHealth {
    Starting,
    Running,
    /// Its map or database did not open. The log says why.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Readiness {
    /// Whether any city runs.
    pub ready: bool,
    #[schema(value_type = BTreeMap<String, CityHealth>)]
    pub cities: BTreeMap<CityId, CityHealth>,
}
