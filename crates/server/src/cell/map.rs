//! Replaces a running city's map. Until the new one is whole and fit, the old one stays.

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use pothik_city::City;
use pothik_roads::RoadMap;
use tokio::runtime::Handle;

use super::Cell;
use crate::{Config, now};

/// A new map must have a road this near most of the old one's, where trips are running.
const SAME_ROAD_M: f64 = 100.0;
const ROADS_COMPARED: usize = 500;

#[derive(Clone, Default)]
pub(crate) struct MapReloads {
    asked: u64,
    /// What `asked` was when the last finished import began.
    answered: u64,
    /// Why that import failed.
    pub(crate) failure: Option<String>,
}

impl MapReloads {
    pub(crate) fn is_under_way(&self) -> bool {
        self.answered < self.asked
    }
}

impl Cell {
    /// Requests that come during an import share one more.
    pub(crate) fn reload_map(&self) {
        self.map_reloads.send_modify(|reloads| reloads.asked += 1);
    }

    pub(crate) fn map_reloads(&self) -> MapReloads {
        self.map_reloads.borrow().clone()
    }

    pub(super) async fn keep_reloading_map(self: Arc<Self>, city: Arc<City>, config: Config) {
        let match_atlas =
            || self.match_atlas_to(city.setup().roads.map().id(), config.atlas_cache(&self.id));
        match_atlas().await;
        let mut changes = self.map_reloads.subscribe();
        while let Ok(asked) = changes.wait_for(MapReloads::is_under_way).await.map(|it| it.asked) {
            let (cell, city, cache) = (self.clone(), city.clone(), config.map_cache(&self.id));
            let import = move || cell.replace_map(&city, cache).map_err(|error| error.to_string());
            let failure = match tokio::task::spawn_blocking(import).await {
                Ok(outcome) => outcome.err(),
                Err(_) => Some("the import panicked".to_owned()),
            };
            if let Some(cause) = &failure {
                tracing::error!("{} keeps its map: {cause}", self.id);
            }
            match_atlas().await;
            self.map_reloads
                .send_modify(|reloads| (reloads.answered, reloads.failure) = (asked, failure));
        }
    }

    fn replace_map(&self, city: &City, cache: PathBuf) -> Result<(), Box<dyn Error>> {
        let (old, file) = (city.setup().roads.map(), &self.settings.map);
        // A map that is turned down must not become the one that a restart falls back on.
        let trial = cache.with_extension("trial");
        // Without the copy, an unchanged file is merely imported again.
        let _ = fs::copy(&cache, &trial);
        let new = RoadMap::import_cached(file, &self.settings.import_options()?, &trial, |_| ())?;
        let kept_percent = percent_kept(&old, &new);
        if kept_percent < 50 {
            let mend = "if it is the right file, restart the server to use it";
            return Err(format!(
                "{}: it has only {kept_percent}% of the present roads; {mend}",
                file.display()
            )
            .into());
        }
        fs::rename(trial, cache)?;
        if new.id() == old.id() {
            tracing::info!("{}: {} has not changed", self.id, file.display());
        } else {
            Handle::current().block_on(city.replace_map(new.clone(), now()));
            tracing::info!("{} has a new map: {}", self.id, new.report());
        }
        Ok(())
    }
}

fn percent_kept(old: &RoadMap, new: &RoadMap) -> usize {
    let sample = || old.edges().step_by(old.edge_count().div_ceil(ROADS_COMPARED));
    let mut found = Vec::new();
    let kept = sample().filter(|edge| {
        new.edges_near(edge.position_at(0.5), SAME_ROAD_M, &mut found);
        !found.is_empty()
    });
    100 * kept.count() / sample().count()
}
