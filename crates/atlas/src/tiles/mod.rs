//! Mapbox vector tiles, drawn when they are first asked for.

mod cache;
mod clip;
mod drawing;
mod labels;
mod mvt;
mod sea;

use std::io::{Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parking_lot::Mutex;

use self::cache::TileCache;
pub(crate) use self::drawing::Drawing;
use self::drawing::Shape;
use self::mvt::{EXTENT, TileWriter};
use crate::plane::{Frame, FrameIndex, WORLD_UNITS};

/// Clients enlarge this zoom's tiles for closer views.
pub const MAX_ZOOM: u8 = 16;
/// How wide a tile is shown at its own zoom.
const TILE_PIXELS: f64 = 512.0;
const CACHE_BYTES: usize = 32 << 20;

/// A pixel's width on the plane.
fn pixel_units(zoom: u8) -> f64 {
    WORLD_UNITS / TILE_PIXELS / f64::from(1_u32 << zoom)
}

/// The first zoom at which so many units span so many pixels.
fn zoom_to_show(units: f64, pixels: f64) -> u8 {
    (0..MAX_ZOOM).find(|&zoom| units >= pixels * pixel_units(zoom)).unwrap_or(MAX_ZOOM)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileId {
    zoom: u8,
    x: u32,
    y: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no such tile: z is 0 to {MAX_ZOOM}, and x and y are below 2 to the power of z")]
pub struct NoSuchTile;

impl TileId {
    pub fn new(zoom: u8, x: u32, y: u32) -> Result<Self, NoSuchTile> {
        (zoom <= MAX_ZOOM && x.max(y) < 1 << zoom).then_some(Self { zoom, x, y }).ok_or(NoSuchTile)
    }

    fn frame(self) -> Frame {
        let side = TILE_PIXELS * pixel_units(self.zoom);
        let (west, north) = (f64::from(self.x) * side, f64::from(self.y) * side);
        Frame { west, north, east: west + side, south: north + side }
    }
}

/// Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile(Arc<[u8]>);

impl Tile {
    fn pack(protobuf: &[u8]) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let packed = encoder.write_all(protobuf).and_then(|()| encoder.finish());
        Self(packed.expect("memory takes every write").into())
    }

    pub fn gzipped(&self) -> &[u8] {
        &self.0
    }

    pub fn unpacked(&self) -> Vec<u8> {
        let mut protobuf = Vec::new();
        GzDecoder::new(self.gzipped()).read_to_end(&mut protobuf).expect("it was packed here");
        protobuf
    }
}

pub(crate) struct Tiles {
    drawing: Drawing,
    /// For each zoom, the shapes that first appear at it, so that a wide tile never visits small things.
    by_zoom: Vec<(Vec<u32>, FrameIndex)>,
    cache: Mutex<TileCache>,
}

impl Tiles {
    pub(crate) fn new(drawing: Drawing) -> Self {
        let mut numbers = vec![Vec::new(); usize::from(MAX_ZOOM) + 1];
        for (number, shape) in (0..).zip(&drawing.shapes) {
            numbers[usize::from(shape.min_zoom)].push(number);
        }
        let indexed = |numbers: Vec<u32>| {
            let frames = numbers.iter().map(|&number| drawing.shapes[number as usize].frame());
            let index = FrameIndex::new(frames);
            (numbers, index)
        };
        let by_zoom = numbers.into_iter().map(indexed).collect();
        Self { drawing, by_zoom, cache: Mutex::new(TileCache::new(CACHE_BYTES)) }
    }

    pub(crate) fn drawing(&self) -> &Drawing {
        &self.drawing
    }

    pub(crate) fn drawn(&self, id: TileId) -> Option<Tile> {
        self.cache.lock().get(id)
    }

    pub(crate) fn get(&self, id: TileId) -> Option<Tile> {
        self.drawn(id).or_else(|| {
            let tile = Tile::pack(&draw(id, self.shapes_near(id))?);
            self.cache.lock().insert(id, tile.clone());
            Some(tile)
        })
    }

    /// In drawing order.
    fn shapes_near(&self, id: TileId) -> impl Iterator<Item = &Shape> {
        let frame = id.frame();
        let reach = frame.grown(frame.longer_side() * clip::MARGIN / EXTENT);
        let levels = self.by_zoom[..=usize::from(id.zoom)].iter();
        let mut near: Vec<_> = levels
            .flat_map(|(numbers, index)| index.touching(reach).into_iter().map(|at| numbers[at]))
            .collect();
        near.sort_unstable();
        near.into_iter().map(|number| &self.drawing.shapes[number as usize])
    }
}

fn draw<'a>(id: TileId, shapes: impl Iterator<Item = &'a Shape>) -> Option<Vec<u8>> {
    let mut writer = TileWriter::default();
    for shape in shapes {
        writer.add(
            shape.look.layer(),
            shape.look.properties(id.zoom),
            shape.look.form(),
            &clip::to_tile(shape, id),
        );
    }
    writer.finish()
}
