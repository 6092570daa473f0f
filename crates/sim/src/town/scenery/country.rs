//! What lies around the town, and the railway's stations.

use std::f64::consts::TAU;

use super::Scenery;
use crate::town::landmarks::{COAST_BLOCKS, RAILWAY_ROW};
use crate::town::plan::{DISTRICT_BLOCKS, SOUTH_BANK};

const WOODS: u8 = 22;

impl Scenery<'_> {
    pub(super) fn country(&mut self) {
        self.sea();
        self.woods_and_lakes();
        let stops =
            self.plan.lines().filter(|column| column % (3 * DISTRICT_BLOCKS) == 0 && *column != 0);
        let stops: Vec<_> =
            stops.map(|column| (f64::from(column) + 0.4, self.name("Station"))).collect();
        for (column, name) in stops {
            self.osm.node(
                self.plan.position(column, RAILWAY_ROW),
                &[("railway", "station"), ("name", &name)],
            );
        }
    }

    fn sea(&mut self) {
        let (plan, radius) = (self.plan, self.plan.radius_blocks);
        let shore = |row: f64, inland: f64| {
            let from_river = row - f64::from(SOUTH_BANK);
            let headlands =
                2.2 * (1.0 - (from_river / 5.0).cos()) + 0.5 * (from_river / 1.7).sin().powi(2);
            plan.position(inland - f64::from(radius) - COAST_BLOCKS - headlands, row)
        };
        let rows = |first: i32, last: i32| (2 * first..=2 * last).map(|half| f64::from(half) / 2.0);
        // Southwards, since a coastline has the water on its right.
        let coast = rows(-radius - 80, radius + 80).rev().map(|row| shore(row, 0.0));
        self.osm.line(coast, &[("natural", "coastline")]);
        let dunes = rows(1, 17).map(|row| shore(row, 1.3 * ((row - 1.0) / 32.0 * TAU).sin()));
        let beach = dunes.chain(rows(1, 17).rev().map(|row| shore(row, -0.05)));
        self.osm.area(beach, &[("natural", "beach"), ("name", "Golden Sands")]);
        self.osm.node(shore(-2.0, -7.0), &[("natural", "bay"), ("name", "Monsoon Bay")]);
    }

    fn woods_and_lakes(&mut self) {
        let radius = f64::from(self.plan.radius_blocks);
        for number in 0..WOODS {
            let (sin, cos) = (f64::from(number) / f64::from(WOODS) * TAU).sin_cos();
            let reach = (self.between(3.5, 7.0), self.between(3.0, 6.0));
            let distance = radius + 3.0 + reach.0.max(reach.1) + self.between(0.0, 7.0);
            let centre = (distance * cos, distance * sin);
            // The sea is to the west, and the river and the airport to the east.
            if centre.0 - reach.0 < -radius - COAST_BLOCKS
                || centre.0 > 0.0 && (-13.0..23.0).contains(&centre.1)
            {
                continue;
            }
            let (value, kind) = if number % 4 == 1 { ("water", "Lake") } else { ("wood", "Wood") };
            let (outline, name) = (self.blob(centre, reach), self.name(kind));
            self.osm.area(outline, &[("natural", value), ("name", &name)]);
        }
    }
}
