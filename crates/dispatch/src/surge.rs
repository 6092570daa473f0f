//! A price multiplier for each H3 cell, from requests against free drivers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use h3o::{CellIndex, Resolution};
use pothik_fleet::Fleet;
use pothik_geo::Position;
use pothik_units::{DriverState, Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};

use crate::SurgeSettings;
use crate::cells::{ByMarket, cell_at, centre_of, corners_of, rows};

const SAMPLE_EVERY: Duration = Duration::from_secs(10);
/// What a request or a driver counts for in each of the six cells around its own.
const NEIGHBOUR_SHARE: f64 = 0.5;
/// Added to the free drivers, so that a handful of requests in an empty suburb is no shortage.
const IMAGINED_DRIVERS: f64 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub struct SurgeCell {
    pub vehicle: VehicleClass,
    pub cell: CellIndex,
    pub centre: Position,
    pub multiplier: f64,
}

impl SurgeCell {
    pub fn corners(&self) -> Vec<Position> {
        corners_of(self.cell)
    }
}

/// Each cell whose multiplier is above 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SurgeTable {
    resolution: Option<u8>,
    /// Unrounded, or small steps would never add up.
    #[serde(with = "rows")]
    levels: ByMarket<f64>,
    cap: f64,
}

impl SurgeTable {
    pub(crate) fn at(&self, vehicle: &VehicleClass, position: Position) -> f64 {
        let resolution = self.resolution.and_then(|level| Resolution::try_from(level).ok());
        let market = resolution.map(|resolution| (vehicle.clone(), cell_at(position, resolution)));
        market.and_then(|market| self.levels.get(&market)).map_or(1.0, |&level| self.shown(level))
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = SurgeCell> {
        let cells = self.levels.iter().map(|((vehicle, cell), &level)| SurgeCell {
            vehicle: vehicle.clone(),
            cell: *cell,
            centre: centre_of(*cell),
            multiplier: self.shown(level),
        });
        cells.filter(|cell| cell.multiplier > 1.0)
    }

    fn shown(&self, level: f64) -> f64 {
        ((level * 10.0).round() / 10.0).min(self.cap)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Tally {
    requests: f64,
    free_drivers: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Surge {
    /// Oldest first. Each holds the requests since the one before, and the drivers free at its time.
    samples: VecDeque<(Timestamp, ByMarket<Tally>)>,
    unsampled: ByMarket<Tally>,
    table: Arc<SurgeTable>,
}

/// What the next dispatcher needs to go on from the same prices. The samples are summed, to keep it small.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedSurge {
    table: Arc<SurgeTable>,
    sampled_at: Vec<Timestamp>,
    #[serde(with = "rows")]
    tallies: ByMarket<Tally>,
}

fn resolution(settings: &SurgeSettings) -> Resolution {
    Resolution::try_from(settings.h3_resolution).unwrap_or(Resolution::Eight)
}

impl Surge {
    pub(crate) fn table(&self) -> &Arc<SurgeTable> {
        &self.table
    }

    /// `None` unless there is a sample later than `since`.
    pub(crate) fn saved(&self, since: Timestamp) -> Option<SavedSurge> {
        self.samples.back().filter(|(at, _)| *at > since)?;
        Some(SavedSurge {
            table: self.table.clone(),
            sampled_at: self.samples.iter().map(|(at, _)| *at).collect(),
            tallies: self.within_each_cell(),
        })
    }

    /// Does nothing with what was saved under other settings, or too long ago.
    pub(crate) fn restore(&mut self, saved: SavedSurge, settings: &SurgeSettings, now: Timestamp) {
        let SavedSurge { table, sampled_at, mut tallies } = saved;
        let is_recent = sampled_at.last().is_some_and(|at| now.since(*at) < settings.window);
        let is_alike =
            table.resolution == Some(resolution(settings).into()) && table.cap == settings.cap;
        if settings.enabled && is_recent && is_alike {
            tallies.values_mut().for_each(|tally| tally.requests /= sampled_at.len() as f64);
            self.samples = sampled_at.into_iter().map(|at| (at, tallies.clone())).collect();
            self.table = table;
        }
    }

    pub(crate) fn count_request(
        &mut self,
        vehicle: &VehicleClass,
        pickup: Position,
        settings: &SurgeSettings,
    ) {
        if settings.enabled {
            let market = (vehicle.clone(), cell_at(pickup, resolution(settings)));
            self.unsampled.entry(market).or_default().requests += 1.0;
        }
    }

    pub(crate) fn update(&mut self, fleet: &Fleet, settings: &SurgeSettings, now: Timestamp) {
        let elapsed = self.samples.back().map_or(SAMPLE_EVERY, |(at, _)| now.since(*at));
        if !settings.enabled || elapsed < SAMPLE_EVERY {
            return;
        }
        self.sample(fleet, settings, now);
        let pull = 1.0 - (-elapsed.as_secs_f64() / settings.smoothing.as_secs_f64()).exp();
        let mut levels = self.table.levels.clone();
        levels.values_mut().for_each(|level| *level -= pull * (*level - 1.0));
        for (market, Tally { requests, free_drivers }) in self.around_each_cell() {
            let shortage = requests / (free_drivers + IMAGINED_DRIVERS) - 1.0;
            if shortage > 0.0 {
                let rise = (settings.sensitivity * shortage).min(settings.cap - 1.0);
                *levels.entry(market).or_insert(1.0) += pull * rise;
            }
        }
        levels.retain(|_, level| *level > 1.001);
        let resolution = Some(resolution(settings).into());
        self.table = Arc::new(SurgeTable { resolution, levels, cap: settings.cap });
    }

    fn sample(&mut self, fleet: &Fleet, settings: &SurgeSettings, now: Timestamp) {
        let mut free = Vec::new();
        fleet.for_each_car(now, |car| {
            if car.is_fresh && car.duty.state == DriverState::Available {
                free.push((car.duty.vehicle.clone(), car.live.position));
            }
        });
        let mut sample = std::mem::take(&mut self.unsampled);
        for (vehicle, position) in free {
            let market = (vehicle, cell_at(position, resolution(settings)));
            sample.entry(market).or_default().free_drivers += 1.0;
        }
        self.samples.retain(|(at, _)| now.since(*at) < settings.window);
        self.samples.push_back((now, sample));
    }

    /// The window's requests and mean free drivers.
    fn within_each_cell(&self) -> ByMarket<Tally> {
        let mut within = ByMarket::<Tally>::default();
        for (market, tally) in self.samples.iter().flat_map(|(_, sample)| sample) {
            let sum = within.entry(market.clone()).or_default();
            sum.requests += tally.requests;
            sum.free_drivers += tally.free_drivers / self.samples.len() as f64;
        }
        within
    }

    /// The same, with a share of the cells around.
    fn around_each_cell(&self) -> ByMarket<Tally> {
        let mut around = ByMarket::<Tally>::default();
        for ((vehicle, cell), tally) in self.within_each_cell() {
            for near in cell.grid_disk::<Vec<_>>(1) {
                let share = if near == cell { 1.0 } else { NEIGHBOUR_SHARE };
                let sum = around.entry((vehicle.clone(), near)).or_default();
                sum.requests += share * tally.requests;
                sum.free_drivers += share * tally.free_drivers;
            }
        }
        around
    }
}
