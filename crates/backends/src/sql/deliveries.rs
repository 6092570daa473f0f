//! The queues and logs of what goes out to webhooks, phones and the SMS gateway.

use std::collections::BTreeSet;

use async_trait::async_trait;
use pothik_city::ports::{Delivery, DeliveryState, DeliveryStore, Outlet, StoreResult};
use pothik_rides::Event;
use pothik_units::Timestamp;

use super::{Database, Row, SqlStore, Statement, events};

macro_rules! select_deliveries {
    ($rest:literal) => {
        concat!(
            "SELECT line, state, attempts, due_at, tried_at, last_result, feed_cursor, ",
            events::columns!(),
            " FROM deliveries JOIN events ON feed_cursor = event_cursor WHERE outlet_id = $1 AND ",
            $rest
        )
    };
}

/// Due at once unless another of its line is pending, and not at all if the outlet has gone.
macro_rules! enqueue {
    ($on_conflict:literal) => {
        concat!(
            "INSERT INTO deliveries (outlet_id, event_cursor, line, state, attempts, due_at)
             SELECT id, $2, $3, 'pending', 0, CASE
               WHEN EXISTS (SELECT 1 FROM deliveries WHERE outlet_id = $1 AND line = $3 AND state = 'pending') THEN NULL ELSE $4 END
             FROM outlets WHERE id = $1 ON CONFLICT (outlet_id, event_cursor) ", $on_conflict
        )
    };
}

fn decode(mut row: Row) -> StoreResult<(Delivery, Event)> {
    let (line, state, attempts, due_at, tried_at, last_result) =
        (row.take()?, row.take()?, row.take()?, row.take()?, row.take()?, row.take()?);
    let placed = events::decode(row)?;
    Ok((
        Delivery { cursor: placed.cursor, line, state, attempts, due_at, tried_at, last_result },
        placed.event,
    ))
}

impl<D: Database> SqlStore<D> {
    /// Each write to an outlet's queue sees the one before, or a line could be left with none due.
    async fn write_outlet(&self, id: &str, statements: Vec<Statement>) -> StoreResult<()> {
        self.database.write_in_turn(&format!("outlet {id}"), statements).await?;
        Ok(())
    }
}

#[async_trait]
impl<D: Database> DeliveryStore for SqlStore<D> {
    async fn add_outlet(&self, outlet: &Outlet) -> StoreResult<()> {
        let Outlet { id, url, cursor, is_paused, created_at } = outlet;
        let sql = "INSERT INTO outlets (id, url, read_to, is_paused, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        self.write_outlet(id, vec![Statement::new(sql, &[id, url, cursor, is_paused, created_at])])
            .await
    }

    async fn outlets(&self) -> StoreResult<Vec<Outlet>> {
        let statement = Statement::new(
            "SELECT id, url, read_to, is_paused, created_at FROM outlets ORDER BY id",
            &[],
        );
        let decode = |mut row: Row| {
            Ok(Outlet {
                id: row.take()?,
                url: row.take()?,
                cursor: row.take()?,
                is_paused: row.take()?,
                created_at: row.take()?,
            })
        };
        self.database.read_all(statement, decode).await
    }

    async fn change_outlet(
        &self,
        id: &str,
        url: Option<&str>,
        is_paused: Option<bool>,
    ) -> StoreResult<()> {
        self.write_outlet(
            id,
            vec![Statement::new(
                "UPDATE outlets SET url = COALESCE($2, url), is_paused = COALESCE($3, is_paused) WHERE id = $1",
                &[&id, &url, &is_paused],
            )],
        )
        .await
    }

    async fn remove_outlet(&self, id: &str) -> StoreResult<()> {
        let deletes =
            ["DELETE FROM deliveries WHERE outlet_id = $1", "DELETE FROM outlets WHERE id = $1"];
        self.write_outlet(id, deletes.map(|sql| Statement::new(sql, &[&id])).into()).await
    }

    async fn enqueue(
        &self,
        outlet: &str,
        events: &[(u64, String)],
        read_to: Option<u64>,
        now: Timestamp,
    ) -> StoreResult<()> {
        let each = |sql| {
            events
                .iter()
                .map(move |(cursor, line)| Statement::new(sql, &[&outlet, cursor, line, &now]))
        };
        let statements = if let Some(cursor) = read_to {
            let advance = Statement::new(
                "UPDATE outlets SET read_to = $2 WHERE id = $1 AND read_to < $2",
                &[&outlet, &cursor],
            );
            each(enqueue!("DO NOTHING")).chain([advance]).collect()
        } else {
            let put_in_order = "UPDATE deliveries SET due_at = CASE WHEN event_cursor = (
                  SELECT MIN(event_cursor) FROM deliveries WHERE outlet_id = $1 AND line = $2 AND state = 'pending') THEN $3 END
                WHERE outlet_id = $1 AND line = $2 AND state = 'pending'";
            let lines: BTreeSet<_> = events.iter().map(|(_, line)| line).collect();
            let reordered =
                lines.into_iter().map(|line| Statement::new(put_in_order, &[&outlet, line, &now]));
            each(enqueue!("DO UPDATE SET state = 'pending', attempts = 0"))
                .chain(reordered)
                .collect()
        };
        self.write_outlet(outlet, statements).await
    }

    async fn pending_count(&self, outlet: &str) -> StoreResult<u32> {
        let statement = Statement::new(
            "SELECT COUNT(*) FROM deliveries WHERE outlet_id = $1 AND state = 'pending'",
            &[&outlet],
        );
        Ok(self.database.read_one(statement, Row::first).await?.unwrap_or(0))
    }

    async fn deliveries_due(
        &self,
        outlet: &str,
        now: Timestamp,
        limit: u32,
    ) -> StoreResult<Vec<(Delivery, Event)>> {
        let sql = select_deliveries!("due_at <= $2 ORDER BY due_at, event_cursor LIMIT $3");
        self.database.read_all(Statement::new(sql, &[&outlet, &now, &limit]), decode).await
    }

    async fn note_attempt(&self, outlet: &str, delivery: &Delivery) -> StoreResult<()> {
        let Delivery { cursor, line, state, attempts, due_at, tried_at, last_result } = delivery;
        let note =
            "UPDATE deliveries SET state = $3, attempts = $4, tried_at = $6, last_result = $7,
              due_at = CASE WHEN due_at IS NULL THEN due_at ELSE $5 END
            WHERE outlet_id = $1 AND event_cursor = $2 AND state = 'pending'";
        let call_next = "UPDATE deliveries SET due_at = $3 WHERE outlet_id = $1 AND event_cursor = (
              SELECT MIN(event_cursor) FROM deliveries WHERE outlet_id = $1 AND line = $2 AND state = 'pending' HAVING COUNT(due_at) = 0)";
        let statements = vec![
            Statement::new(
                note,
                &[&outlet, cursor, state, attempts, due_at, tried_at, last_result],
            ),
            Statement::new(call_next, &[&outlet, line, tried_at]),
        ];
        self.write_outlet(outlet, statements).await
    }

    async fn deliveries(
        &self,
        outlet: &str,
        state: Option<DeliveryState>,
        before_cursor: u64,
        limit: u32,
    ) -> StoreResult<Vec<(Delivery, Event)>> {
        let sql = match state {
            None | Some(DeliveryState::Delivered) => select_deliveries!(
                "event_cursor < $2 AND state = COALESCE($3, state) ORDER BY event_cursor DESC LIMIT $4"
            ),
            Some(_) => select_deliveries!(
                "event_cursor < $2 AND state = $3 AND state <> 'delivered' ORDER BY event_cursor DESC LIMIT $4"
            ),
        };
        self.database
            .read_all(Statement::new(sql, &[&outlet, &before_cursor, &state, &limit]), decode)
            .await
    }

    async fn purge_deliveries(&self, before: Timestamp) -> StoreResult<()> {
        let statement = Statement::new(
            "DELETE FROM deliveries WHERE tried_at < $1 AND state <> 'pending'",
            &[&before],
        );
        self.database.write_in_turn("purge", vec![statement]).await?;
        Ok(())
    }
}
