//! Company accounts, and settling with them and with drivers.

use pothik_rides::{Account, Command, Company, Refusal, Settlement};

use crate::ports::{Change, Receipt};
use crate::transaction::Intent;
use crate::{Call, City, CityError, CityResult, Done};

impl City {
    /// Adds the company or replaces it. Its own `version` is ignored.
    pub async fn put_company(
        &self,
        call: &Call,
        company: &Company,
        seen_version: Option<u64>,
    ) -> CityResult<Done> {
        self.transact(call, Intent::PutCompany { company, seen_version }).await
    }

    pub(crate) async fn prepare_company(
        &self,
        company: &Company,
        seen_version: Option<u64>,
    ) -> CityResult<(Change, Receipt)> {
        let stored = self.store().books().company(&company.id).await?;
        let version = stored.as_ref().map_or(0, |stored| stored.version);
        let company = Company { version, ..company.clone() };
        if stored.as_ref() == Some(&company) {
            return Ok(Default::default());
        }
        if seen_version.is_some_and(|seen| seen != version) {
            return Err(CityError::StaleVersion { version });
        }
        let company = Some(Company { version: version + 1, ..company });
        Ok((Change { company, ..Change::default() }, Receipt::default()))
    }

    /// Only an `Idempotency-Key` tells its retry from a second payment of the same amount.
    pub async fn settle(&self, call: &Call, settlement: Settlement) -> CityResult<Done> {
        if let Account::Company(id) = &settlement.with {
            self.store().books().company(id).await?.ok_or(Refusal::AccountNotUsable)?;
        }
        let id = self.mint.lock().settlement(call.now);
        self.run(call, Command::Settle { id, settlement }).await
    }
}
