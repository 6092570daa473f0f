use std::io::Read;

use osmpbf::{BlobDecode, BlobReader, HeaderBlock, PrimitiveBlock, RelMemberType};
use rayon::prelude::*;

use super::{Element, Kind, Member, Pass, Tags};
use crate::import::MapFault;

/// Blocks unpacked side by side; this bounds the memory that reading takes.
const BLOCKS_AT_ONCE: usize = 8;

pub(super) fn read(
    content: impl Read + Send,
    pass: Pass,
    visit: &mut dyn FnMut(Element<'_>),
) -> Result<(), MapFault> {
    let broken = |error: osmpbf::Error| MapFault::Pbf(error.to_string());
    let mut reader = BlobReader::new(content);
    loop {
        let blobs: Vec<_> =
            reader.by_ref().take(BLOCKS_AT_ONCE).collect::<Result<_, _>>().map_err(broken)?;
        if blobs.is_empty() {
            return Ok(());
        }
        for block in blobs.par_iter().map(|blob| blob.decode()).collect::<Vec<_>>() {
            match block.map_err(broken)? {
                BlobDecode::OsmHeader(header) => check_features(&header)?,
                BlobDecode::OsmData(block) if pass == Pass::Nodes => visit_nodes(&block, visit),
                BlobDecode::OsmData(block) => visit_ways_and_relations(&block, visit),
                BlobDecode::Unknown(_) => {}
            }
        }
    }
}

fn check_features(header: &HeaderBlock) -> Result<(), MapFault> {
    if header.required_features().iter().any(|feature| feature == "HistoricalInformation") {
        return Err(MapFault::Format(
            "a history file: take one moment of it with osmium time-filter",
        ));
    }
    Ok(())
}

fn visit_nodes(block: &PrimitiveBlock, visit: &mut dyn FnMut(Element<'_>)) {
    let mut tags = Vec::new();
    let mut visit_node = |id, lat_e7, lon_e7, tags: &[(&str, &str)]| {
        visit(Element::Node { id, lat_e7, lon_e7, tags: Tags(tags) });
    };
    for group in block.groups() {
        for node in group.dense_nodes() {
            refill(&mut tags, node.tags());
            visit_node(node.id(), node.decimicro_lat(), node.decimicro_lon(), &tags);
        }
        for node in group.nodes() {
            refill(&mut tags, node.tags());
            visit_node(node.id(), node.decimicro_lat(), node.decimicro_lon(), &tags);
        }
        // `osmium add-locations-to-ways` leaves untagged nodes out.
        for way in group.ways() {
            for (id, location) in way.refs().zip(way.node_locations()) {
                visit_node(id, location.decimicro_lat(), location.decimicro_lon(), &[]);
            }
        }
    }
}

fn visit_ways_and_relations(block: &PrimitiveBlock, visit: &mut dyn FnMut(Element<'_>)) {
    let (mut tags, mut nodes, mut members) = (Vec::new(), Vec::new(), Vec::new());
    for group in block.groups() {
        for way in group.ways() {
            refill(&mut tags, way.tags());
            refill(&mut nodes, way.refs());
            visit(Element::Way { id: way.id(), nodes: &nodes, tags: Tags(&tags) });
        }
        for relation in group.relations() {
            refill(&mut tags, relation.tags());
            // Other relations are of no use, and some have thousands of members.
            let kind = Tags(&tags).get("type").unwrap_or_default();
            if kind.starts_with("restriction")
                || ["multipolygon", "associatedStreet"].contains(&kind)
            {
                refill(&mut members, relation.members().map(member));
                visit(Element::Relation { members: &members, tags: Tags(&tags) });
            }
        }
    }
}

fn member(member: osmpbf::RelMember<'_>) -> Member<'_> {
    let kind = match member.member_type {
        RelMemberType::Node => Kind::Node,
        RelMemberType::Way => Kind::Way,
        RelMemberType::Relation => Kind::Relation,
    };
    Member { kind, id: member.member_id, role: member.role().unwrap_or_default() }
}

fn refill<T>(buffer: &mut Vec<T>, items: impl Iterator<Item = T>) {
    buffer.clear();
    buffer.extend(items);
}
