//! Cuts a forecast into districts of about equal demand: small downtown, wide in the suburbs.

use pothik_geo::{Position, SpatialIndex};

use crate::demand::Spot;

/// A car farther than this from every spot is in no district.
const REACH_M: f64 = 1000.0;
/// Cars sent to one spot are spread this far around it.
const SPREAD_M: f64 = 170.0;

#[derive(Clone, Debug)]
pub(crate) struct District {
    /// The spot nearest to the middle of its demand.
    pub centre: Position,
    pub requests_per_s: f64,
    spots: Vec<Spot>,
}

/// A spot, in metres east and north of the first.
struct Planar {
    at_m: [f64; 2],
    spot: Spot,
}

pub(crate) struct Districts {
    districts: Vec<District>,
    /// Every spot, keyed by its district and its place there.
    spots: SpatialIndex<(usize, usize), ()>,
}

impl Districts {
    /// At most `count` districts.
    pub(crate) fn new(spots: &[Spot], count: usize) -> Self {
        let planar = |&spot: &Spot| Planar {
            at_m: spots[0].position.east_north_m(spot.position).into(),
            spot,
        };
        let mut districts = Vec::new();
        if !spots.is_empty() {
            divide(&mut spots.iter().map(planar).collect::<Vec<_>>(), count, &mut districts);
        }
        let mut spots = SpatialIndex::default();
        for (number, district) in districts.iter().enumerate() {
            for (place, spot) in district.spots.iter().enumerate() {
                spots.entry(&(number, place), || ()).place(spot.position, 0);
            }
        }
        Self { districts, spots }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &District> {
        self.districts.iter()
    }

    pub(crate) fn at(&self, position: Position) -> Option<usize> {
        self.spots.nearest(position, REACH_M, 1, |_, _, ()| true).next().map(|spot| spot.key.0)
    }

    /// A place to wait, drawn in proportion to the district's demand.
    pub(crate) fn spot_in(&self, district: usize, seed: u64) -> Position {
        let District { centre, requests_per_s, spots } = &self.districts[district];
        let mut random = fastrand::Rng::with_seed(seed);
        let mut left = random.f64() * requests_per_s;
        let spot = spots.iter().find(|spot| {
            left -= spot.requests_per_s;
            left <= 0.0
        });
        let [east_m, north_m] = [(); 2].map(|()| (2.0 * random.f64() - 1.0) * SPREAD_M);
        spot.map_or(*centre, |spot| spot.position).moved_m(east_m, north_m)
    }
}

/// Halves the demand across its longer side, again and again.
fn divide(spots: &mut [Planar], count: usize, districts: &mut Vec<District>) {
    let requests_per_s: f64 = spots.iter().map(|planar| planar.spot.requests_per_s).sum();
    let mean = |value: &dyn Fn(&Planar) -> f64| {
        spots.iter().map(|planar| value(planar) * planar.spot.requests_per_s).sum::<f64>()
            / requests_per_s
    };
    let middle_m = [0, 1].map(|axis| mean(&|planar| planar.at_m[axis]));
    let off_squared = |planar: &Planar, axis: usize| (planar.at_m[axis] - middle_m[axis]).powi(2);
    let variances = [0, 1].map(|axis| mean(&|planar| off_squared(planar, axis)));
    if count <= 1 || spots.len() == 1 {
        let off = |planar: &Planar| off_squared(planar, 0) + off_squared(planar, 1);
        let central = spots.iter().min_by(|a, b| off(a).total_cmp(&off(b)));
        districts.extend(central.map(|central| District {
            centre: central.spot.position,
            requests_per_s,
            spots: spots.iter().map(|planar| planar.spot).collect(),
        }));
        return;
    }
    let axis = usize::from(variances[1] > variances[0]);
    spots.sort_by(|a, b| a.at_m[axis].total_cmp(&b.at_m[axis]));
    let mut share_left = requests_per_s * (count / 2) as f64 / count as f64;
    let within_share = spots.iter().take_while(|planar| {
        share_left -= planar.spot.requests_per_s;
        share_left + planar.spot.requests_per_s / 2.0 > 0.0
    });
    let (first, second) = spots.split_at_mut(within_share.count().clamp(1, spots.len() - 1));
    divide(first, count / 2, districts);
    divide(second, count - count / 2, districts);
}
