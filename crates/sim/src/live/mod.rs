//! Simulated drivers and riders on real time, who use a running server as apps do.

#![allow(clippy::disallowed_methods, reason = "these clients run on real time")]

mod api;
mod driver;
mod rider;

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use pothik_geo::Position;
use pothik_roads::{Roads, Router};
use pothik_units::{CityId, Timestamp, VehicleClass};
use pothik_wire::{QuoteRequest, Registration};
use serde::de::IgnoredAny;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::demand::{Habits, Stop};
use crate::driving::Motion;
use crate::random::exponential;
use crate::results::rounded;
pub use api::{Api, ApiError};
use driver::Driver;

const FLEET: [(VehicleClass, usize); 3] =
    [(VehicleClass::CAR, 140), (VehicleClass::BIKE, 30), (VehicleClass::CNG, 30)];
/// On a large map the fleet keeps to the middle, where it is thick enough to serve.
const SERVED_RADIUS_M: f64 = 4000.0;
const BETWEEN_RIDERS: Duration = Duration::from_secs(5);
/// The first riders stand beside a car and go a short way, each a little further than the last.
const OPENING_RIDES: u32 = 24;
const OPENING_STEP: Duration = Duration::from_secs(5);
/// Now and then a crowd leaves one place, which raises the price there.
const FIRST_RUSH_AFTER: Duration = Duration::from_secs(30);
const BETWEEN_RUSHES: Duration = Duration::from_secs(300);
const RUSH_RIDERS: u32 = 24;
const BETWEEN_RUSH_RIDERS: Duration = Duration::from_secs(3);
const SIGN_UPS_AT_ONCE: usize = 16;
const FAILURES_LOGGED: u64 = 10;

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("the map has no street where a car can stop")]
    NoStreets,
    #[error(transparent)]
    Api(#[from] ApiError),
}

/// What the riders have seen so far.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub drivers: usize,
    pub booked: u64,
    pub picked_up: u64,
    pub completed: u64,
    /// Ended before a car came.
    pub lost: u64,
    /// Cancelled after the car had come.
    pub cut_short: u64,
    pub wait_mean_s: f64,
    /// In minor units.
    pub fares: i64,
    pub highest_surge: f64,
    /// Requests and sockets that failed.
    pub errors: u64,
}

impl Figures {
    pub fn waiting(&self) -> u64 {
        self.booked - self.picked_up - self.lost
    }

    pub fn riding(&self) -> u64 {
        self.picked_up - self.completed - self.cut_short
    }

    fn add_wait(&mut self, wait: Duration) {
        self.picked_up += 1;
        self.wait_mean_s += (wait.as_secs_f64() - self.wait_mean_s) / self.picked_up as f64;
    }
}

/// What the drivers and riders share.
struct Crowd {
    service: Api,
    figures: Mutex<Figures>,
}

impl Crowd {
    fn note(&self, change: impl FnOnce(&mut Figures)) {
        change(&mut self.figures.lock());
    }

    fn note_failure(&self, error: &ApiError) {
        self.note(|figures| {
            figures.errors += 1;
            if figures.errors <= FAILURES_LOGGED {
                tracing::warn!("a simulated app failed: {error}");
            }
        });
    }
}

/// A city's drivers and riders at work. Dropping it stops them.
pub struct Population {
    crowd: Arc<Crowd>,
    sample_trip: QuoteRequest,
    _tasks: JoinSet<()>,
}

impl Population {
    /// Returns once every driver is online. `admin` registers them; `service` signs everyone in.
    pub async fn start(
        city: &CityId,
        roads: &Roads,
        admin: &Api,
        service: Api,
    ) -> Result<Self, LiveError> {
        let mut random = Rng::with_seed(1);
        let car_router = roads.router(&VehicleClass::CAR).ok_or(LiveError::NoStreets)?;
        let habits = Habits::new(&car_router, SERVED_RADIUS_M, |_| true, &mut random)
            .ok_or(LiveError::NoStreets)?;
        let routers =
            FLEET.into_iter().filter_map(|(class, count)| Some(vec![roads.router(&class)?; count]));
        let fleet: Vec<_> = routers
            .flatten()
            .filter_map(|router| {
                let start = Stop::near(&router, habits.pickup(&mut random).asked)?;
                Some((router, start.kerb.position()))
            })
            .collect();
        let drivers: Vec<_> = stream::iter(fleet.iter().enumerate())
            .map(|(number, (router, at))| sign_up(number, city, router, *at, admin, &service))
            .buffered(SIGN_UPS_AT_ONCE)
            .try_collect()
            .await?;

        let figures = Figures { drivers: drivers.len(), highest_surge: 1.0, ..Figures::default() };
        let crowd = Arc::new(Crowd { service, figures: Mutex::new(figures) });
        let mut tasks = JoinSet::new();
        for driver in drivers {
            tasks.spawn(driver.work(crowd.clone()));
        }
        let opening_trips = (1..=OPENING_RIDES).zip(&fleet).filter_map(|(number, (router, at))| {
            short_trip(router, *at, &habits.dropoff(*at, &mut random), OPENING_STEP * number)
        });
        let opening_trips = opening_trips.collect();
        let dropoff = habits.dropoff(habits.centre(), &mut random).asked;
        let tidy = |at: Position| Position::wrapping(rounded(at.lat(), 5), rounded(at.lon(), 5));
        let sample_trip =
            QuoteRequest::direct(tidy(habits.centre()), tidy(dropoff), VehicleClass::CAR);
        let classes = fleet.iter().map(|(router, _)| router.class().clone()).collect();
        let street = Street {
            crowd: crowd.clone(),
            habits,
            classes,
            random,
            riders: JoinSet::new(),
            riders_so_far: 0,
        };
        tasks.spawn(street.send_riders(opening_trips));
        Ok(Self { crowd, sample_trip, _tasks: tasks })
    }

    pub fn figures(&self) -> Figures {
        self.crowd.figures.lock().clone()
    }

    /// One that the fleet can serve.
    pub fn sample_trip(&self) -> &QuoteRequest {
        &self.sample_trip
    }
}

async fn sign_up(
    number: usize,
    city: &CityId,
    router: &Router,
    at: Position,
    admin: &Api,
    service: &Api,
) -> Result<Driver, ApiError> {
    let (id, name) = (format!("driver-{number}"), format!("Driver {number}"));
    let registration =
        Registration::new(city.clone(), router.class().clone(), name, format!("DEMO {number:03}"));
    admin.put::<IgnoredAny>(&format!("/v1/drivers/{id}"), &registration).await?;
    let api = service.sign_in("driver", &id).await?;
    let mut driver = Driver::new(api, router.clone(), at, Rng::with_seed(number as u64));
    driver.go_online().await?;
    Ok(driver)
}

/// The first `duration` of the way to `toward`.
fn short_trip(
    router: &Router,
    from: Position,
    toward: &Stop,
    duration: Duration,
) -> Option<QuoteRequest> {
    let (mut motion, start) = (Motion::parked(from), Timestamp::default());
    motion.set_off(router, &toward.kerb, 1.0, start)?;
    let dropoff = motion.pose(router, start + duration).position;
    Some(QuoteRequest::direct(from, dropoff, router.class().clone()))
}

/// Where riders come from.
struct Street {
    crowd: Arc<Crowd>,
    habits: Habits,
    /// One for each driver, so that riders ask for each class as often as it is there.
    classes: Vec<VehicleClass>,
    random: Rng,
    riders: JoinSet<()>,
    riders_so_far: u64,
}

impl Street {
    async fn send_riders(mut self, opening_trips: Vec<QuoteRequest>) {
        opening_trips.into_iter().for_each(|trip| self.send(trip));
        let (mut rider_at, mut rush_at) = (Instant::now(), Instant::now() + FIRST_RUSH_AFTER);
        let (mut venue, mut still_inside) = (self.habits.centre(), RUSH_RIDERS);
        loop {
            sleep_until(rider_at.min(rush_at)).await;
            let (pickup, class) = if rider_at <= rush_at {
                rider_at = Instant::now() + exponential(&mut self.random, BETWEEN_RIDERS);
                let class = self.random.choice(&self.classes).cloned();
                (self.habits.pickup(&mut self.random).asked, class.unwrap_or(VehicleClass::CAR))
            } else {
                still_inside -= 1;
                rush_at = Instant::now()
                    + if still_inside == 0 { BETWEEN_RUSHES } else { BETWEEN_RUSH_RIDERS };
                (venue, VehicleClass::CAR)
            };
            if still_inside == 0 {
                (venue, still_inside) = (self.habits.pickup(&mut self.random).asked, RUSH_RIDERS);
            }
            let dropoff = self.habits.dropoff(pickup, &mut self.random).asked;
            self.send(QuoteRequest::direct(pickup, dropoff, class));
        }
    }

    fn send(&mut self, trip: QuoteRequest) {
        while self.riders.try_join_next().is_some() {}
        self.riders_so_far += 1;
        let (crowd, number) = (self.crowd.clone(), self.riders_so_far);
        self.riders.spawn(async move {
            if let Err(error) = rider::take_ride(&crowd, number, trip).await {
                crowd.note_failure(&error);
            }
        });
    }
}

pub(crate) fn now() -> Timestamp {
    Timestamp::default() + std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
