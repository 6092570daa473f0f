use crate::Position;

const STEPS: f64 = (1_u64 << 32) as f64;
pub(crate) const LON_DEGREES_PER_STEP: f64 = 360.0 / STEPS;
pub(crate) const LAT_DEGREES_PER_STEP: f64 = 180.0 / STEPS;

/// A position on the grid that geohashes divide: 2³² steps each way, each under a centimetre.
/// `x` wraps at the date line just as a `u32` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct GridPoint {
    pub x: u32,
    pub y: u32,
}

impl GridPoint {
    /// Which quarter of its cell at `depth` holds the point: the geohash's next two bits.
    pub(crate) fn quarter(self, depth: u8) -> u32 {
        let shift = 31 - depth;
        (self.x >> shift & 1) << 1 | self.y >> shift & 1
    }

    pub(crate) fn shares_cell(self, other: Self, depth: u8) -> bool {
        ((self.x ^ other.x) | (self.y ^ other.y)).leading_zeros() >= u32::from(depth)
    }
}

impl From<Position> for GridPoint {
    fn from(position: Position) -> Self {
        // The casts saturate, which puts 180° east and the North Pole in the last cell.
        Self {
            x: ((position.lon() + 180.0) / LON_DEGREES_PER_STEP) as u32,
            y: ((position.lat() + 90.0) / LAT_DEGREES_PER_STEP) as u32,
        }
    }
}

impl From<GridPoint> for Position {
    fn from(GridPoint { x, y }: GridPoint) -> Self {
        Self::wrapping(
            f64::from(y) * LAT_DEGREES_PER_STEP - 90.0,
            f64::from(x) * LON_DEGREES_PER_STEP - 180.0,
        )
    }
}
