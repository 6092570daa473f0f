//! Turns a folder of built files into Rust.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

/// Writes `embedded.rs`: an expression for the files, or for why there are none.
pub(crate) fn write_source(dist: Result<&Path, &str>, out: &Path) -> io::Result<()> {
    let source = match dist {
        Err(why) => format!("Err({why:?})"),
        Ok(dist) => {
            let mut source = "Ok(&[\n".to_owned();
            for (number, (path, gzip)) in gzipped_files(dist, "")?.into_iter().enumerate() {
                fs::write(out.join(format!("{number}.gz")), gzip)?;
                source +=
                    &format!("File {{ path: {path:?}, gzip: include_bytes!(\"{number}.gz\") }},\n");
            }
            source + "])"
        }
    };
    fs::write(out.join("embedded.rs"), source)
}

/// Each with its path in a URL, in order, so that the same files give the same binary.
pub(crate) fn gzipped_files(folder: &Path, prefix: &str) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, file) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let path = format!("{prefix}/{name}");
        if file.is_dir() {
            files.extend(gzipped_files(&file, &path)?);
        } else {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&fs::read(file)?)?;
            files.push((path, encoder.finish()?));
        }
    }
    files.sort();
    Ok(files)
}
