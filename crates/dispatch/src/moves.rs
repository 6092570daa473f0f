//! Suggests where idle drivers should wait.
//!
//! A district's *cover* is how long its cars would last at its rate of requests: those idle there,
//! those on their way and those about to drop off there. Cars go from long cover to short while
//! that shortens their own wait for a ride by enough to be worth the drive. Each one sent counts
//! at once, so the next goes elsewhere.

use std::collections::BTreeMap;
use std::time::Duration;

use pothik_fleet::{Fleet, LivePosition};
use pothik_geo::Position;
use pothik_roads::{Arrival, Roads, Router};
use pothik_units::{DriverId, DriverState, Timestamp, VehicleClass};
use rustc_hash::FxHashMap;

use crate::demand::Demand;
use crate::districts::Districts;
use crate::finishing::Finishing;
use crate::pool::departure_of;
use crate::queues::Queues;
use crate::{MoveSettings, Zones};

const MOST_DISTRICTS: usize = 128;
/// A district's rate means little when it rests on fewer requests.
const REQUESTS_PER_DISTRICT: f64 = 8.0;
/// With fewer cars than this to a district, every ride would upset the balance.
const CARS_PER_DISTRICT: usize = 3;
/// The seconds of cover that a move must even out, for each second of driving.
const GAIN_PER_DRIVE: f64 = 0.5;
/// How long a driver has to set off before the suggestion counts as ignored.
const PATIENCE: Duration = Duration::from_secs(90);
/// How long a driver who ignored a suggestion is left in peace.
const PEACE: Duration = Duration::from_secs(300);
const ARRIVED_WITHIN_M: f64 = 100.0;
const TARGET_SNAP_M: f64 = 300.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub driver: DriverId,
    /// On a road where a car can stop.
    pub to: Position,
    pub eta: Duration,
}

pub(crate) struct Scene<'a> {
    pub fleet: &'a Fleet,
    pub finishing: &'a Finishing,
    pub queues: &'a Queues,
    pub zones: &'a Zones,
    pub settings: &'a MoveSettings,
    pub now: Timestamp,
}

#[derive(Debug)]
enum Suggestion {
    /// `from` is where the car was at `since`.
    Open {
        to: Position,
        from: Position,
        since: Timestamp,
        lapses_at: Timestamp,
    },
    Ignored {
        until: Timestamp,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Mover {
    suggestions: FxHashMap<DriverId, Suggestion>,
    next_at: Timestamp,
    /// How many it has ever made, which picks the next one's spot.
    made: u64,
}

struct IdleCar {
    driver: DriverId,
    live: LivePosition,
}

/// One class's cars without a ride.
#[derive(Default)]
struct Supply {
    movable: Vec<IdleCar>,
    /// Where the others are, or will be.
    fixed: Vec<Position>,
}

impl Suggestion {
    /// What has become of it. `None` once it is over.
    fn followed_up(self, position: Position, now: Timestamp) -> Option<Self> {
        match self {
            Self::Ignored { until } => (now < until).then_some(self),
            Self::Open { to, lapses_at, .. }
                if now >= lapses_at || position.distance_m(to) < ARRIVED_WITHIN_M =>
            {
                None
            }
            Self::Open { to, from, lapses_at, .. }
                if position.distance_m(from) > ARRIVED_WITHIN_M =>
            {
                Some(Self::Open { to, from: position, since: now, lapses_at })
            }
            Self::Open { since, .. } if now.since(since) >= PATIENCE => {
                Some(Self::Ignored { until: now + PEACE })
            }
            Self::Open { .. } => Some(self),
        }
    }
}

impl Mover {
    pub(crate) fn suggest(
        &mut self,
        scene: &Scene<'_>,
        roads: &Roads,
        demand: &BTreeMap<VehicleClass, Demand>,
    ) -> Vec<Move> {
        if scene.now < self.next_at {
            return Vec::new();
        }
        self.next_at = scene.now + scene.settings.every;
        let mut moves = Vec::new();
        for (vehicle, supply) in self.take_stock(scene) {
            if let (Some(router), Some(demand)) = (roads.router(&vehicle), demand.get(&vehicle)) {
                moves.extend(self.balance(scene, &router, demand, supply));
            }
        }
        moves
    }

    fn take_stock(&mut self, scene: &Scene<'_>) -> BTreeMap<VehicleClass, Supply> {
        let mut supplies = BTreeMap::<_, Supply>::new();
        let mut earlier = std::mem::take(&mut self.suggestions);
        scene.fleet.for_each_car(scene.now, |car| {
            if car.duty.state != DriverState::Available || !car.is_fresh {
                return;
            }
            let (supply, position) =
                (supplies.entry(car.duty.vehicle.clone()).or_default(), car.live.position);
            let suggestion =
                earlier.remove(car.driver).and_then(|made| made.followed_up(position, scene.now));
            match suggestion {
                Some(Suggestion::Open { to, .. }) => supply.fixed.push(to),
                Some(Suggestion::Ignored { .. }) => supply.fixed.push(position),
                None if scene.queues.holds(car.driver) => supply.fixed.push(position),
                None => supply.movable.push(IdleCar { driver: car.driver.clone(), live: car.live }),
            }
            self.suggestions.extend(suggestion.map(|suggestion| (car.driver.clone(), suggestion)));
        });
        let horizon = scene.now + scene.settings.horizon;
        for trip in scene
            .finishing
            .trips()
            .filter(|trip| trip.free_at.is_some_and(|free_at| free_at <= horizon))
        {
            supplies.entry(trip.vehicle.clone()).or_default().fixed.push(trip.drop_off);
        }
        supplies
    }

    fn balance(
        &mut self,
        scene: &Scene<'_>,
        router: &Router,
        demand: &Demand,
        supply: Supply,
    ) -> Vec<Move> {
        let forecast = demand.forecast(scene.settings.horizon, scene.now);
        let count = ((forecast.evidence / REQUESTS_PER_DISTRICT) as usize)
            .min((supply.movable.len() + supply.fixed.len()).div_ceil(CARS_PER_DISTRICT))
            .min(MOST_DISTRICTS);
        if count == 0 || supply.movable.is_empty() {
            return Vec::new();
        }
        let districts = Districts::new(&forecast.spots, count);
        let mut cars = vec![0.0; districts.len()];
        supply
            .fixed
            .iter()
            .filter_map(|&position| districts.at(position))
            .for_each(|district| cars[district] += 1.0);
        let homes: Vec<_> =
            supply.movable.iter().map(|car| districts.at(car.live.position)).collect();
        homes.iter().flatten().for_each(|&district| cars[district] += 1.0);

        let arrival = |position| {
            router.snap_stop(position, TARGET_SNAP_M).map(|point| router.arrival(&point))
        };
        let centres: Vec<Option<Arrival>> =
            districts.iter().map(|district| arrival(district.centre)).collect();
        let departures: Vec<_> =
            supply.movable.iter().map(|car| departure_of(router, car.live)).collect();
        let drive_s = |car: usize, district: usize| {
            let drive =
                router.duration_between(departures[car].as_ref()?, centres[district].as_ref()?)?;
            (drive <= scene.settings.longest).then_some(drive.as_secs_f64())
        };
        let rates: Vec<_> = districts.iter().map(|district| district.requests_per_s).collect();
        let mut is_sent = vec![false; homes.len()];
        let mut drives_s: Vec<Option<Vec<Option<f64>>>> = vec![None; districts.len()];
        let mut is_settled = vec![false; districts.len()];
        let mut moves = Vec::new();
        loop {
            let cover_s = |district: usize, more: f64| (cars[district] + more) / rates[district];
            let open = (0..districts.len()).filter(|&district| !is_settled[district]);
            let Some(needy) = open.min_by(|&a, &b| cover_s(a, 1.0).total_cmp(&cover_s(b, 1.0)))
            else {
                return moves;
            };
            let drives_s = drives_s[needy]
                .get_or_insert_with(|| (0..homes.len()).map(|car| drive_s(car, needy)).collect());
            let gain_s = |car: usize| {
                let leaves_s = homes[car].map_or(1e6, |home| cover_s(home, 0.0));
                Some((car, leaves_s - cover_s(needy, 1.0) - GAIN_PER_DRIVE * drives_s[car]?))
            };
            let best = (0..homes.len())
                .filter(|&car| !is_sent[car])
                .filter_map(gain_s)
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((car, _)) = best.filter(|&(_, gain_s)| gain_s > 0.0) else {
                is_settled[needy] = true;
                continue;
            };
            is_sent[car] = true;
            let target = (0..8).find_map(|_| {
                self.made += 1;
                let target = arrival(districts.spot_in(needy, self.made));
                target.filter(|target| scene.zones.check_pickup(target.point().position()).is_ok())
            });
            let eta = departures[car]
                .as_ref()
                .zip(target.as_ref())
                .and_then(|(from, to)| router.duration_between(from, to));
            if let (Some(target), Some(eta)) = (target, eta) {
                cars[needy] += 1.0;
                homes[car].inspect(|&home| cars[home] -= 1.0);
                let (IdleCar { driver, live }, to) =
                    (&supply.movable[car], target.point().position());
                let lapses_at = scene.now + 2 * eta + PATIENCE;
                self.suggestions.insert(
                    driver.clone(),
                    Suggestion::Open { to, from: live.position, since: scene.now, lapses_at },
                );
                moves.push(Move { driver: driver.clone(), to, eta });
            }
        }
    }
}
