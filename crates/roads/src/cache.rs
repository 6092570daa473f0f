//! An import on disk: a fingerprint, the arrays, and a checksum of both. It carries no promise:
//! whatever is wrong with it, it is made again.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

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
    let bytes = std::fs::read(path)?;
    let decode = || {
        let (body, checksum) = bytes.strip_prefix(HEADER)?.split_last_chunk()?;
        let (fingerprint, arrays) = postcard::take_from_bytes(body).ok()?;
        let is_sound =
            is_wanted(fingerprint) && crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        Some((fingerprint, is_sound.then(|| postcard::from_bytes(arrays))?.ok()?))
    };
    decode().ok_or(MapFault::CacheUnusable)
}

/// Readers see the old file or the new one, never a part.
pub(crate) fn write(path: &Path, fingerprint: Fingerprint, imported: &Imported) -> io::Result<()> {
    let body = postcard::to_stdvec(&(fingerprint, imported)).map_err(io::Error::other)?;
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    for part in [HEADER, &body, &crc32fast::hash(&body).to_le_bytes()] {
        file.write_all(part)?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
