use std::time::Duration;

use fastrand::Rng;
use pothik_roads::{ImportOptions, RoadMap, Roads};
use pothik_units::{Timestamp, VehicleClass, test_data};

use crate::drives;
use crate::town::cars;

pub fn real_roads(map: &str) -> Option<Roads> {
    let options = ImportOptions::for_classes([VehicleClass::CAR]);
    let map = RoadMap::import(&test_data::file(&format!("maps/{map}"))?, &options, |_| ()).unwrap();
    Some(Roads::new(map))
}

#[test]
fn noisy_traces_give_back_their_routes() {
    for map in ["dhaka-west.osm.pbf", "manhattan-full.osm.pbf", "moscow.osm.gz"] {
        let Some(router) = real_roads(map).as_ref().map(cars) else { return };
        let mut random = Rng::with_seed(1);
        let routes =
            drives::routes(&drives::with_other_speeds(&router, &mut random), 100, &mut random);
        for every in [1, 4, 15].map(Duration::from_secs) {
            let noisy =
                |route| drives::trace(route, Timestamp::default(), every, 10.0, &mut random);
            let recovery =
                drives::recovery(&router, &routes, &routes.iter().map(noisy).collect::<Vec<_>>());
            assert!(
                recovery.recovered >= 0.98 && recovery.added <= 0.02,
                "{map}, {every:?}: {recovery:?}"
            );
        }
    }
}
