//! The import on disk.

use std::fs;
use std::path::PathBuf;

use pothik_roads::test_maps::StreetGrid;
use pothik_roads::{DriveOn, ImportError, ImportOptions, MapFault, RoadMap, Roads};
use pothik_units::VehicleClass;
use tempfile::TempDir;

const GRID: StreetGrid = StreetGrid { columns: 4, rows: 4, block_m: 100.0 };

struct Folder {
    map: PathBuf,
    cache: PathBuf,
    _kept: TempDir,
}

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let map = folder.path().join("town.osm");
        fs::write(&map, GRID.xml()).unwrap();
        Self { map, cache: folder.path().join("data/town.cache"), _kept: folder }
    }

    /// Also says whether it had to import.
    fn open(&self, options: &ImportOptions) -> Result<(RoadMap, bool), ImportError> {
        let mut imported = false;
        let map = RoadMap::import_cached(&self.map, options, &self.cache, |_| imported = true)?;
        Ok((map, imported))
    }

    fn imports(&self) -> bool {
        self.open(&ImportOptions::default()).unwrap().1
    }
}

#[test]
fn the_second_start_reads_the_same_map_from_the_cache() {
    let folder = Folder::new();
    let [first, second] = [true, false].map(|expects_import| {
        let (map, imported) = folder.open(&ImportOptions::default()).unwrap();
        assert_eq!(imported, expects_import);
        let router = Roads::new(map.clone()).router(&VehicleClass::CAR).unwrap();
        let [from, to] =
            [0.5, 2.5].map(|column| router.snap_stop(GRID.at(column, column - 0.5), 1.0).unwrap());
        (map.id(), map.report().clone(), router.route(&from, &to).unwrap())
    });
    assert_eq!(first, second);
}

#[test]
fn a_changed_file_or_option_is_imported_afresh() {
    let folder = Folder::new();
    assert!(folder.imports());
    fs::write(&folder.map, GRID.xml().replace("Street_1", "Street_9")).unwrap();
    assert!(folder.imports(), "a change that keeps the file's size");
    let on_the_left = ImportOptions { drive_on: DriveOn::Left, ..ImportOptions::default() };
    assert!(RoadMap::open_cache(&folder.cache, &on_the_left).is_err());
    assert!(folder.open(&on_the_left).unwrap().1);
}

#[test]
fn a_damaged_cache_is_made_again() {
    let folder = Folder::new();
    assert!(folder.imports());
    let whole = fs::read(&folder.cache).unwrap();
    for place in (0..whole.len()).step_by(whole.len() / 12).chain([whole.len() - 1]) {
        let mut flipped = whole.clone();
        flipped[place] ^= 0x10;
        for damaged in [&flipped, &whole[..place]] {
            fs::write(&folder.cache, damaged).unwrap();
            let refusal = RoadMap::open_cache(&folder.cache, &ImportOptions::default());
            assert!(matches!(refusal.unwrap_err().fault, MapFault::CacheUnusable));
            assert!(folder.imports());
            assert_eq!(fs::read(&folder.cache).unwrap(), whole);
        }
    }
}

#[test]
fn a_failed_import_leaves_the_last_good_map() {
    let (folder, options) = (Folder::new(), ImportOptions::default());
    let (good, _) = folder.open(&options).unwrap();
    fs::write(&folder.map, &GRID.xml()[..900]).unwrap();
    assert_eq!(folder.open(&options).unwrap_err().file, folder.map);
    assert_eq!(RoadMap::open_cache(&folder.cache, &options).unwrap().id(), good.id());
}

#[test]
fn a_cache_that_cannot_be_written_is_named() {
    let mut folder = Folder::new();
    folder.cache = folder.map.join("under-a-file");
    let message = folder.open(&ImportOptions::default()).unwrap_err().to_string();
    assert!(message.contains("under-a-file: cannot write the map cache"), "{message}");
}
