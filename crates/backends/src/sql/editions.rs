//! Tariffs and zones, version by version.

use async_trait::async_trait;
use pothik_city::ports::{CONFIG_AUTHOR, Edition, EditionStore, StoreResult};

use super::{Database, Row, SqlStore, Statement};

pub(super) fn insert(edition: &Edition) -> Statement {
    let Edition { revision, subject, version, json, author, since } = edition;
    Statement::new(
        "INSERT INTO editions (revision, subject, version, body, author, since) VALUES ($1, $2, $3, $4, $5, $6)",
        &[revision, subject, version, json, author, since],
    )
}

fn decode(mut row: Row) -> StoreResult<Edition> {
    Ok(Edition {
        revision: row.take()?,
        subject: row.take()?,
        version: row.take()?,
        json: row.take()?,
        author: row.take()?,
        since: row.take()?,
    })
}

#[async_trait]
impl<D: Database> EditionStore for SqlStore<D> {
    async fn latest_revision(&self) -> StoreResult<u32> {
        let statement = Statement::new("SELECT COALESCE(MAX(revision), 0) FROM editions", &[]);
        Ok(self.database.read_one(statement, Row::first).await?.unwrap_or(0))
    }

    async fn latest_editions(&self) -> StoreResult<Vec<Edition>> {
        let sql = "SELECT revision, subject, version, body, author, since FROM editions WHERE revision IN (
              SELECT MAX(revision) FROM editions GROUP BY subject
              UNION SELECT MAX(revision) FROM editions WHERE author = $1 GROUP BY subject)
            ORDER BY revision";
        self.database.read_all(Statement::new(sql, &[&CONFIG_AUTHOR]), decode).await
    }

    async fn editions(&self, subject: &str, version: u32, limit: u32) -> StoreResult<Vec<Edition>> {
        let sql = "SELECT revision, subject, version, body, author, since FROM editions
            WHERE subject = $1 AND version <= $2 ORDER BY version DESC LIMIT $3";
        self.database.read_all(Statement::new(sql, &[&subject, &version, &limit]), decode).await
    }
}
