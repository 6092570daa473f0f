use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::position::{InvalidPosition, METRES_PER_DEGREE, Position, wrap_lon};

/// Written `[west, south, east, north]`. As in GeoJSON, west beyond east means that it spans the date line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 4]", into = "[f64; 4]")]
pub struct BoundingBox {
    south_west: Position,
    north_east: Position,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidBoundingBox {
    #[error(
        "{0:?} is not four numbers: write west,south,east,north such as 90.35,23.72,90.43,23.82"
    )]
    Shape(String),
    #[error("{0}: the order is west,south,east,north")]
    Corner(#[from] InvalidPosition),
    #[error("south ({south}) is above north ({north}): the order is west,south,east,north")]
    UpsideDown { south: f64, north: f64 },
    #[error("west ({west}) is beyond east ({east}): the order is west,south,east,north")]
    Mirrored { west: f64, east: f64 },
}

impl BoundingBox {
    pub fn new(west: f64, south: f64, east: f64, north: f64) -> Result<Self, InvalidBoundingBox> {
        let bounds = Self {
            south_west: Position::new(south, west)?,
            north_east: Position::new(north, east)?,
        };
        if south > north {
            Err(InvalidBoundingBox::UpsideDown { south, north })
        } else if west > east && bounds.width_degrees() > 180.0 {
            Err(InvalidBoundingBox::Mirrored { west, east })
        } else {
            Ok(bounds)
        }
    }

    /// The box around positions that lie within half the globe of the first. `None` when there are none.
    pub fn around(positions: impl IntoIterator<Item = Position>) -> Option<Self> {
        let mut positions = positions.into_iter();
        let first = positions.next()?;
        let (mut west, mut south, mut east, mut north) =
            (first.lon(), first.lat(), first.lon(), first.lat());
        for position in positions {
            let whole_turns = ((first.lon() - position.lon()) / 360.0).round();
            let lon = position.lon() + whole_turns * 360.0;
            (west, east) = (west.min(lon), east.max(lon));
            (south, north) = (south.min(position.lat()), north.max(position.lat()));
        }
        Some(Self {
            south_west: Position::wrapping(south, west),
            north_east: Position::wrapping(north, east),
        })
    }

    pub fn south_west(self) -> Position {
        self.south_west
    }

    pub fn north_east(self) -> Position {
        self.north_east
    }

    pub fn centre(self) -> Position {
        let lat = self.south_west.lat().midpoint(self.north_east.lat());
        Position::wrapping(lat, self.south_west.lon() + self.width_degrees() / 2.0)
    }

    pub fn contains(self, position: Position) -> bool {
        let [west, south, east, north] = self.into();
        let (past_west, before_east) = (position.lon() >= west, position.lon() <= east);
        (south..=north).contains(&position.lat())
            && if west <= east { past_west && before_east } else { past_west || before_east }
    }

    /// Wider by at least `margin_m` on every side.
    pub fn grown_m(self, margin_m: f64) -> Self {
        let [west, south, east, north] = self.into();
        let margin_lat = margin_m / METRES_PER_DEGREE;
        let margin_lon = margin_lat / south.abs().max(north.abs()).to_radians().cos().max(1e-9);
        let (west, east) = if self.width_degrees() + 2.0 * margin_lon >= 360.0 {
            (-180.0, 180.0)
        } else {
            (wrap_lon(west - margin_lon), wrap_lon(east + margin_lon))
        };
        Self {
            south_west: Position::wrapping(south - margin_lat, west),
            north_east: Position::wrapping(north + margin_lat, east),
        }
    }

    fn width_degrees(self) -> f64 {
        let width = self.north_east.lon() - self.south_west.lon();
        if width < 0.0 { width + 360.0 } else { width }
    }
}

impl From<BoundingBox> for [f64; 4] {
    fn from(BoundingBox { south_west, north_east }: BoundingBox) -> Self {
        [south_west.lon(), south_west.lat(), north_east.lon(), north_east.lat()]
    }
}

impl TryFrom<[f64; 4]> for BoundingBox {
    type Error = InvalidBoundingBox;

    fn try_from([west, south, east, north]: [f64; 4]) -> Result<Self, InvalidBoundingBox> {
        Self::new(west, south, east, north)
    }
}

impl FromStr for BoundingBox {
    type Err = InvalidBoundingBox;

    fn from_str(text: &str) -> Result<Self, InvalidBoundingBox> {
        let numbers: Option<Vec<f64>> =
            text.split(',').map(|part| part.trim().parse().ok()).collect();
        let sides = numbers.and_then(|numbers| <[f64; 4]>::try_from(numbers).ok());
        sides.ok_or_else(|| InvalidBoundingBox::Shape(text.to_owned()))?.try_into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_may_span_the_date_line() {
        let corners = [Position::wrapping(-17.0, 179.9), Position::wrapping(-16.7, -179.9)];
        let bounds = BoundingBox::around(corners).unwrap();
        assert!(bounds.contains(Position::wrapping(-16.8, 180.0)));
        assert!(!bounds.contains(Position::wrapping(-16.8, 0.0)));
        assert!(bounds.grown_m(1000.0).contains(corners[1].moved_m(990.0, 990.0)));
    }

    #[test]
    fn swapped_sides_are_named() {
        assert!(matches!(
            "90.4,23.7,90.3,23.8".parse::<BoundingBox>(),
            Err(InvalidBoundingBox::Mirrored { .. })
        ));
        assert!(matches!(
            "90.3,23.8,90.4,23.7".parse::<BoundingBox>(),
            Err(InvalidBoundingBox::UpsideDown { .. })
        ));
        assert!(matches!(
            "90.3,23.8,90.4".parse::<BoundingBox>(),
            Err(InvalidBoundingBox::Shape(_))
        ));
    }
}
