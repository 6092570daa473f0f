//! The city's shape: a grid of blocks, bent so that it follows the river and no street is quite straight.

use std::f64::consts::TAU;

use pothik_geo::Position;

const BLOCK_M: f64 = 130.0;
/// The river runs between this row and the next.
pub(super) const SOUTH_BANK: i32 = -3;
const RIVER_WIDTH_M: f64 = 190.0;
/// Every so many streets, one is an arterial.
pub(super) const DISTRICT_BLOCKS: i32 = 6;
const PARK_SHARE: f64 = 0.14;

/// A junction's column and row, counted east and north from the centre.
pub(super) type Corner = (i32, i32);

pub(super) struct Plan {
    pub radius_blocks: i32,
    /// The south-west corners of the districts that hold a park, sorted.
    pub parks: Vec<Corner>,
    phases: [f64; 4],
}

impl Plan {
    pub(super) fn new(width_m: f64, random: &mut fastrand::Rng) -> Self {
        let mut plan = Self {
            radius_blocks: (width_m / 2.0 / BLOCK_M).round() as i32,
            parks: Vec::new(),
            phases: std::array::from_fn(|_| random.f64() * TAU),
        };
        plan.parks = (plan.districts())
            .filter(|district| *district == (0, 0) || random.f64() < PARK_SHARE)
            .collect();
        plan
    }

    /// The south-west corners of the whole districts that are on dry land, sorted.
    pub(super) fn districts(&self) -> impl Iterator<Item = Corner> {
        let starts = || self.lines().filter(|line| line % DISTRICT_BLOCKS == 0);
        let corners = starts().flat_map(move |column| starts().map(move |row| (column, row)));
        corners.filter(|&(column, row)| {
            let (east, north) = (column + DISTRICT_BLOCKS, row + DISTRICT_BLOCKS);
            !(row..north).contains(&SOUTH_BANK)
                && [(column, row), (east, row), (column, north), (east, north)]
                    .into_iter()
                    .all(|corner| self.is_built_up(corner))
        })
    }

    pub(super) fn lines(&self) -> std::ops::RangeInclusive<i32> {
        -self.radius_blocks..=self.radius_blocks
    }

    pub(super) fn is_built_up(&self, corner: Corner) -> bool {
        self.outwardness(corner) <= 1.0 + 0.4 / f64::from(self.radius_blocks)
    }

    /// 0 at the centre, 1 at the edge.
    pub(super) fn outwardness(&self, (column, row): Corner) -> f64 {
        f64::from(column).hypot(f64::from(row)) / f64::from(self.radius_blocks)
    }

    /// A park covers the four by four blocks in the middle of its district.
    pub(super) fn is_inside_park(&self, (column, row): Corner) -> bool {
        let (across, up) = (column.rem_euclid(DISTRICT_BLOCKS), row.rem_euclid(DISTRICT_BLOCKS));
        (2..=4).contains(&across)
            && (2..=4).contains(&up)
            && self.parks.binary_search(&(column - across, row - up)).is_ok()
    }

    pub(super) fn position(&self, column: f64, row: f64) -> Position {
        let wave = |blocks: f64, length: f64, phase: usize| {
            (blocks / length * TAU + self.phases[phase]).sin()
        };
        let north_of_river = row - f64::from(SOUTH_BANK);
        let meander_m = (260.0 * wave(column, 37.0, 0) + 70.0 * wave(column, 15.0, 1))
            * (-(north_of_river / 14.0).powi(2)).exp();
        let east_m = column * BLOCK_M + 110.0 * wave(row, 41.0, 2) + 45.0 * wave(column, 17.0, 3);
        let north_m = row * BLOCK_M
            + north_of_river.clamp(0.0, 1.0) * (RIVER_WIDTH_M + 60.0 - BLOCK_M)
            + meander_m
            + 60.0 * wave(column, 53.0, 3);
        // In the open Atlantic, where it overlaps no real city.
        Position::wrapping(30.0, -40.0).moved_m(east_m, north_m)
    }
}
