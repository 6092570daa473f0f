//! The k nearest points on the sphere.
//!
//! Distances are compared as haversines, sin²(angle / 2), which rise with the great-circle distance.
//! A cell is skipped only when a lower bound on its haversine exceeds the k-th best so far.

use std::f32::consts::PI;
use std::ops::Range;

use crate::grid::{GridPoint, LAT_DEGREES_PER_STEP, LON_DEGREES_PER_STEP};
use crate::quadtree::{Point, Quadtree};
use crate::{EARTH_RADIUS_M, Position};

const LON_HALF_RADIANS_PER_STEP: f32 = LON_DEGREES_PER_STEP.to_radians() as f32 / 2.0;
const LAT_HALF_RADIANS_PER_STEP: f32 = LAT_DEGREES_PER_STEP.to_radians() as f32 / 2.0;
/// Within a cell this deep (1.4° by 0.7°) or as near as that, two terms of a series are exact in `f32`.
const SERIES_DEPTH: u8 = 8;
const SERIES_STEPS: u32 = 1 << (32 - SERIES_DEPTH);
/// Points whose haversines are computed in one loop, which the compiler turns into vector code.
const BATCH: usize = 64;

/// A haversine's bits above a row, so that integer order is nearest first, and then by row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hit(u64);

impl Hit {
    fn new(haversine: f32, row: u32) -> Self {
        Self(u64::from(haversine.to_bits()) << 32 | u64::from(row))
    }

    fn haversine(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    pub(crate) fn row(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn distance_m(self) -> f64 {
        2.0 * EARTH_RADIUS_M * f64::from(self.haversine()).sqrt().min(1.0).asin()
    }
}

/// sin² of a small angle. Never above the true value, for any angle.
fn sin_squared_series(radians: f32) -> f32 {
    let squared = radians * radians;
    squared * (1.0 - squared * (1.0 / 3.0))
}

struct Search<'a, F> {
    tree: &'a Quadtree,
    centre: GridPoint,
    sin_lat: f32,
    cos_lat: f32,
    limit: usize,
    accept: F,
    /// Every accepted point up to `worst`, in no order, and some beyond it.
    hits: Vec<Hit>,
    worst: Hit,
    /// At most the product of the cosines of the centre's latitude and that of any point up to `worst`.
    least_lon_weight: f32,
    haversines: [f32; BATCH],
}

/// Nearest first. `accept` takes a point's row and tag.
pub(crate) fn nearest(
    tree: &Quadtree,
    layers: Range<u32>,
    centre: Position,
    radius_m: f64,
    limit: usize,
    accept: impl FnMut(u32, u32) -> bool,
) -> Vec<Hit> {
    if limit == 0 || radius_m.is_nan() || radius_m < 0.0 {
        return Vec::new();
    }
    let half_angle = (radius_m / EARTH_RADIUS_M).min(std::f64::consts::PI) / 2.0;
    let (sin_lat, cos_lat) = centre.lat().to_radians().sin_cos();
    let mut search = Search {
        tree,
        centre: centre.into(),
        sin_lat: sin_lat as f32,
        cos_lat: cos_lat as f32,
        limit,
        accept,
        hits: Vec::with_capacity(limit.min(BATCH) + BATCH),
        worst: Hit(0),
        least_lon_weight: 0.0,
        haversines: [0.0; BATCH],
    };
    search.tighten(Hit::new(half_angle.sin().powi(2) as f32, u32::MAX));
    layers.for_each(|root| search.visit(root, GridPoint { x: 0, y: 0 }, false));
    search.hits.sort_unstable();
    search.hits.truncate(limit);
    search.hits
}

impl<F: FnMut(u32, u32) -> bool> Search<'_, F> {
    fn tighten(&mut self, worst: Hit) {
        self.worst = worst;
        // The angle is at most π√haversine, and a cosine falls no faster than its angle grows.
        let least_cos_lat = (self.cos_lat - PI * worst.haversine().sqrt()).max(0.0);
        // The last factor keeps rounding on the safe side.
        self.least_lon_weight = self.cos_lat * least_cos_lat * 0.9999;
    }

    fn visit(&mut self, node: u32, south_west: GridPoint, is_close: bool) {
        let node = self.tree.node(node);
        if node.is_leaf() {
            return node.points.chunks(BATCH).for_each(|points| self.scan(points, is_close));
        }
        let half = 1 << (31 - node.depth);
        let xs = [south_west.x, south_west.x + half];
        let ys = [south_west.y, south_west.y + half];
        let GridPoint { x, y } = self.centre;
        let gaps_x = xs.map(|west| match x.wrapping_sub(west) {
            past_west if past_west < half => 0,
            past_west => (past_west - (half - 1)).min(west.wrapping_sub(x)),
        });
        let gaps_y = ys.map(|south| y.abs_diff(y.clamp(south, south + (half - 1))));
        let nearest = usize::from(gaps_x[1] < gaps_x[0]) << 1 | usize::from(gaps_y[1] < gaps_y[0]);
        for quarter in [0, 1, 2, 3].map(|turn| nearest ^ turn) {
            let (gap_x, gap_y) = (gaps_x[quarter >> 1], gaps_y[quarter & 1]);
            let least = 0.9999 * sin_squared_series(gap_y as f32 * LAT_HALF_RADIANS_PER_STEP)
                + self.least_lon_weight
                    * sin_squared_series(gap_x as f32 * LON_HALF_RADIANS_PER_STEP);
            if least <= self.worst.haversine() {
                self.visit(
                    node.first_child + quarter as u32,
                    GridPoint { x: xs[quarter >> 1], y: ys[quarter & 1] },
                    half <= SERIES_STEPS && gap_x.max(gap_y) <= SERIES_STEPS,
                );
            }
        }
    }

    fn scan(&mut self, points: &[Point], is_close: bool) {
        self.measure(points, is_close);
        // Without a branch, since which points are within reach cannot be predicted.
        let (mut within, mut count) = ([0_u8; BATCH], 0);
        for (offset, point) in points.iter().enumerate() {
            within[count % BATCH] = offset as u8;
            count += usize::from(Hit::new(self.haversines[offset], point.row) <= self.worst);
        }
        let before = self.hits.len();
        for offset in within[..count].iter().map(|&offset| usize::from(offset)) {
            let Point { row, tag, .. } = points[offset];
            if (self.accept)(row, tag) {
                self.hits.push(Hit::new(self.haversines[offset], row));
            }
        }
        let has_just_filled = before < self.limit && self.hits.len() >= self.limit;
        if has_just_filled || self.hits.len() / 2 >= self.limit {
            let worst = *self.hits.select_nth_unstable(self.limit - 1).1;
            self.hits.truncate(self.limit);
            self.tighten(worst);
        }
    }

    fn measure(&mut self, points: &[Point], is_close: bool) {
        let (centre, sin_lat, cos_lat) = (self.centre, self.sin_lat, self.cos_lat);
        let slots = self.haversines.iter_mut().zip(points);
        if is_close {
            for (haversine, Point { at, .. }) in slots {
                let east = at.x.wrapping_sub(centre.x) as i32 as f32 * LON_HALF_RADIANS_PER_STEP;
                let north = at.y.wrapping_sub(centre.y) as i32 as f32 * LAT_HALF_RADIANS_PER_STEP;
                let along_meridian = sin_squared_series(north);
                let sin_rise = 2.0 * north * (1.0 - north * north * (2.0 / 3.0));
                let cos_other = cos_lat * (1.0 - 2.0 * along_meridian) - sin_lat * sin_rise;
                *haversine =
                    along_meridian + (cos_lat * cos_other).max(0.0) * sin_squared_series(east);
            }
        } else {
            for (haversine, Point { at, .. }) in slots {
                let distance_m = Position::from(centre).distance_m((*at).into());
                *haversine = (distance_m / (2.0 * EARTH_RADIUS_M)).sin().powi(2) as f32;
            }
        }
    }
}
