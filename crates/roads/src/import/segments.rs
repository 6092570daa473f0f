//! Cuts ways into segments at their junctions.

use super::extract::{Extract, Road};
use super::{Dropped, ImportReport, MapFault};
use crate::edge::EdgeId;
use crate::lists::Lists;
use crate::network::{ClassRoads, Network, Point, Segment};
use crate::rules::{Access, ImportOptions, NodeRules, Pace, Via};

/// Turns grow with the square of this.
const MOST_ROADS_AT_A_JUNCTION: usize = 100;

pub(super) struct Junction {
    pub osm_id: i64,
    pub rules: NodeRules,
}

pub(super) fn join(
    extract: &Extract,
    options: &ImportOptions,
    report: &mut ImportReport,
) -> Result<(Network, Vec<Junction>), MapFault> {
    let runs: Vec<Vec<Vec<usize>>> =
        extract.roads.iter().map(|road| unbroken_runs(road, extract, options, report)).collect();
    let classes = options.vehicles.keys().map(|class| ClassRoads {
        class: class.clone(),
        travel_s: Vec::new(),
        is_last_resort: Vec::new(),
    });
    let mut builder = Builder {
        extract,
        is_junction: find_junctions(extract, runs.iter().flatten()),
        junction_of_node: vec![None; extract.nodes.len()],
        junctions: Vec::new(),
        network: Network { classes: classes.collect(), ..Network::default() },
    };
    for (road, runs) in extract.roads.iter().zip(&runs).filter(|(_, runs)| !runs.is_empty()) {
        builder.add_road(road, runs);
    }

    let Builder { mut network, junctions, .. } = builder;
    if network.segments.is_empty() {
        return Err(match options.bounds {
            Some(bounds) if report.dropped.contains_key(&Dropped::OutsideBounds) => {
                MapFault::NothingInBounds(bounds.into())
            }
            _ if extract.roads.is_empty() => MapFault::NoRoads,
            _ => MapFault::NoNodes,
        });
    }
    network.leaving = Lists::grouped(
        junctions.len(),
        network.edge_ids().map(|edge: EdgeId| (network.start_junction(edge), edge)),
    );
    if let Some((_, junction)) = (0..)
        .zip(&junctions)
        .find(|&(index, _)| network.leaving[index].len() > MOST_ROADS_AT_A_JUNCTION)
    {
        return Err(MapFault::CrowdedJunction(junction.osm_id));
    }
    report.ways = network.ways.len();
    report.junctions = junctions.len();
    report.road_km =
        network.segments.iter().map(|segment| f64::from(segment.length_m)).sum::<f64>() / 1000.0;
    Ok((network, junctions))
}

/// The stretches whose nodes are all there, as indexes of nodes. A gap is never bridged.
fn unbroken_runs(
    road: &Road,
    extract: &Extract,
    options: &ImportOptions,
    report: &mut ImportReport,
) -> Vec<Vec<usize>> {
    let mut nodes: Vec<_> = road.nodes.iter().map(|&id| extract.node_index(id)).collect();
    nodes.dedup();
    if nodes.len() < 2 || nodes.contains(&None) {
        report.count(if options.bounds.is_some() {
            Dropped::CutAtBounds
        } else {
            Dropped::MissingNodes
        });
    }
    nodes
        .split(Option::is_none)
        .filter(|run| run.len() >= 2)
        .map(|run| run.iter().flatten().copied().collect())
        .collect()
}

fn find_junctions<'a>(extract: &Extract, runs: impl Iterator<Item = &'a Vec<usize>>) -> Vec<bool> {
    let mut is_used = vec![false; extract.nodes.len()];
    let mut is_junction = is_used.clone();
    for run in runs {
        for (place, &node) in run.iter().enumerate() {
            is_junction[node] |= is_used[node] || place == 0 || place == run.len() - 1;
            is_used[node] = true;
        }
    }
    let barriers =
        extract.node_rules.iter().filter(|(_, rules)| rules.divides_road()).map(|(&id, _)| id);
    let vias = extract.restrictions.iter().filter_map(|restriction| match restriction.via {
        Via::Node(id) => Some(id),
        Via::Ways(_) => None,
    });
    barriers
        .chain(vias)
        .filter_map(|id| extract.node_index(id))
        .for_each(|node| is_junction[node] = true);
    is_junction
}

struct Builder<'a> {
    extract: &'a Extract,
    is_junction: Vec<bool>,
    junction_of_node: Vec<Option<u32>>,
    junctions: Vec<Junction>,
    network: Network,
}

impl Builder<'_> {
    fn add_road(&mut self, road: &Road, runs: &[Vec<usize>]) {
        let first_segment = self.network.segments.len();
        let mut delays_s = Vec::new();
        for run in runs {
            let mut start = 0;
            for end in 1..run.len() {
                if self.is_junction[run[end]] {
                    delays_s.push(self.add_segment(&run[start..=end]));
                    start = end;
                }
            }
        }
        self.network.ways.push(road.rules.way.clone());

        let segments = &self.network.segments[first_segment..];
        let way_length_m = segments.iter().map(|segment| segment.length_m).sum::<f32>().max(0.01);
        for (class, paces) in self.network.classes.iter_mut().zip(&road.rules.paces) {
            for (segment, delay_s) in segments.iter().zip(&delays_s) {
                for (&Pace { access, speed_kmh }, delay_s) in paces.iter().zip(delay_s) {
                    class.is_last_resort.push(access == Access::LastResort);
                    class.travel_s.push(match (access, road.rules.crossing_s) {
                        (Access::Closed, _) => f32::INFINITY,
                        (_, Some(crossing_s)) => crossing_s * (segment.length_m / way_length_m),
                        (_, None) => segment.length_m * 3.6 / speed_kmh + delay_s,
                    });
                }
            }
        }
    }

    /// Returns the time lost at signals between its ends, forward and backward.
    fn add_segment(&mut self, nodes: &[usize]) -> [f32; 2] {
        let first_point = self.network.points.len() as u32;
        let (mut along_m, mut previous, mut delay_s) = (0.0, None, [0.0; 2]);
        for &index in nodes {
            let node = self.extract.nodes[index];
            let mut point = Point { lat_e7: node.lat_e7, lon_e7: node.lon_e7, along_m: 0.0 };
            along_m += previous
                .replace(point.position())
                .map_or(0.0, |previous| point.position().distance_m(previous));
            point.along_m = along_m as f32;
            self.network.points.push(point);
            self.network.osm_node_ids.push(node.id);
            if let Some(rules) =
                self.extract.node_rules.get(&node.id).filter(|_| !self.is_junction[index])
            {
                delay_s = [0, 1].map(|side| delay_s[side] + rules.delay_s[side]);
            }
        }
        let junctions = [nodes[0], nodes[nodes.len() - 1]].map(|node| self.junction(node));
        self.network.segments.push(Segment {
            way: self.network.ways.len() as u32,
            points: first_point..self.network.points.len() as u32,
            junctions,
            length_m: along_m as f32,
        });
        delay_s
    }

    fn junction(&mut self, node: usize) -> u32 {
        *self.junction_of_node[node].get_or_insert_with(|| {
            let osm_id = self.extract.nodes[node].id;
            self.junctions.push(Junction {
                osm_id,
                rules: self.extract.node_rules.get(&osm_id).copied().unwrap_or_default(),
            });
            self.junctions.len() as u32 - 1
        })
    }
}
