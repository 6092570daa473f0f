//! Orders the turn graph by nested dissection. Roads that cut the map also separate the turn
//! graph, so the cuts are sought in the map itself, which is much the smaller.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cut::{Link, PARALLEL_JUNCTIONS, Piece};
use crate::edge::{Edge, EdgeId};
use crate::network::{Network, TurnGraph};

/// One cut, which ranks above the two parts that it leaves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Cell {
    pub ranks: Range<u32>,
    /// Its descendants hold the ranks from here up to its own.
    pub first_rank_below: u32,
    pub children: Option<[u32; 2]>,
}

/// All edges at one junction lie on one path to the root, so one label can start from them all.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dissection {
    /// Children before parents.
    pub(super) cells: Vec<Cell>,
    pub(super) state_of_rank: Vec<u32>,
}

struct Tree {
    /// Each directed from the first part to the second.
    cut: Vec<EdgeId>,
    parts: Option<Box<[Tree; 2]>>,
}

impl Dissection {
    pub(crate) fn new(network: &Network, graph: &TurnGraph) -> Self {
        let states_on =
            |edge: EdgeId| graph.states_of(edge).filter(move |_| network.open_to(edge) != 0);
        let origin = network.points[0].position();
        let places = (0..network.leaving.len() as u32).map(|junction| {
            let (east_m, north_m) = origin
                .east_north_m(Edge { network, id: network.leaving[junction][0] }.position_at(0.0));
            [east_m as f32, north_m as f32]
        });
        let links = (0..).zip(&network.segments).map(|(index, segment)| {
            let edge = EdgeId::forward(index);
            let capacity = states_on(edge).chain(states_on(edge.reversed())).count() as i32;
            Link { ends: segment.junctions, capacity, segment: index }
        });
        let tree = dissect(Piece { places: places.collect(), links: links.collect() });
        let mut dissection = Self::default();
        dissection.add(&tree, &states_on);
        dissection
    }

    fn add<States: Iterator<Item = u32>>(
        &mut self,
        tree: &Tree,
        states_on: &impl Fn(EdgeId) -> States,
    ) -> u32 {
        let first_rank_below = self.state_of_rank.len() as u32;
        let children = tree
            .parts
            .as_deref()
            .map(|parts| parts.each_ref().map(|part| self.add(part, states_on)));
        let first_rank = self.state_of_rank.len() as u32;
        // With the two directions of crossing kept apart, many arcs are drivable one way only.
        let edges = tree.cut.iter().copied().chain(tree.cut.iter().map(|edge| edge.reversed()));
        self.state_of_rank.extend(edges.flat_map(states_on));
        self.cells.push(Cell {
            ranks: first_rank..self.state_of_rank.len() as u32,
            first_rank_below,
            children,
        });
        self.cells.len() as u32 - 1
    }
}

fn dissect(piece: Piece) -> Tree {
    if piece.links.len() <= 1 || piece.places.len() == 1 {
        return Tree {
            cut: piece.links.iter().map(|link| EdgeId::forward(link.segment)).collect(),
            parts: None,
        };
    }
    let sides = piece.bisect();
    let mut parts = [Piece::default(), Piece::default()];
    let mut index_in_part = Vec::with_capacity(sides.len());
    for (&place, &side) in piece.places.iter().zip(&sides) {
        let places = &mut parts[usize::from(side)].places;
        index_in_part.push(places.len() as u32);
        places.push(place);
    }
    let mut cut = Vec::new();
    for link in piece.links {
        let edge = EdgeId::forward(link.segment);
        match link.ends.map(|end| sides[end as usize]) {
            [false, true] => cut.push(edge),
            [true, false] => cut.push(edge.reversed()),
            [side, _] => parts[usize::from(side)]
                .links
                .push(Link { ends: link.ends.map(|end| index_in_part[end as usize]), ..link }),
        }
    }
    let [first, second] = parts;
    let parts = if sides.len() < PARALLEL_JUNCTIONS {
        (dissect(first), dissect(second))
    } else {
        rayon::join(|| dissect(first), || dissect(second))
    };
    Tree { cut, parts: Some(Box::new(parts.into())) }
}
