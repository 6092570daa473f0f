//! How much of 1,000 simulated drives on a map is recovered by matching their noisy traces.
//!
//! `cargo run --release -p pothik-traffic --example matching_accuracy -- MAP...`

#[allow(unreachable_pub)]
#[path = "../tests/traffic/drives.rs"]
mod drives;

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use pothik_roads::{ImportOptions, RoadMap, Roads};
use pothik_units::{Timestamp, VehicleClass};

const DRIVES: usize = 1000;
const NOISE_M: f64 = 10.0;

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Map | Drivers take | A fix every 4 s | Every 15 s |\n|---|---|---|---|");
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let map = RoadMap::import(&path, &ImportOptions::for_classes([VehicleClass::CAR]), |_| ())?;
        let (router, mut random) = (Roads::new(map).routers().remove(0), Rng::with_seed(2));
        let other = drives::with_other_speeds(&router, &mut random);
        for (habit, drivers) in [("the quickest route", &router), ("other routes", &other)] {
            let routes = drives::routes(drivers, DRIVES, &mut random);
            print!("| {} | {habit} |", path.file_name().unwrap_or_default().display());
            for every in [4, 15].map(Duration::from_secs) {
                let noisy =
                    |route| drives::trace(route, Timestamp::default(), every, NOISE_M, &mut random);
                let recovery = drives::recovery(
                    &router,
                    &routes,
                    &routes.iter().map(noisy).collect::<Vec<_>>(),
                );
                print!(
                    " {:.1}%, {:.1}% added |",
                    recovery.recovered * 100.0,
                    recovery.added * 100.0
                );
            }
            println!();
        }
    }
    Ok(())
}
