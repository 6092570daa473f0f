//! The embedded store: one SQLite file for the accounts, and one for each city.

mod database;
mod open;
mod statements;

pub(crate) use database::Sqlite;
pub(crate) use open::connect_migrated;
pub(crate) use statements::values_of;
