use super::DIRECTIONS;
use super::access::{Access, Vehicle};
use crate::network::{ClassSet, class_set};
use crate::osm::Tags;

const GATE_S: f32 = 60.0;
const SIGNAL_OR_STOP_S: f32 = 2.0;

/// What a node does to those who drive through it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct NodeRules {
    pub blocked: ClassSet,
    pub last_resort: ClassSet,
    /// Along its way, and against it.
    pub delay_s: [f32; 2],
}

impl NodeRules {
    /// `None` for a node that changes nothing.
    pub(crate) fn new(tags: Tags<'_>, vehicles: &[Vehicle]) -> Option<Self> {
        if tags.0.is_empty() {
            return None;
        }
        let having =
            |wanted| class_set(vehicles.iter().map(|vehicle| access(tags, vehicle) == wanted));
        let is_unsigned_gate =
            is_gate(tags) && vehicles.iter().any(|vehicle| vehicle.access(tags, None).is_none());
        let facing = tags.get("traffic_signals:direction").or_else(|| tags.get("direction"));
        let delay_s = [0, 1].map(|side| match tags.get("highway") {
            _ if is_unsigned_gate => GATE_S,
            Some("traffic_signals" | "stop") if facing != Some(DIRECTIONS[1 - side]) => {
                SIGNAL_OR_STOP_S
            }
            _ => 0.0,
        });
        let rules = Self {
            blocked: having(Access::Closed),
            last_resort: having(Access::LastResort),
            delay_s,
        };
        (rules != Self::default()).then_some(rules)
    }

    /// Whether it matters on which side of it a trip starts or ends.
    pub(crate) fn divides_road(self) -> bool {
        self.blocked != 0 || self.last_resort != 0 || self.delay_s[0] >= GATE_S
    }
}

fn is_gate(tags: Tags<'_>) -> bool {
    matches!(tags.get("barrier"), Some("gate" | "lift_gate"))
}

fn access(tags: Tags<'_>, vehicle: &Vehicle) -> Access {
    if let Some((access, _)) = vehicle.access(tags, None) {
        return access;
    }
    let passes = match tags.get("barrier") {
        None
        | Some(
            "no" | "cattle_grid" | "toll_booth" | "border_control" | "entrance" | "sally_port"
            | "arch",
        ) => true,
        Some("height_restrictor") => vehicle.fits(tags),
        Some("kerb") => {
            matches!(tags.get("kerb"), Some("lowered" | "flush")) || tags.is("highway", "crossing")
        }
        Some(_) => is_gate(tags) || tags.is("bollard", "rising"),
    };
    if passes { Access::Open } else { Access::Closed }
}
