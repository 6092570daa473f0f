//! OpenStreetMap import, snapping and routing. Internal to Pothik: no stable API.
//!
//! A [`RoadMap`] is a city's topology, built once and cached. A [`Router`] is that map with one
//! vehicle class's travel times. [`Roads`] holds a city's current routers and swaps them while
//! queries run.

mod cache;
pub mod cache_file;
mod components;
mod driven;
mod edge;
mod ends;
mod hierarchy;
mod import;
mod lists;
mod map;
mod metric;
mod network;
#[cfg(test)]
mod oracle;
pub mod osm;
mod road_point;
mod roads;
mod route;
mod router;
mod rules;
mod shape_index;
mod snap;
mod table;
#[cfg(feature = "test-maps")]
pub mod test_maps;
mod weight;

pub use driven::Stretch;
pub use edge::{Edge, EdgeId, ShapePoint};
pub use import::{Dropped, ImportError, ImportProgress, ImportReport, ImportStage, MapFault};
pub use map::{MapId, RoadMap};
pub use metric::EdgeTimes;
pub use network::RoadClass;
pub use road_point::RoadPoint;
pub use roads::{Roads, StaleRouter};
pub use route::{Leg, Route, RoutePoint, RouteSpan};
pub use router::{Arrival, Departure, Router};
pub use rules::{DriveOn, ImportOptions, TravelMode, VehicleProfile};
pub use shape_index::NearEdge;
pub use snap::{Bearing, SnapFilter};
