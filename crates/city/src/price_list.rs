//! A city's tariffs and zones, which change while it runs. The latest edition holds, whether it came
//! from the config or the API.

use std::collections::BTreeMap;
use std::sync::Arc;

use pothik_dispatch::Zones;
use pothik_rides::Tariff;
use pothik_units::{Currency, Timestamp, VehicleClass};

use crate::ports::{
    CONFIG_AUTHOR, Change, CommitError, Edition, Receipt, Store, StoreError, StoreResult,
};
use crate::transaction::{Intent, MAX_ATTEMPTS};
use crate::{Call, City, CityError, CityResult, CitySetup};

const ZONES_SUBJECT: &str = "zones";
const CURRENCY_DOCUMENT: &str = "currency";

#[derive(Clone, Debug, Default)]
pub struct PriceList {
    revision: u32,
    /// Each with its version.
    pub tariffs: BTreeMap<VehicleClass, (u32, Tariff)>,
    pub zones: (u32, Arc<Zones>),
}

#[derive(Clone, Debug)]
pub enum Amendment {
    Tariff(VehicleClass, Box<Tariff>),
    Zones(Arc<Zones>),
}

fn tariff_subject(vehicle: &VehicleClass) -> String {
    format!("tariff:{vehicle}")
}

impl Amendment {
    fn subject(&self) -> String {
        match self {
            Self::Tariff(vehicle, _) => tariff_subject(vehicle),
            Self::Zones(_) => ZONES_SUBJECT.to_owned(),
        }
    }

    fn to_json(&self) -> String {
        match self {
            Self::Tariff(_, tariff) => {
                serde_json::to_string(tariff).expect("a tariff has text keys")
            }
            Self::Zones(zones) => zones.to_geojson().to_string(),
        }
    }

    fn read(edition: &Edition) -> StoreResult<Self> {
        let read = || match edition.subject.strip_prefix("tariff:") {
            Some(vehicle) => {
                Some(Self::Tariff(vehicle.parse().ok()?, serde_json::from_str(&edition.json).ok()?))
            }
            None => {
                Zones::from_geojson(&edition.json).ok().map(|zones| Self::Zones(Arc::new(zones)))
            }
        };
        read().ok_or_else(|| {
            StoreError::Corrupt(format!("version {} of {}", edition.version, edition.subject))
        })
    }
}

/// The error starts with the key.
fn check_tariff(tariff: &Tariff, currency: Currency, zones: &Zones) -> Result<(), String> {
    tariff.validate(currency)?;
    let unknown = tariff.zones().find(|(_, zone)| !zones.has(zone));
    unknown.map_or(Ok(()), |(key, zone)| {
        Err(format!("{key} is \"{zone}\", which is not among the city's zones"))
    })
}

impl PriceList {
    fn of(editions: &[Edition]) -> StoreResult<Self> {
        let mut list = Self::default();
        for edition in editions {
            list.put(Amendment::read(edition)?, edition.version);
            list.revision = edition.revision;
        }
        Ok(list)
    }

    fn put(&mut self, amendment: Amendment, version: u32) {
        match amendment {
            Amendment::Tariff(vehicle, tariff) => {
                drop(self.tariffs.insert(vehicle, (version, *tariff)))
            }
            Amendment::Zones(zones) => self.zones = (version, zones),
        }
    }

    /// The version of its subject, and whether it would change nothing.
    fn standing_of(&self, amendment: &Amendment) -> (u32, bool) {
        match amendment {
            Amendment::Tariff(vehicle, new) => self
                .tariffs
                .get(vehicle)
                .map_or((0, false), |(version, old)| (*version, *old == **new)),
            Amendment::Zones(new) => (self.zones.0, self.zones.1 == *new),
        }
    }

    fn amend(&mut self, amendment: &Amendment, author: &str, since: Timestamp) -> Edition {
        let version = self.standing_of(amendment).0 + 1;
        self.put(amendment.clone(), version);
        self.revision += 1;
        let (subject, json, author) = (amendment.subject(), amendment.to_json(), author.to_owned());
        Edition { revision: self.revision, subject, version, json, author, since }
    }

    fn check(&self, setup: &CitySetup) -> CityResult<()> {
        let mut offered =
            self.tariffs.iter().filter(|(vehicle, _)| setup.tariffs.contains_key(*vehicle));
        offered.try_for_each(|(vehicle, (_, tariff))| {
            check_tariff(tariff, setup.currency, &self.zones.1)
                .map_err(|problem| CityError::BadTariff { vehicle: vehicle.clone(), problem })
        })
    }

    /// Stores whichever of these differ from what the config last said: all of them, or none.
    pub(crate) async fn adopt_config(
        store: &dyn Store,
        setup: &CitySetup,
        tariffs: &BTreeMap<VehicleClass, Tariff>,
        zones: &Arc<Zones>,
        now: Timestamp,
    ) -> CityResult<Self> {
        let tariffs = tariffs
            .iter()
            .map(|(vehicle, tariff)| Amendment::Tariff(vehicle.clone(), Box::new(tariff.clone())));
        let configured: Vec<_> = tariffs.chain([Amendment::Zones(zones.clone())]).collect();
        for _ in 0..MAX_ATTEMPTS {
            let stored = store.editions().latest_editions().await?;
            let from_config: Vec<_> =
                stored.iter().filter(|it| it.author == CONFIG_AUTHOR).cloned().collect();
            let (mut list, last_said) = (Self::of(&stored)?, Self::of(&from_config)?);
            let changed = configured.iter().filter(|amendment| !last_said.standing_of(amendment).1);
            let editions: Vec<_> =
                changed.map(|amendment| list.amend(amendment, CONFIG_AUTHOR, now)).collect();
            list.check(setup)?;
            if editions.is_empty() {
                return Ok(list);
            }
            match store.commit(&Change { editions, ..Change::default() }).await {
                Err(CommitError::Conflict) => {}
                committed => return committed.map(|()| list).map_err(CityError::from),
            }
        }
        Err(CityError::Contended)
    }
}

/// The ledger's amounts carry no currency, so it cannot change once there are any.
pub(crate) async fn check_currency(store: &dyn Store, currency: Currency) -> CityResult<()> {
    let kept = store
        .document(CURRENCY_DOCUMENT)
        .await?
        .map(|code| String::from_utf8_lossy(&code).into_owned());
    if kept.as_deref() == Some(currency.code()) {
        return Ok(());
    }
    let has_postings =
        !store.books().postings(None, Timestamp::MIN..Timestamp::MAX, None, 1).await?.is_empty();
    match kept.filter(|_| has_postings) {
        Some(kept) => Err(CityError::CurrencyChanged { kept }),
        None => Ok(store.put_document(CURRENCY_DOCUMENT, currency.code().as_bytes()).await?),
    }
}

impl City {
    pub fn price_list(&self) -> Arc<PriceList> {
        self.price_list.load_full()
    }

    fn keep_if_newer(&self, list: PriceList) {
        let list = Arc::new(list);
        self.price_list
            .rcu(|held| if held.revision < list.revision { list.clone() } else { held.clone() });
    }

    /// Picks up what other nodes have changed.
    pub async fn refresh_price_list(&self) -> CityResult<()> {
        if self.store().editions().latest_revision().await? > self.price_list.load().revision {
            self.keep_if_newer(PriceList::of(&self.store().editions().latest_editions().await?)?);
        }
        Ok(())
    }

    /// Takes up the config's tariffs and zones, as it has been read anew.
    pub async fn reload_price_list(
        &self,
        tariffs: &BTreeMap<VehicleClass, Tariff>,
        zones: &Arc<Zones>,
        now: Timestamp,
    ) -> CityResult<()> {
        self.keep_if_newer(
            PriceList::adopt_config(self.store(), &self.setup, tariffs, zones, now).await?,
        );
        Ok(())
    }

    /// Quotes that were given stay as they are.
    pub async fn amend_price_list(
        &self,
        call: &Call,
        amendment: &Amendment,
        seen_version: Option<u32>,
    ) -> CityResult<()> {
        if let Amendment::Tariff(vehicle, _) = amendment {
            self.router(vehicle)?;
        }
        self.transact(call, Intent::Amend { amendment, seen_version }).await?;
        self.refresh_price_list().await
    }

    pub(crate) async fn prepare_amendment(
        &self,
        call: &Call,
        amendment: &Amendment,
        seen_version: Option<u32>,
    ) -> CityResult<(Change, Receipt)> {
        self.refresh_price_list().await?;
        let mut list = PriceList::clone(&self.price_list());
        let (version, is_repeat) = list.standing_of(amendment);
        if is_repeat {
            return Ok(Default::default());
        }
        if seen_version.is_some_and(|seen| seen != version) {
            return Err(CityError::StaleVersion { version: version.into() });
        }
        let editions = vec![list.amend(amendment, &call.caller.to_string(), call.now)];
        list.check(&self.setup)?;
        Ok((Change { editions, ..Change::default() }, Receipt::default()))
    }

    /// From `version` back.
    pub async fn past_tariffs(
        &self,
        vehicle: &VehicleClass,
        version: u32,
        limit: u32,
    ) -> CityResult<Vec<(Edition, Tariff)>> {
        let mut tariffs = Vec::new();
        for edition in
            self.store().editions().editions(&tariff_subject(vehicle), version, limit).await?
        {
            if let Amendment::Tariff(_, tariff) = Amendment::read(&edition)? {
                tariffs.push((edition, *tariff));
            }
        }
        Ok(tariffs)
    }

    pub(crate) async fn tariff_version(
        &self,
        vehicle: &VehicleClass,
        version: u32,
    ) -> CityResult<Tariff> {
        if let Some((_, tariff)) =
            self.price_list().tariffs.get(vehicle).filter(|(latest, _)| *latest == version)
        {
            return Ok(tariff.clone());
        }
        let missing = || {
            StoreError::Corrupt(format!("version {version} of the tariff for {vehicle} is missing"))
        };
        Ok(self.past_tariffs(vehicle, version, 1).await?.pop().ok_or_else(missing)?.1)
    }
}
