//! The embedded store: one SQLite file for the accounts, and one for each city.

mod database;
mod open;
mod statements;

use std::path::Path;
use std::sync::Arc;

use pothik_accounts::AccountsStore;
use pothik_city::ports::Store;

use crate::sql::{SqlAccounts, SqlStore};
use database::Sqlite;
pub use open::OpenError;

const ACCOUNTS_MIGRATIONS: &[&str] = &[include_str!("migrations/accounts_0001.sql")];
const CITY_MIGRATIONS: &[&str] = &[include_str!("migrations/city_0001.sql")];

/// Creates the file if it is missing, and migrates it if it is old.
pub fn open_sqlite_city(path: &Path) -> Result<Arc<dyn Store>, OpenError> {
    Ok(Arc::new(SqlStore { database: Sqlite::open(path, CITY_MIGRATIONS)? }))
}

/// Creates the file if it is missing, and migrates it if it is old.
pub fn open_sqlite_accounts(path: &Path) -> Result<Arc<dyn AccountsStore>, OpenError> {
    Ok(Arc::new(SqlAccounts { database: Sqlite::open(path, ACCOUNTS_MIGRATIONS)? }))
}
