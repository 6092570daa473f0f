//! What only a map and its search need: buildings, shops, gardens, the sea. None of it is a road.

mod buildings;
mod country;
mod greens;

use pothik_geo::Position;

use super::osm::Osm;
use super::plan::{Corner, Plan};
use super::streets::Grid;

pub(super) fn add(plan: &Plan, grid: &Grid, osm: &mut Osm, random: &mut fastrand::Rng) {
    let mut scenery = Scenery { plan, grid, osm, random, names_given: 0 };
    scenery.country();
    scenery.parks();
    let open_blocks = scenery.open_blocks();
    scenery.buildings(&open_blocks);
}

struct Scenery<'a> {
    plan: &'a Plan,
    grid: &'a Grid,
    osm: &'a mut Osm,
    random: &'a mut fastrand::Rng,
    names_given: i32,
}

impl Scenery<'_> {
    fn name(&mut self, kind: &str) -> String {
        // The stride gives neighbours unlike names, and the range keeps most of them short.
        self.names_given += 11;
        super::names::numbered(self.names_given % 70, kind)
    }

    fn between(&mut self, least: f64, most: f64) -> f64 {
        least + self.random.f64() * (most - least)
    }

    /// A part of a block, from 0 to 1 each way, bent to fit between its junctions.
    fn plot(
        &self,
        (column, row): Corner,
        [west, east]: [f64; 2],
        [south, north]: [f64; 2],
    ) -> [Position; 4] {
        let corner = |corner: Corner| match self.grid.junctions.get(&corner) {
            Some(&junction) => self.osm.position(junction),
            None => self.plan.position(corner.0.into(), corner.1.into()),
        };
        let along = |row, across| corner((column, row)).towards(corner((column + 1, row)), across);
        [(west, south), (east, south), (east, north), (west, north)]
            .map(|(across, up)| along(row, across).towards(along(row + 1, across), up))
    }

    /// A rounded, uneven outline, within so many blocks of its centre.
    fn blob(&mut self, (column, row): (f64, f64), reach: (f64, f64)) -> Vec<Position> {
        const POINTS: u8 = 40;
        let phases = [(); 3].map(|()| self.between(0.0, std::f64::consts::TAU));
        let outline = (0..POINTS).map(|point| {
            let angle = f64::from(point) / f64::from(POINTS) * std::f64::consts::TAU;
            let wave = |turns: f64, phase: usize| (turns * angle + phases[phase]).sin();
            let share = 0.76 + 0.12 * wave(2.0, 0) + 0.08 * wave(3.0, 1) + 0.04 * wave(5.0, 2);
            self.plan.position(
                column + share * reach.0 * angle.cos(),
                row + share * reach.1 * angle.sin(),
            )
        });
        outline.collect()
    }
}
