//! Maps that nobody here drew.

use pothik_roads::{ImportOptions, RoadMap, Roads};
use pothik_units::test_data;

use crate::files::import;

#[test]
fn every_real_map_imports_and_joins_up_its_pickups() {
    for (name, ways, turn_restrictions) in [
        ("dhaka-west.osm.pbf", 3917, 0),
        ("manhattan-full.osm.pbf", 7570, 0),
        ("manhattan-south.osm.pbf", 5758, 357),
        ("moscow.osm.gz", 445, 76),
        ("awkward/beatty-josm.osm", 126, 0),
        ("awkward/manhattan-osmnx-export.osm.gz", 7356, 0),
        ("awkward/seattle-i5-overpass.osm", 51, 1),
        ("awkward/volgograd-overpass.osm.gz", 1100, 25),
    ] {
        let Some(path) = test_data::file(&format!("maps/{name}")) else { return };
        let map = RoadMap::import(&path, &ImportOptions::default(), |_| ()).unwrap();
        assert_eq!(
            (map.report().ways, map.report().turn_restrictions),
            (ways, turn_restrictions),
            "{name}"
        );
        let edges: Vec<_> = map.edges().collect();
        for router in Roads::new(map.clone()).routers() {
            let mut random = fastrand::Rng::with_seed(1);
            let anywhere = |_| random.choice(&edges).unwrap().position_at(random.f32());
            let stops: Vec<_> =
                (0..60).map(anywhere).filter_map(|it| router.snap_stop(it, 200.0)).collect();
            let routed = router.duration_rows(&stops, &stops).flatten().flatten().count();
            assert!(stops.len() >= 55 && routed == stops.len().pow(2), "{name}: {routed} routes");
        }
    }
}

#[test]
fn a_damaged_pbf_file_is_refused() {
    let Some(path) = test_data::file("maps/dhaka-west.osm.pbf") else { return };
    let whole = std::fs::read(path).unwrap();
    for place in (20..whole.len()).step_by(whole.len() / 40).chain([whole.len() - 1]) {
        let mut flipped = whole.clone();
        flipped[place] ^= 0x10;
        for damaged in [&flipped, &whole[..place]] {
            let message = import(damaged).expect_err(&format!("damaged at {place}"));
            assert!(message.contains("cut short or damaged"), "{place}: {message}");
        }
    }
}
