//! Learned speeds in a city's store: a large document, and a small one that tells when it changes.

use pothik_traffic::LearnedSpeeds;
use pothik_units::Timestamp;
use serde::{Deserialize, Serialize};

use crate::CityResult;
use crate::ports::{Store, StoreError, StoreResult};

const SPEEDS: &str = "learned_speeds";
const RECORD: &str = "learned_speeds_record";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LearnedRecord {
    pub learned_at: Timestamp,
    pub trips: u64,
}

/// Replaces any that were learned before. Running servers follow within moments.
pub async fn save_learned_speeds(
    store: &dyn Store,
    speeds: &LearnedSpeeds,
    record: &LearnedRecord,
) -> StoreResult<()> {
    store.put_document(SPEEDS, &speeds.to_json()).await?;
    store.put_document(RECORD, serde_json::json!(record).to_string().as_bytes()).await
}

/// Returns whether there were any.
pub async fn forget_learned_speeds(store: &dyn Store) -> StoreResult<bool> {
    let had_any = store.document(RECORD).await?.is_some_and(|json| !json.is_empty());
    store.put_document(RECORD, &[]).await?;
    store.put_document(SPEEDS, &[]).await?;
    Ok(had_any)
}

pub async fn load_learned_speeds(store: &dyn Store) -> CityResult<Option<LearnedSpeeds>> {
    if learned_record(store).await?.is_none() {
        return Ok(None);
    }
    let json = store.document(SPEEDS).await?.filter(|json| !json.is_empty());
    Ok(json.map(|json| LearnedSpeeds::from_json(&json)).transpose()?)
}

pub async fn learned_record(store: &dyn Store) -> StoreResult<Option<LearnedRecord>> {
    let json = store.document(RECORD).await?.filter(|json| !json.is_empty());
    let record = json.map(|json| serde_json::from_slice(&json)).transpose();
    record.map_err(|error| StoreError::Corrupt(format!("{RECORD}: {error}")))
}
