//! A rider's app: asks the price, books, and watches the ride to its end.

use std::time::Duration;

use pothik_rides::RideStatus;
use pothik_wire::{Booking, Quote, QuoteRequest, Ride, RideReceipt};

use super::Crowd;
use super::api::ApiError;

const LOOK_EVERY: Duration = Duration::from_secs(2);

pub(super) async fn take_ride(
    crowd: &Crowd,
    number: u64,
    trip: QuoteRequest,
) -> Result<(), ApiError> {
    let api = crowd.service.sign_in("rider", &format!("rider-{number}")).await?;
    let quote: Quote = match api.post("/v1/fare-quotes", &trip).await {
        // Some places are closed to some vehicles, and then the rider goes another way.
        Err(ApiError::Refused { status: 422, .. }) => return Ok(()),
        quoted => quoted?,
    };
    let booking = Booking::cash(&quote.quote_id);
    let receipt: RideReceipt = api.post_once("/v1/rides", &booking.quote_id, &booking).await?;
    crowd.note(|figures| {
        figures.booked += 1;
        figures.highest_surge = figures.highest_surge.max(quote.surge);
    });

    let mut has_been_met = false;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let ride: Ride = match api.get(&format!("/v1/rides/{}", receipt.ride_id)).await {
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
            (RideStatus::Paid, Some(fare)) => crowd.note(|figures| {
                figures.completed += 1;
                figures.fares += fare.total;
            }),
            (RideStatus::NoDriver | RideStatus::Cancelled, _) if has_been_met => {
                crowd.note(|figures| figures.cut_short += 1);
            }
            (RideStatus::NoDriver | RideStatus::Cancelled, _) => {
                crowd.note(|figures| figures.lost += 1)
            }
            _ => continue,
        }
        return Ok(());
    }
}
