//! Makes up demand for any map: a morning in which more riders go to the busy places than leave them.

use std::time::Duration;

use fastrand::Rng;
use pothik_city::CitySetup;
use pothik_geo::Position;
use pothik_roads::{RoadClass, Router};
use pothik_units::Timestamp;

use super::{Demand, Request, Stop};
use crate::random::{self, Topic, chance};

/// 2026-03-02 08:00 UTC, a Monday.
const START: Timestamp = Timestamp::from_unix_ms(1_772_438_400_000);
const PLACES: usize = 5000;
const HUBS: usize = 6;
const PLACES_PER_HUB: usize = 80;
const PICKUPS_AT_HUBS: f64 = 0.3;
const DROPOFFS_AT_HUBS: f64 = 0.55;
/// Riders walk shorter trips.
const SHORTEST_TRIP_M: f64 = 500.0;
/// A place this much further away draws about a third as many riders.
const RELUCTANCE_M: f64 = 3000.0;
const DROPOFFS_CONSIDERED: usize = 24;

/// Where a made-up city's people travel.
pub struct Habits {
    /// Thickest where the streets are.
    places: Vec<Stop>,
    /// Those of them around a few busy spots.
    hub_places: Vec<Stop>,
    centre: Position,
}

impl Habits {
    /// Within `radius_m` of the thickest part that is served, and joined to it by road. `None` when
    /// a car can stop nowhere there.
    pub fn new(
        router: &Router,
        radius_m: f64,
        is_served: impl Fn(Position) -> bool,
        random: &mut Rng,
    ) -> Option<Self> {
        let streets: Vec<_> = (router.map().edges())
            .filter(|edge| router.travel_s(edge.id()).is_some())
            .filter(|edge| !matches!(edge.road_class(), RoadClass::Motorway | RoadClass::Service))
            .collect();
        let spots = std::iter::from_fn(|| Some(random.choice(&streets)?.position_at(random.f32())));
        let mut stops = (spots.take(PLACES * 100))
            .filter(|spot| is_served(*spot))
            .filter_map(|spot| Stop::near(router, spot));
        let middle = thickest(&stops.by_ref().take(300).collect::<Vec<_>>())?;
        let (centre, leads) =
            (middle.asked, |from: &Stop, to: &Stop| router.leg(&from.kerb, &to.kerb).is_some());
        let places: Vec<_> = std::iter::once(middle)
            .chain(stops)
            .filter(|place| centre.distance_m(place.asked) <= radius_m)
            .filter(|place| leads(place, &middle) && leads(&middle, place))
            .take(PLACES)
            .collect();
        let mut hub_places = Vec::new();
        for hub in places.iter().take(HUBS) {
            let mut around = places.clone();
            around.sort_by_cached_key(|place| hub.asked.distance_m(place.asked) as u64);
            hub_places.extend(around.into_iter().take(PLACES_PER_HUB));
        }
        (!places.is_empty()).then_some(Self { places, hub_places, centre })
    }

    pub fn centre(&self) -> Position {
        self.centre
    }

    pub fn pickup(&self, random: &mut Rng) -> Stop {
        self.place(PICKUPS_AT_HUBS, random)
    }

    pub fn dropoff(&self, pickup: Position, random: &mut Rng) -> Stop {
        let mut chosen = (f64::INFINITY, self.place(DROPOFFS_AT_HUBS, random));
        for _ in 0..DROPOFFS_CONSIDERED {
            let place = self.place(DROPOFFS_AT_HUBS, random);
            let distance_m = pickup.distance_m(place.asked);
            // The least of such keys picks each place in proportion to its pull.
            let key = -(1.0 - random.f64()).ln() * (distance_m / RELUCTANCE_M).exp();
            if distance_m >= SHORTEST_TRIP_M && key < chosen.0 {
                chosen = (key, place);
            }
        }
        chosen.1
    }

    fn place(&self, share_at_hubs: f64, random: &mut Rng) -> Stop {
        let places = if chance(random, share_at_hubs) { &self.hub_places } else { &self.places };
        places[random.usize(..places.len())]
    }
}

/// The stop with the most others near it.
fn thickest(stops: &[Stop]) -> Option<Stop> {
    let company = |stop: &Stop| -> f64 {
        stops.iter().map(|other| (-stop.asked.distance_m(other.asked) / RELUCTANCE_M).exp()).sum()
    };
    let rated = stops.iter().map(|stop| (company(stop), *stop));
    rated.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, stop)| stop)
}

impl Demand {
    /// `count` requests at random moments of `period`. `None` when a car can stop nowhere.
    pub fn generate(
        city: &CitySetup,
        router: &Router,
        count: usize,
        period: Duration,
        seed: u64,
    ) -> Option<Self> {
        let random = &mut random::stream(seed, Topic::Demand, 0);
        let is_served = |spot| {
            city.area.as_ref().is_none_or(|area| area.contains(spot))
                && city.zones.check_pickup(spot).is_ok()
        };
        let habits = Habits::new(router, f64::INFINITY, is_served, random)?;
        let request = |_| {
            let (at, pickup) = (START + period.mul_f64(random.f64()), habits.pickup(random));
            Request { at, pickup, dropoff: habits.dropoff(pickup.asked, random), recorded: None }
        };
        let mut requests: Vec<_> = (0..count).map(request).collect();
        requests.sort_by_key(|request| request.at);
        Some(Self { requests, ..Self::default() })
    }
}
