use pothik_geo::{Area, BoundingBox, Feature, InvalidGeoJson};

use crate::at;

fn polygon(rings: &str) -> Result<Area, InvalidGeoJson> {
    Area::from_geojson(&format!(r#"{{"type":"Polygon","coordinates":{rings}}}"#))
}

#[test]
fn a_hole_is_outside() {
    let area = polygon("[[[0,0],[4,0],[4,4],[0,4],[0,0]],[[1,1],[2,1],[2,2],[1,2]]]").unwrap();
    assert!(area.contains(at(3.0, 3.0)) && area.contains(at(1.0, 0.5)));
    assert!(!area.contains(at(1.5, 1.5)) && !area.contains(at(2.0, 5.0)));
    assert_eq!(area.bounds(), BoundingBox::new(0.0, 0.0, 4.0, 4.0).unwrap());
    assert!(Area::from(area.bounds()).contains(at(1.5, 1.5)));
}

#[test]
fn a_polygon_may_span_the_date_line() {
    for east in [-179, 181] {
        let area = polygon(&format!("[[[179,-17],[{east},-17],[{east},-16],[179,-17]]]")).unwrap();
        assert!(area.contains(at(-16.9, 179.5)) && area.contains(at(-16.5, -179.5)));
        assert!(!area.contains(at(-16.1, 179.5)) && !area.contains(at(-16.9, 0.0)));
    }
}

#[test]
fn a_circle_of_many_edges_holds_what_is_within_its_radius() {
    let centre = at(23.78, 90.40);
    let corner = |step: i32| {
        let (east, north) = f64::from(step).to_radians().sin_cos();
        let corner = centre.moved_m(east * 1000.0, north * 1000.0);
        [corner.lon(), corner.lat()]
    };
    let area = polygon(&format!("[{:?}]", (0..360).map(corner).collect::<Vec<_>>())).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let probe = centre.moved_m(random.f64() * 2400.0 - 1200.0, random.f64() * 2400.0 - 1200.0);
        let distance_m = centre.distance_m(probe);
        assert!(area.contains(probe) == (distance_m < 1000.0) || (distance_m - 1000.0).abs() < 0.2);
    }
}

#[test]
fn exports_with_a_byte_order_mark_heights_labels_and_closed_lines_are_read() {
    let text = "\u{feff}".to_owned()
        + r#"{"type":"FeatureCollection","features":[
        {"type":"Feature","geometry":{"type":"Point","coordinates":[1,1]}},
        {"type":"Feature","properties":null,"geometry":null},
        {"type":"Feature","id":7,"properties":{"name":"x"},"geometry":
            {"type":"LineString","coordinates":[[0,0,9],[4,0,9],[4,4,9],[0,0,9]]}}]}"#;
    assert!(Area::from_geojson(&text).unwrap().contains(at(1.0, 3.0)));
    let features = Feature::all_from_geojson(&text).unwrap();
    assert_eq!((features[0].area.is_none(), features[2].id.as_deref()), (true, Some("7")));
}

#[test]
fn mistakes_are_named() {
    let message = |result: Result<Area, InvalidGeoJson>| result.unwrap_err().to_string();
    assert!(message(polygon("[[[933100,192536],[933091,192572],[9,9]]]")).contains("EPSG:4326"));
    assert!(message(polygon("[[[23.7,90.3],[23.8,90.3],[23.8,90.4]]]")).contains("latitude first"));
    assert!(message(polygon("[[[0,0],[1,1],[0,0]]]")).contains("three corners"));
    assert!(message(polygon("[]")).contains("no polygon"));
    assert!(message(Area::from_geojson("{\n\"type\": }")).contains("line 2"));
    let line = r#"{"type":"LineString","coordinates":[[0,0],[4,0],[4,4]]}"#;
    assert_eq!(Area::from_geojson(line), Err(InvalidGeoJson::OpenLine(1)));
}

#[test]
fn real_boroughs_hold_their_landmarks() {
    let Some(path) = pothik_units::test_data::file("zones/nyc-boroughs.geojson") else { return };
    let features = Feature::all_from_geojson(&std::fs::read_to_string(path).unwrap()).unwrap();
    let borough = |lat, lon| {
        let holds = |feature: &&Feature| feature.area.as_ref().unwrap().contains(at(lat, lon));
        features.iter().find(holds).and_then(|feature| feature.properties["borough"].as_str())
    };
    assert_eq!(borough(40.758, -73.9855), Some("Manhattan"));
    assert_eq!(borough(40.6602, -73.969), Some("Brooklyn"));
    assert_eq!(borough(40.76, -74.012), None, "the Hudson");
}
