use std::collections::BTreeMap;
use std::ops::Range;

use async_trait::async_trait;
use pothik_city::ports::{BookStore, LedgerCursor, StoreResult, Total};
use pothik_rides::{Account, Company, Posting, Transfer};
use pothik_units::{CompanyId, DriverId, RiderId, Timestamp};

use super::MemoryStore;
use super::store::page;
use super::tables::Tables;

impl Tables {
    fn postings<'a>(
        &'a self,
        account: Option<&'a Account>,
        period: &'a Range<Timestamp>,
    ) -> impl Iterator<Item = (u64, Posting)> {
        let numbered = (1..).zip(self.transfers.iter().flat_map(Transfer::postings));
        numbered.filter(move |(_, it)| {
            period.contains(&it.at) && account.is_none_or(|account| it.account == *account)
        })
    }
}

#[async_trait]
impl BookStore for MemoryStore {
    async fn postings(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
        after: Option<LedgerCursor>,
        limit: u32,
    ) -> StoreResult<Vec<(LedgerCursor, Posting)>> {
        let tables = self.tables.lock();
        let placed =
            tables.postings(account, &period).map(|(id, posting)| ((posting.at, id), posting));
        let sorted: BTreeMap<_, _> = placed.filter(|(cursor, _)| Some(*cursor) > after).collect();
        Ok(sorted.into_iter().take(limit as usize).collect())
    }

    async fn postings_of(&self, source: &str) -> StoreResult<Vec<Posting>> {
        let tables = self.tables.lock();
        let indexes = tables.transfer_indexes_by_source.get(source).into_iter().flatten();
        Ok(indexes.flat_map(|index| tables.transfers[*index].postings()).collect())
    }

    async fn totals(
        &self,
        account: Option<&Account>,
        period: Range<Timestamp>,
    ) -> StoreResult<Vec<Total>> {
        let mut totals = BTreeMap::new();
        for (_, Posting { account, kind, amount, .. }) in
            self.tables.lock().postings(account, &period)
        {
            let book = account.parts().0;
            let total =
                totals.entry((book, kind)).or_insert(Total { book, kind, amount: 0, postings: 0 });
            (total.amount, total.postings) = (total.amount + amount, total.postings + 1);
        }
        Ok(totals.into_values().collect())
    }

    async fn driver_balances(
        &self,
        after: Option<&DriverId>,
        limit: u32,
    ) -> StoreResult<Vec<(DriverId, i64, i64)>> {
        let tables = self.tables.lock();
        let mut balances: BTreeMap<_, _> = page(&tables.drivers, after, limit)
            .map(|driver| (&driver.id, (driver.balance, 0)))
            .collect();
        for transfer in &tables.transfers {
            for (account, amount) in
                [(&transfer.debit, -transfer.amount), (&transfer.credit, transfer.amount)]
            {
                if let Account::Driver(id) = account {
                    balances.entry(id).and_modify(|(_, posted)| *posted += amount);
                }
            }
        }
        Ok(balances
            .into_iter()
            .map(|(id, (balance, posted))| (id.clone(), balance, posted))
            .collect())
    }

    async fn company(&self, id: &CompanyId) -> StoreResult<Option<Company>> {
        Ok(self.tables.lock().companies.get(id).cloned())
    }

    async fn companies(
        &self,
        rider: Option<&RiderId>,
        after: Option<&CompanyId>,
        limit: u32,
    ) -> StoreResult<Vec<Company>> {
        let tables = self.tables.lock();
        let theirs = page(&tables.companies, after, u32::MAX)
            .filter(|it| rider.is_none_or(|rider| it.riders.contains(rider)));
        Ok(theirs.take(limit as usize).cloned().collect())
    }
}
