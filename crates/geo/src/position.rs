use serde::{Deserialize, Serialize};

/// The mean radius.
pub const EARTH_RADIUS_M: f64 = 6_371_008.8;
/// Along a meridian.
pub const METRES_PER_DEGREE: f64 = EARTH_RADIUS_M * std::f64::consts::PI / 180.0;

/// A point on Earth, in WGS 84 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Position {
    lat: f64,
    lon: f64,
}

#[derive(Deserialize)]
struct Unchecked {
    lat: f64,
    lon: f64,
}

impl TryFrom<Unchecked> for Position {
    type Error = InvalidPosition;

    fn try_from(Unchecked { lat, lon }: Unchecked) -> Result<Self, InvalidPosition> {
        Self::new(lat, lon)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum InvalidPosition {
    #[error("latitude {0} is outside -90 to 90")]
    Latitude(f64),
    #[error("longitude {0} is outside -180 to 180")]
    Longitude(f64),
}

/// Brings a longitude, or a difference of two, into -180 to 180.
pub(crate) fn wrap_lon(lon: f64) -> f64 {
    if (-180.0..=180.0).contains(&lon) { lon } else { (lon + 180.0).rem_euclid(360.0) - 180.0 }
}

impl Position {
    pub fn new(lat: f64, lon: f64) -> Result<Self, InvalidPosition> {
        if !(-90.0..=90.0).contains(&lat) {
            Err(InvalidPosition::Latitude(lat))
        } else if !(-180.0..=180.0).contains(&lon) {
            Err(InvalidPosition::Longitude(lon))
        } else {
            Ok(Self { lat, lon })
        }
    }

    /// For computed, finite degrees: stops at the poles and wraps at the date line.
    pub fn wrapping(lat: f64, lon: f64) -> Self {
        debug_assert!(lat.is_finite() && lon.is_finite());
        Self { lat: lat.clamp(-90.0, 90.0), lon: wrap_lon(lon) }
    }

    /// From ten-millionths of a degree (about a centimetre), the unit of OSM and of stored traces.
    pub fn from_e7(lat_e7: i32, lon_e7: i32) -> Self {
        Self::wrapping(f64::from(lat_e7) / 1e7, f64::from(lon_e7) / 1e7)
    }

    /// Latitude and longitude in ten-millionths of a degree.
    pub fn to_e7(self) -> (i32, i32) {
        ((self.lat * 1e7).round() as i32, (self.lon * 1e7).round() as i32)
    }

    pub fn lat(self) -> f64 {
        self.lat
    }

    pub fn lon(self) -> f64 {
        self.lon
    }

    /// Along the great circle.
    pub fn distance_m(self, other: Self) -> f64 {
        let half_lat = ((other.lat - self.lat).to_radians() / 2.0).sin();
        let half_lon = ((other.lon - self.lon).to_radians() / 2.0).sin();
        let haversine = half_lat * half_lat
            + self.lat.to_radians().cos() * other.lat.to_radians().cos() * half_lon * half_lon;
        2.0 * EARTH_RADIUS_M * haversine.sqrt().min(1.0).asin()
    }

    /// Metres east and north to `other`, on a flat Earth: right for a city's distances.
    pub fn east_north_m(self, other: Self) -> (f64, f64) {
        let shrink = self.lat.midpoint(other.lat).to_radians().cos();
        (
            wrap_lon(other.lon - self.lon) * METRES_PER_DEGREE * shrink,
            (other.lat - self.lat) * METRES_PER_DEGREE,
        )
    }

    /// The inverse of [`Self::east_north_m`].
    pub fn moved_m(self, east_m: f64, north_m: f64) -> Self {
        let lat = self.lat + north_m / METRES_PER_DEGREE;
        let shrink = self.lat.midpoint(lat).to_radians().cos().max(1e-9);
        Self::wrapping(lat, self.lon + east_m / (METRES_PER_DEGREE * shrink))
    }

    pub fn heading_to(self, other: Self) -> Heading {
        let (east_m, north_m) = self.east_north_m(other);
        Heading::wrapping(east_m.atan2(north_m).to_degrees() as f32)
    }

    /// The point `fraction` of the short way to `other`.
    pub fn towards(self, other: Self, fraction: f64) -> Self {
        Self::wrapping(
            self.lat + (other.lat - self.lat) * fraction,
            self.lon + wrap_lon(other.lon - self.lon) * fraction,
        )
    }
}

/// Degrees clockwise from north, from 0 to under 360.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Heading(f32);

impl Heading {
    /// `None` outside 0 to 360: phones send -1 for "unknown".
    pub fn new(degrees: f64) -> Option<Self> {
        (0.0..=360.0).contains(&degrees).then(|| Self::wrapping(degrees as f32))
    }

    pub fn wrapping(degrees: f32) -> Self {
        // A tiny negative angle rounds up to 360 exactly.
        Self(degrees.rem_euclid(360.0) % 360.0)
    }

    pub fn degrees(self) -> f32 {
        self.0
    }

    /// The turn onto `other`, from -180 to 180; right is positive.
    pub fn turn_to_degrees(self, other: Self) -> f32 {
        (other.0 - self.0 + 540.0) % 360.0 - 180.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_match_the_reference() {
        let rider = Position::new(23.7801, 90.4003).unwrap();
        assert_eq!(rider.distance_m(Position::new(23.78112, 90.40261).unwrap()).round(), 261.0);
        assert_eq!(rider.distance_m(Position::new(23.7832, 90.3975).unwrap()).round(), 447.0);
    }

    #[test]
    fn moving_crosses_the_date_line() {
        let start = Position::new(-16.8, 179.9995).unwrap();
        let end = start.moved_m(300.0, 400.0);
        assert!(end.lon() < -179.99);
        assert!((start.distance_m(end) - 500.0).abs() < 0.01);
        assert!((start.distance_m(start.towards(end, 0.5)) - 250.0).abs() < 0.01);
        assert!((start.heading_to(end).degrees() - 36.87).abs() < 0.01);
    }

    #[test]
    fn impossible_degrees_are_refused() {
        assert_eq!(Position::new(91.0, 0.0), Err(InvalidPosition::Latitude(91.0)));
        assert!(Position::new(0.0, f64::NAN).is_err());
        assert_eq!(Heading::new(-1.0), None);
        assert_eq!(Heading::wrapping(350.0).turn_to_degrees(Heading::wrapping(10.0)), 20.0);
    }
}
