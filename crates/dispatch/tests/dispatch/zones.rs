use pothik_dispatch::{PickupRefusal, ZoneKind, Zones};
use pothik_geo::Position;
use pothik_units::test_data;
use serde_json::json;

use crate::town::{geojson, km, square, zones};

#[test]
fn pickups_lie_in_a_service_area_and_outside_every_no_pickup_area() {
    assert_eq!(Zones::default().check_pickup(km(0.0)), Ok(()));
    let zones = zones(&[
        square("service_area", "west", km(1.0), 2000.0),
        square("service_area", "east", km(5.0), 2000.0),
        square("no_pickup", "the bridge", km(1.0), 200.0),
    ]);
    assert_eq!([0.5, 5.0].map(|at| zones.check_pickup(km(at))), [Ok(()), Ok(())]);
    assert_eq!(zones.check_pickup(km(3.0)), Err(PickupRefusal::OutsideServiceArea));
    assert_eq!(
        zones.check_pickup(km(1.0)).unwrap_err().to_string(),
        "pickups are not allowed in the bridge"
    );
}

#[test]
fn properties_are_read_as_people_type_them() {
    for kind in ["no_pickup", "No Pickup", " NO-PICKUP "] {
        let mut feature = square("", "", km(0.0), 100.0);
        feature["properties"] = json!({"KIND": kind, "Name": 12});
        let refusal = zones(&[feature]).check_pickup(km(0.0)).unwrap_err();
        assert_eq!(refusal.to_string(), "pickups are not allowed in 12");
    }
}

#[test]
fn a_bad_file_is_named_and_adds_nothing() {
    let area = |kind, name| square(kind, name, km(0.0), 100.0);
    let point = json!({"type": "Feature", "properties": {"kind": "queue", "name": "rank"},
        "geometry": {"type": "Point", "coordinates": [90.4, 23.78]}});
    for (feature, message) in [
        (area("", "a"), "feature 2 has no `kind` property"),
        (area("airport", "a"), "feature 2 has the kind \"airport\""),
        (area("queue", ""), "feature 2 is part of a queue or a fare zone, so it needs a `name`"),
        (area("waiting_area", "lot"), "the waiting area \"lot\" has no queue"),
        (point, "feature 2 is not a polygon"),
    ] {
        let mut zones = Zones::default();
        let error =
            zones.add_geojson(&geojson(&[area("no_pickup", "a"), feature]), None).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
        assert_eq!(zones, Zones::default());
    }
}

#[test]
fn new_yorks_own_files_serve_as_they_are() {
    let mut zones = Zones::default();
    for (file, kind) in [("nyc-boroughs", ZoneKind::ServiceArea), ("nyc-airports", ZoneKind::Queue)]
    {
        let Some(path) = test_data::file(&format!("zones/{file}.geojson")) else { return };
        zones.add_geojson(&std::fs::read_to_string(path).unwrap(), Some(kind)).unwrap();
    }
    let [jfk, times_square, hoboken] =
        [(40.6446, -73.7797), (40.758, -73.9855), (40.744, -74.0324)]
            .map(|(lat, lon)| Position::wrapping(lat, lon));
    assert_eq!(zones.queue_at(jfk).unwrap().as_str(), "JFK Airport");
    assert_eq!((zones.queue_at(times_square), zones.check_pickup(times_square)), (None, Ok(())));
    assert_eq!(zones.check_pickup(hoboken), Err(PickupRefusal::OutsideServiceArea));
}
