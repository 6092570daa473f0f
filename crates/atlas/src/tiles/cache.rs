//! The tiles that were last used, up to a number of bytes.

use hashlink::LruCache;

use super::{Tile, TileId};

/// What a tile takes beyond its bytes.
const OVERHEAD_BYTES: usize = 128;

pub(super) struct TileCache {
    tiles: LruCache<TileId, Tile>,
    bytes: usize,
    max_bytes: usize,
}

fn weight(tile: &Tile) -> usize {
    tile.gzipped().len() + OVERHEAD_BYTES
}

impl TileCache {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { tiles: LruCache::new_unbounded(), bytes: 0, max_bytes }
    }

    pub(super) fn get(&mut self, id: TileId) -> Option<Tile> {
        self.tiles.get(&id).cloned()
    }

    pub(super) fn insert(&mut self, id: TileId, tile: Tile) {
        self.bytes += weight(&tile);
        self.bytes -= self.tiles.insert(id, tile).as_ref().map_or(0, weight);
        while self.bytes > self.max_bytes
            && let Some((_, oldest)) = self.tiles.remove_lru()
        {
            self.bytes -= weight(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tile_that_has_gone_longest_unused_makes_room() {
        let (id, tile) = (|x| TileId::new(4, x, 0).unwrap(), Tile::pack(b"tile"));
        let mut cache = TileCache::new(3 * weight(&tile));
        for x in [0, 1, 2, 2] {
            cache.insert(id(x), tile.clone());
        }
        cache.get(id(0));
        cache.insert(id(3), tile);
        assert_eq!([0, 1, 2, 3].map(|x| cache.get(id(x)).is_some()), [true, false, true, true]);
    }
}
