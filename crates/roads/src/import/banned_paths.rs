//! Turns every kind of restriction into one thing: sequences of edges that may not be driven.

use rustc_hash::FxHashMap;

use super::segments::Junction;
use super::{Dropped, ImportReport};
use crate::edge::EdgeId;
use crate::network::{ClassSet, Network};
use crate::rules::{Restriction, Via};

pub(super) type BannedPaths = FxHashMap<Vec<EdgeId>, ClassSet>;

/// Each edge of a path costs a copy of that edge in the turn graph.
const LONGEST_PATH: usize = 64;

pub(super) fn resolve(
    restrictions: &[Restriction],
    network: &Network,
    junctions: &[Junction],
    report: &mut ImportReport,
) -> BannedPaths {
    let mut banned = BannedPaths::default();
    for restriction in restrictions {
        match paths(restriction, network, junctions) {
            Ok(paths) => {
                report.turn_restrictions += 1;
                for path in &paths {
                    if restriction.banned != 0 {
                        *banned.entry(path.clone()).or_default() |= restriction.banned;
                    }
                    if restriction.commanded != 0 {
                        for stray in strays(path, &paths, network) {
                            *banned.entry(stray).or_default() |= restriction.commanded;
                        }
                    }
                }
            }
            Err(reason) => report.count(reason),
        }
    }
    banned
}

/// Every way of starting along `path` and then leaving all of `commanded`.
fn strays(path: &[EdgeId], commanded: &[Vec<EdgeId>], network: &Network) -> Vec<Vec<EdgeId>> {
    (1..path.len())
        .flat_map(|driven| {
            let exits = &network.leaving[network.end_junction(path[driven - 1])];
            exits.iter().map(move |&exit| [&path[..driven], &[exit]].concat())
        })
        .filter(|stray| !commanded.iter().any(|path| path.starts_with(stray)))
        .collect()
}

/// The drivable edge sequences that a restriction speaks of.
fn paths(
    restriction: &Restriction,
    network: &Network,
    junctions: &[Junction],
) -> Result<Vec<Vec<EdgeId>>, Dropped> {
    let edges_of_all = |ways: &[i64]| {
        let edges: Vec<_> = ways.iter().flat_map(|&way| edges_of(way, network)).collect();
        if edges.is_empty() { Err(Dropped::RestrictionOffRoads) } else { Ok(edges) }
    };
    let (from_edges, to_edges) =
        (edges_of_all(&restriction.from_ways)?, edges_of_all(&restriction.to_ways)?);
    let mut paths: Vec<Vec<EdgeId>> = from_edges.into_iter().map(|edge| vec![edge]).collect();
    match &restriction.via {
        Via::Node(id) => {
            paths.retain(|path| junctions[network.end_junction(path[0]) as usize].osm_id == *id)
        }
        Via::Ways(ways) => {
            let ways =
                ways.iter().map(|&way| edges_of_all(&[way])).collect::<Result<Vec<_>, _>>()?;
            paths = paths.into_iter().flat_map(|path| along_ways(path, &ways, network)).collect();
        }
    }
    let mut paths: Vec<_> =
        paths.iter().flat_map(|path| continued(path, &to_edges, network)).collect();
    // Where a way runs on through the via node, `from` = `to` names both going on and turning back.
    if matches!(restriction.via, Via::Node(_))
        && restriction.from_ways == restriction.to_ways
        && paths.len() > 1
    {
        paths.retain(|path| (path[1] == path[0].reversed()) == restriction.is_u_turn);
    }
    // A `from` way that runs on through the via node leaves open which side is meant.
    let is_ambiguous = restriction.from_ways.len() == 1
        && !restriction.is_u_turn
        && paths.iter().any(|path| path[0] != paths[0][0]);
    if paths.is_empty() || is_ambiguous { Err(Dropped::BrokenRestriction) } else { Ok(paths) }
}

/// Follows each of `ways` to its end, in whatever order they join up.
fn along_ways(
    mut path: Vec<EdgeId>,
    ways: &[Vec<EdgeId>],
    network: &Network,
) -> Option<Vec<EdgeId>> {
    let mut left: Vec<_> = ways.iter().collect();
    while !left.is_empty() {
        let junction = network.end_junction(*path.last()?);
        let (place, run) = left.iter().enumerate().find_map(|(place, edges)| {
            let forward: Vec<_> =
                edges.iter().copied().filter(|edge| !edge.is_backward()).collect();
            let backward: Vec<_> =
                edges.iter().rev().copied().filter(|edge| edge.is_backward()).collect();
            let starts_here = |run: &Vec<EdgeId>| {
                run.first().is_some_and(|&edge| network.start_junction(edge) == junction)
            };
            Some((place, [forward, backward].into_iter().find(starts_here)?))
        })?;
        left.remove(place);
        path.extend(run);
    }
    let is_unbroken = path
        .windows(2)
        .all(|pair| network.end_junction(pair[0]) == network.start_junction(pair[1]));
    (is_unbroken && path.len() < LONGEST_PATH).then_some(path)
}

fn continued<'a>(
    path: &'a [EdgeId],
    edges: &'a [EdgeId],
    network: &'a Network,
) -> impl Iterator<Item = Vec<EdgeId>> + 'a {
    let junction = network.end_junction(path[path.len() - 1]);
    edges
        .iter()
        .filter(move |&&edge| network.start_junction(edge) == junction)
        .map(move |&edge| [path, &[edge]].concat())
}

/// The drivable edges of a way. Ways are sorted by id, and segments by way.
fn edges_of(osm_way_id: i64, network: &Network) -> impl Iterator<Item = EdgeId> {
    let way_id = |segment: &crate::network::Segment| network.ways[segment.way as usize].osm_id;
    let first = network.segments.partition_point(|segment| way_id(segment) < osm_way_id) as u32;
    let end = network.segments.partition_point(|segment| way_id(segment) <= osm_way_id) as u32;
    (first * 2..end * 2).map(EdgeId).filter(|&edge| network.open_to(edge) != 0)
}
