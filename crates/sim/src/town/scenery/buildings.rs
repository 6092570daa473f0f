//! Numbered buildings along the streets, some with a business in them.

use rustc_hash::FxHashSet;

use super::Scenery;
use crate::town::plan::{Corner, DISTRICT_BLOCKS};
use crate::town::streets::{Frontage, house_number};

const BUSINESSES: [(&str, &str, &str); 16] = [
    ("shop", "bakery", "Bakery"),
    ("shop", "supermarket", "Supermarket"),
    ("shop", "books", "Books"),
    ("shop", "tailor", "Tailors"),
    ("shop", "hairdresser", "Barbers"),
    ("shop", "florist", "Flowers"),
    ("amenity", "pharmacy", "Pharmacy"),
    ("amenity", "bank", "Bank"),
    ("amenity", "clinic", "Clinic"),
    ("amenity", "cafe", "Tea House"),
    ("amenity", "restaurant", "Grill"),
    ("amenity", "restaurant", "Biryani"),
    ("amenity", "bar", "Tavern"),
    ("amenity", "post_office", "Post Office"),
    ("tourism", "guest_house", "Guest House"),
    ("leisure", "fitness_centre", "Gym"),
];
/// From a street's middle to the fronts, in blocks.
const SETBACK: f64 = 0.1;
const PLOT_WIDTH: f64 = 0.27;

impl Scenery<'_> {
    pub(super) fn buildings(&mut self, open_blocks: &FxHashSet<Corner>) {
        for frontage in &self.grid.frontages {
            for is_even in [false, true] {
                let line = frontage.line - i32::from(!is_even);
                let block =
                    if frontage.runs_north { (line, frontage.step) } else { (frontage.step, line) };
                // The corner plots face the streets that run east.
                let plots = if frontage.runs_north { 0..=0 } else { -1..=1 };
                for plot in plots.filter(|_| !open_blocks.contains(&block)) {
                    self.building(frontage, block, is_even, plot);
                }
            }
        }
    }

    /// Buildings shrink and thin out towards the suburbs.
    fn building(&mut self, frontage: &Frontage, block: Corner, is_even: bool, plot: i32) {
        let outwardness = self.plan.outwardness(block).min(1.0);
        let number = house_number(self.plan, frontage.step, is_even) + 2 * plot;
        if number < 1 || self.random.f64() < 0.3 * outwardness.powi(2) {
            return;
        }
        let mut size = || PLOT_WIDTH * (0.95 - 0.35 * outwardness) * self.between(0.75, 1.0);
        let (width, depth, middle) = (size(), size(), 0.5 + PLOT_WIDTH * f64::from(plot));
        let along = [middle - width / 2.0, middle + width / 2.0];
        let back = [SETBACK, SETBACK + depth].map(|far| if is_even { far } else { 1.0 - far });
        let outline = if frontage.runs_north {
            self.plot(block, back, along)
        } else {
            self.plot(block, along, back)
        };

        let is_main_road = frontage.line % DISTRICT_BLOCKS == 0;
        let business_share = if is_main_road { 0.2 } else { 0.06 } * (1.2 - outwardness);
        let (key, value, kind) = BUSINESSES[self.random.u8(..BUSINESSES.len() as u8) as usize];
        let name = (self.random.f64() < business_share).then(|| self.name(kind));
        let number = number.to_string();
        let mut tags = vec![
            ("building", "yes"),
            ("addr:housenumber", &number),
            ("addr:street", &frontage.name),
        ];
        tags.extend(name.iter().flat_map(|name| [(key, value), ("name", name.as_str())]));
        self.osm.area(outline, &tags);
    }
}
