//! Many routes at once. Tables are row by row, a row for each source; no route is `None`.

use std::time::Duration;

use crate::hierarchy::Side;
use crate::road_point::RoadPoint;
use crate::route::{Leg, needs_own_search};
use crate::router::Router;
use crate::weight::{self, UNREACHABLE};

impl Router {
    /// From many drivers to one pickup.
    pub fn durations_to(&self, sources: &[RoadPoint], target: &RoadPoint) -> Vec<Option<Duration>> {
        let arrival = self.arrival(target);
        sources
            .iter()
            .map(|source| self.duration_between(&self.departure(source), &arrival))
            .collect()
    }

    /// Works each row out when it is asked for.
    pub fn duration_rows(
        &self,
        sources: &[RoadPoint],
        targets: &[RoadPoint],
    ) -> impl Iterator<Item = Vec<Option<Duration>>> {
        let arrivals: Vec<_> = targets.iter().map(|target| self.arrival(target)).collect();
        sources.iter().map(move |source| {
            let departure = self.departure(source);
            arrivals.iter().map(|arrival| self.duration_between(&departure, arrival)).collect()
        })
    }

    /// [`Self::duration_rows`] with distances, at several times the cost.
    pub fn leg_rows(
        &self,
        sources: &[RoadPoint],
        targets: &[RoadPoint],
    ) -> impl Iterator<Item = Vec<Option<Leg>>> {
        let half = |side, point: &RoadPoint| {
            let ends = self.ends(side, point);
            (self.hierarchy().label_with_lengths(side, &ends.seeds), ends)
        };
        let arrivals: Vec<_> = targets.iter().map(|target| half(Side::Down, target)).collect();
        sources.iter().map(move |source| {
            let (departure, from) = half(Side::Up, source);
            let legs = arrivals.iter().map(|(arrival, to)| {
                if needs_own_search(&from.point, &to.point) {
                    return self.leg(&from.point, &to.point);
                }
                let (weight, length_cm) = departure.weight_and_length_cm_to(arrival);
                (weight < UNREACHABLE).then(|| Leg {
                    duration: weight::duration(weight - from.head_start),
                    distance_m: f64::from(length_cm.saturating_sub(from.head_start_cm)) / 100.0,
                })
            });
            legs.collect()
        })
    }
}
