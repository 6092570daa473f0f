use async_trait::async_trait;
use pothik_city::ports::{ClosureStore, StoreResult};
use pothik_traffic::Closure;
use pothik_units::Timestamp;

use super::{Database, Json, Row, SqlStore, Statement};

#[async_trait]
impl<D: Database> ClosureStore for SqlStore<D> {
    async fn add_closure(&self, closure: &Closure) -> StoreResult<()> {
        let Closure { id, roads, reason, starts_at, ends_at, created_by, created_at, lifted_at } =
            closure;
        let statement = Statement::new(
            "INSERT INTO road_closures (id, roads, reason, starts_at, ends_at, created_by, created_at, lifted_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
            &[id, &Json(roads), reason, starts_at, ends_at, created_by, created_at, lifted_at],
        );
        self.database.write(vec![statement]).await?;
        Ok(())
    }

    async fn lift_closure(&self, id: &str, now: Timestamp) -> StoreResult<()> {
        let sql = "UPDATE road_closures SET lifted_at = $1 WHERE id = $2 AND lifted_at IS NULL";
        self.database.write(vec![Statement::new(sql, &[&now, &id])]).await?;
        Ok(())
    }

    async fn closure(&self, id: &str) -> StoreResult<Option<Closure>> {
        let sql = "SELECT id, roads, reason, starts_at, ends_at, created_by, created_at, lifted_at
            FROM road_closures WHERE id = $1";
        self.database.read_one(Statement::new(sql, &[&id]), decode).await
    }

    async fn open_closure_ids(&self, now: Timestamp) -> StoreResult<Vec<String>> {
        // Sorted here: `ORDER BY id` would tempt the planner to scan every closure there has been.
        let sql = "SELECT id FROM road_closures WHERE lifted_at IS NULL AND ends_at > $1";
        let mut ids =
            self.database.read_all(Statement::new(sql, &[&now]), |mut row| row.take()).await?;
        ids.sort_unstable();
        Ok(ids)
    }
}

fn decode(mut row: Row) -> StoreResult<Closure> {
    Ok(Closure {
        id: row.take()?,
        roads: row.take::<Json<_>>()?.0,
        reason: row.take()?,
        starts_at: row.take()?,
        ends_at: row.take()?,
        created_by: row.take()?,
        created_at: row.take()?,
        lifted_at: row.take()?,
    })
}
