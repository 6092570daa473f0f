//! The ledger and company accounts.

use std::ops::Range;

use async_trait::async_trait;
use pothik_city::ports::{BookStore, LedgerCursor, StoreError, StoreResult, Total};
use pothik_rides::{Account, Company, Posting};
use pothik_units::{CompanyId, DriverId, RiderId, Timestamp};

use super::{Database, Row, SqlStore, Statement, ToValue};

macro_rules! select_postings {
    ($rest:literal) => {
        concat!(
            "SELECT id, source, number, at, kind, book, holder, amount, reference FROM ledger ",
            $rest
        )
    };
}

/// PostgreSQL would sum into a wider type.
macro_rules! select_totals {
    ($condition:literal) => {
        concat!(
            "SELECT book, kind, CAST(SUM(amount) AS BIGINT), COUNT(*) FROM ledger WHERE at >= $1 AND at < $2",
            $condition,
            " GROUP BY book, kind"
        )
    };
}

/// The two statements that read the companies whose ids `$ids` selects.
macro_rules! select_companies {
    ($ids:literal, $parameters:expr) => {
        [
            concat!("SELECT id, version, name, address, tax_number, is_closed FROM companies WHERE id IN (", $ids, ") ORDER BY id"),
            concat!("SELECT company_id, rider_id FROM company_riders WHERE company_id IN (", $ids, ") ORDER BY company_id, rider_id"),
        ]
        .map(|sql| Statement::new(sql, $parameters))
        .into()
    };
}

pub(super) fn insert_posting(posting: &Posting) -> Statement {
    let Posting { source, number, at, kind, account, amount, reference } = posting;
    let (book, holder) = account.parts();
    Statement::new(
        "INSERT INTO ledger (source, number, at, kind, book, holder, amount, reference) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        &[source, number, at, kind, &book, &holder, amount, reference],
    )
}

pub(super) fn write_company(company: &Company, statements: &mut Vec<Statement>) {
    let Company { id, version, name, address, tax_number, is_closed, riders } = company;
    let sql = if *version == 1 {
        "INSERT INTO companies (id, version, name, address, tax_number, is_closed) VALUES ($1, $2, $3, $4, $5, $6)"
    } else {
        "UPDATE companies SET version = $2, name = $3, address = $4, tax_number = $5, is_closed = $6 WHERE id = $1 AND version + 1 = $2"
    };
    statements.push(
        Statement::new(sql, &[id, version, name, address, tax_number, is_closed]).conditional(),
    );
    statements.push(Statement::new("DELETE FROM company_riders WHERE company_id = $1", &[id]));
    let add = "INSERT INTO company_riders (company_id, rider_id) VALUES ($1, $2)";
    statements.extend(riders.iter().map(|rider| Statement::new(add, &[id, rider])));
}

fn decode_posting(mut row: Row) -> StoreResult<(LedgerCursor, Posting)> {
    let (id, source, number, at, kind) =
        (row.take()?, row.take()?, row.take()?, row.take()?, row.take()?);
    let account = Account::from_parts(row.take()?, &row.take::<String>()?);
    let account =
        account.ok_or_else(|| StoreError::Corrupt(format!("the account of posting {id}")))?;
    Ok((
        (at, id),
        Posting { source, number, at, kind, account, amount: row.take()?, reference: row.take()? },
    ))
}

impl<D: Database> SqlStore<D> {
    async fn read_companies(&self, statements: Vec<Statement>) -> StoreResult<Vec<Company>> {
        let mut results = self.database.read(statements).await?.into_iter();
        let mut companies = Vec::new();
        for mut row in results.next().unwrap_or_default() {
            companies.push(Company {
                id: row.take()?,
                version: row.take()?,
                name: row.take()?,
                address: row.take()?,
                tax_number: row.take()?,
                is_closed: row.take()?,
                riders: Vec::new(),
            });
        }
        for mut row in results.flatten() {
            let id: CompanyId = row.take()?;
            if let Ok(place) = companies.binary_search_by(|company: &Company| company.id.cmp(&id)) {
                companies[place].riders.push(row.take()?);
            }
        }
        Ok(companies)
    }
}

#[async_trait]
impl<D: Database> BookStore for SqlStore<D> {
    async fn postings(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
        after: Option<LedgerCursor>,
        limit: u32,
    ) -> StoreResult<Vec<(LedgerCursor, Posting)>> {
        let (at, id) = after.unwrap_or_default().max((period.start, 0));
        let page: [&dyn ToValue; 4] = [&at, &id, &period.end, &limit];
        let statement = match account.map(Account::parts) {
            None => Statement::new(
                select_postings!("WHERE (at, id) > ($1, $2) AND at < $3 ORDER BY at, id LIMIT $4"),
                &page,
            ),
            Some((book, holder)) => Statement::new(
                select_postings!(
                    "WHERE book = $5 AND holder = $6 AND (at, id) > ($1, $2) AND at < $3 ORDER BY at, id LIMIT $4"
                ),
                &[&page[..], &[&book, &holder]].concat(),
            ),
        };
        self.database.read_all(statement, decode_posting).await
    }

    async fn postings_of(&self, source: &str) -> StoreResult<Vec<Posting>> {
        let statement = Statement::new(
            select_postings!("WHERE source = $1 ORDER BY number, amount"),
            &[&source],
        );
        self.database.read_all(statement, |row| Ok(decode_posting(row)?.1)).await
    }

    async fn totals(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
    ) -> StoreResult<Vec<Total>> {
        let statement = match account.map(Account::parts) {
            None => Statement::new(select_totals!(""), &[&period.start, &period.end]),
            Some((book, holder)) => Statement::new(
                select_totals!(" AND book = $3 AND holder = $4"),
                &[&period.start, &period.end, &book, &holder],
            ),
        };
        let decode = |mut row: Row| {
            Ok(Total {
                book: row.take()?,
                kind: row.take()?,
                amount: row.take()?,
                postings: row.take()?,
            })
        };
        self.database.read_all(statement, decode).await
    }

    async fn driver_balances(
        &self,
        after: Option<&DriverId>,
        limit: u32,
    ) -> StoreResult<Vec<(DriverId, i64, i64)>> {
        let sql = "SELECT id, balance,
              (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM ledger WHERE book = 'driver' AND holder = drivers.id)
            FROM drivers WHERE id > $1 ORDER BY id LIMIT $2";
        let statement = Statement::new(sql, &[&after.map_or("", DriverId::as_str), &limit]);
        self.database
            .read_all(statement, |mut row| Ok((row.take()?, row.take()?, row.take()?)))
            .await
    }

    async fn company(&self, id: &CompanyId) -> StoreResult<Option<Company>> {
        Ok(self.read_companies(select_companies!("$1", &[id])).await?.pop())
    }

    async fn companies(
        &self,
        rider: Option<&RiderId>,
        after: Option<&CompanyId>,
        limit: u32,
    ) -> StoreResult<Vec<Company>> {
        let after = after.map_or("", CompanyId::as_str);
        self.read_companies(match rider {
            None => select_companies!("SELECT id FROM companies WHERE id > $1 ORDER BY id LIMIT $2", &[&after, &limit]),
            Some(rider) => select_companies!(
                "SELECT company_id FROM company_riders WHERE rider_id = $3 AND company_id > $1 ORDER BY company_id LIMIT $2",
                &[&after, &limit, rider]
            ),
        })
        .await
    }
}
