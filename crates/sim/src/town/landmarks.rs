//! What a map shows and a rider searches for: the river, parks, the railway, the airport and places.

use pothik_geo::Position;

use super::names;
use super::osm::{NodeId, Osm};
use super::plan::{Plan, SOUTH_BANK};
use super::ring_road::FAR_SIDE;

const TOWN_NAME: &str = "Nodipur";
pub(super) const RAILWAY_ROW: f64 = -6.5;
/// From the west of the built-up area to the river's mouth.
pub(super) const COAST_BLOCKS: f64 = 6.0;
const PLACES: [(&str, &str, &str); 10] = [
    ("amenity", "hospital", "Hospital"),
    ("tourism", "hotel", "Hotel"),
    ("amenity", "school", "School"),
    ("amenity", "marketplace", "Bazaar"),
    ("amenity", "cafe", "Cafe"),
    ("leisure", "stadium", "Stadium"),
    ("amenity", "restaurant", "Kitchen"),
    ("tourism", "museum", "Museum"),
    ("shop", "mall", "Arcade"),
    ("amenity", "cinema", "Cinema"),
];

pub(super) fn place(plan: &Plan, osm: &mut Osm, airport_exit: NodeId, random: &mut fastrand::Rng) {
    osm.node(plan.position(0.5, -0.5), &[("place", "city"), ("name", TOWN_NAME)]);
    river_and_railway(plan, osm);
    airport(plan, osm, airport_exit);
    for (number, (column, row)) in (0..).zip(&plan.parks) {
        let outline = rectangle(plan, f64::from(*column) + 1.2, f64::from(*row) + 1.2, 3.6, 3.6);
        osm.area(outline, &[("leisure", "park"), ("name", &names::numbered(number, "Park"))]);
    }
    for (number, (column, row)) in (0..).zip(plan.districts()) {
        let at = |across, up| plan.position(f64::from(column) + across, f64::from(row) + up);
        if (column + row) % 12 == 0 {
            let name = names::numbered(number, "Quarter");
            osm.node(at(3.0, 5.5), &[("place", "suburb"), ("name", &name)]);
        }
        for (index, across) in [(2 * number, 0.25), (2 * number + 1, 5.75)] {
            let (key, value, kind) = PLACES[index as usize % PLACES.len()];
            let name = names::numbered(index, kind);
            osm.node(
                at(across, f64::from(random.u8(0..6)) + 0.5),
                &[(key, value), ("name", &name)],
            );
        }
    }
}

/// From the coast to far inland, at this row.
fn across_the_map(plan: &Plan, row: f64) -> impl DoubleEndedIterator<Item = Position> {
    let coast = -plan.radius_blocks - COAST_BLOCKS as i32;
    (coast - 1..=plan.radius_blocks + 80).map(move |column| plan.position(f64::from(column), row))
}

fn river_and_railway(plan: &Plan, osm: &mut Osm) {
    let bank = f64::from(SOUTH_BANK);
    let water = across_the_map(plan, bank + 0.12).chain(across_the_map(plan, bank + 0.88).rev());
    osm.area(water, &[("natural", "water"), ("water", "river")]);
    osm.line(across_the_map(plan, bank + 0.5), &[("waterway", "river"), ("name", "Silver River")]);

    let viaduct = [("railway", "rail"), ("bridge", "viaduct"), ("layer", "2")];
    osm.line(across_the_map(plan, RAILWAY_ROW).skip(2), &viaduct);
    let name = format!("{TOWN_NAME} Central Station");
    osm.node(plan.position(0.4, RAILWAY_ROW), &[("railway", "station"), ("name", &name)]);
}

fn airport(plan: &Plan, osm: &mut Osm, exit: NodeId) {
    let west = f64::from(plan.radius_blocks) + FAR_SIDE;
    let at = |across: f64, row: f64| plan.position(west + across, row);
    let gate = osm.node(at(2.5, 3.0), &[]);
    let bend = osm.node(at(1.5, 0.6), &[]);
    osm.way(&[exit, bend, gate], &[("highway", "primary"), ("name", "Airport Road")]);
    let forecourt = osm.nodes([at(4.0, 3.4), at(4.0, 6.0), at(2.5, 6.0)]);
    let tags = [("highway", "tertiary"), ("oneway", "yes"), ("name", "Terminal Loop")];
    osm.way(&[&[gate], &forecourt[..], &[gate]].concat(), &tags);

    let name = format!("{TOWN_NAME} Airport");
    osm.area(
        rectangle(plan, west + 2.0, 1.5, 7.0, 15.0),
        &[("aeroway", "aerodrome"), ("name", &name)],
    );
    let terminal = [("aeroway", "terminal"), ("building", "yes"), ("name", "Airport Terminal")];
    osm.area(rectangle(plan, west + 4.2, 3.6, 0.7, 2.2), &terminal);
    osm.line([at(7.2, 2.5), at(7.2, 15.5)], &[("aeroway", "runway"), ("ref", "18/36")]);
}

/// With points along its sides, so that it bends as the streets do.
fn rectangle(plan: &Plan, west: f64, south: f64, width: f64, height: f64) -> Vec<Position> {
    let quarters = [0.0, 0.25, 0.5, 0.75];
    let sides = [
        quarters.map(|part| (part, 0.0)),
        quarters.map(|part| (1.0, part)),
        quarters.map(|part| (1.0 - part, 1.0)),
        quarters.map(|part| (0.0, 1.0 - part)),
    ];
    let outline = sides.into_iter().flatten();
    outline.map(|(across, up)| plan.position(west + across * width, south + up * height)).collect()
}
