//! A ride with its stops, offers and assignments.

use std::collections::BTreeMap;

use pothik_city::ports::{StoreError, StoreResult};
use pothik_geo::Position;
use pothik_rides::{Assignment, Needs, Offer, Ride, Slot};
use pothik_units::RideId;

use super::{Json, Row, Statement, ToValue};

/// The four statements that read the rides whose ids `$ids` selects, for [`assemble`].
macro_rules! select_rides {
    ($ids:expr, $parameters:expr) => {
        [
            concat!(
                "SELECT id, version, status, rider_id, quote_id, vehicle_class, seats, attributes, stop_steps, price,
                   fare, payment, payment_status, booked_at, search_ends_at, promised_pickup_at, arrived_at,
                   started_at, ended_at, cancelled_by, last_event
                 FROM rides WHERE id IN (", $ids, ")"
            ),
            concat!("SELECT ride_id, lat_e7, lon_e7 FROM ride_stops WHERE ride_id IN (", $ids, ") ORDER BY ride_id, number"),
            concat!(
                "SELECT ride_id, id, driver_id, round, state, pickup_eta_ms, free_at, offered_at, expires_at, closed_at
                 FROM offers WHERE ride_id IN (", $ids, ") ORDER BY ride_id, number"
            ),
            concat!(
                "SELECT ride_id, driver_id, vehicle_id, slot, assigned_at, current_at, overrun_at, ended_at, end_reason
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
        payment: row.take()?,
        payment_status: row.take()?,
        booked_at: row.take()?,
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
    });
    Ok(())
}

/// The ride's own row and, when it is new, its stops.
pub(super) fn write_ride(ride: &Ride, statements: &mut Vec<Statement>) {
    let (fare, deadline, awaits_offer) =
        (ride.fare.as_ref().map(Json), ride.deadline(), ride.awaits_offer());
    let changing: [&dyn ToValue; 16] = [
        &ride.id,
        &ride.version,
        &ride.status,
        &ride.stop_steps,
        &fare,
        &ride.payment_status,
        &ride.search_ends_at,
        &ride.promised_pickup_at,
        &ride.arrived_at,
        &ride.started_at,
        &ride.ended_at,
        &ride.cancelled_by,
        &ride.last_event,
        &deadline,
        &awaits_offer,
        &ride.status.is_active(),
    ];
    if ride.version > 1 {
        let update = "UPDATE rides SET version = $2, status = $3, stop_steps = $4, fare = $5, payment_status = $6,
              search_ends_at = $7, promised_pickup_at = $8, arrived_at = $9, started_at = $10, ended_at = $11,
              cancelled_by = $12, last_event = $13, deadline_at = $14, awaits_offer = $15, is_active = $16
            WHERE id = $1 AND version + 1 = $2";
        return statements.push(Statement::new(update, &changing).conditional());
    }
    let fixed: [&dyn ToValue; 8] = [
        &ride.rider,
        &ride.quote,
        &ride.needs.vehicle,
        &ride.needs.seats,
        &Json(&ride.needs.attributes),
        &Json(&ride.price),
        &ride.payment,
        &ride.booked_at,
    ];
    statements.push(Statement::new(
        "INSERT INTO rides (id, version, status, stop_steps, fare, payment_status, search_ends_at, promised_pickup_at,
           arrived_at, started_at, ended_at, cancelled_by, last_event, deadline_at, awaits_offer, is_active,
           rider_id, quote_id, vehicle_class, seats, attributes, price, payment, booked_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22,
           $23, $24)",
        &[&changing[..], &fixed].concat(),
    ));
    for (number, stop) in (0_u32..).zip(&ride.stops) {
        let (lat_e7, lon_e7) = stop.to_e7();
        let insert =
            "INSERT INTO ride_stops (ride_id, number, lat_e7, lon_e7) VALUES ($1, $2, $3, $4)";
        statements.push(Statement::new(insert, &[&ride.id, &number, &lat_e7, &lon_e7]));
    }
}

/// Unique indexes are checked row by row, so rows that free a driver go before those that take one.
pub(super) fn write_offers_and_assignments(rides: &[Ride], statements: &mut Vec<Statement>) {
    let mut ordered: Vec<(u8, Statement)> = Vec::new();
    for ride in rides {
        for (number, offer) in (0_u32..).zip(&ride.offers) {
            ordered.push((u8::from(offer.is_open()), upsert_offer(&ride.id, number, offer)));
        }
        for (number, assignment) in (0_u32..).zip(&ride.assignments) {
            let turn = match (assignment.ended, assignment.slot) {
                (Some(_), _) => 0,
                (None, Slot::Current) => 1,
                (None, Slot::Next) => 2,
            };
            ordered.push((turn, upsert_assignment(&ride.id, number, assignment)));
        }
    }
    ordered.sort_by_key(|(turn, _)| *turn);
    statements.extend(ordered.into_iter().map(|(_, statement)| statement));
}

fn upsert_offer(ride: &RideId, number: u32, offer: &Offer) -> Statement {
    Statement::new(
        "INSERT INTO offers (ride_id, number, id, driver_id, round, state, pickup_eta_ms, free_at, offered_at,
           expires_at, closed_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
         ON CONFLICT (ride_id, number) DO UPDATE SET state = $6, closed_at = $11 WHERE offers.state <> $6",
        &[
            ride, &number, &offer.id, &offer.driver, &offer.round, &offer.state, &offer.pickup_eta, &offer.free_at,
            &offer.offered_at, &offer.expires_at, &offer.closed_at,
        ],
    )
}

fn upsert_assignment(ride: &RideId, number: u32, assignment: &Assignment) -> Statement {
    let (ended_at, end_reason) = assignment.ended.unzip();
    Statement::new(
        "INSERT INTO assignments (ride_id, number, driver_id, vehicle_id, slot, assigned_at, current_at, overrun_at,
           ended_at, end_reason)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT (ride_id, number) DO UPDATE SET slot = $5, current_at = $7, ended_at = $9, end_reason = $10
           WHERE assignments.ended_at IS NULL",
        &[
            ride, &number, &assignment.driver, &assignment.vehicle, &assignment.slot, &assignment.assigned_at,
            &assignment.current_at, &assignment.overrun_at, &ended_at, &end_reason,
        ],
    )
}
