//! Cuts a shape to a tile, and simplifies it to what the tile's zoom can show.

use geo::{Coord, LineString, Simplify};

use super::drawing::Shape;
use super::mvt::{EXTENT, Form};
use super::{MAX_ZOOM, TILE_PIXELS, TileId};
use crate::plane::{Point, signed_area};

/// How far shapes run past a tile's edge, in its units, so that wide lines meet without a seam.
pub(super) const MARGIN: f64 = 128.0;
const TOLERANCE_PIXELS: f64 = 0.4;

/// In the tile's units. Empty when nothing is left.
pub(super) fn to_tile(shape: &Shape, id: TileId) -> Vec<Vec<Point>> {
    let frame = id.frame();
    let scale = EXTENT / frame.longer_side();
    let in_tile = |point: &Point| Coord {
        x: (f64::from(point.x) - frame.west) * scale,
        y: (f64::from(point.y) - frame.north) * scale,
    };
    // The last zoom is enlarged, so it keeps all that its units can hold.
    let tolerance = if id.zoom == MAX_ZOOM { 0.5 } else { TOLERANCE_PIXELS * EXTENT / TILE_PIXELS };
    let parts = shape.parts.iter().map(|part| part.iter().map(in_tile).collect::<Vec<_>>());
    match shape.look.form() {
        Form::Point => {
            let is_inside = |at: &Coord| [at.x, at.y].iter().all(|it| (0.0..EXTENT).contains(it));
            let point = |at: Coord| vec![Point::rounded(at.x.floor(), at.y.floor())];
            parts.flatten().filter(is_inside).map(point).collect()
        }
        Form::Line => {
            let cut = |lines: Vec<_>, edge: &Edge| {
                lines.into_iter().flat_map(|line| edge.cut(line)).collect()
            };
            let lines = EDGES.iter().fold(parts.collect(), cut).into_iter();
            lines.map(|line| simplified(line, tolerance)).filter(|line| line.len() > 1).collect()
        }
        Form::Polygon => {
            let mut rings = Vec::new();
            for (number, ring) in parts.enumerate() {
                let ring = simplified(
                    EDGES.iter().fold(ring, |ring, edge| edge.cut_ring(ring)),
                    tolerance,
                );
                // Clients tell holes by their winding, which rounding can turn round in a sliver.
                let is_outline = number == 0;
                if signed_area(&ring) * if is_outline { 1.0 } else { -1.0 } > 0.0 {
                    rings.push(ring);
                } else if is_outline {
                    break;
                }
            }
            rings
        }
    }
}

fn simplified(line: Vec<Coord>, tolerance: f64) -> Vec<Point> {
    let line = LineString(line).simplify(tolerance);
    let mut points: Vec<_> = line.coords().map(|at| Point::rounded(at.x, at.y)).collect();
    points.dedup();
    points
}

/// One side of a tile with its margin, as how far within it a point is.
struct Edge(fn(Coord) -> f64);

const EDGES: [Edge; 4] = [
    Edge(|at| at.x + MARGIN),
    Edge(|at| at.y + MARGIN),
    Edge(|at| EXTENT + MARGIN - at.x),
    Edge(|at| EXTENT + MARGIN - at.y),
];

impl Edge {
    /// The runs of the line that are within the edge.
    fn cut(&self, line: Vec<Coord>) -> Vec<Vec<Coord>> {
        let depth = self.0;
        if line.iter().all(|&at| depth(at) >= 0.0) {
            return vec![line];
        }
        let (mut runs, mut run) = (Vec::new(), Vec::new());
        run.extend(line.first().filter(|&&at| depth(at) >= 0.0));
        for piece in line.windows(2) {
            let (from, to) = (depth(piece[0]), depth(piece[1]));
            if (from >= 0.0) != (to >= 0.0) {
                run.push(piece[0] + (piece[1] - piece[0]) * (from / (from - to)));
            }
            if to >= 0.0 {
                run.push(piece[1]);
            } else if !run.is_empty() {
                runs.push(std::mem::take(&mut run));
            }
        }
        runs.extend((!run.is_empty()).then_some(run));
        runs
    }

    /// Sutherland and Hodgman's way: the runs are joined along the edge, which lies out of sight.
    fn cut_ring(&self, ring: Vec<Coord>) -> Vec<Coord> {
        let mut ring = self.cut(ring).concat();
        if ring.first() != ring.last() {
            ring.push(ring[0]);
        }
        ring
    }
}
