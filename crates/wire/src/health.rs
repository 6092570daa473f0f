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
    /// Its database has stopped answering.
    StoreDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DependencyHealth {
    Up,
    Down,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Readiness {
    /// Whether any city runs, and the node is not draining.
    pub ready: bool,
    pub draining: bool,
    #[schema(value_type = BTreeMap<String, CityHealth>)]
    pub cities: BTreeMap<CityId, CityHealth>,
    /// The cities whose lease this node holds.
    #[schema(value_type = Vec<String>)]
    pub dispatching: Vec<CityId>,
    /// `accounts`, and `kafka` and `redis` where they are used.
    pub dependencies: BTreeMap<String, DependencyHealth>,
}
