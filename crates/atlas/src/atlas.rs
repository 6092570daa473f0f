use std::hash::BuildHasher;
use std::path::Path;
use std::{fmt, io};

use pothik_geo::{BoundingBox, Position};
use pothik_roads::osm::Source;
use pothik_roads::{MapFault, cache_file};
use serde::{Deserialize, Serialize};

use crate::extract;
use crate::search::{Found, Gazetteer, Query, Search};
use crate::tiles::{Drawing, Tile, TileId, Tiles};

/// Raise the number whenever the same file would give another cache or other tiles.
const HEADER: &[u8] = concat!("pothik atlas 1 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// Names an atlas, in its cache and in browsers'. Nodes with the same map and program agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition(u64);

impl Edition {
    /// `map_id` must change whenever the file or the bounds do.
    pub fn of(map_id: impl std::hash::Hash) -> Self {
        Self(rustc_hash::FxBuildHasher.hash_one((HEADER, map_id)))
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

pub struct Atlas {
    edition: Edition,
    tiles: Tiles,
    search: Search,
}

impl Atlas {
    /// Takes what reaches into `bounds`, or the whole file.
    pub fn import(
        source: Source<'_>,
        bounds: Option<BoundingBox>,
        edition: Edition,
    ) -> Result<Self, MapFault> {
        // A pool of its own keeps the reader off the threads that weigh roads for running rides.
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        one_core.map_err(io::Error::other)?.install(|| {
            let features = extract::read(source, bounds)?;
            let gazetteer = Gazetteer::new(&features);
            Ok(Self::assemble(edition, Drawing::new(features), gazetteer))
        })
    }

    /// `None` unless the file is a whole cache of this edition.
    pub fn open_cache(path: &Path, edition: Edition) -> Option<Self> {
        let cached = cache_file::read(path, HEADER, |cached: &Edition| *cached == edition);
        let (_, (drawing, gazetteer)) = cached.ok()??;
        Some(Self::assemble(edition, drawing, gazetteer))
    }

    pub fn write_cache(&self, path: &Path) -> io::Result<()> {
        let content = (self.tiles.drawing(), self.search.gazetteer());
        cache_file::write(path, HEADER, &self.edition, &content)
    }

    fn assemble(edition: Edition, drawing: Drawing, gazetteer: Gazetteer) -> Self {
        Self { edition, tiles: Tiles::new(drawing), search: Search::new(gazetteer) }
    }

    pub fn edition(&self) -> Edition {
        self.edition
    }

    /// Draws the tile unless it is in memory. `None` where the map shows nothing.
    pub fn tile(&self, id: TileId) -> Option<Tile> {
        self.tiles.get(id)
    }

    /// Only if it is in memory, so it is quick.
    pub fn drawn_tile(&self, id: TileId) -> Option<Tile> {
        self.tiles.drawn(id)
    }

    /// Best first. Of equal matches, that is the one nearest to `near`.
    pub fn search(&self, query: &Query, near: Option<Position>, limit: usize) -> Vec<Found> {
        self.search.find(query, near, limit)
    }

    /// What a person would call the spot, best first.
    pub fn places_at(&self, position: Position, limit: usize) -> Vec<Found> {
        self.search.places_at(position, limit)
    }
}
