//! A city's tiles and address search. They follow its roads, and no ride waits for them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pothik_atlas::{Atlas, Edition};
use pothik_roads::MapId;
use pothik_roads::osm::Source;
use pothik_wire::ErrorCode;

use super::Cell;
use crate::http::{ApiError, ApiResult};

/// How long a request waits for the first atlas.
const BUILD_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(super) enum AtlasState {
    #[default]
    Building,
    Ready(Arc<Atlas>),
    Failed,
}

impl Cell {
    pub(crate) fn ready_atlas(&self) -> Option<Arc<Atlas>> {
        match &*self.atlas.borrow() {
            AtlasState::Ready(atlas) => Some(atlas.clone()),
            _ => None,
        }
    }

    pub(crate) async fn atlas(&self) -> ApiResult<Arc<Atlas>> {
        self.city().await?;
        let mut states = self.atlas.subscribe();
        let built = states.wait_for(|state| !matches!(state, AtlasState::Building));
        // However the wait ends, the state says the rest.
        let _ = tokio::time::timeout(BUILD_PATIENCE, built).await;
        self.ready_atlas().ok_or_else(|| {
            let detail =
                format!("{} has no tiles or address search yet: see the server's log", self.id);
            ApiError::new(ErrorCode::CityUnavailable, detail)
        })
    }

    /// If it fails, any older atlas stays.
    pub(super) async fn match_atlas_to(self: &Arc<Self>, map: MapId, cache: PathBuf) {
        if self.ready_atlas().is_some_and(|atlas| atlas.edition() == Edition::of(map)) {
            return;
        }
        let cell = self.clone();
        let open = move || cell.open_atlas(map, &cache).map_err(|error| error.to_string());
        match tokio::task::spawn_blocking(open).await.unwrap_or_else(|_| Err("it panicked".into()))
        {
            Ok(atlas) => drop(self.atlas.send_replace(AtlasState::Ready(Arc::new(atlas)))),
            Err(cause) => {
                let (file, mend) = (self.settings.map.display(), "mend it and reload the map");
                tracing::error!(
                    "{}: no tiles or address search from {file}: {cause}; {mend}",
                    self.id
                );
                if self.ready_atlas().is_none() {
                    self.atlas.send_replace(AtlasState::Failed);
                }
            }
        }
    }

    fn open_atlas(&self, map: MapId, cache: &Path) -> Result<Atlas, Box<dyn Error>> {
        if let Some(atlas) = Atlas::open_cache(cache, Edition::of(map)) {
            return Ok(atlas);
        }
        let (file, options) = (&self.settings.map, self.settings.import_options()?);
        let atlas = Atlas::import(Source::File(file), options.bounds, Edition::of(map))?;
        // Browsers keep an edition's tiles for good, so it must never name another file's.
        if MapId::of_file(file, &options)? != map {
            return Err("it is no longer the file that the roads came from".into());
        }
        if let Err(error) = atlas.write_cache(cache) {
            tracing::warn!("{}: cannot write {}: {error}", self.id, cache.display());
        }
        Ok(atlas)
    }
}
