//! What a firm's office has entered before the day begins.

use fastrand::Rng;
use pothik_geo::Position;
use pothik_rides::Approval;
use pothik_units::{CityId, VehicleClass};
use pothik_wire::Registration;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, ApiError};
use super::names;
use crate::demand::Habits;

pub(super) const COMPANY: &str = "example-hotel";
const CENTRE_RADIUS_M: f64 = 700.0;
const RANK_RADIUS_M: f64 = 220.0;
const SQUARE_RADIUS_M: f64 = 110.0;
const OUTLINE_POINTS: u32 = 24;

/// A company account, zones, and a driver who waits for approval, numbered after the `drivers` at work.
pub(super) async fn set_up(
    admin: &Api,
    city: &CityId,
    drivers: usize,
    habits: &Habits,
    random: &mut Rng,
) -> Result<(), ApiError> {
    let company = json!({ "name": "Example Hotel", "address": "1 Example Street" });
    admin.put::<IgnoredAny>(&format!("/v1/cities/{city}/accounts/{COMPANY}"), &company).await?;
    admin.put::<IgnoredAny>(&format!("/v1/cities/{city}/zones"), &zones(habits, random)).await?;
    let number = drivers + 1;
    let applicant = Registration {
        approval: Some(Approval::Pending),
        phone: Some(names::phone(number)),
        ..Registration::new(
            city.clone(),
            VehicleClass::CAR,
            names::name(number),
            names::plate(number),
        )
    };
    admin.put::<IgnoredAny>(&format!("/v1/drivers/driver-{number}"), &applicant).await.map(drop)
}

/// The rank and the square lie apart and away from the centre, where visitors start. A small map may have no room for them.
fn zones(habits: &Habits, random: &mut Rng) -> Value {
    let mut taken = vec![habits.centre()];
    let mut features = vec![circle("Town centre", "fare", habits.centre(), CENTRE_RADIUS_M)];
    for (name, kind, radius_m) in
        [("Taxi rank", "queue", RANK_RADIUS_M), ("Market square", "no_pickup", SQUARE_RADIUS_M)]
    {
        let is_clear = |spot: &Position| {
            taken.iter().all(|other| other.distance_m(*spot) > CENTRE_RADIUS_M + radius_m)
        };
        let spots = (0..20).map(|_| habits.pickup(random).asked).filter(is_clear);
        if let Some(spot) = spots.min_by_key(|spot| spot.distance_m(habits.centre()) as u64) {
            features.push(circle(name, kind, spot, radius_m));
            taken.push(spot);
        }
    }
    json!({ "type": "FeatureCollection", "features": features })
}

fn circle(name: &str, kind: &str, centre: Position, radius_m: f64) -> Value {
    let point = |step: u32| {
        let turns = f64::from(step % OUTLINE_POINTS) / f64::from(OUTLINE_POINTS);
        let (north, east) = (turns * std::f64::consts::TAU).sin_cos();
        let at = centre.moved_m(east * radius_m, north * radius_m);
        [at.lon(), at.lat()]
    };
    let outline: Vec<_> = (0..=OUTLINE_POINTS).map(point).collect();
    json!({
        "type": "Feature",
        "properties": { "name": name, "kind": kind },
        "geometry": { "type": "Polygon", "coordinates": [outline] },
    })
}
