//! Makes up a believable city as OpenStreetMap XML, so that nothing has to be downloaded.

mod landmarks;
mod names;
mod osm;
mod plan;
mod ring_road;
mod scenery;
mod streets;

use std::io::{self, Write};

use osm::Osm;
use plan::Plan;

/// A round city on a river, with a ring motorway and an airport beyond it.
#[derive(Clone, Copy, Debug)]
pub struct Town {
    /// Across the built-up area, from 2 to 200. It has about 46 junctions per square of this.
    pub width_km: f64,
    pub seed: u64,
}

impl Default for Town {
    fn default() -> Self {
        Self { width_km: 6.0, seed: 1 }
    }
}

impl Town {
    /// The same bytes for the same width and seed.
    pub fn write_osm_xml(self, output: impl Write) -> io::Result<()> {
        self.generate(false).write_xml(output)
    }

    /// The same roads among buildings, shops, gardens and the sea, in a file many times the size.
    pub fn write_osm_xml_with_scenery(self, output: impl Write) -> io::Result<()> {
        self.generate(true).write_xml(output)
    }

    fn generate(self, has_scenery: bool) -> Osm {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let plan = Plan::new(self.width_km.clamp(2.0, 200.0) * 1000.0, &mut random);
        let mut osm = Osm::default();
        let grid = streets::lay(&plan, &mut osm, &mut random);
        let airport_exit = ring_road::lay(&plan, &mut osm, &grid.junctions);
        landmarks::place(&plan, &mut osm, airport_exit, &mut random);
        if has_scenery {
            scenery::add(&plan, &grid, &mut osm, &mut random);
        }
        osm
    }
}
