//! A rider, with an app or on the phone to the office: asks the price, books, and watches the ride to its end.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use fastrand::Rng;
use pothik_geo::Position;
use pothik_rides::{PaymentMethod, RideStatus};
use pothik_units::RideId;
use pothik_wire::{Booking, Contact, Quote, QuoteRequest, Ride, RideReceipt};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, ApiError};
use super::office::COMPANY;
use super::{Crowd, names};
use crate::random::chance;

const LOOK_EVERY: Duration = Duration::from_secs(2);
const WITH_A_NOTE: f64 = 0.15;
const NOTES: [&str; 4] = [
    "Two suitcases",
    "Waiting at the main entrance",
    "Please ring the bell",
    "Travelling with a folding pram",
];
const STARS: [u8; 8] = [5, 5, 5, 5, 5, 5, 4, 4];
/// Riders' names start where drivers' are unlikely to have got to.
const FIRST_NAME: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channel {
    App,
    Phone { is_on_account: bool },
}

pub(super) struct Rider {
    crowd: Arc<Crowd>,
    number: usize,
    channel: Channel,
    random: Rng,
}

impl Rider {
    pub(super) fn new(crowd: Arc<Crowd>, channel: Channel, random: Rng) -> Self {
        Self { number: crowd.riders.fetch_add(1, Ordering::Relaxed), crowd, channel, random }
    }

    pub(super) async fn travel(mut self, trip: QuoteRequest) {
        if let Err(error) = self.take_ride(trip).await {
            self.crowd.note_failure(&error);
        }
    }

    async fn take_ride(&mut self, trip: QuoteRequest) -> Result<(), ApiError> {
        let api = match self.channel {
            Channel::App => {
                self.crowd.service.sign_in("rider", &format!("rider-{}", self.number)).await?
            }
            Channel::Phone { .. } => self.crowd.office.clone(),
        };
        let quote: Quote = match api.post("/v1/fare-quotes", &trip).await {
            // Some places are closed to some vehicles, and then the rider goes another way.
            Err(ApiError::Refused { status: 422, .. }) => return Ok(()),
            quoted => quoted?,
        };
        let booking = self.booking(&api, &trip, &quote).await;
        let receipt: RideReceipt = api.post_once("/v1/rides", &booking.quote_id, &booking).await?;
        if trip.pickup_at.is_some() {
            return Ok(());
        }
        self.crowd.note(|figures| {
            figures.booked += 1;
            figures.highest_surge = figures.highest_surge.max(quote.surge);
        });
        if self.watch(&api, &receipt.ride_id).await && self.channel == Channel::App {
            let rating = json!({ "stars": self.random.choice(STARS) });
            api.post::<IgnoredAny>(&format!("/v1/rides/{}/rating", receipt.ride_id), &rating)
                .await?;
        }
        Ok(())
    }

    async fn booking(&mut self, api: &Api, trip: &QuoteRequest, quote: &Quote) -> Booking {
        let (name, phone) = (names::name(FIRST_NAME + self.number), names::phone(self.number));
        let note = self.random.choice(NOTES).filter(|_| chance(&mut self.random, WITH_A_NOTE));
        let mut booking = Booking {
            contact: Some(Contact { name, phone: Some(phone) }),
            note: note.map(str::to_owned),
            pickup_address: address(api, Some(trip.pickup)).await,
            dropoff_address: address(api, trip.dropoff).await,
            ..Booking::cash(&quote.quote_id)
        };
        if self.channel == (Channel::Phone { is_on_account: true }) {
            booking.payment = Some(PaymentMethod::Account.to_string());
            booking.account_id = COMPANY.parse().ok();
        }
        booking
    }

    /// Whether the trip was made.
    async fn watch(&self, api: &Api, id: &RideId) -> bool {
        let (crowd, mut has_been_met) = (&self.crowd, false);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let ride: Ride = match api.get(&format!("/v1/rides/{id}")).await {
                Ok(ride) => ride,
                Err(error) => {
                    crowd.note_failure(&error);
                    continue;
                }
            };
            if let Some(arrived_at) = ride.arrived_at.filter(|_| !has_been_met) {
                has_been_met = true;
                crowd.note(|figures| figures.add_wait(arrived_at.since(ride.booked_at)));
            }
            match (ride.status, ride.fare) {
                (RideStatus::Completed | RideStatus::Paid, Some(fare)) if has_been_met => {
                    crowd.note(|figures| {
                        figures.completed += 1;
                        figures.fares += fare.total;
                    });
                    return true;
                }
                (status, _) if status.has_ended() && !has_been_met => {
                    crowd.note(|figures| figures.lost += 1);
                }
                (RideStatus::NoDriver | RideStatus::Cancelled, _) => {
                    crowd.note(|figures| figures.cut_short += 1);
                }
                _ => continue,
            }
            return false;
        }
    }
}

/// A booking does without, where the map names nothing.
async fn address(api: &Api, at: Option<Position>) -> Option<String> {
    let path = format!("/v1/places?lat={}&lon={}", at?.lat(), at?.lon());
    Some(api.get::<Value>(&path).await.ok()?["places"][0]["name"].as_str()?.to_owned())
}
