//! One session, and how a transaction is sent on it.

use std::task::Poll;

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt, poll};
use rustc_hash::FxHashMap;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Error};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::value::type_of;
use super::{Failure, PostgresUrl, describe, tls};
use crate::sql::{Row, SqlError, Statement};

/// A session is read-only outside `BEGIN READ WRITE`, so a transaction whose `BEGIN` failed writes nothing.
/// A frozen node loses its locks after three seconds.
/// Every statement has an index made for it, and a plan cached while a table was small must still use that index.
const SESSION_SETTINGS: &str = "
    SET default_transaction_read_only = on; SET default_transaction_isolation = 'read committed';
    SET synchronous_commit = on; SET idle_in_transaction_session_timeout = '3s'; SET client_min_messages = warning;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET jit = off";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub(super) struct Connector {
    pub(super) url: PostgresUrl,
    /// Made of a checked prefix and a city id, so it is safe between double quotes.
    pub(super) schema: String,
    tls: MakeRustlsConnect,
}

pub(super) struct Connection {
    pub(super) client: Client,
    prepared: FxHashMap<(&'static str, bool), tokio_postgres::Statement>,
    socket_task: JoinHandle<Result<(), Error>>,
}

impl Connector {
    pub(super) fn new(url: &PostgresUrl, name: &str) -> Result<Self, Failure> {
        let schema = format!("{}_{name}", url.schema_prefix);
        Ok(Self { url: url.clone(), schema, tls: tls::connector(url)? })
    }

    pub(super) async fn connect(&self) -> Result<Connection, Failure> {
        let (schema, timeout_ms) = (&self.schema, self.url.timeout.as_millis());
        let settings = format!(
            "{SESSION_SETTINGS}; SET search_path = \"{schema}\"; SET statement_timeout = {timeout_ms}"
        );
        let connect = async {
            let (client, socket) = self.url.config.connect(self.tls.clone()).await?;
            let connection = Connection {
                client,
                prepared: FxHashMap::default(),
                socket_task: tokio::spawn(socket),
            };
            connection.client.batch_execute(&settings).await?;
            Ok(connection)
        };
        timeout(self.url.timeout, connect).await.map_err(|_| Failure::Silent)?
    }
}

impl Manager for Connector {
    type Type = Connection;
    type Error = Failure;

    async fn create(&self) -> Result<Connection, Failure> {
        self.connect().await
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Failure> {
        if connection.client.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Or it would wait for ever on a server that has gone silent.
        self.socket_task.abort();
    }
}

type Reply<'a> = BoxFuture<'a, Result<Vec<tokio_postgres::Row>, Error>>;

impl Connection {
    /// Sends `BEGIN`, the statements and `COMMIT` at once. That is one round trip, and no lock is ever held
    /// while the server waits for this process. After a statement fails, the server takes `COMMIT` as a rollback.
    /// Any error but a conflict leaves the session in doubt, and the caller must drop it.
    pub(super) async fn run(
        &mut self,
        access: Access,
        statements: &[Statement],
    ) -> Result<Vec<Vec<Row>>, SqlError> {
        let mut prepared = Vec::with_capacity(statements.len());
        for statement in statements {
            prepared.push(self.prepare(statement).await?);
        }
        let parameters: Vec<Vec<&(dyn ToSql + Sync)>> = statements
            .iter()
            .map(|statement| statement.parameters.iter().map(|value| value as _).collect())
            .collect();
        let begin = match (access, statements.len()) {
            (Access::Read, 1) => None,
            (Access::Read, _) => Some("BEGIN ISOLATION LEVEL REPEATABLE READ"),
            (Access::Write, _) => Some("BEGIN READ WRITE"),
        };
        let command = |sql| self.client.batch_execute(sql).map_ok(|()| Vec::new()).boxed();
        let queries = prepared
            .iter()
            .zip(&parameters)
            .map(|(statement, values)| self.client.query(statement, values).boxed());
        let mut requests: Vec<Reply> = begin.map(command).into_iter().collect();
        requests.extend(queries.chain(begin.map(|_| command("COMMIT"))));

        // A request is queued when it is first polled. One that cannot be encoded fails then, and no COMMIT follows.
        let mut replies = Vec::with_capacity(requests.len());
        for mut request in requests {
            match poll!(&mut request) {
                Poll::Ready(reply) => replies.push(std::future::ready(Ok(reply?)).boxed()),
                Poll::Pending => replies.push(request),
            }
        }
        let first = usize::from(begin.is_some());
        let mut results = Vec::with_capacity(statements.len());
        for (index, reply) in replies.into_iter().enumerate() {
            let statement = index.checked_sub(first).filter(|index| *index < statements.len());
            match (reply.await, statement) {
                (Ok(rows), Some(_)) => {
                    results.push(rows.iter().map(decode).collect::<Result<_, _>>()?)
                }
                (Ok(_), None) => {}
                (Err(error), Some(statement)) if is_conflict(&error) => {
                    return Err(SqlError::Conflict { statement });
                }
                (Err(error), _) => return Err(error.into()),
            }
        }
        Ok(results)
    }

    async fn prepare(&mut self, statement: &Statement) -> Result<tokio_postgres::Statement, Error> {
        let key = (statement.sql, statement.is_conditional);
        if let Some(prepared) = self.prepared.get(&key) {
            return Ok(prepared.clone());
        }
        // The server tests the condition itself, since the COMMIT is already on its way.
        let sql = match key {
            (sql, false) => sql.to_owned(),
            (sql, true) => {
                let returning = if sql.starts_with("SELECT") { "" } else { "RETURNING 1" };
                format!("WITH met AS ({sql} {returning}) SELECT require_a_row(COUNT(*)) FROM met")
            }
        };
        let types: Vec<_> = statement.parameters.iter().map(type_of).collect();
        let prepared = self.client.prepare_typed(&sql, &types).await?;
        self.prepared.insert(key, prepared.clone());
        Ok(prepared)
    }
}

fn decode(row: &tokio_postgres::Row) -> Result<Row, Error> {
    (0..row.len()).map(|column| row.try_get(column)).collect::<Result<_, _>>().map(Row::new)
}

fn is_conflict(error: &Error) -> bool {
    matches!(error.code(), Some(&SqlState::UNIQUE_VIOLATION | &SqlState::NO_DATA_FOUND))
}

impl From<Error> for SqlError {
    fn from(error: Error) -> Self {
        Self::Failed(describe(&error))
    }
}
