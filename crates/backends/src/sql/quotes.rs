use pothik_city::ports::StoreResult;
use pothik_rides::Quote;

use super::{Json, Row, Statement, rides};

pub(super) const BY_ID: &str = "SELECT id, rider_id, vehicle_class, seats, attributes, stops, pickup_at, price, expires_at FROM quotes WHERE id = $1";

pub(super) fn decode(mut row: Row) -> StoreResult<Quote> {
    Ok(Quote {
        id: row.take()?,
        rider: row.take()?,
        needs: rides::take_needs(&mut row)?,
        stops: row.take_json()?,
        pickup_at: row.take()?,
        price: row.take_json()?,
        expires_at: row.take()?,
    })
}

pub(super) fn insert(quote: &Quote) -> Statement {
    Statement::new(
        "INSERT INTO quotes (id, rider_id, vehicle_class, seats, attributes, stops, pickup_at, price, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        &[
            &quote.id, &quote.rider, &quote.needs.vehicle, &quote.needs.seats, &Json(&quote.needs.attributes),
            &Json(&quote.stops), &quote.pickup_at, &Json(&quote.price), &quote.expires_at,
        ],
    )
}
