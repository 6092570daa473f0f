//! Map tiles and address search. Internal to Pothik: no stable API.
//!
//! An [`Atlas`] is what people see of a city's map file, as against what cars drive on. It is built
//! once, cached, and never changed.

mod atlas;
mod chains;
mod extract;
mod plane;
mod search;
mod style;
mod tiles;

pub use atlas::{Atlas, Edition};
pub use search::{Found, PlaceKind, Query, QueryTooLong};
pub use style::{Theme, style};
pub use tiles::{MAX_ZOOM, NoSuchTile, Tile, TileId};
