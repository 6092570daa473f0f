//! Geometry on the Web Mercator square, where x runs east and y south.

use std::f64::consts::{PI, TAU};

use pothik_geo::{EARTH_RADIUS_M, Position};
use serde::{Deserialize, Serialize};
use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

/// A unit is under 4 cm.
pub(crate) const WORLD_UNITS: f64 = (1 << 30) as f64;
/// Where the square ends.
const MAX_LAT: f64 = 85.051_128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub(crate) fn rounded(x: f64, y: f64) -> Self {
        Self { x: x.round() as i32, y: y.round() as i32 }
    }

    pub(crate) fn of(position: Position) -> Self {
        let north = position.lat().clamp(-MAX_LAT, MAX_LAT).to_radians().tan().asinh();
        Self::rounded(
            (position.lon() / 360.0 + 0.5) * WORLD_UNITS,
            (0.5 - north / TAU) * WORLD_UNITS,
        )
    }

    fn north(self) -> f64 {
        PI - f64::from(self.y) / WORLD_UNITS * TAU
    }

    /// To a millionth of a degree, since further digits would only be the rounding of units.
    pub(crate) fn position(self) -> Position {
        let short = |degrees: f64| (degrees * 1e6).round() / 1e6;
        let lon = (f64::from(self.x) / WORLD_UNITS - 0.5) * 360.0;
        Position::wrapping(short(self.north().sinh().atan().to_degrees()), short(lon))
    }

    /// The scale around this point.
    pub(crate) fn units_per_m(self) -> f64 {
        WORLD_UNITS * self.north().cosh() / (TAU * EARTH_RADIUS_M)
    }

    fn offset_to(self, other: Self) -> (f64, f64) {
        (f64::from(other.x) - f64::from(self.x), f64::from(other.y) - f64::from(self.y))
    }

    pub(crate) fn units_to(self, other: Self) -> f64 {
        let (x, y) = self.offset_to(other);
        (x * x + y * y).sqrt()
    }

    /// Right for a city's distances.
    pub(crate) fn distance_m(self, other: Self) -> f64 {
        self.units_to(other) / self.units_per_m()
    }

    pub(crate) fn towards(self, other: Self, fraction: f64) -> Self {
        let (x, y) = self.offset_to(other);
        Self::rounded(f64::from(self.x) + x * fraction, f64::from(self.y) + y * fraction)
    }

    /// `None` for a line of one point.
    pub(crate) fn nearest_on(self, line: &[Self]) -> Option<Self> {
        let on_piece = |piece: &[Self]| {
            let ((x, y), (along_x, along_y)) =
                (piece[0].offset_to(self), piece[0].offset_to(piece[1]));
            let fraction =
                (x * along_x + y * along_y) / (along_x * along_x + along_y * along_y).max(1.0);
            piece[0].towards(piece[1], fraction.clamp(0.0, 1.0))
        };
        self.nearest_of(line.windows(2).map(on_piece))
    }

    pub(crate) fn nearest_of(self, points: impl Iterator<Item = Self>) -> Option<Self> {
        points.min_by(|one, other| self.units_to(*one).total_cmp(&self.units_to(*other)))
    }

    /// Within an odd number of the rings.
    pub(crate) fn is_inside(self, rings: &[Vec<Self>]) -> bool {
        crossings(rings, self.y).filter(|&x| x > f64::from(self.x)).count() % 2 == 1
    }
}

/// Where closed rings cross a row.
fn crossings(rings: &[Vec<Point>], y: i32) -> impl Iterator<Item = f64> {
    let sides = rings.iter().flat_map(|ring| ring.windows(2));
    sides.filter(move |side| (side[0].y > y) != (side[1].y > y)).map(move |side| {
        let (run, rise) = side[0].offset_to(side[1]);
        f64::from(side[0].x) + run * (f64::from(y) - f64::from(side[0].y)) / rise
    })
}

/// Of a closed ring, in square units: positive when it runs clockwise on the map.
pub(crate) fn signed_area(ring: &[Point]) -> f64 {
    let triangle = |side: &[Point]| {
        let (from, to) = (ring[0].offset_to(side[0]), ring[0].offset_to(side[1]));
        (from.0 * to.1 - to.0 * from.1) / 2.0
    };
    ring.windows(2).map(triangle).sum()
}

/// The middle of the widest span of the polygon's middle row, which unlike a centroid is inside it.
pub(crate) fn inner_point(rings: &[Vec<Point>]) -> Point {
    let middle = Frame::around(&rings[0]).centre();
    let mut edges: Vec<_> = crossings(rings, middle.y).collect();
    edges.sort_by(f64::total_cmp);
    let spans = edges.chunks_exact(2);
    let widest = spans.max_by(|one, other| (one[1] - one[0]).total_cmp(&(other[1] - other[0])));
    widest.map_or(middle, |span| Point::rounded(span[0].midpoint(span[1]), middle.y.into()))
}

/// An upright rectangle, with its edges.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub west: f64,
    pub north: f64,
    pub east: f64,
    pub south: f64,
}

impl Frame {
    pub(crate) fn around<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let nothing = Self { west: f64::MAX, north: f64::MAX, east: f64::MIN, south: f64::MIN };
        points.into_iter().fold(nothing, |frame, point| Self {
            west: frame.west.min(point.x.into()),
            north: frame.north.min(point.y.into()),
            east: frame.east.max(point.x.into()),
            south: frame.south.max(point.y.into()),
        })
    }

    pub(crate) fn within_m(centre: Point, reach_m: f64) -> Self {
        Self::around([&centre]).grown(reach_m * centre.units_per_m())
    }

    pub(crate) fn grown(self, units: f64) -> Self {
        Self {
            west: self.west - units,
            north: self.north - units,
            east: self.east + units,
            south: self.south + units,
        }
    }

    pub(crate) fn centre(self) -> Point {
        Point::rounded(self.west.midpoint(self.east), self.north.midpoint(self.south))
    }

    pub(crate) fn point_nearest(self, point: Point) -> Point {
        let (x, y) = (f64::from(point.x), f64::from(point.y));
        Point::rounded(x.clamp(self.west, self.east), y.clamp(self.north, self.south))
    }

    pub(crate) fn longer_side(self) -> f64 {
        (self.east - self.west).max(self.south - self.north)
    }
}

/// Finds, by their place in a list, the frames that touch another.
pub(crate) struct FrameIndex(StaticAABB2DIndex<f64>);

impl FrameIndex {
    pub(crate) fn new(frames: impl ExactSizeIterator<Item = Frame>) -> Self {
        let mut builder = StaticAABB2DIndexBuilder::new(frames.len());
        for frame in frames {
            builder.add(frame.west, frame.north, frame.east, frame.south);
        }
        Self(builder.build().expect("it has as many finite frames as it was told"))
    }

    pub(crate) fn touching(&self, frame: Frame) -> Vec<usize> {
        self.0.query(frame.west, frame.north, frame.east, frame.south)
    }
}
