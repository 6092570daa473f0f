use smallvec::SmallVec;

use super::access::{Access, Vehicle};
use super::{DIRECTIONS, speed};
use crate::import::Dropped;
use crate::network::{RoadClass, Way};
use crate::osm::Tags;

/// How one class drives a way in one direction.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub access: Access,
    pub speed_kmh: f32,
}

pub(crate) struct WayRules {
    pub way: Way,
    /// By class: forward, backward.
    pub paces: SmallVec<[[Pace; 2]; 3]>,
    /// A ferry's time for the whole way, which replaces its speed.
    pub crossing_s: Option<f32>,
}

impl WayRules {
    /// Whether it is a highway or ferry at all. Other ways are not worth reporting.
    pub(crate) fn applies_to(tags: Tags<'_>) -> bool {
        tags.get("highway").is_some() || is_ferry(tags)
    }

    pub(crate) fn new(osm_id: i64, tags: Tags<'_>, vehicles: &[Vehicle]) -> Result<Self, Dropped> {
        let highway = tags.get("highway").unwrap_or_default().to_ascii_lowercase();
        check_usable(&highway, tags)?;
        let (class, usual_kmh) = if is_ferry(tags) {
            (RoadClass::Ferry, speed::FERRY_KMH)
        } else {
            speed::classify(&highway)
        };
        let is_roundabout = matches!(tags.get("junction"), Some("roundabout" | "circular"));

        let mut paces = SmallVec::<[[Pace; 2]; 3]>::new();
        for vehicle in vehicles {
            let flows = directions(tags, vehicle, is_roundabout || highway == "motorway");
            let accesses = [0, 1].map(|side| {
                if flows[side] {
                    access(tags, vehicle, &highway, class, DIRECTIONS[side])
                } else {
                    Access::Closed
                }
            });
            let is_two_way = !accesses.contains(&Access::Closed);
            paces.push([0, 1].map(|side| {
                Pace {
                    access: accesses[side],
                    speed_kmh: match accesses[side] {
                        Access::Closed => 0.0,
                        _ => speed::speed_kmh(tags, usual_kmh, DIRECTIONS[side], is_two_way)
                            .min(vehicle.top_speed_kmh),
                    },
                }
            }));
        }
        let Some(best_access) = paces
            .iter()
            .flatten()
            .map(|pace| pace.access)
            .max()
            .filter(|&best| best != Access::Closed)
        else {
            return Err(if class == RoadClass::Other {
                Dropped::NotForMotorVehicles
            } else {
                Dropped::NoAccess
            });
        };
        if !vehicles.iter().any(|vehicle| vehicle.fits(tags)) {
            return Err(Dropped::TooNarrowOrLow);
        }
        for (paces, _) in paces.iter_mut().zip(vehicles).filter(|(_, vehicle)| !vehicle.fits(tags))
        {
            paces.iter_mut().for_each(|pace| pace.access = Access::Closed);
        }

        let way = Way {
            osm_id,
            name: tags.get("name").or_else(|| tags.get("ref")).unwrap_or_default().into(),
            class,
            is_link: highway.ends_with("_link"),
            is_roundabout,
            is_tunnel: tags.has("tunnel") && !tags.is("tunnel", "building_passage"),
            is_bridge: tags.has("bridge"),
            is_motorroad: tags.is("motorroad", "yes"),
            is_private_service: class == RoadClass::Service
                && best_access == Access::LastResort
                && tags.0.iter().any(|&(_, value)| value == "private"),
        };
        let crossing_s =
            tags.get("duration").filter(|_| class == RoadClass::Ferry).and_then(speed::crossing_s);
        Ok(Self { way, paces, crossing_s })
    }
}

fn is_ferry(tags: Tags<'_>) -> bool {
    matches!(tags.get("route"), Some("ferry" | "shuttle_train"))
}

fn check_usable(highway: &str, tags: Tags<'_>) -> Result<(), Dropped> {
    let has_works =
        tags.get("construction").is_some_and(|works| !matches!(works, "no" | "minor" | "widening"));
    if has_works
        || matches!(
            highway,
            "construction" | "proposed" | "planned" | "abandoned" | "disused" | "razed"
        )
    {
        Err(Dropped::NotBuilt)
    } else if matches!(
        highway,
        "steps" | "elevator" | "platform" | "corridor" | "raceway" | "bus_guideway"
    ) {
        Err(Dropped::NotForMotorVehicles)
    } else if tags.is("area", "yes") {
        Err(Dropped::Area)
    } else if tags.is("oneway", "reversible") {
        Err(Dropped::Reversible)
    } else if tags.is("impassable", "yes")
        || tags.is("status", "impassable")
        || tags.is("smoothness", "impassable")
    {
        Err(Dropped::Impassable)
    } else {
        Ok(())
    }
}

/// Whether traffic flows forward, and backward.
fn directions(tags: Tags<'_>, vehicle: &Vehicle, is_one_way_by_default: bool) -> [bool; 2] {
    let is_contraflow_lane = |key: &&str| tags.get(key) == Some("opposite_lane");
    if vehicle.is_a("bus")
        && ["busway", "busway:left", "busway:right"].iter().any(is_contraflow_lane)
    {
        return [true, true];
    }
    let value = vehicle.own_value(tags, "oneway").or_else(|| tags.get("oneway"));
    match value.unwrap_or_default().to_ascii_lowercase().as_str() {
        "yes" | "1" | "true" => [true, false],
        "-1" | "reverse" => [false, true],
        "no" | "0" | "false" | "alternating" => [true, true],
        _ => [true, !is_one_way_by_default],
    }
}

fn access(
    tags: Tags<'_>,
    vehicle: &Vehicle,
    highway: &str,
    class: RoadClass,
    direction: &str,
) -> Access {
    match (vehicle.access(tags, Some(direction)), class) {
        (None, RoadClass::Other) if highway == "busway" && vehicle.is_a("bus") => Access::Open,
        (None, RoadClass::Other) => Access::Closed,
        (None, _) if tags.is("service", "emergency_access") => Access::Closed,
        // `access=yes` on a footpath speaks to those on foot.
        (Some((_, "access" | "vehicle")), RoadClass::Other)
            if !matches!(highway, "track" | "road") =>
        {
            Access::Closed
        }
        (Some((Access::LastResort, key)), RoadClass::Other)
            if !(vehicle.is_motorcycle && key == "motorcycle") =>
        {
            Access::Closed
        }
        (None | Some((Access::Open, _)), _) if tags.is("hov", "designated") => Access::LastResort,
        (None, _) => Access::Open,
        (Some((access, _)), _) => access,
    }
}
