//! What every run shares: the city, its roads at the right speed, and the demand.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use jiff::tz::TimeZone;
use pothik_city::CitySetup;
use pothik_roads::{RoadMap, Roads, Router};
use pothik_server::{CitySettings, Config};
use pothik_sim::demand::{Demand, MOST_REQUESTS};
use pothik_sim::records::ReadOptions;
use pothik_sim::town::Town;
use pothik_units::CityId;
use serde::Serialize;

use super::Args;
use crate::commands::usage_error;
use crate::setup::{NewCity, import_showing_progress};

const REQUESTS_PER_CAR_HOUR: f64 = 3.0;

pub(super) struct Stage {
    pub setup: CitySetup,
    /// `None` for the generated town.
    pub map_file: Option<PathBuf>,
    pub time_zone: TimeZone,
    pub demand: Demand,
    pub speed: Speed,
}

/// Of the median trip.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Speed {
    speed_kmh: Option<f64>,
    speed_from: SpeedSource,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum SpeedSource {
    Flag,
    Durations,
    Config,
    Map,
}

impl fmt::Display for Speed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.speed_from {
            SpeedSource::Flag => "as asked",
            SpeedSource::Durations => "from the trips' durations",
            SpeedSource::Config => "from the config",
            SpeedSource::Map => "from the map",
        };
        write!(formatter, "median {:.1} km/h ({source})", self.speed_kmh.unwrap_or(0.0))
    }
}

impl Stage {
    pub(super) fn set(args: &Args, first_fleet: usize) -> anyhow::Result<Self> {
        let (id, city) = city_settings(args)?;
        let map_file = args.map.clone().or(args.config.as_ref().map(|_| city.map.clone()));
        if map_file.is_none() && args.demand.file.is_some() {
            return Err(usage_error(
                "--demand needs the map that its trips lie on: give --map or --config",
            ));
        }
        let roads = Arc::new(import(&id, &city, map_file.as_deref())?);
        let setup = city.setup(id, roads, args.seed)?;
        let time_zone = args.demand.timezone.clone().unwrap_or(city.timezone);
        let router =
            || setup.roads.router(&args.vehicle).context("the map lacks this vehicle class");
        let demand = load_demand(args, &setup, first_fleet, &time_zone, &router()?)?;
        if demand.is_from_fixes {
            eprintln!(
                "the file has no drop-offs: reading each run of one vehicle's fixes as a trip"
            );
        }
        let speed_from = match args.speed_kmh {
            Some(speed_kmh) => {
                demand.scale_to_speed(&setup.roads, &router()?, speed_kmh);
                SpeedSource::Flag
            }
            None if demand.scale_to_recorded(&setup.roads, &router()?)? => SpeedSource::Durations,
            None if city.speed_kmh.is_some() => SpeedSource::Config,
            None => SpeedSource::Map,
        };
        let speed_kmh = demand.median_speed_kmh(&router()?).map(|kmh| (kmh * 10.0).round() / 10.0);
        Ok(Self { setup, map_file, time_zone, demand, speed: Speed { speed_kmh, speed_from } })
    }
}

/// The city as `--config` has it, or as `pothik init` would make it, with one vehicle class.
fn city_settings(args: &Args) -> anyhow::Result<(CityId, CitySettings)> {
    let (id, mut city) = match &args.config {
        Some(file) => {
            let config = Config::load(file)?;
            let ids: Vec<_> = config.cities.keys().collect();
            let id = match (&args.city, &ids[..]) {
                (Some(id), _) | (None, &[id]) => id.clone(),
                (None, []) => bail!("{} has no city: run `pothik init`", file.display()),
                (None, _) => {
                    return Err(usage_error(format!("choose one of {} with --city", listed(ids))));
                }
            };
            let city = config.city(&id)?.clone();
            (id, city)
        }
        None => {
            let city = NewCity::example("sim".parse()?, PathBuf::new())?;
            (city.id.clone(), city.settings()?)
        }
    };
    if !city.tariffs.contains_key(&args.vehicle) {
        let classes = listed(city.tariffs.keys());
        return Err(usage_error(format!(
            "--vehicle {} has no tariff: use one of {classes}",
            args.vehicle
        )));
    }
    city.traffic.live = args.live_traffic;
    city.tariffs.retain(|class, _| *class == args.vehicle);
    Ok((id, city))
}

fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// Past the installation's cache, so that a simulation leaves no trace in it.
fn import(id: &CityId, city: &CitySettings, file: Option<&Path>) -> anyhow::Result<Roads> {
    let options = city.import_options()?;
    let roads = Roads::new(match file {
        Some(file) => {
            import_showing_progress(id, |progress| RoadMap::import(file, &options, progress))?
        }
        None => {
            let mut xml = Vec::new();
            Town::default().write_osm_xml(&mut xml)?;
            RoadMap::import_xml(&xml, &options)?
        }
    });
    if let Some(speed_kmh) = city.speed_kmh {
        roads.scale_to_typical_speed(speed_kmh);
    }
    Ok(roads)
}

fn load_demand(
    args: &Args,
    city: &CitySetup,
    fleet: usize,
    time_zone: &TimeZone,
    router: &Router,
) -> anyhow::Result<Demand> {
    let wanted = &args.demand;
    if let Some(file) = &wanted.file {
        let options = ReadOptions {
            columns: wanted.columns.clone().unwrap_or_default(),
            dates: wanted.dates,
            time_zone: time_zone.clone(),
            ..ReadOptions::default()
        };
        return Ok(Demand::read(file, options, router)?);
    }
    let per_hour = wanted.requests_per_hour.unwrap_or(fleet as f64 * REQUESTS_PER_CAR_HOUR);
    let count = (per_hour * wanted.hours).ceil() as usize;
    if count > MOST_REQUESTS {
        return Err(usage_error(format!(
            "that makes {count} requests, and the most is {MOST_REQUESTS}: lower --hours or --requests-per-hour"
        )));
    }
    let period = Duration::from_secs_f64(wanted.hours * 3600.0);
    Demand::generate(city, router, count, period, args.seed)
        .context("the service area has no street where a car can stop")
}
