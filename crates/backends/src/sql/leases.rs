use std::time::Duration;

use async_trait::async_trait;
use pothik_city::ports::{Candidate, Candidates, LeaseStore, StoreResult};

use super::{Database, Row, SqlStore, Statement};

#[async_trait]
impl<D: Database> LeaseStore for SqlStore<D> {
    async fn take_lease(&self, node: &str, term: Duration) -> StoreResult<Option<u64>> {
        let sql = "UPDATE dispatcher SET lease = lease + 1, holder = $1, expires_at = (SELECT now FROM clock) + $2
            WHERE holder = $1 OR expires_at <= (SELECT now FROM clock) RETURNING lease";
        let rows = self.database.write_urgently(vec![Statement::new(sql, &[&node, &term])]).await?;
        rows.into_iter().flatten().next().map(Row::first).transpose()
    }

    async fn renew_lease(&self, lease: u64, term: Duration) -> StoreResult<bool> {
        let sql = "UPDATE dispatcher SET expires_at = (SELECT now FROM clock) + $2
            WHERE lease = $1 AND holder IS NOT NULL RETURNING lease";
        let rows =
            self.database.write_urgently(vec![Statement::new(sql, &[&lease, &term])]).await?;
        Ok(rows.iter().flatten().next().is_some())
    }

    async fn release_lease(&self, lease: u64) -> StoreResult<()> {
        let sql = "UPDATE dispatcher SET lease = lease + 1, holder = NULL, expires_at = 0 WHERE lease = $1";
        self.database.write_urgently(vec![Statement::new(sql, &[&lease])]).await?;
        Ok(())
    }

    async fn stand_by(
        &self,
        node: &str,
        cities_held: u32,
        term: Duration,
    ) -> StoreResult<Candidates> {
        let list = "INSERT INTO candidates (node, cities_held, expires_at) VALUES ($1, $2, (SELECT now FROM clock) + $3)
            ON CONFLICT (node) DO UPDATE SET cities_held = excluded.cities_held, expires_at = excluded.expires_at";
        let holder = "SELECT holder FROM dispatcher WHERE expires_at > (SELECT now FROM clock)";
        let live = "SELECT node, cities_held FROM candidates WHERE expires_at > (SELECT now FROM clock) ORDER BY node";
        let statements = vec![
            Statement::new(list, &[&node, &cities_held, &term]),
            Statement::new(holder, &[]),
            Statement::new(live, &[]),
        ];
        let mut results = self.database.write_urgently(statements).await?.into_iter().skip(1);
        let holder = results.next().into_iter().flatten().next().map(Row::first).transpose()?;
        let decode = |mut row: Row| Ok(Candidate { name: row.take()?, cities_held: row.take()? });
        Ok(Candidates { holder, nodes: results.flatten().map(decode).collect::<StoreResult<_>>()? })
    }

    async fn stand_down(&self, node: &str) -> StoreResult<()> {
        let sql = "DELETE FROM candidates WHERE node = $1";
        self.database.write_urgently(vec![Statement::new(sql, &[&node])]).await?;
        Ok(())
    }
}
