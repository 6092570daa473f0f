//! Holds the hierarchy to Dijkstra's algorithm on the turn graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use fastrand::Rng;
use pothik_geo::Heading;
use pothik_units::{VehicleClass, test_data};

use crate::hierarchy::Side;
use crate::road_point::Facing;
use crate::test_maps::AsciiMap;
use crate::weight::{self, UNREACHABLE, Weight};
use crate::{EdgeTimes, ImportOptions, RoadMap, RoadPoint, Roads, Route, Router};

/// The least weight from a point to the start of every state.
fn dijkstra(router: &Router, from: &RoadPoint) -> Vec<Weight> {
    let (graph, travel) = (router.map().graph(), &router.metric().travel);
    let mut queue = BinaryHeap::new();
    for start in router.ends(Side::Up, from).approaches {
        let at_end = start.penalty + travel[start.edge.index()] - router.before(start).0;
        queue.extend(
            router.turns_after(start.edge.0).map(|(next, turn)| Reverse((at_end + turn, next))),
        );
    }
    let mut least = vec![UNREACHABLE; graph.turns.len()];
    while let Some(Reverse((so_far, state))) = queue.pop() {
        if so_far < least[state as usize] {
            least[state as usize] = so_far;
            let at_end = so_far + travel[graph.edge_of(state).index()];
            queue.extend(
                router.turns_after(state).map(|(next, turn)| Reverse((at_end + turn, next))),
            );
        }
    }
    least
}

fn duration(
    router: &Router,
    least: &[Weight],
    from: &RoadPoint,
    to: &RoadPoint,
) -> Option<Duration> {
    if from.position == to.position && [from.facing, to.facing].contains(&Facing::Junction) {
        return Some(Duration::ZERO);
    }
    let mut best = UNREACHABLE;
    for end in router.ends(Side::Down, to).approaches {
        let last_part = router.before(end).0;
        for state in router.map().graph().states_of(end.edge) {
            best = best.min(least[state as usize] + last_part);
        }
        for start in router.ends(Side::Up, from).approaches {
            if start.edge == end.edge && start.fraction <= end.fraction {
                best = best.min(start.penalty + last_part - router.before(start).0);
            }
        }
    }
    (best < UNREACHABLE).then(|| weight::duration(best))
}

/// Cars with and without a heading, at junctions and between them, some on one road.
fn random_points(router: &Router, count: usize, random: &mut Rng) -> Vec<RoadPoint> {
    let edges: Vec<_> = router.map().edges().collect();
    let mut edge = edges[0];
    let point = |_| {
        if random.u8(..5) > 0 {
            edge = edges[random.usize(..edges.len())];
        }
        let fraction = if random.u8(..4) == 0 { 0.0 } else { random.f32() };
        let heading = random.bool().then(|| Heading::wrapping(random.f32() * 360.0));
        router.snap_car(edge.position_at(fraction), heading, 100.0)
    };
    (0..count).filter_map(point).collect()
}

fn random_times(router: &Router, random: &mut Rng) -> EdgeTimes {
    let mut times = router.base_times();
    times.travel_s.iter_mut().for_each(|travel_s| *travel_s *= 0.3 + 8.0 * random.f32().powi(3));
    times.turn_scale = random.f32() * 3.0;
    times.closed =
        router.map().edges().map(|edge| edge.id()).filter(|_| random.u8(..50) == 0).collect();
    times
}

fn assert_can_be_driven(router: &Router, route: &Route) {
    let Some(first) = route.spans.first() else { return };
    let mut state = first.edge.0;
    for span in &route.spans[1..] {
        let is_next = |&(next, _): &(u32, Weight)| router.map().graph().edge_of(next) == span.edge;
        (state, _) = router.turns_after(state).find(is_next).expect("a lawful turn");
    }
    let driven: Duration = route.spans.iter().map(|span| span.turn + span.travel).sum();
    assert_eq!(driven, route.duration);
    assert!(route.points.is_sorted_by_key(|point| point.elapsed));
    let steps = route.points.windows(2).map(|pair| pair[0].position.distance_m(pair[1].position));
    let shape_m: f64 = steps.sum();
    assert!((shape_m - route.distance_m).abs() < 1.0, "{shape_m} m against {}", route.distance_m);
}

/// Returns how many pairs had a route.
fn assert_agrees(router: &Router, points: &[RoadPoint]) -> usize {
    let table = router.duration_rows(points, points);
    let mut routed = 0;
    for ((from, durations), legs) in points.iter().zip(table).zip(router.leg_rows(points, points)) {
        let least = dijkstra(router, from);
        for ((to, in_table), leg) in points.iter().zip(durations).zip(legs) {
            let (expected, route) = (duration(router, &least, from, to), router.route(from, to));
            let answers =
                [in_table, leg.map(|leg| leg.duration), route.as_ref().map(|it| it.duration)];
            assert_eq!(answers, [expected; 3], "from {from:?} to {to:?}");
            routed += route.inspect(|route| assert_can_be_driven(router, route)).iter().count();
        }
    }
    routed
}

fn assert_agrees_also_reweighted(router: &Router, points: usize, random: &mut Rng) -> usize {
    let points = random_points(router, points, random);
    let reweighted = router.reweighted(&random_times(router, random));
    assert_agrees(router, &points) + assert_agrees(&reweighted, &points)
}

/// A tangle of ways among a few places, with loops, barriers and restrictions. Also gives the
/// sequences of places that those ban.
fn random_map(random: &mut Rng) -> (AsciiMap, Vec<String>) {
    const TAGS: [&str; 6] =
        ["", "", "oneway=yes", "highway=trunk", "access=private", "motorcar=no"];
    let places: Vec<char> = ('a'..='t').take(random.usize(3..=20)).collect();
    let mut map = AsciiMap::new("a..b.c...d\n.e..f..g\nh.i...j.k\n..l.m..n.o\np..q.r..s.t");
    let mut ways: Vec<[char; 2]> = Vec::new();
    for _ in 0..places.len() * 2 {
        let ends = [(); 2].map(|()| places[random.usize(..places.len())]);
        if ends[0] != ends[1] && !ways.contains(&ends) && !ways.contains(&[ends[1], ends[0]]) {
            map = map.way(&String::from_iter(ends), TAGS[random.usize(..TAGS.len())]);
            ways.push(ends);
        }
    }
    let mut banned = Vec::new();
    for &first in &ways {
        let (mut path, mut names) = (first.to_vec(), vec![String::from_iter(first)]);
        for _ in 0..random.usize(..4) {
            let leads_on =
                |way: &&[char; 2]| path.last() == Some(&way[0]) && !path.contains(&way[1]);
            if let Some(&way) = ways.iter().find(leads_on) {
                path.push(way[1]);
                names.push(String::from_iter(way));
            }
        }
        if let [from, via @ .., to] = &names[..] {
            let via = if via.is_empty() { path[1].to_string() } else { via.join(" ") };
            map = map.restriction(from, &via, to, "restriction=no_left_turn");
            banned.push(String::from_iter(path));
        }
    }
    (map.ways("aa uv").node('c', "barrier=bollard").node('d', "barrier=gate"), banned)
}

#[test]
fn on_tangled_maps() {
    let (mut routed, mut restricted) = (0, 0);
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (drawing, banned) = random_map(random);
        let Ok(map) = RoadMap::import_xml(drawing.xml().as_bytes(), &ImportOptions::default())
        else {
            continue;
        };
        restricted += map.graph().copied_edges.len();
        for router in Roads::new(map).routers() {
            routed += assert_agrees_also_reweighted(&router, 12, random);
            assert_shuns(&router, &banned, random);
        }
    }
    assert!(routed > 50_000 && restricted > 500, "{routed} routes, {restricted} copied edges");
}

fn assert_shuns(router: &Router, banned: &[String], random: &mut Rng) {
    let points = random_points(router, 12, random);
    for route in
        points.iter().flat_map(|from| points.iter().filter_map(|to| router.route(from, to)))
    {
        let ends = route.spans.iter().map(|span| router.map().edge(span.edge).osm_node_ids());
        let nodes = ends.enumerate().flat_map(|(place, ends)| ends.into_iter().skip(place.min(1)));
        let driven: String = nodes.map(|node| char::from(node as u8)).collect();
        assert!(
            !banned.iter().any(|path| driven.contains(path)),
            "{driven} with {banned:?} banned"
        );
    }
}

#[test]
fn on_real_maps() {
    for name in [
        "milan.osm.pbf",
        "porto.osm.pbf",
        "manhattan-south.osm.pbf",
        "dhaka-west.osm.pbf",
        "moscow.osm.gz",
    ] {
        let Some(path) = test_data::file(&format!("maps/{name}")) else { return };
        let options = ImportOptions::for_classes([VehicleClass::CAR]);
        let roads = Roads::new(RoadMap::import(&path, &options, |_| ()).unwrap());
        let routed = assert_agrees_also_reweighted(&roads.routers()[0], 36, &mut Rng::with_seed(7));
        assert!(routed > 1500, "{name}: {routed} routes");
    }
}
