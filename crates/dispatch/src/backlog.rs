//! Where more riders wait than cars can reach soon, and for how long newcomers would.

use std::time::Duration;

use h3o::Resolution;
use pothik_geo::Position;
use pothik_units::{Timestamp, VehicleClass};
use serde::{Deserialize, Serialize};

use crate::Request;
use crate::cells::{ByMarket, cell_at, rows};

/// About a kilometre across. A crowd is counted with those in the six cells around it.
const RESOLUTION: Resolution = Resolution::Eight;
/// How long the rate of offers is remembered.
const MEMORY_S: f64 = 60.0;
const SHORTEST_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Waits(#[serde(with = "rows")] ByMarket<Duration>);

impl Waits {
    pub(crate) fn at(&self, vehicle: &VehicleClass, pickup: Position) -> Option<Duration> {
        self.0.get(&(vehicle.clone(), cell_at(pickup, RESOLUTION))).copied()
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Crowd {
    unmatched: usize,
    /// By when everyone in it will have a driver or have given up.
    gone_at: Timestamp,
}

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// Offers made in each crowded cell, fading over `MEMORY_S`.
    offers: ByMarket<f64>,
    updated_at: Timestamp,
    pub waits: Waits,
}

impl Backlog {
    /// Takes a window's requests, each with whether it got an offer.
    pub(crate) fn update<'a>(
        &mut self,
        requests: impl ExactSizeIterator<Item = (&'a Request, bool)>,
        limit: usize,
        now: Timestamp,
    ) {
        if requests.len() <= limit {
            *self = Self::default();
            return;
        }
        let kept = (-now.since(self.updated_at).as_secs_f64() / MEMORY_S).exp();
        self.updated_at = now;
        self.offers.retain(|_, offers| {
            *offers *= kept;
            *offers > 0.01
        });
        let mut crowds = ByMarket::<Crowd>::default();
        for (request, has_offer) in requests {
            let market = (request.vehicle.clone(), cell_at(request.pickup, RESOLUTION));
            if has_offer {
                *self.offers.entry(market).or_default() += 1.0;
            } else {
                let crowd = crowds.entry(market).or_default();
                crowd.unmatched += 1;
                crowd.gone_at = crowd.gone_at.max(request.gives_up_at);
            }
        }
        self.waits.0.clear();
        // A crowd on a cell's border is one crowd, but a quiet cell beside it is not part of it.
        for ((vehicle, cell), crowd) in
            crowds.iter().filter(|(_, crowd)| crowd.unmatched * 7 > limit)
        {
            let around =
                cell.grid_disk::<Vec<_>>(1).into_iter().map(|near| (vehicle.clone(), near));
            let (mut unmatched, mut offers) = (0, 0.0);
            for market in around {
                unmatched += crowds.get(&market).map_or(0, |crowd| crowd.unmatched);
                offers += self.offers.get(&market).unwrap_or(&0.0);
            }
            if unmatched > limit {
                let clear_s = (unmatched as f64 * MEMORY_S / offers)
                    .min(crowd.gone_at.since(now).as_secs_f64());
                let wait = Duration::from_secs(clear_s.ceil() as u64).max(SHORTEST_WAIT);
                self.waits.0.insert((vehicle.clone(), *cell), wait);
            }
        }
    }
}
