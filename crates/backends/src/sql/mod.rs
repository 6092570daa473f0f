//! The stores in SQL that SQLite and PostgreSQL both accept, so each statement is written once.

mod accounts;
mod closures;
mod drivers;
mod events;
mod leases;
mod quotes;
mod rides;
mod store;
mod trips;
mod value;

use async_trait::async_trait;
use pothik_city::ports::{StoreError, StoreResult};

pub(crate) use accounts::SqlAccounts;
pub(crate) use store::SqlStore;
pub(crate) use value::{FromValue, Json, Row, ToValue, Value};

pub(crate) struct Statement {
    /// With parameters `$1`, `$2`, …
    pub(crate) sql: &'static str,
    pub(crate) parameters: Vec<Value>,
    /// Changing no row is a conflict.
    pub(crate) is_conditional: bool,
}

impl Statement {
    pub(crate) fn new(sql: &'static str, parameters: &[&dyn ToValue]) -> Self {
        Self {
            sql,
            parameters: parameters.iter().map(|parameter| parameter.to_value()).collect(),
            is_conditional: false,
        }
    }

    pub(crate) fn conditional(self) -> Self {
        Self { is_conditional: true, ..self }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum SqlError {
    /// The transaction was rolled back.
    #[error("statement {statement} met a unique index or changed no row")]
    Conflict { statement: usize },
    #[error("{0}")]
    Failed(String),
}

impl From<SqlError> for StoreError {
    fn from(error: SqlError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// Both methods give each statement's rows, in the statements' order.
#[async_trait]
pub(crate) trait Database: Send + Sync {
    /// All statements see one snapshot.
    async fn read(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>, SqlError>;
    /// All statements take effect durably, or none does.
    async fn write(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>, SqlError>;

    async fn read_all<T>(
        &self,
        statement: Statement,
        decode: fn(Row) -> StoreResult<T>,
    ) -> StoreResult<Vec<T>> {
        self.read(vec![statement]).await?.into_iter().flatten().map(decode).collect()
    }

    async fn read_one<T>(
        &self,
        statement: Statement,
        decode: fn(Row) -> StoreResult<T>,
    ) -> StoreResult<Option<T>> {
        self.read(vec![statement]).await?.into_iter().flatten().next().map(decode).transpose()
    }
}
