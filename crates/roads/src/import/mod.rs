//! From an OpenStreetMap file to the arrays that routing needs.

mod banned_paths;
mod error;
mod extract;
mod report;
mod segments;
mod turns;

use serde::{Deserialize, Serialize};

pub use self::error::{ImportError, MapFault};
pub use self::report::{Dropped, ImportProgress, ImportReport, ImportStage};
use crate::hierarchy::Dissection;
use crate::network::{Network, TurnGraph};
use crate::osm::Source;
use crate::rules::ImportOptions;

/// All that is slow to work out.
#[derive(Serialize, Deserialize)]
pub(crate) struct Imported {
    pub network: Network,
    pub graph: TurnGraph,
    pub dissection: Dissection,
    pub report: ImportReport,
}

pub(crate) type Progress<'a> = &'a mut (dyn FnMut(ImportProgress) + Send);

/// The share of an import that its two readings of the file count for.
const READING_SHARE: f32 = 0.6;

pub(crate) fn import(
    source: Source<'_>,
    options: &ImportOptions,
    progress: Progress<'_>,
) -> Result<Imported, MapFault> {
    options.check()?;
    let mut report = ImportReport::default();
    let extract = extract::read(source, options, &mut report, progress)?;

    progress(ImportProgress { stage: ImportStage::JoiningRoads, fraction: READING_SHARE });
    let (network, junctions) = segments::join(&extract, options, &mut report)?;
    let banned = banned_paths::resolve(&extract.restrictions, &network, &junctions, &mut report);
    drop(extract);
    let graph = turns::expand(&network, &junctions, &banned, options.drive_on);

    progress(ImportProgress { stage: ImportStage::BuildingHierarchy, fraction: 0.7 });
    let dissection = Dissection::new(&network, &graph);
    progress(ImportProgress { stage: ImportStage::BuildingHierarchy, fraction: 1.0 });
    Ok(Imported { network, graph, dissection, report })
}
