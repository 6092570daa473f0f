//! Positions, distances, geohashes, areas and the spatial index. Internal to Pothik: no stable API.

mod area;
mod bounding_box;
mod features;
mod geohash;
mod grid;
mod index;
mod position;
mod quadtree;
mod search;

pub use area::Area;
pub use bounding_box::{BoundingBox, InvalidBoundingBox};
pub use features::{Feature, InvalidGeoJson};
pub use geohash::{Geohash, InvalidGeohash};
pub use index::{EntryMut, Neighbour, SpatialIndex};
pub use position::{EARTH_RADIUS_M, Heading, InvalidPosition, METRES_PER_DEGREE, Position};
