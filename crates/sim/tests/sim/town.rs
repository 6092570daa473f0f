use pothik_roads::{ImportOptions, RoadMap};
use pothik_sim::town::Town;

#[test]
fn scenery_changes_no_road() {
    let (town, mut plain, mut scenic) = (Town { width_km: 2.0, seed: 3 }, Vec::new(), Vec::new());
    town.write_osm_xml(&mut plain).unwrap();
    town.write_osm_xml_with_scenery(&mut scenic).unwrap();
    assert!(scenic.len() > 2 * plain.len());
    let [plain, scenic] = [plain, scenic].map(|xml| {
        let map = RoadMap::import_xml(&xml, &ImportOptions::default()).unwrap();
        map.edges().map(|edge| edge.position_at(0.25)).collect::<Vec<_>>()
    });
    assert_eq!(plain, scenic);
}
