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

/// Anticlockwise, without repeating the first.
pub(crate) fn corners_of(cell: CellIndex) -> Vec<Position> {
    cell.boundary().iter().map(|corner| Position::wrapping(corner.lat(), corner.lng())).collect()
}

/// For `#[serde(with)]`: a table as rows in a fixed order, so that equal tables give equal bytes.
pub(crate) mod rows {
    use h3o::CellIndex;
    use pothik_units::VehicleClass;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::ByMarket;

    pub(crate) fn serialize<T: Serialize, S: Serializer>(
        table: &ByMarket<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let mut rows: Vec<_> =
            table.iter().map(|((class, cell), value)| (class, u64::from(*cell), value)).collect();
        rows.sort_by_key(|&(class, cell, _)| (class, cell));
        rows.serialize(serializer)
    }

    pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<ByMarket<T>, D::Error> {
        let rows = Vec::<(VehicleClass, u64, T)>::deserialize(deserializer)?.into_iter();
        rows.map(|(class, cell, value)| {
            Ok(((class, CellIndex::try_from(cell).map_err(D::Error::custom)?), value))
        })
        .collect()
    }
}
