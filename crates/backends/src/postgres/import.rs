//! Copies an SQLite database into a schema, in one transaction. It knows no table by name.

use std::pin::pin;

use rusqlite::Connection;
use sha2::{Digest, Sha256};
use tokio_postgres::Transaction;
use tokio_postgres::binary_copy::BinaryCopyInWriter;

use super::connection::Connector;
use super::{Failure, PostgresUrl, schema};
use crate::sql::Value;
use crate::sqlite::values_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moved {
    pub rows: u64,
    /// False when an earlier run has copied these very rows.
    pub is_new: bool,
}

/// `source` must be at the last of the `migrations`.
pub(crate) async fn import(
    source: &mut Connection,
    url: &PostgresUrl,
    name: &str,
    migrations: &[&str],
) -> Result<Moved, Failure> {
    let connector = Connector::new(url, name)?;
    let mut connection = connector.connect().await?;
    let snapshot = source.transaction()?;
    let tables = tables_of(&snapshot)?;
    let (rows, digest) = digest(&snapshot, &tables)?;

    let target = schema::begin_alone(&mut connection.client, &connector.schema).await?;
    schema::migrate(&target, &connector.schema, migrations, true).await?;
    let origin: Option<Vec<u8>> =
        target.query_one("SELECT moved_from_sha256 FROM schema_state", &[]).await?.try_get(0)?;
    if origin.as_ref() == Some(&digest) {
        return Ok(Moved { rows, is_new: false });
    }
    // A schema is empty when it has only the rows that the migrations put there.
    let fresh = Connection::open_in_memory()?;
    migrations.iter().try_for_each(|migration| fresh.execute_batch(migration))?;
    for table in &tables {
        let count = format!("SELECT COUNT(*) FROM {table}");
        target.batch_execute(&format!("LOCK TABLE {table} IN EXCLUSIVE MODE")).await?;
        let held: i64 = target.query_one(&count, &[]).await?.try_get(0)?;
        if held > fresh.query_row(&count, [], |row| row.get(0))? {
            return Err(Failure::NotEmpty { schema: connector.schema, table: table.clone() });
        }
    }
    for table in &tables {
        copy_table(&snapshot, &target, table).await?;
    }
    target.execute("UPDATE schema_state SET moved_from_sha256 = $1", &[&digest]).await?;
    target.commit().await?;
    Ok(Moved { rows, is_new: true })
}

/// In the order of their creation, which puts a table after those that it refers to.
fn tables_of(source: &Connection) -> rusqlite::Result<Vec<String>> {
    let sql = "SELECT format('\"%w\"', name) FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid";
    source.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
}

/// The number of rows, and a hash by which a second run knows them again.
fn digest(source: &Connection, tables: &[String]) -> rusqlite::Result<(u64, Vec<u8>)> {
    let (mut count, mut hash) = (0, Sha256::new());
    for table in tables {
        hash.update(table);
        for row in source.prepare(&format!("SELECT * FROM {table}"))?.query_map([], values_of)? {
            count += 1;
            for value in row? {
                let (tag, bytes) = match value {
                    Value::Null => (0, Vec::new()),
                    Value::Integer(integer) => (1, integer.to_le_bytes().into()),
                    Value::Real(real) => (2, real.to_le_bytes().into()),
                    Value::Text(text) => (3, text.into()),
                    Value::Blob(bytes) => (4, bytes),
                };
                hash.update(((bytes.len() as u64) << 8 | tag).to_le_bytes());
                hash.update(bytes);
            }
        }
    }
    Ok((count, hash.finalize().to_vec()))
}

async fn copy_table(
    source: &Connection,
    target: &Transaction<'_>,
    table: &str,
) -> Result<(), Failure> {
    // The same migrations made both tables, so their columns are in the same order.
    let select = format!("SELECT * FROM {table}");
    let shape = target.prepare(&select).await?;
    let types: Vec<_> = shape.columns().iter().map(|column| column.type_().clone()).collect();
    target.batch_execute(&format!("DELETE FROM {table}")).await?;
    let sink = target.copy_in(&format!("COPY {table} FROM STDIN (FORMAT binary)")).await?;
    let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
    for row in source.prepare(&select)?.query_map([], values_of)? {
        writer.as_mut().write_raw(row?).await?;
    }
    writer.finish().await?;

    let numbered =
        "SELECT quote_ident(attname), pg_get_serial_sequence($1, attname) FROM pg_attribute
        WHERE attrelid = $1::text::regclass AND attidentity <> ''";
    for row in target.query(numbered, &[&table]).await? {
        let (column, sequence): (&str, &str) = (row.try_get(0)?, row.try_get(1)?);
        let go_on_from_the_last = format!("SELECT setval($1::text, MAX({column})) FROM {table}");
        target.execute(&go_on_from_the_last, &[&sequence]).await?;
    }
    Ok(target.batch_execute(&format!("ANALYZE {table}")).await?)
}
