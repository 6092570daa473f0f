use async_trait::async_trait;
use pothik_city::ports::{StoreResult, TripFix, TripSpan, TripStore};
use pothik_geo::{Heading, Position};
use pothik_units::{DriverId, RideId, Timestamp};

use super::{Database, Row, SqlStore, Statement};

#[async_trait]
impl<D: Database> TripStore for SqlStore<D> {
    async fn append_fixes(&self, fixes: &[(RideId, TripFix)]) -> StoreResult<()> {
        self.database
            .write(fixes.iter().map(|(ride, fix)| insert_fix(ride, fix)).collect())
            .await?;
        Ok(())
    }

    async fn fixes(&self, ride: &RideId) -> StoreResult<Vec<TripFix>> {
        let sql =
            "SELECT at, phone_at, lat_e7, lon_e7, accuracy_m, speed_mps, heading_degrees, plausible
            FROM trip_fixes WHERE ride_id = $1 ORDER BY at, phone_at, lat_e7, lon_e7";
        self.database.read_all(Statement::new(sql, &[ride]), decode_fix).await
    }

    async fn trip_spans(&self, driver: &DriverId, since: Timestamp) -> StoreResult<Vec<TripSpan>> {
        let sql = "SELECT ride_id, current_at, ended_at FROM assignments
              WHERE driver_id = $1 AND ended_at >= $2 AND current_at IS NOT NULL
            UNION ALL SELECT ride_id, current_at, ended_at FROM assignments
              WHERE driver_id = $1 AND ended_at IS NULL AND current_at IS NOT NULL
            ORDER BY current_at, ride_id";
        let decode = |mut row: Row| {
            Ok(TripSpan { ride: row.take()?, from: row.take()?, until: row.take()? })
        };
        self.database.read_all(Statement::new(sql, &[driver, &since]), decode).await
    }
}

fn insert_fix(ride: &RideId, fix: &TripFix) -> Statement {
    let (lat_e7, lon_e7) = fix.position.to_e7();
    Statement::new(
        "INSERT INTO trip_fixes (ride_id, at, phone_at, lat_e7, lon_e7, accuracy_m, speed_mps, heading_degrees, plausible)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING",
        &[
            ride, &fix.at, &fix.phone_at, &lat_e7, &lon_e7, &fix.accuracy_m, &fix.speed_mps,
            &fix.heading.map(Heading::degrees), &fix.plausible,
        ],
    )
}

fn decode_fix(mut row: Row) -> StoreResult<TripFix> {
    Ok(TripFix {
        at: row.take()?,
        phone_at: row.take()?,
        position: Position::from_e7(row.take()?, row.take()?),
        accuracy_m: row.take()?,
        speed_mps: row.take()?,
        heading: row.take::<Option<f32>>()?.map(Heading::wrapping),
        plausible: row.take()?,
    })
}
