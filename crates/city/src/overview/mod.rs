//! What a dispatch desk sees of the whole city.

mod board;
mod live_map;
mod service;

pub use board::{Board, Column};
pub use live_map::{CarCluster, CarsInView, LiveCar, LiveMap};
pub use service::ServiceLevel;
