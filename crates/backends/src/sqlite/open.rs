//! Connections and migrations.

use std::fs::OpenOptions;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

/// How long to wait for another process, such as `pothik verify`, to let go of the file.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("its format is version {found}, and this Pothik reads up to {known}: upgrade Pothik")]
    Newer { found: u32, known: u32 },
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Creates the file if it is missing.
pub(crate) fn connect_migrated(path: &Path, migrations: &[&str]) -> Result<Connection, Cause> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    create_privately(path)?;
    let mut connection = connect(path)?;
    migrate(&mut connection, migrations)?;
    Ok(connection)
}

pub(super) fn connect(path: &Path) -> Result<Connection, Cause> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // Or a statement is compiled again whenever a parameter that might change its plan is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
    )?;
    Ok(connection)
}

/// SQLite gives its journal files the database's permissions.
fn create_privately(path: &Path) -> Result<(), Cause> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Only a new file is opened here: closing an existing one would drop this process's SQLite locks on it.
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}

/// `user_version` counts the migrations applied.
fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<(), Cause> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = migrations.len() as u32;
    let pending = migrations.get(found as usize..).ok_or(Cause::Newer { found, known })?;
    for (version, migration) in (found + 1..).zip(pending) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIGRATIONS: &[&str] =
        &["CREATE TABLE t (a); INSERT INTO t VALUES (7)", "ALTER TABLE t ADD b DEFAULT 8"];

    #[test]
    fn only_pending_migrations_run_and_newer_files_are_refused() {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection, &MIGRATIONS[..1]).unwrap();
        migrate(&mut connection, MIGRATIONS).unwrap();
        migrate(&mut connection, MIGRATIONS).unwrap();
        assert_eq!(connection.query_row("SELECT SUM(a + b) FROM t", [], |row| row.get(0)), Ok(15));
        assert!(matches!(
            migrate(&mut connection, &MIGRATIONS[..1]),
            Err(Cause::Newer { found: 2, known: 1 })
        ));
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let mut connection = Connection::open_in_memory().unwrap();
        assert!(migrate(&mut connection, &[MIGRATIONS[0], "not SQL"]).is_err());
        assert!(!connection.table_exists(None, "t").unwrap());
    }

    #[test]
    fn the_bundled_sqlite_is_past_the_wal_reset_bug() {
        assert!(rusqlite::version_number() >= 3_051_003);
    }
}
