use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use pothik_units::VehicleClass;
use rayon::prelude::*;

use crate::map::RoadMap;
use crate::metric::EdgeTimes;
use crate::router::Router;

/// One city's roads. Queries take a [`Router`] and never wait; changes swap whole routers in.
#[derive(Debug)]
pub struct Roads {
    current: ArcSwap<Current>,
    /// Held by whoever is making the next `Current`, so that no change undoes another.
    changing: Mutex<()>,
}

#[derive(Clone, Debug)]
struct Current {
    map: RoadMap,
    speed_factor: f64,
    routers: Vec<Router>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the map was replaced while these travel times were worked out")]
pub struct StaleRouter;

impl Current {
    fn new(map: RoadMap, speed_factor: f64) -> Self {
        let router =
            |class| Router::new(map.clone(), class, &EdgeTimes::of_map(&map, class, speed_factor));
        let routers = (0..map.classes().count()).into_par_iter().map(router).collect();
        Self { map, speed_factor, routers }
    }
}

impl Roads {
    pub fn new(map: RoadMap) -> Self {
        Self { current: ArcSwap::from_pointee(Current::new(map, 1.0)), changing: Mutex::new(()) }
    }

    /// `None` for a class that the map was not imported for.
    pub fn router(&self, class: &VehicleClass) -> Option<Router> {
        self.current.load().routers.iter().find(|router| router.class() == class).cloned()
    }

    /// One for each class, all of one map.
    pub fn routers(&self) -> Vec<Router> {
        self.current.load().routers.clone()
    }

    pub fn map(&self) -> RoadMap {
        self.current.load().map.clone()
    }

    /// What the map's own speeds were last multiplied by.
    pub fn speed_factor(&self) -> f64 {
        self.current.load().speed_factor
    }

    /// Gives every class the map's own speeds times `factor`, which is held to 0.02 to 20.
    /// It replaces any earlier factor, and any installed travel times.
    pub fn scale_speeds(&self, factor: f64) {
        let factor = if factor.is_nan() { 1.0 } else { factor.clamp(0.02, 20.0) };
        let _changing = self.changing.lock();
        self.current.store(Arc::new(Current::new(self.map(), factor)));
    }

    /// Scales speeds so that a car's median trip across town has this mean speed. Returns the factor.
    pub fn scale_to_typical_speed(&self, speed_kmh: f64) -> f64 {
        let router = self.router(&VehicleClass::CAR).unwrap_or_else(|| self.routers().remove(0));
        if let Some(present_kmh) = typical_speed_kmh(&router) {
            self.scale_speeds(self.speed_factor() * speed_kmh / present_kmh);
        }
        self.speed_factor()
    }

    /// Makes a [`Router::reweighted`] the one that its class uses.
    pub fn install(&self, router: Router) -> Result<(), StaleRouter> {
        let _changing = self.changing.lock();
        let mut next = Current::clone(&self.current.load());
        let is_its_place =
            |old: &&mut Router| old.map_id() == router.map_id() && old.class() == router.class();
        *next.routers.iter_mut().find(is_its_place).ok_or(StaleRouter)? = router.clone();
        self.current.store(Arc::new(next));
        Ok(())
    }

    /// Swaps in another map, at its own speeds times the present factor. Before any query sees
    /// the new roads, `prepare` may install other travel times on them.
    pub fn replace_map(&self, map: RoadMap, prepare: impl FnOnce(&Self)) {
        let _changing = self.changing.lock();
        let current = ArcSwap::from_pointee(Current::new(map, self.speed_factor()));
        let next = Self { current, changing: Mutex::new(()) };
        prepare(&next);
        self.current.store(next.current.into_inner());
    }
}

/// The median over seeded trips of a taxi's usual length, or of any length on a map too small for those.
fn typical_speed_kmh(router: &Router) -> Option<f64> {
    const TRIPS: usize = 400;
    const USUAL_TRIP_M: std::ops::Range<f64> = 1000.0..8000.0;
    let edges: Vec<_> =
        router.map().edges().filter(|edge| router.travel_s(edge.id()).is_some()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    [USUAL_TRIP_M, 1.0..f64::INFINITY].into_iter().find_map(|straight_m| {
        let mut place = || random.choice(&edges).map(|edge| edge.position_at(random.f32()));
        let mut speeds_kmh: Vec<f64> = (0..TRIPS * 100)
            .filter_map(|_| place().zip(place()))
            .filter(|(from, to)| straight_m.contains(&from.distance_m(*to)))
            .filter_map(|(from, to)| {
                router.leg(&router.snap_stop(from, 100.0)?, &router.snap_stop(to, 100.0)?)
            })
            .filter(|leg| !leg.duration.is_zero())
            .map(|leg| leg.distance_m / leg.duration.as_secs_f64() * 3.6)
            .take(TRIPS)
            .collect();
        speeds_kmh.sort_by(f64::total_cmp);
        speeds_kmh.get(speeds_kmh.len() / 2).copied()
    })
}
