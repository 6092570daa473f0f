//! For `scripts/bench-roads`: imports a map, then gives every road of every vehicle class a new
//! travel time for each line of input. It prints a line whenever it is ready.

use pothik_roads::{ImportOptions, RoadMap, Roads};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("give a map file")?;
    let roads = Roads::new(RoadMap::import(file.as_ref(), &ImportOptions::default(), |_| ())?);
    let mut random = fastrand::Rng::with_seed(1);
    println!("ready");
    for _ in std::io::stdin().lines() {
        for router in roads.routers() {
            let mut times = router.base_times();
            times.travel_s.iter_mut().for_each(|travel_s| *travel_s *= 1.0 + 2.0 * random.f32());
            roads.install(router.reweighted(&times))?;
        }
        println!("ready");
    }
    Ok(())
}
