use std::io;
use std::path::PathBuf;

/// Why a map could not be imported, and which file it was.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct ImportError {
    pub file: PathBuf,
    pub fault: MapFault,
}

#[derive(Debug, thiserror::Error)]
pub enum MapFault {
    #[error("cannot read it: {0}")]
    Unreadable(io::Error),
    #[error("the file is {0}")]
    Format(&'static str),
    #[error("line {line}: {problem}")]
    Xml { line: usize, problem: String },
    #[error(
        "the PBF file is cut short or damaged ({0}): download it again, or rewrite it with osmium cat"
    )]
    Pbf(String),
    #[error(
        "it holds no road that these vehicles may drive: export the area again with its highway ways"
    )]
    NoRoads,
    #[error(
        "its roads refer to nodes that it lacks: export it again with them (in Overpass, add `(._;>;);`)"
    )]
    NoNodes,
    #[error(
        "none of its roads is inside {0:?}: check that the box is west,south,east,north and that this is the right map"
    )]
    NothingInBounds([f64; 4]),
    #[error("node {0} joins more roads than any real junction: mend it in the map")]
    CrowdedJunction(i64),
    #[error("its roads are too many or too tangled for one city: cut it to the city's area")]
    TooLarge,
    #[error("{0}")]
    Options(String),
    #[error("cannot write the map cache: {0}")]
    CacheUnwritable(io::Error),
    #[error(
        "this is not a whole map cache of this version for these settings: import the map again"
    )]
    CacheUnusable,
}

impl From<io::Error> for MapFault {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl MapFault {
    pub(crate) fn in_file(self, file: impl Into<PathBuf>) -> ImportError {
        ImportError { file: file.into(), fault: self }
    }
}
