//! Reading a ride with its stops, details, offers and assignments.

use std::collections::BTreeMap;

use pothik_city::ports::{StoreError, StoreResult};
use pothik_geo::Position;
use pothik_rides::{Assignment, Needs, Offer, Ride};
use pothik_units::RideId;

use super::{Json, Row};

/// The four statements that read the rides whose ids `$ids` selects, for [`assemble`].
macro_rules! select_rides {
    ($ids:expr, $parameters:expr) => {
        [
            concat!(
                "SELECT id, version, status, rider_id, quote_id, vehicle_class, seats, attributes, stop_steps, price,
                   fare, bill, details, clocks, risk, channel, booked_at, pickup_at, search_ends_at, promised_pickup_at,
                   arrived_at, started_at, ended_at, cancelled_by, last_event
                 FROM rides LEFT JOIN ride_details ON ride_details.ride_id = rides.id WHERE id IN (", $ids, ")"
            ),
            concat!("SELECT ride_id, lat_e7, lon_e7 FROM ride_stops WHERE ride_id IN (", $ids, ") ORDER BY ride_id, number"),
            concat!(
                "SELECT ride_id, id, driver_id, round, state, pickup_eta_ms, free_at, offered_at, expires_at, closed_at
                 FROM offers WHERE ride_id IN (", $ids, ") ORDER BY ride_id, number"
            ),
            concat!(
                "SELECT ride_id, driver_id, vehicle_id, slot, assigned_at, current_at, overrun_at, ended_at, end_reason, papers
                 FROM assignments WHERE ride_id IN (", $ids, ") ORDER BY ride_id, number"
            ),
        ]
        .into_iter()
        .map(|sql| $crate::sql::Statement::new(sql, $parameters))
        .collect::<Vec<_>>()
    };
}
pub(super) use select_rides;

pub(super) fn assemble(results: Vec<Vec<Row>>) -> StoreResult<BTreeMap<RideId, Ride>> {
    let mut results = results.into_iter();
    let mut rides = BTreeMap::new();
    for row in results.next().unwrap_or_default() {
        let ride = decode_ride(row)?;
        rides.insert(ride.id.clone(), ride);
    }
    for (rows, add_to) in results.zip([add_stop, add_offer, add_assignment]) {
        for mut row in rows {
            let id: RideId = row.take()?;
            add_to(
                rides
                    .get_mut(&id)
                    .ok_or_else(|| StoreError::Corrupt(format!("ride {id} is missing")))?,
                row,
            )?;
        }
    }
    let stopless = rides.values().find(|ride| ride.stops.is_empty());
    stopless.map_or(Ok(()), |ride| {
        Err(StoreError::Corrupt(format!("ride {} has no pickup", ride.id)))
    })?;
    Ok(rides)
}

pub(super) fn take_needs(row: &mut Row) -> StoreResult<Needs> {
    Ok(Needs { vehicle: row.take()?, seats: row.take()?, attributes: row.take_json()? })
}

fn decode_ride(mut row: Row) -> StoreResult<Ride> {
    Ok(Ride {
        id: row.take()?,
        version: row.take()?,
        status: row.take()?,
        rider: row.take()?,
        quote: row.take()?,
        needs: take_needs(&mut row)?,
        stop_steps: row.take()?,
        price: row.take_json()?,
        fare: row.take::<Option<_>>()?.map(|Json(fare)| fare),
        bill: row.take_json()?,
        details: row.take::<Option<_>>()?.map(|Json(details)| details).unwrap_or_default(),
        clocks: row.take_json()?,
        risk: row.take()?,
        channel: row.take()?,
        booked_at: row.take()?,
        pickup_at: row.take()?,
        search_ends_at: row.take()?,
        promised_pickup_at: row.take()?,
        arrived_at: row.take()?,
        started_at: row.take()?,
        ended_at: row.take()?,
        cancelled_by: row.take()?,
        last_event: row.take()?,
        stops: Vec::new(),
        offers: Vec::new(),
        assignments: Vec::new(),
    })
}

fn add_stop(ride: &mut Ride, mut row: Row) -> StoreResult<()> {
    ride.stops.push(Position::from_e7(row.take()?, row.take()?));
    Ok(())
}

fn add_offer(ride: &mut Ride, mut row: Row) -> StoreResult<()> {
    ride.offers.push(Offer {
        id: row.take()?,
        driver: row.take()?,
        round: row.take()?,
        state: row.take()?,
        pickup_eta: row.take()?,
        free_at: row.take()?,
        offered_at: row.take()?,
        expires_at: row.take()?,
        closed_at: row.take()?,
    });
    Ok(())
}

fn add_assignment(ride: &mut Ride, mut row: Row) -> StoreResult<()> {
    ride.assignments.push(Assignment {
        driver: row.take()?,
        vehicle: row.take()?,
        slot: row.take()?,
        assigned_at: row.take()?,
        current_at: row.take()?,
        overrun_at: row.take()?,
        ended: row.take::<Option<_>>()?.zip(row.take()?),
        papers: row.take::<Option<_>>()?.map(|Json(papers)| papers),
    });
    Ok(())
}
