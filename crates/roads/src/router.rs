use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use pothik_units::VehicleClass;

use crate::edge::EdgeId;
use crate::hierarchy::{Hierarchy, Label, Side};
use crate::map::{MapId, RoadMap};
use crate::metric::{EdgeTimes, Metric};
use crate::road_point::RoadPoint;
use crate::route::needs_own_search;
use crate::weight::{self, UNREACHABLE, Weight};

/// A snapshot of one map with one vehicle class's travel times. Cheap to clone.
#[derive(Clone)]
pub struct Router(Arc<Snapshot>);

struct Snapshot {
    map: RoadMap,
    class: usize,
    metric: Metric,
    metric_id: u64,
}

/// The half of a query that depends on where it starts. Keep it while the vehicle stands still:
/// an ETA from it costs a fraction of a microsecond. Once the metric has changed it still gives
/// right answers, but slowly.
#[derive(Clone, Debug)]
pub struct Departure(Half);

/// The half of a query that depends on where it ends. See [`Departure`].
#[derive(Clone, Debug)]
pub struct Arrival(Half);

#[derive(Clone, Debug)]
struct Half {
    point: RoadPoint,
    metric_id: u64,
    label: Label,
    head_start: Weight,
}

impl Departure {
    pub fn point(&self) -> &RoadPoint {
        &self.0.point
    }
}

impl Arrival {
    pub fn point(&self) -> &RoadPoint {
        &self.0.point
    }
}

impl Router {
    pub(crate) fn new(map: RoadMap, class: usize, times: &EdgeTimes) -> Self {
        static METRICS_MADE: AtomicU64 = AtomicU64::new(0);
        let metric = Metric::new(&map, class, times);
        Self(Arc::new(Snapshot {
            map,
            class,
            metric,
            metric_id: METRICS_MADE.fetch_add(1, Ordering::Relaxed),
        }))
    }

    /// The same map and class with other travel times. See [`crate::Roads::install`].
    pub fn reweighted(&self, times: &EdgeTimes) -> Self {
        Self::new(self.0.map.clone(), self.0.class, times)
    }

    pub fn map(&self) -> &RoadMap {
        &self.0.map
    }

    pub fn map_id(&self) -> MapId {
        self.0.map.id()
    }

    /// Changes with the travel times or the map, so it tells when kept ETAs are stale.
    pub fn metric_id(&self) -> u64 {
        self.0.metric_id
    }

    pub fn class(&self) -> &VehicleClass {
        &self.0.map.network().classes[self.0.class].class
    }

    /// No route covers the straight line between its ends any faster.
    pub fn top_speed_mps(&self) -> f64 {
        self.0.metric.top_speed_mps
    }

    /// The times that the map's tags give this class, unscaled: infinite where it may not drive.
    pub fn base_times(&self) -> EdgeTimes {
        EdgeTimes::of_map(&self.0.map, self.0.class, 1.0)
    }

    /// The time along an edge in this metric. `None` where the class may not drive.
    pub fn travel_s(&self, edge: EdgeId) -> Option<f32> {
        self.metric().is_drivable(edge).then(|| weight::seconds(self.metric().travel[edge.index()]))
    }

    pub fn departure(&self, from: &RoadPoint) -> Departure {
        Departure(self.half(Side::Up, from))
    }

    pub fn arrival(&self, to: &RoadPoint) -> Arrival {
        Arrival(self.half(Side::Down, to))
    }

    /// `None` when there is no route.
    pub fn duration_between(
        &self,
        Departure(from): &Departure,
        Arrival(to): &Arrival,
    ) -> Option<Duration> {
        if from.metric_id != self.metric_id()
            || to.metric_id != self.metric_id()
            || needs_own_search(&from.point, &to.point)
        {
            return self.leg(&from.point, &to.point).map(|leg| leg.duration);
        }
        let weight = from.label.weight_to(&to.label);
        (weight < UNREACHABLE).then(|| weight::duration(weight - from.head_start))
    }

    fn half(&self, side: Side, point: &RoadPoint) -> Half {
        let ends = self.ends(side, point);
        Half {
            point: ends.point,
            metric_id: self.metric_id(),
            label: self.hierarchy().label(side, &ends.seeds),
            head_start: ends.head_start,
        }
    }

    pub(crate) fn turns_after(&self, state: u32) -> impl Iterator<Item = (u32, Weight)> {
        let turns = &self.map().graph().turns;
        let weights = &self.metric().turns[turns.range(state)];
        turns[state]
            .iter()
            .zip(weights)
            .filter(|&(_, &weight)| weight < UNREACHABLE)
            .map(|(turn, &weight)| (turn.to_state, weight))
    }

    pub(crate) fn class_index(&self) -> usize {
        self.0.class
    }

    /// Private, or for access only: routes enter it only when nothing else leads to their end.
    pub fn is_last_resort(&self, edge: EdgeId) -> bool {
        self.map().network().classes[self.0.class].is_last_resort[edge.index()]
    }

    pub(crate) fn metric(&self) -> &Metric {
        &self.0.metric
    }

    pub(crate) fn hierarchy(&self) -> Hierarchy<'_> {
        Hierarchy { topology: self.0.map.topology(), weights: &self.0.metric.weights }
    }
}

impl fmt::Debug for Router {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Router({}, {})", self.map_id(), self.class())
    }
}
