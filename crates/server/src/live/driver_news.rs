//! What a driver's app has been told, and so what it must be told next.

use std::collections::BTreeMap;
use std::time::Duration;

use pothik_city::City;
use pothik_rides::{Caller, RideStatus};
use pothik_units::{DriverId, RideId};
use pothik_wire::{DriverStatus, Ride, ToDriver};

use crate::http::ApiResult;
use crate::views;

#[derive(Default)]
pub(super) struct DriverNews {
    /// `None` before the snapshot.
    status: Option<Box<DriverStatus>>,
    /// The driver's rides, each with the version last sent.
    rides: BTreeMap<RideId, u64>,
    report_every: Duration,
}

impl DriverNews {
    /// Reads the driver again. After an error nothing counts as told.
    pub(super) async fn look(&mut self, city: &City, id: &DriverId) -> ApiResult<Vec<ToDriver>> {
        let status = Box::new(views::driver_status(city, &city.driver(id).await?).await?);
        let held: Vec<_> = status.ride_id.iter().chain(&status.next_ride_id).cloned().collect();
        let held = [held, status.claimed_ride_ids.clone()].concat();
        let lost = self.rides.keys().filter(|ride| !held.contains(ride));
        let (mut rides, caller) = (Vec::new(), Caller::Driver(id.clone()));
        for ride_id in lost.chain(&held) {
            let shown = match city
                .store()
                .ride(ride_id)
                .await?
                .filter(|ride| ride.is_visible_to(&caller))
            {
                Some(ride) => Some(views::ride(city, &ride, &caller).await?),
                None => None,
            };
            rides.push((ride_id.clone(), shown));
        }

        // A metered trip is followed until it has its fare.
        let awaits_fare = |ride: &Ride| ride.status == RideStatus::Completed && ride.fare.is_none();
        let unmetered: Vec<_> = rides
            .iter()
            .filter(|(_, ride)| ride.as_ref().is_some_and(awaits_fare))
            .map(|(id, _)| id.clone())
            .collect();
        let mut news = match self.status.take() {
            Some(told) => self.changes(&told, &status, rides),
            None => {
                let rides: Vec<Ride> = rides.into_iter().filter_map(|(_, ride)| ride).collect();
                self.rides =
                    rides.iter().map(|ride| (ride.ride_id.clone(), ride.version)).collect();
                vec![ToDriver::Snapshot { status: status.clone(), rides }]
            }
        };
        self.rides.retain(|ride, _| held.contains(ride) || unmetered.contains(ride));
        self.status = Some(status);
        news.extend(self.rate(city.fleet().report_every(id)));
        Ok(news)
    }

    fn changes(
        &mut self,
        told: &DriverStatus,
        status: &DriverStatus,
        rides: Vec<(RideId, Option<Ride>)>,
    ) -> Vec<ToDriver> {
        let mut news = Vec::new();
        let [old_offer, new_offer] = [told, status].map(|status| status.offer.as_ref());
        let is_same_offer =
            old_offer.map(|offer| &offer.offer_id) == new_offer.map(|offer| &offer.offer_id);
        if let Some(old) =
            old_offer.filter(|old| !is_same_offer && rides.iter().all(|(id, _)| *id != old.ride_id))
        {
            news.push(ToDriver::OfferGone { offer_id: old.offer_id.to_string() });
        }
        for (ride_id, ride) in rides {
            let Some(ride) = ride else {
                self.rides.remove(&ride_id);
                news.push(ToDriver::Unassigned { ride_id });
                continue;
            };
            let version = self.rides.insert(ride_id.clone(), ride.version);
            // A claim is announced when it is released.
            let is_announced = version.is_some() && !told.claimed_ride_ids.contains(&ride_id);
            if !is_announced
                && ride.status != RideStatus::Requested
                && (version.is_none() || ride.status.is_active())
            {
                news.push(ToDriver::Assigned { ride_id });
            }
            if version != Some(ride.version) {
                news.push(ToDriver::Ride(Box::new(ride)));
            }
        }
        news.extend(
            new_offer
                .filter(|_| !is_same_offer)
                .map(|offer| ToDriver::Offer(Box::new(offer.clone()))),
        );
        if (told.state, told.last_ride) != (status.state, status.last_ride) {
            news.push(ToDriver::State { state: status.state, last_ride: status.last_ride });
        }
        let standing = |status: &DriverStatus| ToDriver::Standing {
            approval: status.approval,
            balance: status.balance,
            over_debt_limit: status.over_debt_limit,
            claimed_ride_ids: status.claimed_ride_ids.clone(),
        };
        news.extend(Some(standing(status)).filter(|new| *new != standing(told)));
        if told.queue != status.queue {
            news.push(ToDriver::Queue { queue: status.queue.clone() });
        }
        if told.suggestion != status.suggestion {
            news.push(status.suggestion.clone().map_or(ToDriver::MoveGone, ToDriver::Move));
        }
        news
    }

    pub(super) fn rate(&mut self, every: Duration) -> Option<ToDriver> {
        (std::mem::replace(&mut self.report_every, every) != every)
            .then_some(ToDriver::Rate { every_s: every.as_secs_f64() })
    }

    /// The answer to an `accept` or `decline`, which the next look then does not repeat.
    pub(super) fn answer(&mut self, offer_id: String, won: Option<RideId>) -> ToDriver {
        if let Some(status) = &mut self.status {
            status.offer.take_if(|offer| offer.offer_id.as_str() == offer_id);
        }
        let Some(ride_id) = won else { return ToDriver::OfferGone { offer_id } };
        self.rides.entry(ride_id.clone()).or_default();
        ToDriver::Assigned { ride_id }
    }
}
