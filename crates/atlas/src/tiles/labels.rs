//! Chooses the zoom at which each place's name appears, so that no view is crowded.

use rustc_hash::FxHashSet;

use super::drawing::{Look, Shape};
use super::{MAX_ZOOM, pixel_units, zoom_to_show};
use crate::extract::{Category, Feature, Geometry, Group};
use crate::plane::{Point, signed_area};

/// Below the last zoom, a square of this side holds at most one label.
const ROOM_PIXELS: f64 = 110.0;
/// A park or a lake is named once it covers a square of this side.
const NAMED_AREA_PIXELS: f64 = 36.0;
const NAMED_AIRPORT_PIXELS: f64 = 12.0;
/// Shops in one building repeat its number.
const SAME_HOUSE_M: f64 = 50.0;

pub(super) fn place(features: &[Feature]) -> Vec<Shape> {
    let mut labels = Vec::new();
    let mut house_numbers = Vec::new();
    let mut numbered = FxHashSet::default();
    for Feature { meaning, geometry } in features {
        let Some(identity) = &meaning.identity else { continue };
        if let Some(category) = identity.category.as_ref().filter(|it| it.group != Group::Minor) {
            let side =
                geometry.polygons().first().map_or(0.0, |polygon| signed_area(&polygon[0]).sqrt());
            labels.push((
                rank(category, geometry, side),
                side,
                category.group,
                &identity.names[0],
                geometry.anchor(),
            ));
        }
        if let Some(number) = identity.house_numbers.first() {
            let at = geometry.anchor();
            let house = square(at, SAME_HOUSE_M * at.units_per_m().round());
            if numbered.insert((house, number)) {
                let look = Look::HouseNumber(number.clone());
                house_numbers.push(Shape { look, min_zoom: MAX_ZOOM, parts: vec![vec![at]] });
            }
        }
    }
    labels.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    let mut taken = FxHashSet::default();
    let labels = labels.into_iter().map(|(rank, _, group, name, at)| {
        let room = |zoom| (zoom, square(at, ROOM_PIXELS * pixel_units(zoom)));
        let min_zoom =
            (rank..MAX_ZOOM).find(|&zoom| !taken.contains(&room(zoom))).unwrap_or(MAX_ZOOM);
        taken.extend((min_zoom..MAX_ZOOM).map(room));
        Shape { look: Look::Label(group, name.clone(), rank), min_zoom, parts: vec![vec![at]] }
    });
    labels.chain(house_numbers).collect()
}

/// The zoom at which it would appear if it had the map to itself.
fn rank(category: &Category, geometry: &Geometry, side_units: f64) -> u8 {
    match (category.group, geometry) {
        (Group::Water, Geometry::Point(_)) => category.zoom,
        (Group::Water | Group::Park, _) => {
            zoom_to_show(side_units, NAMED_AREA_PIXELS).max(category.zoom)
        }
        // An airport is named from afar, and a heliport only with the stations.
        (Group::Transport, _) => zoom_to_show(side_units, NAMED_AIRPORT_PIXELS)
            .clamp(category.zoom, category.zoom.max(13)),
        _ => category.zoom,
    }
}

fn square(at: Point, side_units: f64) -> [i32; 2] {
    [at.x, at.y].map(|units| (f64::from(units) / side_units) as i32)
}
