//! H3 cells, which carry surge, backlogs and the record of demand.

use h3o::{CellIndex, LatLng, Resolution};
use pothik_geo::Position;
use pothik_units::VehicleClass;
use rustc_hash::FxHashMap;

/// Riders of one class of vehicle compete only with each other, so each class has its own cells.
pub(crate) type Market = (VehicleClass, CellIndex);
pub(crate) type ByMarket<T> = FxHashMap<Market, T>;

pub(crate) fn cell_at(position: Position, resolution: Resolution) -> CellIndex {
    LatLng::new(position.lat(), position.lon()).expect("a Position is finite").to_cell(resolution)
}

pub(crate) fn centre_of(cell: CellIndex) -> Position {
    let centre = LatLng::from(cell);
    Position::wrapping(centre.lat(), centre.lng())
}
