#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod area;
mod geohash;
mod index;

fn at(lat: f64, lon: f64) -> pothik_geo::Position {
    pothik_geo::Position::new(lat, lon).unwrap()
}
