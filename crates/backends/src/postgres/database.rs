//! A pool of connections, on a thread of its own: busy callers cannot delay its sockets and time-outs,
//! and a caller that gives up cannot leave a transaction half sent.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use async_trait::async_trait;
use deadpool::managed::{Object, Pool, PoolError};
use tokio::runtime::{Builder, Handle};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::connection::{Access, Connector};
use super::{Failure, PostgresUrl, schema};
use crate::sql::{Database, Row, SqlError, Statement};

/// Past this, a stalled server gives callers an error at once.
const QUEUE_LENGTH: usize = 16_384;

type Rows = Result<Vec<Vec<Row>>, SqlError>;

pub(crate) struct Postgres {
    pool: Pool<Connector>,
    /// One more connection, so that a backlog of work does not cost the dispatcher its lease.
    express: Pool<Connector>,
    queue: Arc<Semaphore>,
    thread: Handle,
    _stop_thread: oneshot::Sender<()>,
}

impl Postgres {
    /// Migrates the schema `name`. If that is missing, it is created or, without `may_create`, an error.
    pub(crate) fn open(
        url: &PostgresUrl,
        name: &str,
        migrations: &'static [&'static str],
        may_create: bool,
    ) -> Result<Self, Failure> {
        let connector = Connector::new(url, name)?;
        let pool = |size| {
            Pool::builder(connector.clone())
                .max_size(size)
                .build()
                .expect("it has no time-outs to need a runtime")
        };
        let (pool, express) = (pool(url.pool_size), pool(1));
        let ((stop_thread, stopped), (report, opened)) = (oneshot::channel(), sync_channel(1));
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let thread = runtime.handle().clone();
        std::thread::Builder::new().name("postgres".into()).spawn(move || {
            runtime.block_on(async {
                let _ = report.send(schema::open(&connector, migrations, may_create).await);
                let _ = stopped.await;
            });
        })?;
        opened.recv().map_err(|_| Failure::Silent)??;
        Ok(Self {
            pool,
            express,
            queue: Arc::new(Semaphore::new(QUEUE_LENGTH)),
            thread,
            _stop_thread: stop_thread,
        })
    }

    async fn submit(
        &self,
        pool: &Pool<Connector>,
        access: Access,
        statements: Vec<Statement>,
    ) -> Rows {
        let place =
            self.queue.clone().try_acquire_owned().map_err(|_| failed("it is not keeping up"))?;
        let pool = pool.clone();
        let job = self.thread.spawn(async move {
            let _place = place;
            run(&pool, access, &statements).await
        });
        job.await.map_err(|_| failed("its thread has stopped"))?
    }
}

async fn run(pool: &Pool<Connector>, access: Access, statements: &[Statement]) -> Rows {
    let patience = pool.manager().url.timeout;
    let mut connection = match timeout(patience, pool.get()).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(PoolError::Backend(failure))) => return Err(failed(failure)),
        _ => return Err(failed("no connection came free in time")),
    };
    let rows = timeout(patience, connection.run(access, statements)).await.unwrap_or_else(|_| {
        // The server may have been replaced, and the idle connections would each take as long to find that out.
        pool.retain(|_, _| false);
        Err(failed(Failure::Silent))
    });
    if let Err(SqlError::Failed(_)) = rows {
        drop(Object::take(connection));
    }
    rows
}

fn failed(cause: impl ToString) -> SqlError {
    SqlError::Failed(cause.to_string())
}

#[async_trait]
impl Database for Postgres {
    /// The weakest lock that holds off a new number. Commits share it, and a renewal passes it.
    const HOLD_LEASE: &str = "SELECT lease FROM dispatcher WHERE lease = $1 FOR KEY SHARE";

    async fn read(&self, statements: Vec<Statement>) -> Rows {
        self.submit(&self.pool, Access::Read, statements).await
    }

    async fn write(&self, statements: Vec<Statement>) -> Rows {
        self.submit(&self.pool, Access::Write, statements).await
    }

    async fn write_urgently(&self, statements: Vec<Statement>) -> Rows {
        self.submit(&self.express, Access::Write, statements).await
    }

    /// The lock is a statement of its own, so the next one's snapshot has all that the last holder wrote.
    async fn write_in_turn(&self, topic: &str, mut statements: Vec<Statement>) -> Rows {
        let lock =
            "SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' ' || $1, 0))";
        statements.insert(0, Statement::new(lock, &[&topic]));
        Ok(self.write(statements).await?.split_off(1))
    }
}
