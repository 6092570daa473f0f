//! What OpenStreetMap's tags mean for each kind of vehicle.

mod access;
mod node;
mod options;
mod restriction;
mod speed;
mod turn_cost;
mod way;

pub(crate) use access::{Access, Vehicle};
pub(crate) use node::NodeRules;
pub use options::{DriveOn, ImportOptions, TravelMode, VehicleProfile};
pub(crate) use restriction::{Restriction, Via};
pub(crate) use turn_cost::{TURN_ROUND_S, turn_cost_s};
pub(crate) use way::{Pace, WayRules};

/// Which way a tag such as `maxspeed:forward` looks along its way.
const DIRECTIONS: [&str; 2] = ["forward", "backward"];
