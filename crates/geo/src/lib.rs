//! Positions, distances, geohashes, areas and the spatial index. Internal to Pothik: no stable API.

mod bounding_box;
mod position;

pub use bounding_box::{BoundingBox, InvalidBoundingBox};
pub use position::{EARTH_RADIUS_M, Heading, InvalidPosition, METRES_PER_DEGREE, Position};
