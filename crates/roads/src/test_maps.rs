//! Maps for tests, which go through the real importer.
//!
//! ```text
//! let map = AsciiMap::new("a--b--c
//!                             |
//!                             d").way("abc", "highway=primary").way("bd", "oneway=yes");
//! ```

use std::collections::BTreeMap;
use std::fmt::Write;

use pothik_geo::Position;
use pothik_units::VehicleClass;
use quick_xml::escape::escape;

use crate::{ImportOptions, RoadMap, Roads, Router};

/// Where maps start unless told otherwise: in Dhaka.
pub fn origin() -> Position {
    Position::wrapping(23.78, 90.40)
}

/// Letters and digits are places, 100 m a column and a row; the first column of the first row is
/// the origin. Any other character is decoration. Tags are written `key=value key=value`.
#[derive(Clone, Debug)]
pub struct AsciiMap {
    places: BTreeMap<char, (usize, usize)>,
    origin: Position,
    cell_m: f64,
    node_tags: BTreeMap<char, String>,
    ways: Vec<(String, String)>,
    relations: String,
}

impl AsciiMap {
    pub fn new(drawing: &str) -> Self {
        let rows = || drawing.lines().skip_while(|row| row.trim().is_empty());
        let indent = rows().filter_map(|row| row.find(|letter| letter != ' ')).min().unwrap_or(0);
        let places = rows().enumerate().flat_map(|(row, text)| {
            let letters = text
                .chars()
                .skip(indent)
                .enumerate()
                .filter(|(_, letter)| letter.is_alphanumeric());
            letters.map(move |(column, letter)| (letter, (column, row)))
        });
        Self {
            places: places.collect(),
            origin: origin(),
            cell_m: 100.0,
            node_tags: BTreeMap::new(),
            ways: Vec::new(),
            relations: String::new(),
        }
    }

    pub fn cell_m(self, cell_m: f64) -> Self {
        Self { cell_m, ..self }
    }

    pub fn origin(self, origin: Position) -> Self {
        Self { origin, ..self }
    }

    /// A way through these places, named after them, and residential unless it has a `highway` or `route`.
    /// A place that is not drawn is a node that the file lacks.
    pub fn way(mut self, places: &str, tags: &str) -> Self {
        let class = if tags.contains("highway=") || tags.contains("route=") {
            ""
        } else {
            "highway=residential"
        };
        self.ways.push((places.to_owned(), format!("{tags} {class} name={places}")));
        self
    }

    /// Several plain ways, with spaces between them.
    pub fn ways(self, ways: &str) -> Self {
        ways.split_whitespace().fold(self, |map, places| map.way(places, ""))
    }

    pub fn node(mut self, place: char, tags: &str) -> Self {
        self.node_tags.insert(place, tags.to_owned());
        self
    }

    /// Each role lists its members with spaces between them: a place, or a way by its places.
    pub fn restriction(mut self, from: &str, via: &str, to: &str, tags: &str) -> Self {
        let mut members = String::new();
        for (role, names) in [("from", from), ("via", via), ("to", to)] {
            for name in names.split_whitespace() {
                let (kind, id) = match name.parse::<char>() {
                    Ok(place) => ("node", place as usize),
                    Err(_) => (
                        "way",
                        self.ways
                            .iter()
                            .position(|(places, _)| places == name)
                            .map_or(0, |index| index + 1),
                    ),
                };
                let _ = write!(members, r#"<member type="{kind}" ref="{id}" role="{role}"/>"#);
            }
        }
        let (id, tags) = (self.relations.len() + 1, tags_xml(&format!("{tags} type=restriction")));
        let _ = writeln!(self.relations, r#"<relation id="{id}">{members}{tags}</relation>"#);
        self
    }

    pub fn at(&self, place: char) -> Position {
        let (column, row) = self.places[&place];
        on_lattice(self.origin, column as f64 * self.cell_m, -(row as f64) * self.cell_m)
    }

    pub fn xml(&self) -> String {
        let mut body = String::new();
        for &place in self.places.keys() {
            write_node(
                &mut body,
                place as usize,
                self.at(place),
                self.node_tags.get(&place).map_or("", String::as_str),
            );
        }
        for (id, (places, tags)) in (1..).zip(&self.ways) {
            write_way(&mut body, id, places.chars().map(|place| place as usize), tags);
        }
        document(&(body + &self.relations))
    }

    pub fn import(&self, options: &ImportOptions) -> RoadMap {
        RoadMap::import_xml(self.xml().as_bytes(), options).expect("the drawn map imports")
    }

    /// With the default options.
    pub fn roads(&self) -> Roads {
        Roads::new(self.import(&ImportOptions::default()))
    }

    pub fn car_router(&self) -> Router {
        self.roads().router(&VehicleClass::CAR).expect("cars are a default class")
    }
}

/// Two-way residential streets (25 km/h), reaching east and north from [`origin`].
#[derive(Clone, Copy, Debug)]
pub struct StreetGrid {
    pub columns: usize,
    pub rows: usize,
    pub block_m: f64,
}

impl StreetGrid {
    pub fn new(columns: usize, rows: usize, block_m: f64) -> Self {
        Self { columns, rows, block_m }
    }

    /// Whole numbers are junctions.
    pub fn at(self, column: f64, row: f64) -> Position {
        on_lattice(origin(), column * self.block_m, row * self.block_m)
    }

    pub fn xml(self) -> String {
        let id = |column: usize, row: usize| row * self.columns + column + 1;
        let mut body = String::new();
        for (row, column) in
            (0..self.rows).flat_map(|row| (0..self.columns).map(move |column| (row, column)))
        {
            write_node(&mut body, id(column, row), self.at(column as f64, row as f64), "");
        }
        for row in (0..self.rows).filter(|_| self.columns > 1) {
            let tags = format!("highway=residential name=Street_{row}");
            write_way(&mut body, row + 1, (0..self.columns).map(|column| id(column, row)), &tags);
        }
        for column in (0..self.columns).filter(|_| self.rows > 1) {
            let tags = format!("highway=residential name=Avenue_{column}");
            write_way(
                &mut body,
                self.rows + column + 1,
                (0..self.rows).map(|row| id(column, row)),
                &tags,
            );
        }
        document(&body)
    }

    /// With the default options.
    pub fn roads(self) -> Roads {
        Roads::new(
            RoadMap::import_xml(self.xml().as_bytes(), &ImportOptions::default())
                .expect("the grid imports"),
        )
    }
}

/// Rounded as OSM stores it, so that a drawn place is exactly its node.
fn on_lattice(origin: Position, east_m: f64, north_m: f64) -> Position {
    let (lat_e7, lon_e7) =
        Position::wrapping(origin.moved_m(0.0, north_m).lat(), origin.moved_m(east_m, 0.0).lon())
            .to_e7();
    Position::from_e7(lat_e7, lon_e7)
}

fn document(body: &str) -> String {
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<osm version=\"0.6\">\n{body}</osm>\n")
}

fn write_node(body: &mut String, id: usize, position: Position, tags: &str) {
    let _ = writeln!(
        body,
        r#"<node id="{id}" lat="{:.7}" lon="{:.7}">{}</node>"#,
        position.lat(),
        position.lon(),
        tags_xml(tags)
    );
}

fn write_way(body: &mut String, id: usize, nodes: impl Iterator<Item = usize>, tags: &str) {
    let nodes: String = nodes.map(|node| format!(r#"<nd ref="{node}"/>"#)).collect();
    let _ = writeln!(body, r#"<way id="{id}">{nodes}{}</way>"#, tags_xml(tags));
}

/// A word with no `=` continues the value before it, as in `maxspeed=30 mph`.
fn tags_xml(tags: &str) -> String {
    let mut pairs: Vec<(&str, String)> = Vec::new();
    for word in tags.split_whitespace() {
        match (word.split_once('='), pairs.last_mut()) {
            (Some((key, value)), _) => pairs.push((key, value.to_owned())),
            (None, Some((_, value))) => *value = format!("{value} {word}"),
            (None, None) => panic!("{word} is not key=value"),
        }
    }
    pairs
        .iter()
        .map(|(key, value)| format!(r#"<tag k="{}" v="{}"/>"#, escape(*key), escape(value)))
        .collect()
}
