use std::fmt::{self, Write};
use std::str::FromStr;

use crate::Position;
use crate::grid::GridPoint;

const ALPHABET: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
const BITS_PER_CHARACTER: u8 = 5;

/// A cell of the world, named by halving longitude and latitude in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Geohash {
    south_west: GridPoint,
    length: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a geohash: use 1 to 12 digits and letters other than a, i, l and o")]
pub struct InvalidGeohash(String);

impl Geohash {
    pub const MAX_LENGTH: u8 = 12;

    /// The cell that holds `position`. `length` is brought within 1 to 12 characters.
    pub fn new(position: Position, length: u8) -> Self {
        let mut cell =
            Self { south_west: position.into(), length: length.clamp(1, Self::MAX_LENGTH) };
        let (width, height) = cell.size_steps();
        cell.south_west.x &= !(width - 1);
        cell.south_west.y &= !(height - 1);
        cell
    }

    pub fn centre(self) -> Position {
        let (GridPoint { x, y }, (width, height)) = (self.south_west, self.size_steps());
        GridPoint { x: x + width / 2, y: y + height / 2 }.into()
    }

    /// No position in any cell of this length is farther from its cell's centre.
    pub fn reach_m(length: u8) -> f64 {
        let origin = Position::wrapping(0.0, 0.0);
        origin.distance_m(Self::new(origin, length).centre())
    }

    /// The cell so many cells away, across the date line if need be. `None` beyond a pole.
    pub fn neighbour(self, east: i32, north: i32) -> Option<Self> {
        let (GridPoint { x, y }, (width, height)) = (self.south_west, self.size_steps());
        let x = x.wrapping_add(width.wrapping_mul(east as u32));
        let y = u32::try_from(i64::from(y) + i64::from(height) * i64::from(north)).ok()?;
        Some(Self { south_west: GridPoint { x, y }, ..self })
    }

    fn size_steps(self) -> (u32, u32) {
        let bits = self.length * BITS_PER_CHARACTER;
        (1 << (32 - bits.div_ceil(2)), 1 << (32 - bits / 2))
    }
}

impl fmt::Display for Geohash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path =
            (0..32).fold(0, |path, depth| path << 2 | u64::from(self.south_west.quarter(depth)));
        (1..=self.length).try_for_each(|place| {
            let digit = path >> (64 - place * BITS_PER_CHARACTER) & 31;
            formatter.write_char(ALPHABET[digit as usize].into())
        })
    }
}

impl FromStr for Geohash {
    type Err = InvalidGeohash;

    fn from_str(text: &str) -> Result<Self, InvalidGeohash> {
        let invalid = || InvalidGeohash(text.chars().take(80).collect());
        if !(1..=Self::MAX_LENGTH.into()).contains(&text.len()) {
            return Err(invalid());
        }
        let mut path = 0;
        for (place, byte) in (1..).zip(text.bytes()) {
            let digit = ALPHABET.iter().position(|known| known.eq_ignore_ascii_case(&byte));
            path |= (digit.ok_or_else(invalid)? as u64) << (64 - place * BITS_PER_CHARACTER);
        }
        let every_other_bit =
            |path: u64| (0..32).fold(0, |bits, bit| bits | ((path >> (2 * bit) & 1) as u32) << bit);
        let south_west = GridPoint { x: every_other_bit(path >> 1), y: every_other_bit(path) };
        Ok(Self { south_west, length: text.len() as u8 })
    }
}
