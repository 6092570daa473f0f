//! An import on disk, under the fingerprint of what it was made from.

use std::hash::BuildHasher;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::cache_file;
use crate::import::{Imported, MapFault};
use crate::map::MapId;
use crate::osm::Source;
use crate::rules::ImportOptions;

/// Raise the number whenever an import of the same file would come out differently.
const HEADER: &[u8] = concat!("pothik roads 1 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// What an import was made from. A file's date is not trusted: copies and checkouts change it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    file_bytes: u64,
    file_checksum: u32,
    options_checksum: u32,
}

impl Fingerprint {
    pub(crate) fn new(source: Source<'_>, options: &ImportOptions) -> Result<Self, MapFault> {
        let (mut content, file_bytes) = source.open()?;
        let mut summed = flate2::CrcWriter::new(io::sink());
        io::copy(&mut io::Read::take(&mut content, file_bytes), &mut summed)?;
        Ok(Self {
            file_bytes,
            file_checksum: summed.crc().sum(),
            options_checksum: checksum_of(options),
        })
    }

    pub(crate) fn has_options(self, options: &ImportOptions) -> bool {
        self.options_checksum == checksum_of(options)
    }

    pub(crate) fn map_id(self) -> MapId {
        MapId(rustc_hash::FxBuildHasher.hash_one(self))
    }
}

fn checksum_of(options: &ImportOptions) -> u32 {
    crc32fast::hash(&postcard::to_stdvec(options).expect("options are plain data"))
}

pub(crate) fn read(
    path: &Path,
    is_wanted: impl Fn(Fingerprint) -> bool,
) -> Result<(Fingerprint, Imported), MapFault> {
    cache_file::read(path, HEADER, |&cached| is_wanted(cached))?.ok_or(MapFault::CacheUnusable)
}

pub(crate) fn write(path: &Path, fingerprint: Fingerprint, imported: &Imported) -> io::Result<()> {
    cache_file::write(path, HEADER, &fingerprint, imported)
}
