use std::ops::Range;

use async_trait::async_trait;
use pothik_rides::{Account, Book, Company, EntryKind, Posting};
use pothik_units::{CompanyId, DriverId, RiderId, Timestamp};

use super::StoreResult;

/// Postings are in order of time, and then of writing.
pub type LedgerCursor = (Timestamp, u64);

/// The postings of one kind in one book, summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Total {
    pub book: Book,
    pub kind: EntryKind,
    pub amount: i64,
    pub postings: u64,
}

/// The part of a city's store that reads the ledger and company accounts. They are written in a [`super::Change`].
#[async_trait]
pub trait BookStore: Send + Sync {
    /// Of one account, or of all.
    async fn postings(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
        after: Option<LedgerCursor>,
        limit: u32,
    ) -> StoreResult<Vec<(LedgerCursor, Posting)>>;
    /// Of one ride or settlement, by number, debit first.
    async fn postings_of(&self, source: &str) -> StoreResult<Vec<Posting>>;
    /// In no order.
    async fn totals(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
    ) -> StoreResult<Vec<Total>>;
    /// In id order: the balance on each driver's row, and the sum of their postings, at one moment.
    async fn driver_balances(
        &self,
        after: Option<&DriverId>,
        limit: u32,
    ) -> StoreResult<Vec<(DriverId, i64, i64)>>;

    async fn company(&self, id: &CompanyId) -> StoreResult<Option<Company>>;
    /// In id order. With a rider, only those that they belong to.
    async fn companies(
        &self,
        rider: Option<&RiderId>,
        after: Option<&CompanyId>,
        limit: u32,
    ) -> StoreResult<Vec<Company>>;

    async fn balance(&self, account: &Account, before: Timestamp) -> StoreResult<i64> {
        Ok(self
            .totals(Some(account), Timestamp::MIN..before)
            .await?
            .iter()
            .map(|total| total.amount)
            .sum())
    }
}
