use std::collections::BTreeMap;

use pothik_geo::BoundingBox;
use pothik_units::VehicleClass;
use serde::{Deserialize, Serialize};

use crate::import::MapFault;
use crate::network::ClassSet;

/// The OSM access key that a vehicle obeys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TravelMode {
    #[default]
    Motorcar,
    Motorcycle,
    AutoRickshaw,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VehicleProfile {
    pub drives_as: TravelMode,
    /// Caps the speed that it is expected to drive at on any road.
    pub top_speed_kmh: Option<f32>,
}

impl VehicleProfile {
    /// `bike` is a motorcycle and `cng` an auto-rickshaw; any other class is a car.
    pub fn usual_for(class: &VehicleClass) -> Self {
        match class.as_str() {
            "bike" => Self { drives_as: TravelMode::Motorcycle, top_speed_kmh: None },
            "cng" => Self { drives_as: TravelMode::AutoRickshaw, top_speed_kmh: Some(50.0) },
            _ => Self::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DriveOn {
    #[default]
    Right,
    Left,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImportOptions {
    /// Roads are cut where they leave it.
    pub bounds: Option<BoundingBox>,
    pub drive_on: DriveOn,
    /// Cars are licensed taxis: they obey `taxi` and `psv` tags before any other.
    pub taxi_lanes: bool,
    /// Cars may also go wherever buses may.
    pub bus_lanes: bool,
    pub vehicles: BTreeMap<VehicleClass, VehicleProfile>,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self::for_classes([VehicleClass::CAR, VehicleClass::BIKE, VehicleClass::CNG])
    }
}

impl ImportOptions {
    /// The whole map, with each class's usual profile.
    pub fn for_classes(classes: impl IntoIterator<Item = VehicleClass>) -> Self {
        let vehicles = classes
            .into_iter()
            .map(|class| (class.clone(), VehicleProfile::usual_for(&class)))
            .collect();
        Self {
            bounds: None,
            drive_on: DriveOn::Right,
            taxi_lanes: false,
            bus_lanes: false,
            vehicles,
        }
    }

    pub(crate) fn check(&self) -> Result<(), MapFault> {
        let count = self.vehicles.len();
        if !(1..=ClassSet::BITS as usize).contains(&count) {
            return Err(MapFault::Options(format!(
                "a city has 1 to {} vehicle classes, not {count}",
                ClassSet::BITS
            )));
        }
        for (class, profile) in &self.vehicles {
            if let Some(speed) =
                profile.top_speed_kmh.filter(|speed| !(1.0..=300.0).contains(speed))
            {
                return Err(MapFault::Options(format!(
                    "top_speed_kmh of {class} is {speed}: use 1 to 300"
                )));
            }
        }
        Ok(())
    }
}
