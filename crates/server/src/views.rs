//! The core's rows as the API shows them.

use std::time::Duration;

use pothik_city::{City, Done};
use pothik_rides::{Caller, Driver, Fare, Ride};
use pothik_units::{CityId, Timestamp};
use pothik_wire as wire;

use crate::http::{ApiError, ApiResult};
use crate::now;

pub(crate) fn whole_s(span: Duration) -> u32 {
    span.as_secs_f64().round() as u32
}

/// Rounded up, since a car that is announced in 0 minutes is late.
pub(crate) fn whole_min(span: Duration) -> u32 {
    whole_s(span).div_ceil(60).max(1)
}

pub(crate) fn age_s(at: Timestamp, now: Timestamp) -> f64 {
    now.since(at).as_millis() as f64 / 1000.0
}

pub(crate) fn fare(fare: &Fare) -> wire::Fare {
    let lines =
        fare.lines.iter().map(|line| wire::FareLine { kind: line.kind, amount: line.minor_units });
    wire::Fare { total: fare.total().minor_units, currency: fare.currency, lines: lines.collect() }
}

pub(crate) fn receipt(done: Done) -> ApiResult<wire::RideReceipt> {
    let ride = done.receipt.ride.ok_or_else(ApiError::internal)?;
    Ok(wire::RideReceipt { ride_id: ride.id, status: ride.status })
}

fn trip(ride: &Ride) -> ApiResult<wire::Trip> {
    let [pickup, via @ .., dropoff] = &ride.stops[..] else { return Err(ApiError::internal()) };
    Ok(wire::Trip {
        pickup: *pickup,
        via: via.to_vec(),
        dropoff: *dropoff,
        vehicle: ride.needs.vehicle.clone(),
        seats: ride.needs.seats,
        attributes: ride.needs.attributes.clone(),
        pricing: ride.price.pricing,
        quoted_fare: fare(&ride.price.fare),
        surge: ride.price.surge.multiplier(),
        distance_m: ride.price.distance_m,
        duration_s: whole_s(ride.price.duration),
    })
}

pub(crate) async fn ride_driver(city: &City, ride: &Ride) -> ApiResult<Option<wire::RideDriver>> {
    let Some(id) = ride.driver() else { return Ok(None) };
    Ok(city.store().driver(id).await?.map(|Driver { id, profile, .. }| wire::RideDriver {
        id,
        name: profile.name,
        plate: profile.vehicle.plate,
        rating: profile.rating,
    }))
}

pub(crate) async fn ride(city: &City, ride: &Ride, viewer: &Caller) -> ApiResult<wire::Ride> {
    Ok(wire::Ride {
        ride_id: ride.id.clone(),
        city: ride.id.city(),
        status: ride.status,
        version: ride.version,
        rider_id: ride.rider.clone().filter(|_| matches!(viewer, Caller::Staff(_))),
        trip: trip(ride)?,
        driver: ride_driver(city, ride).await?,
        queued: ride.is_queued(),
        payment: ride.payment,
        payment_status: ride.payment_status,
        fare: ride.fare.as_ref().map(fare),
        booked_at: ride.booked_at,
        promised_pickup_at: ride.promised_pickup_at,
        arrived_at: ride.arrived_at,
        started_at: ride.started_at,
        ended_at: ride.ended_at,
        cancelled_by: ride.cancelled_by,
    })
}

pub(crate) fn driver(city: &CityId, driver: Driver) -> wire::Driver {
    let (state, ride_id) = (driver.state(), driver.work.current_id().cloned());
    let vehicle = driver.profile.vehicle;
    wire::Driver {
        id: driver.id,
        city: city.clone(),
        version: driver.version,
        vehicle: vehicle.class,
        name: driver.profile.name,
        plate: vehicle.plate,
        seats: vehicle.seats,
        attributes: vehicle.attributes,
        rating: driver.profile.rating,
        state,
        ride_id,
        next_ride_id: driver.work.next,
    }
}

pub(crate) async fn driver_status(city: &City, driver: &Driver) -> ApiResult<wire::DriverStatus> {
    Ok(wire::DriverStatus {
        state: driver.state(),
        offer: open_offer(city, driver).await?,
        ride_id: driver.work.current_id().cloned(),
        next_ride_id: driver.work.next.clone(),
        last_ride: driver.last_ride,
        queue: city
            .queue_place(&driver.id)
            .map(|queue| wire::QueuePlace { zone: queue.zone, place: queue.place }),
        suggestion: city.suggestion(&driver.id, now()).map(|suggestion| wire::Suggestion {
            to: suggestion.to,
            eta_s: whole_s(suggestion.eta),
        }),
    })
}

async fn open_offer(city: &City, driver: &Driver) -> ApiResult<Option<wire::Offer>> {
    let Some(open) = &driver.work.offer else { return Ok(None) };
    let Some(ride) = city.store().ride(&open.ride).await? else { return Ok(None) };
    // By id and not by state: it may have closed since the driver was read, and the two must agree.
    let Some(offer) = ride.offers.iter().find(|offer| offer.id == open.id) else { return Ok(None) };
    Ok(Some(wire::Offer {
        offer_id: offer.id.clone(),
        ride_id: ride.id.clone(),
        pickup_eta_min: whole_min(offer.pickup_eta),
        pickup_eta_s: whole_s(offer.pickup_eta),
        expires_in_s: whole_s(offer.expires_at.since(now())),
        back_to_back: offer.free_at.is_some(),
        fare: fare(&ride.price.fare),
        trip: trip(&ride)?,
    }))
}
