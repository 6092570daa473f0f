//! A cache on disk: a header, a key, the content, and a checksum of the last two. It carries no
//! promise: whatever is wrong with it, it is made again.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// `None` when the file is damaged, has another header, or has a key that is not wanted.
pub fn read<Key: DeserializeOwned, Content: DeserializeOwned>(
    path: &Path,
    header: &[u8],
    is_wanted: impl Fn(&Key) -> bool,
) -> io::Result<Option<(Key, Content)>> {
    let bytes = std::fs::read(path)?;
    let decode = || {
        let (body, checksum) = bytes.strip_prefix(header)?.split_last_chunk()?;
        let (key, content) = postcard::take_from_bytes(body).ok()?;
        let is_sound = is_wanted(&key) && crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        Some((key, is_sound.then(|| postcard::from_bytes(content))?.ok()?))
    };
    Ok(decode())
}

/// Readers see the old file or the new one, never a part.
pub fn write(
    path: &Path,
    header: &[u8],
    key: &impl Serialize,
    content: &impl Serialize,
) -> io::Result<()> {
    let body = postcard::to_stdvec(&(key, content)).map_err(io::Error::other)?;
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    for part in [header, &body, &crc32fast::hash(&body).to_le_bytes()] {
        file.write_all(part)?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
