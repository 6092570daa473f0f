//! One ride from its quote to its end, with the rider's and the driver's requests.

use std::sync::Arc;
use std::time::Duration;

use pothik_rides::OfferState;
use pothik_units::Timestamp;
use pothik_wire::{Booking, DispatchHistory, Quote, QuoteRequest, RideReceipt};
use serde::de::IgnoredAny;
use tokio::time::{Instant, sleep, sleep_until};

use super::Run;
use super::fleet::driver_number;
use crate::demand::Stop;
use crate::live::{Api, ApiError, now};

const LOOK_EVERY: Duration = Duration::from_millis(1500);
const OFFER_PATIENCE: Duration = Duration::from_secs(30);

impl Run {
    pub(super) async fn ride(self: Arc<Self>, rider: Api, from: Stop, to: Stop, due: Instant) {
        if let Err(error) = self.take_ride(&rider, [from, to], now() - due.elapsed()).await {
            self.note_failure(&error);
        }
    }

    async fn take_ride(
        &self,
        rider: &Api,
        stops: [Stop; 2],
        due: Timestamp,
    ) -> Result<(), ApiError> {
        let router = &self.load.router;
        let trip = QuoteRequest::direct(stops[0].asked, stops[1].asked, router.class().clone());
        let quote: Quote = rider.post("/v1/fare-quotes", &trip).await?;
        let booking = Booking::cash(&quote.quote_id);
        let booked: RideReceipt = rider.post_once("/v1/rides", &booking.quote_id, &booking).await?;
        self.note(|tally| tally.bookings += 1);
        let ride = format!("/v1/rides/{}", booked.ride_id);
        let Some((number, driver)) = self.accept_an_offer(&ride, due).await? else {
            self.note(|tally| tally.report.rides_unoffered += 1);
            return rider.act::<IgnoredAny>(&format!("{ride}/cancel")).await.map(drop);
        };
        let ends_at = self.ends_at.min(Instant::now() + self.load.longest_ride);
        for (stop, steps) in stops.iter().zip([&["arrive", "start"][..], &["complete"]]) {
            let drive = self.fleet.send(number, router, stop);
            sleep_until(ends_at.min(Instant::now() + drive)).await;
            for step in steps {
                driver.act::<IgnoredAny>(&format!("{ride}/{step}")).await?;
            }
        }
        self.busy.lock().remove(&number);
        self.note(|tally| tally.report.rides_completed += 1);
        Ok(())
    }

    /// Drivers who report in bulk have no socket to hear of an offer on, so it is read as staff read it.
    async fn accept_an_offer(
        &self,
        ride: &str,
        due: Timestamp,
    ) -> Result<Option<(usize, Api)>, ApiError> {
        let (staff, mut is_timed) = (self.load.node(due.unix_ms() as usize), false);
        while now().since(due) < OFFER_PATIENCE {
            sleep(LOOK_EVERY).await;
            let history: DispatchHistory = staff.get(&format!("{ride}/dispatch")).await?;
            if let Some(first) = history.rounds.first().filter(|_| !is_timed) {
                self.note(|tally| tally.first_offers_s.push(first.at.since(due).as_secs_f64()));
                is_timed = true;
            }
            let offers = history.rounds.iter().flat_map(|round| &round.offers);
            for offer in offers.filter(|offer| offer.state == OfferState::Open) {
                let Some(number) = driver_number(&offer.driver_id) else { continue };
                let driver = self.load.api(number, "driver", offer.driver_id.as_str());
                // Only a free driver takes one, since a queued ride could not go on by its own timetable.
                let verb = if self.busy.lock().insert(number) { "accept" } else { "decline" };
                let path = format!("/v1/offers/{}/{verb}", offer.offer_id);
                let answered = driver.act::<IgnoredAny>(&path).await;
                if answered.is_err() && verb == "accept" {
                    self.busy.lock().remove(&number);
                }
                match answered {
                    Ok(_) if verb == "accept" => return Ok(Some((number, driver))),
                    Ok(_) | Err(ApiError::Refused { status: 409, .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        if !is_timed {
            self.note(|tally| tally.first_offers_s.push(OFFER_PATIENCE.as_secs_f64()));
        }
        Ok(None)
    }
}
