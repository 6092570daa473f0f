//! Scores ETAs against trips that were really driven.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::tz::TimeZone;
use pothik_geo::Position;
use pothik_roads::{NearEdge, Router};
use rayon::prelude::*;

use crate::past_trip::{NEAR_A_ROAD_M, PastTrip, Unusable};
use crate::usual::UsualSpeeds;
use crate::week::Slot;

const SCORED_DURATIONS: RangeInclusive<Duration> =
    Duration::from_secs(60)..=Duration::from_secs(7200);

/// Errors are shares of the actual duration. A trip with no route counts as 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub trips: usize,
    pub unroutable: usize,
    pub median_error: f64,
    pub mean_error: f64,
    /// Of predicted over actual: under 1 when ETAs run short.
    pub median_ratio: f64,
}

struct Question {
    pickup: Position,
    dropoff: Position,
    actual: Duration,
}

/// Trips whose ETAs are to be asked for as a quote would: from two ends and a time, on empty roads.
pub struct Check<'a> {
    usual: &'a UsualSpeeds,
    zone: TimeZone,
    max_snap_distance_m: f64,
    questions: BTreeMap<Slot, Vec<Question>>,
    near: Vec<NearEdge>,
}

impl<'a> Check<'a> {
    pub fn new(usual: &'a UsualSpeeds, zone: TimeZone, max_snap_distance_m: f64) -> Self {
        Self { usual, zone, max_snap_distance_m, questions: BTreeMap::new(), near: Vec::new() }
    }

    pub fn add(&mut self, trip: &PastTrip) -> Result<(), Unusable> {
        let actual = trip.duration_within(SCORED_DURATIONS)?;
        if !(self.is_near_a_road(trip.pickup) && self.is_near_a_road(trip.dropoff)) {
            return Err(Unusable::FarFromRoad);
        }
        let slot = Slot::at(trip.started_at, &self.zone);
        // Speeds that never change need only one metric.
        let slot = self
            .questions
            .keys()
            .next()
            .copied()
            .filter(|_| !self.usual.changes_with_time())
            .unwrap_or(slot);
        self.questions.entry(slot).or_default().push(Question {
            pickup: trip.pickup,
            dropoff: trip.dropoff,
            actual,
        });
        Ok(())
    }

    fn is_near_a_road(&mut self, position: Position) -> bool {
        let router = self.usual.reference();
        router.map().edges_near(position, NEAR_A_ROAD_M, &mut self.near);
        self.near
            .iter()
            .flat_map(|near| [near.edge, near.edge.reversed()])
            .any(|edge| router.base_travel_s(edge).is_some())
    }

    /// `None` when no trip was added. `progress` is told the steps done, and the steps in all.
    pub fn score(&self, progress: impl Fn(usize, usize)) -> Option<Score> {
        let mut ratios: Vec<Option<f64>> = Vec::new();
        for (done, (&slot, questions)) in self.questions.iter().enumerate() {
            progress(done, self.questions.len());
            let router = self.usual.router_at(slot);
            ratios.par_extend(questions.par_iter().map(|question| self.ratio(&router, question)));
        }
        let errors: Vec<f64> =
            ratios.iter().map(|ratio| ratio.map_or(1.0, |ratio| (ratio - 1.0).abs())).collect();
        Some(Score {
            trips: errors.len(),
            unroutable: ratios.iter().filter(|ratio| ratio.is_none()).count(),
            mean_error: errors.iter().sum::<f64>() / errors.len() as f64,
            median_error: median(errors)?,
            median_ratio: median(ratios.into_iter().map(|ratio| ratio.unwrap_or(0.0)).collect())?,
        })
    }

    fn ratio(&self, router: &Router, question: &Question) -> Option<f64> {
        let snap = |position| router.snap_stop(position, self.max_snap_distance_m);
        let leg = router.leg(&snap(question.pickup)?, &snap(question.dropoff)?)?;
        Some(leg.duration.div_duration_f64(question.actual))
    }
}

pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
