//! Collects nodes and ways, and writes them as OpenStreetMap XML.

use std::io::{self, BufWriter, Write};

use pothik_geo::Position;

/// Values are the generator's own words, none of which needs escaping.
pub(super) type Tags<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NodeId(usize);

#[derive(Default)]
pub(super) struct Osm {
    nodes: Vec<(Position, String)>,
    ways: Vec<(Vec<NodeId>, String)>,
}

impl Osm {
    pub(super) fn node(&mut self, position: Position, tags: Tags) -> NodeId {
        self.nodes.push((position, tags_xml(tags)));
        NodeId(self.nodes.len())
    }

    pub(super) fn nodes(&mut self, positions: impl IntoIterator<Item = Position>) -> Vec<NodeId> {
        positions.into_iter().map(|position| self.node(position, &[])).collect()
    }

    pub(super) fn position(&self, NodeId(node): NodeId) -> Position {
        self.nodes[node - 1].0
    }

    pub(super) fn way(&mut self, nodes: &[NodeId], tags: Tags) {
        self.ways.push((nodes.to_vec(), tags_xml(tags)));
    }

    /// A way that shares no node with another.
    pub(super) fn line(&mut self, positions: impl IntoIterator<Item = Position>, tags: Tags) {
        let nodes = self.nodes(positions);
        self.way(&nodes, tags);
    }

    pub(super) fn area(&mut self, outline: impl IntoIterator<Item = Position>, tags: Tags) {
        let mut nodes = self.nodes(outline);
        nodes.push(nodes[0]);
        self.way(&nodes, tags);
    }

    pub(super) fn write_xml(&self, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(output, r#"<osm version="0.6" generator="pothik">"#)?;
        for (id, (position, tags)) in (1..).zip(&self.nodes) {
            let (lat, lon) = (position.lat(), position.lon());
            write!(output, r#"<node id="{id}" version="1" lat="{lat:.7}" lon="{lon:.7}">"#)?;
            writeln!(output, "{tags}</node>")?;
        }
        for (id, (nodes, tags)) in (1..).zip(&self.ways) {
            write!(output, r#"<way id="{id}" version="1">"#)?;
            for NodeId(node) in nodes {
                write!(output, r#"<nd ref="{node}"/>"#)?;
            }
            writeln!(output, "{tags}</way>")?;
        }
        writeln!(output, "</osm>")?;
        output.flush()
    }
}

fn tags_xml(tags: Tags) -> String {
    tags.iter().map(|(key, value)| format!(r#"<tag k="{key}" v="{value}"/>"#)).collect()
}
