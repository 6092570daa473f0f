//! Load on a running server: a fleet that moves and reports, and whole rides at a steady rate.
//!
//! It is open-loop: everything starts on a timetable, so a slow server shows as delay and not as less load.

#![allow(clippy::disallowed_methods, reason = "load runs on real time")]

mod fleet;
mod rides;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pothik_roads::Router;
use pothik_units::CityId;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::demand::Habits;
use crate::live::{Api, ApiError, LiveError};
use fleet::Fleet;

/// Larger than any city.
const WHOLE_MAP_M: f64 = 100_000.0;
const FAILURES_LOGGED: u64 = 10;

/// Makes a token from a role and an id.
pub type SignToken = dyn Fn(&str, &str) -> String + Send + Sync;

pub struct Load {
    pub city: CityId,
    pub router: Router,
    /// With an admin's token. Drivers and riders are dealt out among them.
    pub nodes: Vec<Api>,
    pub sign: Box<SignToken>,
    pub drivers: usize,
    /// How many of them report on a socket of their own. The rest report in bulk.
    pub sockets: usize,
    pub report_every: Duration,
    pub bookings_per_s: f64,
    /// From acceptance. A ride ends early, wherever the car is, after this long or when the run does.
    pub longest_ride: Duration,
    pub duration: Duration,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct LoadReport {
    /// Acknowledged by the server, as are the bookings.
    pub fixes_per_s: f64,
    pub bookings_per_s: f64,
    /// From when the booking was due to when the dispatcher made the offer.
    pub first_offer_p50_s: Option<f64>,
    pub first_offer_p99_s: Option<f64>,
    pub rides_completed: u64,
    /// Cancelled after waiting too long for an offer.
    pub rides_unoffered: u64,
    /// Requests and sockets that failed.
    pub errors: u64,
}

#[derive(Default)]
struct Tally {
    fixes: usize,
    bookings: usize,
    first_offers_s: Vec<f64>,
    report: LoadReport,
}

/// What the tasks of one run share.
struct Run {
    load: Load,
    fleet: Fleet,
    /// The drivers who have a ride.
    busy: Mutex<BTreeSet<usize>>,
    ends_at: Instant,
    tally: Mutex<Tally>,
}

impl Load {
    /// Registers the drivers that the city lacks, which is not timed, and then runs.
    pub async fn run(self) -> Result<LoadReport, LiveError> {
        let mut random = Rng::with_seed(1);
        let habits = Habits::new(&self.router, WHOLE_MAP_M, |_| true, &mut random)
            .ok_or(LiveError::NoStreets)?;
        fleet::enrol(&self).await?;
        let fleet = Fleet::new(&self, &habits, &mut random);
        let start = Instant::now();
        let ends_at = start + self.duration;
        let run = Arc::new(Run {
            load: self,
            fleet,
            busy: Mutex::default(),
            ends_at,
            tally: Mutex::default(),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(run.clone().report_in_bulk(start));
        for driver in 0..run.load.sockets {
            tasks.spawn(run.clone().report_on_a_socket(driver, start));
        }
        let bookings = (run.load.bookings_per_s * run.load.duration.as_secs_f64()) as u64;
        let name = crate::live::now().unix_ms();
        for number in 0..bookings {
            let due = start + Duration::from_secs_f64(number as f64 / run.load.bookings_per_s);
            let pickup = habits.pickup(&mut random);
            let dropoff = habits.dropoff(pickup.asked, &mut random);
            sleep_until(due).await;
            let api = run.load.api(number as usize, "rider", &format!("load-{name}-{number}"));
            tasks.spawn(run.clone().ride(api, pickup, dropoff, due));
            while tasks.try_join_next().is_some() {}
        }
        tasks.join_all().await;
        Ok(run.report())
    }

    fn node(&self, number: usize) -> &Api {
        &self.nodes[number % self.nodes.len()]
    }

    fn api(&self, number: usize, role: &str, id: &str) -> Api {
        self.node(number).with_token((self.sign)(role, id))
    }
}

impl Run {
    fn note(&self, change: impl FnOnce(&mut Tally)) {
        change(&mut self.tally.lock());
    }

    fn note_failure(&self, error: &ApiError) {
        self.note(|Tally { report, .. }| {
            report.errors += 1;
            if report.errors <= FAILURES_LOGGED {
                tracing::warn!("{error}");
            }
        });
    }

    fn report(&self) -> LoadReport {
        let Tally { fixes, bookings, mut first_offers_s, report } =
            std::mem::take(&mut *self.tally.lock());
        first_offers_s.sort_by(f64::total_cmp);
        let percentile = |p: usize| first_offers_s.get(first_offers_s.len() * p / 100).copied();
        let per_s = |count: usize| count as f64 / self.load.duration.as_secs_f64().max(1.0);
        LoadReport {
            fixes_per_s: per_s(fixes),
            bookings_per_s: per_s(bookings),
            first_offer_p50_s: percentile(50),
            first_offer_p99_s: percentile(99),
            ..report
        }
    }
}
