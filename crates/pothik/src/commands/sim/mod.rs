//! `pothik sim`: replays demand through the production city, on virtual time.

mod args;
mod progress;
mod stage;
mod text;

use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, ensure};
use pothik_city::CitySetup;
use pothik_sim::behaviour::Behaviour;
use pothik_sim::demand::MOST_REQUESTS;
use pothik_sim::engine::Scenario;
use pothik_sim::policy::PolicyChoice;
use pothik_sim::records::Skipped;
use pothik_sim::report::Report;
use pothik_sim::results::{Run, Summary};
use serde::Serialize;

use super::usage_error;
use crate::output::Output;
pub(super) use args::Args;
use progress::Progress;
use stage::{Speed, Stage};

const USUAL_MOST_JOBS: usize = 4;

#[derive(Serialize)]
struct Outcome {
    requests: usize,
    skipped: Skipped,
    first_request: jiff::civil::DateTime,
    last_request: jiff::civil::DateTime,
    #[serde(flatten)]
    speed: Speed,
    seed: u64,
    runs: Vec<Summary>,
}

pub(crate) fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let fleets = distinct(args.fleet.iter().flat_map(|sizes| sizes.0.iter().copied()));
    if let Some(report) = &args.report {
        check_report_path(report, &args)?;
    }
    let stage = Stage::set(&args, fleets[0])?;
    let (policies, behaviour) = (policies(&args, &stage.setup)?, args.behaviour.behaviour());
    let pairs = fleets.iter().flat_map(|fleet| policies.iter().map(move |policy| (*fleet, policy)));
    let scenarios: Vec<_> = pairs
        .map(|(fleet, (policy, setup))| Scenario {
            policy: policy.clone(),
            setup: setup.clone(),
            vehicle: &args.vehicle,
            requests: &stage.demand.requests,
            fleet,
            behaviour: &behaviour,
            seed: args.seed,
        })
        .collect();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    // Each run holds all its rides in memory.
    let usual_jobs = cores.min(USUAL_MOST_JOBS).min(MOST_REQUESTS / stage.demand.requests.len());
    let runs = run_all(&scenarios, args.jobs.map_or(usual_jobs, usize::from))?;

    let requests = &stage.demand.requests;
    let local_time = |index: usize| {
        let time = stage.time_zone.to_datetime(requests[index].at.into());
        time.round(jiff::Unit::Second).unwrap_or(time)
    };
    let outcome = Outcome {
        requests: requests.len(),
        first_request: local_time(0),
        last_request: local_time(requests.len() - 1),
        skipped: stage.demand.skipped.clone(),
        speed: stage.speed,
        seed: args.seed,
        runs: runs.iter().map(Run::summary).collect(),
    };
    output.print(&outcome, &outcome)?;
    if let Some(path) = &args.report {
        let (facts, map) = (facts(&args, &stage, &behaviour), stage.setup.roads.map());
        let report = Report { facts, runs: &runs, map: &map, time_zone: &stage.time_zone };
        fs::write(path, report.to_html()).with_context(|| cannot_write(path))?;
        eprintln!("wrote {}", path.display());
    }
    let is_sound = |run: &Run| run.counts.double_assignments + run.counts.invariant_breaches == 0;
    ensure!(runs.iter().all(is_sound), "a run broke an invariant, which is a fault in Pothik");
    Ok(())
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        kept.extend((!kept.contains(&item)).then_some(item));
        kept
    })
}

/// Each policy's name, and the city under it.
fn policies(args: &Args, city: &CitySetup) -> anyhow::Result<Vec<(String, CitySetup)>> {
    if args.policies.is_empty() {
        return Ok(vec![(city.dispatch.policy.to_string(), city.clone())]);
    }
    let under = |policy: &PolicyChoice| {
        let dispatch = policy.applied_to(&city.dispatch).map_err(usage_error)?;
        Ok((policy.to_string(), CitySetup { dispatch, ..city.clone() }))
    };
    distinct(&args.policies).into_iter().map(under).collect()
}

/// The runs come back in the scenarios' order, whichever thread took each.
fn run_all(scenarios: &[Scenario], jobs: usize) -> anyhow::Result<Vec<Run>> {
    let progress = Progress::new(scenarios.iter().map(|scenario| scenario.requests.len()).sum());
    let taken = AtomicUsize::new(0);
    let next_run = || {
        let index = taken.fetch_add(1, Ordering::Relaxed);
        Some((index, scenarios.get(index)?.run(&|| progress.advance())))
    };
    let mut runs: Vec<_> = thread::scope(|scope| {
        let work = |_| scope.spawn(|| std::iter::from_fn(next_run).collect::<Vec<_>>());
        let workers: Vec<_> = (0..jobs.min(scenarios.len())).map(work).collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished
            .flat_map(|runs| runs.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    runs.sort_by_key(|(index, _)| *index);
    runs.into_iter().map(|(_, run)| Ok(run?)).collect()
}

/// Before the runs, so that a slip costs neither their time nor an input.
fn check_report_path(path: &Path, args: &Args) -> anyhow::Result<()> {
    let Ok(existing) = path.canonicalize() else {
        return File::create(path)
            .and_then(|_| fs::remove_file(path))
            .with_context(|| cannot_write(path));
    };
    let mut inputs = [&args.map, &args.demand.file, &args.config].into_iter().flatten();
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return Err(usage_error(
            "--report names one of the input files: give it a name of its own",
        ));
    }
    File::options().append(true).open(path).map(drop).with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}

fn facts(args: &Args, stage: &Stage, behaviour: &Behaviour) -> Vec<(&'static str, String)> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let tariff = args.config.as_deref().map_or("an example".to_owned(), name);
    vec![
        ("Map", stage.map_file.as_deref().map_or("a generated town".to_owned(), name)),
        ("Demand", args.demand.file.as_deref().map_or("generated".to_owned(), name)),
        ("Rows skipped", stage.demand.skipped.total().to_string()),
        ("Speed", stage.speed.to_string()),
        ("Tariff", tariff),
        ("Seed", args.seed.to_string()),
        ("Drivers and riders", behaviour.to_string()),
    ]
}
