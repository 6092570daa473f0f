//! Writes a generated city as OpenStreetMap XML, for benchmarks on maps of any size:
//! `cargo run --release -p pothik-sim --example generate_town -- WIDTH_KM > town.osm`

use pothik_sim::town::Town;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let width_km = std::env::args().nth(1).ok_or("give the city's width in kilometres")?.parse()?;
    Ok(Town { width_km, ..Town::default() }.write_osm_xml(std::io::stdout().lock())?)
}
