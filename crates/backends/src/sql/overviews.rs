//! Many rides at a glance, from the columns that are kept for finding them by.

use std::ops::Range;
use std::time::Duration;

use async_trait::async_trait;
use pothik_city::ports::{
    BoardRows, BoardScope, OverviewStore, RideBrief, ServiceGroup, ServiceTally, StoreResult,
    WaitingRide,
};
use pothik_geo::Position;
use pothik_units::Timestamp;

use super::{Database, Row, SqlStore, Statement};

macro_rules! select_briefs {
    ($rest:literal) => {
        concat!(
            "SELECT id, status, wanted_at, promised_pickup_at, ended_at, deadline_at, driver_id, risk, payment_status
             FROM rides WHERE ", $rest
        )
    };
}

fn decode_brief(mut row: Row) -> StoreResult<RideBrief> {
    Ok(RideBrief {
        id: row.take()?,
        status: row.take()?,
        wanted_at: row.take()?,
        promised_pickup_at: row.take()?,
        ended_at: row.take()?,
        deadline: row.take()?,
        driver: row.take()?,
        risk: row.take()?,
        payment_status: row.take()?,
    })
}

fn decode_tally(mut row: Row) -> StoreResult<ServiceTally> {
    let group = ServiceGroup {
        slot: row.take()?,
        status: row.take()?,
        is_picked_up: row.take()?,
        wait_s: row.take()?,
    };
    Ok(ServiceTally { group, rides: row.take()?, charged: row.take()? })
}

// SQLite takes a partial index only for a query that repeats its condition, hence each `status <> 'PAID'`.
#[async_trait]
impl<D: Database> OverviewStore for SqlStore<D> {
    async fn waiting_rides(&self) -> StoreResult<Vec<WaitingRide>> {
        let sql = "SELECT id, wanted_at, lat_e7, lon_e7 FROM rides JOIN ride_stops ON ride_id = id AND number = 0
            WHERE status = 'MATCHING' AND status <> 'PAID' ORDER BY wanted_at, id";
        let decode = |mut row: Row| {
            Ok(WaitingRide {
                id: row.take()?,
                wanted_at: row.take()?,
                pickup: Position::from_e7(row.take()?, row.take()?),
            })
        };
        self.database.read_all(Statement::new(sql, &[]), decode).await
    }

    async fn board_rows(&self, scope: BoardScope) -> StoreResult<BoardRows> {
        let BoardScope { soonest_later, wanted_since, lost_since } = &scope;
        let count = "SELECT COUNT(*) FROM rides WHERE status = 'REQUESTED' AND status <> 'PAID'";
        let active = select_briefs!("is_active = 1");
        let soonest = select_briefs!(
            "status = 'REQUESTED' AND status <> 'PAID' ORDER BY wanted_at, id LIMIT $1"
        );
        let at_risk = select_briefs!("status = 'REQUESTED' AND risk IS NOT NULL");
        let unpaid =
            select_briefs!("status = 'COMPLETED' AND status <> 'PAID' AND wanted_at >= $1");
        let lost = select_briefs!(
            "status = 'NO_DRIVER' AND status <> 'PAID' AND wanted_at >= $1 AND ended_at >= $2"
        );
        let statements = vec![
            Statement::new(count, &[]),
            Statement::new(active, &[]),
            Statement::new(soonest, &[soonest_later]),
            Statement::new(at_risk, &[]),
            Statement::new(unpaid, &[wanted_since]),
            Statement::new(lost, &[wanted_since, lost_since]),
        ];
        let mut rows = self.database.read(statements).await?.into_iter().flatten();
        let later_count = rows.next().map_or(Ok(0), Row::first)?;
        let mut rides = rows.map(decode_brief).collect::<StoreResult<Vec<_>>>()?;
        rides.sort_by(|a, b| (a.wanted_at, &a.id).cmp(&(b.wanted_at, &b.id)));
        rides.dedup();
        Ok(BoardRows { rides, later_count })
    }

    async fn service_tallies(
        &self,
        period: Range<Timestamp>,
        slot: Duration,
    ) -> StoreResult<Vec<ServiceTally>> {
        let sql =
            "SELECT (wanted_at - $1) / $3, status, CASE WHEN started_at IS NULL THEN 0 ELSE 1 END,
              CASE WHEN started_at IS NULL OR channel = 'street' THEN NULL
                WHEN arrived_at < wanted_at THEN 0 ELSE (arrived_at - wanted_at + 500) / 1000 END,
              COUNT(*), CAST(COALESCE(SUM(fare_total), 0) AS BIGINT)
            FROM rides WHERE wanted_at >= $1 AND wanted_at < $2 GROUP BY 1, 2, 3, 4";
        let statement = Statement::new(sql, &[&period.start, &period.end, &slot]);
        self.database.read_all(statement, decode_tally).await
    }
}
