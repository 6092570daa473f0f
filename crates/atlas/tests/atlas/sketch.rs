//! Small maps, in metres east and north of one point.

use std::fmt::Write;

use pothik_atlas::{Atlas, Edition};
use pothik_geo::Position;
use pothik_roads::osm::Source;

pub(crate) type Metres = (i32, i32);

pub(crate) fn at((east_m, north_m): Metres) -> Position {
    Position::wrapping(41.15, -8.61).moved_m(east_m.into(), north_m.into())
}

pub(crate) fn square((east_m, north_m): Metres, side_m: i32) -> [Metres; 5] {
    [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
        .map(|(x, y)| (east_m + x * side_m, north_m + y * side_m))
}

/// Ways share the nodes at which they touch. Tags are written `key=value|key=value`.
#[derive(Default)]
pub(crate) struct Sketch {
    xml: String,
    count: u32,
}

fn tags_xml(tags: &str) -> String {
    let tags = tags.split('|').filter_map(|tag| tag.split_once('='));
    tags.map(|(key, value)| format!(r#"<tag k="{key}" v="{value}"/>"#)).collect()
}

impl Sketch {
    fn write_node(&mut self, id: i64, place: Metres, tags: &str) {
        let (lat, lon, tags) = (at(place).lat(), at(place).lon(), tags_xml(tags));
        write!(self.xml, r#"<node id="{id}" lat="{lat:.7}" lon="{lon:.7}">{tags}</node>"#).unwrap();
    }

    pub(crate) fn node(&mut self, place: Metres, tags: &str) {
        self.count += 1;
        self.write_node(self.count.into(), place, tags);
    }

    pub(crate) fn way(&mut self, line: &[Metres], tags: &str) -> u32 {
        let mut nodes = String::new();
        for &place in line {
            let id = (i64::from(place.0) + 500_000) * 1_000_000 + i64::from(place.1) + 500_000;
            self.write_node(id, place, "");
            write!(nodes, r#"<nd ref="{id}"/>"#).unwrap();
        }
        self.count += 1;
        write!(self.xml, r#"<way id="{}">{nodes}{}</way>"#, self.count, tags_xml(tags)).unwrap();
        self.count
    }

    pub(crate) fn multipolygon(&mut self, ways: &[u32], tags: &str) {
        let members: String =
            ways.iter().map(|id| format!(r#"<member type="way" ref="{id}" role=""/>"#)).collect();
        let tags = tags_xml(&format!("type=multipolygon|{tags}"));
        write!(self.xml, r#"<relation id="{}">{members}{tags}</relation>"#, ways[0]).unwrap();
    }

    pub(crate) fn xml(&self) -> String {
        format!("<osm>{}</osm>", self.xml)
    }

    pub(crate) fn atlas(&self) -> Atlas {
        Atlas::import(Source::Bytes(self.xml().as_bytes()), None, Edition::of(0)).unwrap()
    }
}
