//! Where riders come from: a steady trickle, a crowd now and then, and a fare for each visitor at the wheel.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use pothik_geo::Position;
use pothik_roads::Router;
use pothik_units::{DriverId, Timestamp, VehicleClass};
use pothik_wire::{DEMO_VISITOR_PREFIX, NearbyDrivers, QuoteRequest};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::rider::{Channel, Rider};
use super::{ApiError, Crowd, now};
use crate::demand::{Habits, Stop};
use crate::driving::Motion;
use crate::random::{chance, exponential};

/// Past this many at once, the next stays at home.
const MOST_RIDERS: usize = 5000;
const BY_PHONE: f64 = 0.2;
/// Of those who book by phone.
const ON_ACCOUNT: f64 = 0.3;
const FOR_LATER: f64 = 0.04;
const LATER_MIN: std::ops::Range<u64> = 20..120;
/// The first riders stand beside a car and go a short way, each a little further than the last.
const OPENING_STEP: Duration = Duration::from_secs(5);
/// Bookings that are on the board from the start, by how far ahead they are.
const OPENING_BOOKINGS_MIN: [u64; 6] = [25, 40, 70, 130, 300, 1200];
/// Now and then a crowd leaves one place, which raises the price there. Both spans are in gaps between riders.
const FIRST_RUSH_AFTER: u32 = 6;
const BETWEEN_RUSHES: u32 = 60;
const RUSH_RIDERS: u32 = 24;
const LOOK_FOR_VISITORS_EVERY: Duration = Duration::from_secs(3);
/// Long enough for an offer to be made, after which the visitor is not free.
const BETWEEN_VISITORS_FARES: Duration = Duration::from_secs(9);
const VISITORS_PICKUP_DRIVE: Duration = Duration::from_secs(15);
const VISITORS_TRIP: Duration = Duration::from_secs(90);

/// Where a car would be after `duration` of the way to `toward`.
fn part_way(
    router: &Router,
    from: Position,
    toward: &Stop,
    duration: Duration,
) -> Option<Position> {
    let (mut motion, start) = (Motion::parked(from), Timestamp::default());
    motion.set_off(router, &toward.kerb, 1.0, start)?;
    Some(motion.pose(router, start + duration).position)
}

pub(super) struct Street {
    crowd: Arc<Crowd>,
    habits: Arc<Habits>,
    random: Rng,
    riders: JoinSet<()>,
}

impl Street {
    pub(super) fn new(crowd: Arc<Crowd>, habits: Arc<Habits>, random: Rng) -> Self {
        Self { crowd, habits, random, riders: JoinSet::new() }
    }

    /// So that there is something to see within seconds.
    pub(super) fn open(&mut self, cars: &[(Router, Position)]) {
        for (number, (router, at)) in (1..).zip(cars) {
            let toward = self.habits.dropoff(*at, &mut self.random);
            if let Some(dropoff) = part_way(router, *at, &toward, OPENING_STEP * number) {
                self.send(QuoteRequest::direct(*at, dropoff, router.class().clone()));
            }
        }
        for ahead_min in OPENING_BOOKINGS_MIN {
            let pickup = self.habits.pickup(&mut self.random).asked;
            let trip = self.trip_from(pickup, VehicleClass::CAR);
            self.send(booked_ahead(trip, ahead_min));
        }
    }

    /// `classes` has one for each driver, so that riders ask for each as often as it is there.
    pub(super) async fn send_riders(mut self, between: Duration, classes: Vec<VehicleClass>) {
        let mut rider_at = Instant::now();
        let mut rush_at = rider_at + between * FIRST_RUSH_AFTER;
        let (mut venue, mut still_inside) = (self.habits.centre(), RUSH_RIDERS);
        loop {
            sleep_until(rider_at.min(rush_at)).await;
            let trip = if rider_at <= rush_at {
                rider_at = Instant::now() + exponential(&mut self.random, between);
                self.everyday_trip(&classes)
            } else {
                still_inside -= 1;
                let pause = if still_inside == 0 { between * BETWEEN_RUSHES } else { between / 2 };
                rush_at = Instant::now() + pause;
                self.trip_from(venue, VehicleClass::CAR)
            };
            if still_inside == 0 {
                (venue, still_inside) = (self.habits.pickup(&mut self.random).asked, RUSH_RIDERS);
            }
            self.send(trip);
        }
    }

    /// Has somebody book a short trip close to each visitor who is free. The dispatcher still chooses the driver.
    pub(super) async fn send_riders_to_visitors(mut self, router: Router) {
        let mut last_served = BTreeMap::<DriverId, Instant>::new();
        loop {
            sleep(LOOK_FOR_VISITORS_EVERY).await;
            let visitors = self.free_visitors().await.unwrap_or_else(|error| {
                self.crowd.note_failure(&error);
                Vec::new()
            });
            last_served.retain(|id, _| visitors.iter().any(|(free, _)| free == id));
            for (visitor, at) in visitors {
                let drive = match last_served.get(&visitor) {
                    None => VISITORS_PICKUP_DRIVE,
                    Some(served) if served.elapsed() < BETWEEN_VISITORS_FARES => continue,
                    // Another car was nearer to the last one.
                    Some(_) => Duration::ZERO,
                };
                last_served.insert(visitor, Instant::now());
                let toward = self.habits.dropoff(at, &mut self.random);
                let [pickup, dropoff] =
                    [drive, drive + VISITORS_TRIP].map(|span| part_way(&router, at, &toward, span));
                if let Some((pickup, dropoff)) = pickup.zip(dropoff) {
                    self.send(QuoteRequest::direct(pickup, dropoff, VehicleClass::CAR));
                }
            }
        }
    }

    async fn free_visitors(&self) -> Result<Vec<(DriverId, Position)>, ApiError> {
        let (lat, lon) = (self.habits.centre().lat(), self.habits.centre().lon());
        let path = format!(
            "/v1/nearby-drivers?lat={lat}&lon={lon}&vehicle=car&radius_m=100000&limit=1000"
        );
        let free = self.crowd.office.get::<NearbyDrivers>(&path).await?.drivers.into_iter();
        Ok(free
            .filter_map(|car| Some((car.id?, Position::wrapping(car.lat, car.lon))))
            .filter(|(id, _)| id.as_str().starts_with(DEMO_VISITOR_PREFIX))
            .collect())
    }

    fn everyday_trip(&mut self, classes: &[VehicleClass]) -> QuoteRequest {
        let class = self.random.choice(classes).cloned().unwrap_or(VehicleClass::CAR);
        let pickup = self.habits.pickup(&mut self.random).asked;
        let trip = self.trip_from(pickup, class);
        if chance(&mut self.random, FOR_LATER) {
            booked_ahead(trip, self.random.u64(LATER_MIN))
        } else {
            trip
        }
    }

    fn trip_from(&mut self, pickup: Position, class: VehicleClass) -> QuoteRequest {
        QuoteRequest::direct(pickup, self.habits.dropoff(pickup, &mut self.random).asked, class)
    }

    fn send(&mut self, trip: QuoteRequest) {
        while self.riders.try_join_next().is_some() {}
        if self.riders.len() >= MOST_RIDERS {
            return;
        }
        let channel = match chance(&mut self.random, BY_PHONE) {
            true => Channel::Phone { is_on_account: chance(&mut self.random, ON_ACCOUNT) },
            false => Channel::App,
        };
        self.riders.spawn(Rider::new(self.crowd.clone(), channel, self.random.fork()).travel(trip));
    }
}

/// People book for round times.
fn booked_ahead(trip: QuoteRequest, ahead_min: u64) -> QuoteRequest {
    const FIVE_MINUTES_MS: i64 = 300_000;
    let at_ms = (now() + Duration::from_mins(ahead_min)).unix_ms();
    let at = Timestamp::from_unix_ms(at_ms - at_ms % FIVE_MINUTES_MS);
    QuoteRequest { pickup_at: Some(at.to_string()), ..trip }
}
