use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pothik_geo::{BoundingBox, Position};
use pothik_units::VehicleClass;

use crate::cache::{self, Fingerprint};
use crate::edge::{Edge, EdgeId};
use crate::hierarchy::Topology;
use crate::import::{self, ImportError, ImportProgress, ImportReport, Imported, MapFault};
use crate::network::{Network, TurnGraph};
use crate::osm::Source;
use crate::rules::ImportOptions;
use crate::shape_index::{NearEdge, ShapeIndex};

/// The same for every import of one file with the same options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapId(pub(crate) u64);

impl MapId {
    /// The id that an import of the file would have, as the file is now.
    pub fn of_file(path: &Path, options: &ImportOptions) -> Result<Self, ImportError> {
        let fingerprint = Fingerprint::new(Source::File(path), options);
        fingerprint.map(Fingerprint::map_id).map_err(|fault| fault.in_file(path))
    }
}

impl fmt::Display for MapId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// A city's roads and their hierarchy, for all its vehicle classes. Cheap to clone.
#[derive(Clone)]
pub struct RoadMap(Arc<Parts>);

struct Parts {
    id: MapId,
    network: Network,
    graph: TurnGraph,
    topology: Topology,
    shapes: ShapeIndex,
    report: ImportReport,
}

impl RoadMap {
    /// Reads PBF, XML or gzipped XML, whatever the file is called.
    pub fn import(
        path: &Path,
        options: &ImportOptions,
        mut progress: impl FnMut(ImportProgress) + Send,
    ) -> Result<Self, ImportError> {
        Self::from_source(Source::File(path), options, &mut progress)
            .map_err(|fault| fault.in_file(path))
    }

    pub fn import_xml(xml: &[u8], options: &ImportOptions) -> Result<Self, ImportError> {
        Self::from_source(Source::Bytes(xml), options, &mut |_| ())
            .map_err(|fault| fault.in_file("the map"))
    }

    /// Opens the cache if it is whole and was made from this file with these options. Otherwise
    /// imports the file and replaces the cache; a failed import leaves the cache as it was.
    pub fn import_cached(
        path: &Path,
        options: &ImportOptions,
        cache_path: &Path,
        mut progress: impl FnMut(ImportProgress) + Send,
    ) -> Result<Self, ImportError> {
        let in_map = |fault: MapFault| fault.in_file(path);
        let fingerprint = Fingerprint::new(Source::File(path), options).map_err(in_map)?;
        let imported = match cache::read(cache_path, |cached| cached == fingerprint) {
            Ok((_, imported)) => imported,
            Err(_) => {
                let imported =
                    import::import(Source::File(path), options, &mut progress).map_err(in_map)?;
                cache::write(cache_path, fingerprint, &imported)
                    .map_err(|error| MapFault::CacheUnwritable(error).in_file(cache_path))?;
                imported
            }
        };
        Self::assemble(fingerprint, imported).map_err(in_map)
    }

    /// The last map that was imported with these options, for when its file has since broken or gone.
    pub fn open_cache(cache_path: &Path, options: &ImportOptions) -> Result<Self, ImportError> {
        cache::read(cache_path, |cached| cached.has_options(options))
            .and_then(|(fingerprint, imported)| Self::assemble(fingerprint, imported))
            .map_err(|fault| fault.in_file(cache_path))
    }

    fn from_source(
        source: Source<'_>,
        options: &ImportOptions,
        progress: import::Progress<'_>,
    ) -> Result<Self, MapFault> {
        Self::assemble(
            Fingerprint::new(source, options)?,
            import::import(source, options, progress)?,
        )
    }

    fn assemble(fingerprint: Fingerprint, imported: Imported) -> Result<Self, MapFault> {
        let Imported { network, graph, dissection, report } = imported;
        let (topology, shapes) =
            rayon::join(|| Topology::new(dissection, &graph), || ShapeIndex::new(&network));
        Ok(Self(Arc::new(Parts {
            id: fingerprint.map_id(),
            network,
            graph,
            topology: topology?,
            shapes: shapes?,
            report,
        })))
    }

    pub fn id(&self) -> MapId {
        self.0.id
    }

    pub fn report(&self) -> &ImportReport {
        &self.0.report
    }

    /// The box around its roads.
    pub fn bounds(&self) -> BoundingBox {
        self.0.shapes.bounds()
    }

    pub fn classes(&self) -> impl Iterator<Item = &VehicleClass> {
        self.0.network.classes.iter().map(|roads| &roads.class)
    }

    pub fn edge_count(&self) -> usize {
        self.0.network.edge_count()
    }

    /// The id must be of this map.
    pub fn edge(&self, id: EdgeId) -> Edge<'_> {
        Edge { network: &self.0.network, id }
    }

    /// In the order of [`EdgeId::index`].
    pub fn edges(&self) -> impl Iterator<Item = Edge<'_>> {
        self.0.network.edge_ids().map(|id| self.edge(id))
    }

    /// Replaces `found` with the nearest point of every road within `radius_m`, nearest first.
    /// Each road is given by its forward edge, whether or not that is drivable.
    pub fn edges_near(&self, position: Position, radius_m: f64, found: &mut Vec<NearEdge>) {
        self.0.shapes.within(&self.0.network, position, radius_m, found);
    }

    pub(crate) fn network(&self) -> &Network {
        &self.0.network
    }

    pub(crate) fn graph(&self) -> &TurnGraph {
        &self.0.graph
    }

    pub(crate) fn topology(&self) -> &Topology {
        &self.0.topology
    }

    pub(crate) fn shapes(&self) -> &ShapeIndex {
        &self.0.shapes
    }
}

impl fmt::Debug for RoadMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "RoadMap({})", self.id())
    }
}
