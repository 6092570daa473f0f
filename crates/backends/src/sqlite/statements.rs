//! Running statements on a connection.

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql, ffi, params_from_iter};

use crate::sql::{Row, SqlError, Statement, Value};

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl ToSql for Value {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Real(real) => ValueRef::Real(*real),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(target)
    }
}

pub(crate) fn values_of(row: &rusqlite::Row<'_>) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| value_at(row, column)).collect()
}

fn value_at(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<Value> {
    Ok(match row.get_ref(column)? {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(_) => Value::Text(row.get(column)?),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
    })
}

/// Stops at the first failure or conflict, and leaves the caller to roll back.
pub(super) fn run_all(
    connection: &Connection,
    statements: &[Statement],
) -> Result<Vec<Vec<Row>>, SqlError> {
    let run_numbered = |(index, statement): (usize, &Statement)| match run(connection, statement) {
        Ok(rows) if !statement.is_conditional || connection.changes() > 0 => Ok(rows),
        Err(error) if !is_duplicate(&error) => Err(error.into()),
        _ => Err(SqlError::Conflict { statement: index }),
    };
    statements.iter().enumerate().map(run_numbered).collect()
}

fn run(connection: &Connection, statement: &Statement) -> rusqlite::Result<Vec<Row>> {
    // SQLite numbers `$2` by where it first appears, and `?2` by its digit.
    let mut prepared = connection.prepare_cached(&statement.sql.replace('$', "?"))?;
    prepared
        .query_map(params_from_iter(&statement.parameters), |row| values_of(row).map(Row::new))?
        .collect()
}

fn is_duplicate(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_extended_error_code();
    matches!(code, Some(ffi::SQLITE_CONSTRAINT_UNIQUE | ffi::SQLITE_CONSTRAINT_PRIMARYKEY))
}
