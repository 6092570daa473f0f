use async_trait::async_trait;
use pothik_city::ports::{CONFIG_AUTHOR, Edition, EditionStore, StoreResult};

use super::MemoryStore;

#[async_trait]
impl EditionStore for MemoryStore {
    async fn latest_revision(&self) -> StoreResult<u32> {
        Ok(self.tables.lock().editions.len() as u32)
    }

    async fn latest_editions(&self) -> StoreResult<Vec<Edition>> {
        let editions = &self.tables.lock().editions;
        let replaces = |later: &Edition, edition: &Edition| {
            later.subject == edition.subject
                && (later.author == CONFIG_AUTHOR || edition.author != CONFIG_AUTHOR)
        };
        let stands = |edition: &&Edition| {
            !editions[edition.revision as usize..].iter().any(|later| replaces(later, edition))
        };
        Ok(editions.iter().filter(stands).cloned().collect())
    }

    async fn editions(&self, subject: &str, version: u32, limit: u32) -> StoreResult<Vec<Edition>> {
        let editions = &self.tables.lock().editions;
        let older = editions
            .iter()
            .rev()
            .filter(|edition| edition.subject == subject && edition.version <= version);
        Ok(older.take(limit as usize).cloned().collect())
    }
}
