//! Picks out of a map file whatever is drawn or searched for.

mod category;
mod class;
mod meaning;
mod polygons;

use pothik_geo::{BoundingBox, Position};
use pothik_roads::MapFault;
use pothik_roads::osm::{Element, Kind, Member, Pass, Source, Tags};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(crate) use self::category::{Category, Group};
pub(crate) use self::class::{Class, Level};
pub(crate) use self::meaning::{Identity, Meaning};
pub(crate) use self::polygons::{Polygon, nest};
use crate::chains::{self, Direction};
use crate::plane::{self, Point};

pub(crate) struct Feature {
    pub meaning: Meaning,
    pub geometry: Geometry,
}

pub(crate) enum Geometry {
    Point(Point),
    /// Several where the file lacks some of a way's nodes. Never none.
    Lines(Vec<Vec<Point>>),
    /// Largest first. Never none.
    Polygons(Vec<Polygon>),
}

impl Geometry {
    /// Where its label or pin goes.
    pub(crate) fn anchor(&self) -> Point {
        match self {
            Self::Point(point) => *point,
            Self::Lines(lines) => lines[0][lines[0].len() / 2],
            Self::Polygons(polygons) => plane::inner_point(&polygons[0]),
        }
    }

    pub(crate) fn lines(&self) -> &[Vec<Point>] {
        if let Self::Lines(lines) = self { lines } else { &[] }
    }

    pub(crate) fn polygons(&self) -> &[Polygon] {
        if let Self::Polygons(polygons) = self { polygons } else { &[] }
    }
}

/// In an order that depends only on the file.
pub(crate) fn read(
    source: Source<'_>,
    bounds: Option<BoundingBox>,
) -> Result<Vec<Feature>, MapFault> {
    let mut picker = Picker { bounds, ..Picker::default() };
    let read = |pass, visit: &mut dyn FnMut(Element<'_>)| source.read(pass, &mut |_| (), visit);
    if bounds.is_some() {
        read(Pass::Nodes, &mut |element| picker.note_if_inside(element))?;
    }
    read(Pass::WaysAndRelations, &mut |element| picker.pick(element))?;
    picker.want_members();
    if !picker.members.is_empty() {
        read(Pass::WaysAndRelations, &mut |element| picker.fill_member(element))?;
    }
    picker.want_nodes();
    read(Pass::Nodes, &mut |element| picker.place_node(element))?;
    Ok(picker.into_features())
}

#[derive(Default)]
struct Picker {
    bounds: Option<BoundingBox>,
    nodes_inside: FxHashSet<i64>,
    ways_inside: FxHashSet<i64>,
    nodes: Vec<(i64, Meaning, Point)>,
    ways: Vec<(i64, Meaning, Vec<i64>)>,
    multipolygons: Vec<(Meaning, Vec<i64>)>,
    /// The nodes of each way that a multipolygon needs.
    members: FxHashMap<i64, Vec<i64>>,
    /// The streets that relations give to houses.
    streets: FxHashMap<(bool, i64), SmolStr>,
    points: FxHashMap<i64, Option<Point>>,
}

impl Picker {
    fn is_inside(&self, position: Position) -> bool {
        self.bounds.is_none_or(|bounds| bounds.contains(position))
    }

    fn note_if_inside(&mut self, element: Element<'_>) {
        if let Element::Node { id, lat_e7, lon_e7, .. } = element
            && self.is_inside(Position::from_e7(lat_e7, lon_e7))
        {
            self.nodes_inside.insert(id);
        }
    }

    fn pick(&mut self, element: Element<'_>) {
        match element {
            Element::Way { id, nodes, tags } => {
                if self.bounds.is_none() || nodes.iter().any(|id| self.nodes_inside.contains(id)) {
                    self.ways_inside.insert(id);
                    let meaning = Meaning::of_way(tags, chains::is_closed(nodes));
                    self.ways.extend(meaning.map(|meaning| (id, meaning, nodes.to_vec())));
                }
            }
            Element::Relation { members, tags } => self.pick_relation(members, tags),
            Element::Node { .. } => {}
        }
    }

    fn pick_relation(&mut self, members: &[Member<'_>], tags: Tags<'_>) {
        if tags.is("type", "multipolygon") {
            let ways = members.iter().filter(|member| member.kind == Kind::Way);
            let mut ways: Vec<_> = ways.map(|member| member.id).collect();
            ways.sort_unstable();
            ways.dedup();
            self.multipolygons.extend(Meaning::of_area(tags).map(|meaning| (meaning, ways)));
        } else if let Some(street) =
            tags.get("name").filter(|_| tags.is("type", "associatedStreet"))
        {
            for house in members.iter().filter(|member| member.role == "house") {
                self.streets.insert((house.kind == Kind::Way, house.id), street.into());
            }
        }
    }

    fn want_members(&mut self) {
        let ways_inside = std::mem::take(&mut self.ways_inside);
        self.multipolygons.retain(|(_, ways)| ways.iter().any(|id| ways_inside.contains(id)));
        let ways = self.multipolygons.iter().flat_map(|(_, ways)| ways);
        self.members = ways.map(|&id| (id, Vec::new())).collect();
    }

    fn fill_member(&mut self, element: Element<'_>) {
        if let Element::Way { id, nodes, .. } = element
            && let Some(member) = self.members.get_mut(&id).filter(|it| it.len() < nodes.len())
        {
            *member = nodes.to_vec();
        }
    }

    fn want_nodes(&mut self) {
        self.nodes_inside = FxHashSet::default();
        // Of a way that two merged extracts clipped differently, the longer copy stays.
        self.ways.sort_by_key(|(id, _, nodes)| (*id, std::cmp::Reverse(nodes.len())));
        self.ways.dedup_by_key(|(id, ..)| *id);
        let lines = self.ways.iter().map(|(.., nodes)| nodes).chain(self.members.values());
        self.points = lines.flatten().map(|&id| (id, None)).collect();
    }

    fn place_node(&mut self, element: Element<'_>) {
        let Element::Node { id, lat_e7, lon_e7, tags } = element else { return };
        let position = Position::from_e7(lat_e7, lon_e7);
        if let Some(point) = self.points.get_mut(&id) {
            *point = Some(Point::of(position));
        }
        if !tags.0.is_empty() && self.is_inside(position) {
            self.nodes.extend(Meaning::of_node(tags).map(|it| (id, it, Point::of(position))));
        }
    }

    fn into_features(self) -> Vec<Feature> {
        let Self { mut nodes, ways, multipolygons, members, streets, points, .. } = self;
        nodes.sort_by_key(|(id, ..)| *id);
        nodes.dedup_by_key(|(id, ..)| *id);
        let area = |rings: &[Vec<i64>]| {
            let present = |ring: &Vec<i64>| ring.iter().filter_map(|id| points[id]).collect();
            let polygons = nest(rings.iter().filter(|ring| chains::is_closed(ring)).map(present));
            (!polygons.is_empty()).then_some(Geometry::Polygons(polygons))
        };
        // A gap is never bridged: the way could have gone anywhere.
        let lines = |ids: &[i64]| {
            let runs = ids.split(|id| points[id].is_none()).filter(|run| run.len() > 1);
            let lines: Vec<_> =
                runs.map(|run| run.iter().filter_map(|id| points[id]).collect()).collect();
            (!lines.is_empty()).then_some(Geometry::Lines(lines))
        };
        let nodes = nodes.into_iter().map(|(id, meaning, point)| Feature {
            meaning: meaning.on_street(streets.get(&(false, id))),
            geometry: Geometry::Point(point),
        });
        let ways = ways.into_iter().filter_map(|(id, meaning, ids)| {
            let geometry = if meaning.is_area { area(&[ids]) } else { lines(&ids) }?;
            Some(Feature { meaning: meaning.on_street(streets.get(&(true, id))), geometry })
        });
        let multipolygons = multipolygons.into_iter().filter_map(|(meaning, ways)| {
            let pieces = ways.iter().map(|id| members[id].clone()).collect();
            let rings = chains::join(pieces, Direction::Either);
            // Without its outline, a lake's islands would be drawn as lakes.
            let extent = |ring: &&Vec<i64>| {
                let present = ring.iter().filter_map(|id| points[id].as_ref());
                plane::Frame::around(present).longer_side() as i64
            };
            rings.iter().max_by_key(extent).filter(|widest| chains::is_closed(widest))?;
            Some(Feature { meaning, geometry: area(&rings)? })
        });
        nodes.chain(ways).chain(multipolygons).collect()
    }
}
