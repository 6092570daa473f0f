//! Ponds and paths in the parks, and the blocks that have no houses.

use rustc_hash::FxHashSet;

use super::Scenery;
use crate::town::landmarks::RAILWAY_ROW;
use crate::town::plan::{Corner, SOUTH_BANK};

const OPEN_SHARE: f64 = 0.07;
const USES: [(&str, &str, &str); 8] = [
    ("leisure", "park", "Gardens"),
    ("leisure", "park", "Green"),
    ("leisure", "park", "Square"),
    ("leisure", "pitch", "Playing Field"),
    ("leisure", "pitch", "Cricket Ground"),
    ("natural", "water", "Pond"),
    ("amenity", "school", "Academy"),
    ("amenity", "college", "Institute"),
];

impl Scenery<'_> {
    pub(super) fn parks(&mut self) {
        for &(column, row) in &self.plan.parks {
            let at = |across: f64, up: f64| (f64::from(column) + across, f64::from(row) + up);
            let (pond_up, wood_up) = if self.random.bool() { (2.3, 3.9) } else { (3.7, 2.1) };
            let pond = self.blob(at(3.3, pond_up), (1.0, 0.6));
            self.osm.area(pond, &[("natural", "water")]);
            let wood = self.blob(at(2.5, wood_up), (1.1, 0.7));
            self.osm.area(wood, &[("natural", "wood")]);
            let walk = self.blob(at(3.0, 3.0), (1.8, 1.8));
            self.osm.area(walk, &[("highway", "footway")]);
        }
    }

    /// Gives some blocks over to other uses, and returns all on which no house may stand.
    pub(super) fn open_blocks(&mut self) -> FxHashSet<Corner> {
        let (plan, mut open) = (self.plan, FxHashSet::default());
        for block in plan.lines().flat_map(|column| plan.lines().map(move |row| (column, row))) {
            let corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(east, north)| (block.0 + east, block.1 + north));
            if [SOUTH_BANK, RAILWAY_ROW.floor() as i32].contains(&block.1)
                || corners.iter().any(|&corner| plan.is_inside_park(corner))
            {
                open.insert(block);
            } else if corners.iter().all(|&corner| plan.is_built_up(corner))
                && self.random.f64() < OPEN_SHARE
            {
                let (key, value, kind) = USES[self.random.u8(..USES.len() as u8) as usize];
                let (outline, name) =
                    (self.plot(block, [0.08, 0.92], [0.08, 0.92]), self.name(kind));
                let tags = [(key, value), ("name", name.as_str())];
                if value == "water" {
                    self.osm.area(outline, &[("landuse", "grass")]);
                    let pond = self
                        .blob((f64::from(block.0) + 0.5, f64::from(block.1) + 0.5), (0.36, 0.36));
                    self.osm.area(pond, &tags);
                } else {
                    self.osm.area(outline, &tags);
                }
                if key == "amenity" {
                    self.osm
                        .area(self.plot(block, [0.2, 0.8], [0.6, 0.82]), &[("building", "yes")]);
                }
                open.insert(block);
            }
        }
        open
    }
}
