//! Where tests find real maps and trips.

use std::path::PathBuf;

/// The file under `POTHIK_TEST_DATA`, or `None` when the caller should skip. CI may not skip.
pub fn file(relative_path: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("POTHIK_TEST_DATA") else {
        assert!(std::env::var_os("CI").is_none(), "CI must set POTHIK_TEST_DATA");
        eprintln!("skipped: set POTHIK_TEST_DATA to test on {relative_path}");
        return None;
    };
    // Cargo runs a test in its crate's folder, but people give the path from the workspace's.
    let path = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .join(folder)
        .join(relative_path);
    assert!(path.exists(), "{} is missing", path.display());
    Some(path)
}
