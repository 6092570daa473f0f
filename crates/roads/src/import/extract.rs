//! Picks a city's roads out of a file, keeping of the rest only its restrictions via ways.

use pothik_geo::{BoundingBox, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Dropped, ImportProgress, ImportReport, ImportStage, MapFault, Progress, READING_SHARE,
};
use crate::osm::{Element, Member, Pass, Source, Tags};
use crate::rules::{ImportOptions, NodeRules, Restriction, Vehicle, Via, WayRules};

pub(super) struct Road {
    pub rules: WayRules,
    pub nodes: Box<[i64]>,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub id: i64,
    pub lat_e7: i32,
    pub lon_e7: i32,
}

#[derive(Default)]
pub(super) struct Extract {
    /// Sorted by id.
    pub roads: Vec<Road>,
    /// Sorted by id.
    pub nodes: Vec<Node>,
    pub node_rules: FxHashMap<i64, NodeRules>,
    pub restrictions: Vec<Restriction>,
}

impl Extract {
    pub(super) fn node_index(&self, id: i64) -> Option<usize> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok()
    }
}

pub(super) fn read(
    source: Source<'_>,
    options: &ImportOptions,
    report: &mut ImportReport,
    progress: Progress<'_>,
) -> Result<Extract, MapFault> {
    let vehicles = Vehicle::all(options);
    let mut picker = Picker {
        vehicles,
        bounds: options.bounds,
        wanted_nodes: FxHashSet::default(),
        extract: Extract::default(),
        report,
    };
    // With bounds, the nodes inside them pick the ways. Without, the ways pick their nodes.
    let mut passes = [
        (Pass::Nodes, ImportStage::ReadingNodes),
        (Pass::WaysAndRelations, ImportStage::ReadingWays),
    ];
    if options.bounds.is_none() {
        passes.reverse();
    }
    for (passes_done, (pass, stage)) in passes.into_iter().enumerate() {
        let mut on_read = |share| {
            progress(ImportProgress {
                stage,
                fraction: (passes_done as f32 + share) * READING_SHARE / 2.0,
            })
        };
        source.read(pass, &mut on_read, &mut |element| picker.visit(element))?;
        picker.sort();
    }
    Ok(picker.extract)
}

struct Picker<'a> {
    vehicles: Vec<Vehicle>,
    bounds: Option<BoundingBox>,
    wanted_nodes: FxHashSet<i64>,
    extract: Extract,
    report: &'a mut ImportReport,
}

impl Picker<'_> {
    fn visit(&mut self, element: Element<'_>) {
        let outcome = match element {
            Element::Node { id, lat_e7, lon_e7, tags } => {
                return self.visit_node(Node { id, lat_e7, lon_e7 }, tags);
            }
            Element::Way { id, nodes, tags } if WayRules::applies_to(tags) => {
                self.visit_road(id, nodes, tags)
            }
            Element::Way { .. } => return,
            Element::Relation { members, tags } => self.visit_relation(members, tags),
        };
        outcome.unwrap_or_else(|reason| self.report.count(reason));
    }

    fn visit_node(&mut self, node: Node, tags: Tags<'_>) {
        let Ok(position) =
            Position::new(f64::from(node.lat_e7) / 1e7, f64::from(node.lon_e7) / 1e7)
        else {
            return;
        };
        if self.bounds.map_or_else(
            || self.wanted_nodes.contains(&node.id),
            |bounds| bounds.contains(position),
        ) {
            self.extract.nodes.push(node);
            self.extract
                .node_rules
                .extend(NodeRules::new(tags, &self.vehicles).map(|rules| (node.id, rules)));
        }
    }

    fn visit_road(&mut self, id: i64, nodes: &[i64], tags: Tags<'_>) -> Result<(), Dropped> {
        if self.bounds.is_some()
            && nodes.iter().all(|&node| self.extract.node_index(node).is_none())
        {
            return Err(Dropped::OutsideBounds);
        }
        self.extract
            .roads
            .push(Road { rules: WayRules::new(id, tags, &self.vehicles)?, nodes: nodes.into() });
        if self.bounds.is_none() {
            self.wanted_nodes.extend(nodes);
        }
        Ok(())
    }

    fn visit_relation(&mut self, members: &[Member<'_>], tags: Tags<'_>) -> Result<(), Dropped> {
        let Some(restriction) = Restriction::new(members, tags, &self.vehicles)? else {
            return Ok(());
        };
        let is_outside = |node| self.bounds.is_some() && self.extract.node_index(node).is_none();
        if matches!(restriction.via, Via::Node(node) if is_outside(node)) {
            return Err(Dropped::RestrictionOffRoads);
        }
        self.extract.restrictions.push(restriction);
        Ok(())
    }

    /// Also drops repeats, which merged extracts and Overpass answers hold.
    fn sort(&mut self) {
        let Extract { roads, nodes, .. } = &mut self.extract;
        nodes.sort_by_key(|node| node.id);
        nodes.dedup_by_key(|node| node.id);
        // Of a way that two extracts clipped differently, the longer copy stays.
        roads.sort_by_key(|road| (road.rules.way.osm_id, std::cmp::Reverse(road.nodes.len())));
        let with_repeats = roads.len();
        roads.dedup_by_key(|road| road.rules.way.osm_id);
        (roads.len()..with_repeats).for_each(|_| self.report.count(Dropped::Repeated));
    }
}
