//! The sea. A map file has only coastlines, which run with the water on their right and break off
//! wherever the file was cut.

use crate::chains::{self, Direction, is_closed};
use crate::extract::{Class, Feature, Level, Polygon, nest};
use crate::plane::{Frame, Point, WORLD_UNITS, signed_area};

/// Merged extracts leave gaps in a coast. Up to this length, a straight line stands in.
const LONGEST_GAP_M: f64 = 2_000.0;
/// A coast in more pieces than this is too broken to guess at.
const MOST_PIECES: usize = 1_000;
/// How far the sea is drawn beyond the map.
const HORIZON_M: f64 = 30_000.0;
/// A sea that covers more of the roads than this comes from a wrong coastline, and is left out.
const MOST_FLOODED_SHARE: f64 = 0.03;
const ROADS_CHECKED: usize = 500;

pub(super) fn polygons(features: &[Feature]) -> Vec<Polygon> {
    let lines_of = |is_wanted: fn(Class, Level) -> bool| {
        let wanted = features.iter().filter(move |feature| {
            feature.meaning.class.is_some_and(|class| is_wanted(class, feature.meaning.level))
        });
        wanted.flat_map(|feature| feature.geometry.lines())
    };
    let coast = lines_of(|class, _| class == Class::Coastline).cloned().collect();
    let coast = chains::join(coast, Direction::Matters);
    let roads: Vec<_> =
        lines_of(|class, level| class >= Class::Minor && level == Level::Ground).collect();
    if coast.is_empty() || coast.iter().filter(|line| !is_closed(line)).count() > MOST_PIECES {
        return Vec::new();
    }
    let map = Frame::around(coast.iter().chain(roads.iter().copied()).flatten());
    let sea = nest(rings(mend(coast, map), map).into_iter());

    let checked = || roads.iter().step_by(roads.len().div_ceil(ROADS_CHECKED).max(1));
    let flooded = checked().filter(|road| sea.iter().any(|polygon| road[0].is_inside(polygon)));
    if flooded.count() as f64 > MOST_FLOODED_SHARE * checked().count() as f64 {
        Vec::new()
    } else {
        sea
    }
}

/// From the point to each side of the frame: north, east, south and west.
fn units_to_sides(point: Point, frame: Frame) -> [f64; 4] {
    let (x, y) = (f64::from(point.x), f64::from(point.y));
    [y - frame.north, frame.east - x, frame.south - y, x - frame.west]
}

/// Bridges gaps, shortest first, between ends that are nearer to each other than to the map's edge.
fn mend(mut coast: Vec<Vec<Point>>, map: Frame) -> Vec<Vec<Point>> {
    let open: Vec<_> = coast.iter().filter(|line| !is_closed(line)).collect();
    let inland = |point| units_to_sides(point, map).into_iter().fold(f64::MAX, f64::min);
    let mut gaps = Vec::new();
    for end in open.iter().map(|line| line[line.len() - 1]) {
        let starts = open.iter().map(|line| line[0]).filter(|&start| {
            end.distance_m(start) <= LONGEST_GAP_M
                && end.units_to(start) < inland(end) + inland(start)
        });
        gaps.extend(starts.map(|start| (end, start)));
    }
    gaps.sort_by(|one, other| one.0.units_to(one.1).total_cmp(&other.0.units_to(other.1)));
    let mut bridged = rustc_hash::FxHashSet::default();
    for (end, start) in gaps {
        if !bridged.contains(&end) && !bridged.contains(&start) {
            bridged.extend([end, start]);
            coast.push(vec![end, start]);
        }
    }
    chains::join(coast, Direction::Matters)
}

/// The frame at which the sea stops. A place on it is counted clockwise, in sides from the north-west corner.
struct Horizon {
    map: Frame,
    corners: [Point; 4],
}

impl Horizon {
    fn around(map: Frame) -> Self {
        let Frame { west, north, east, south } = map.grown(HORIZON_M * map.centre().units_per_m());
        let corner = |(x, y): (f64, f64)| {
            Point::rounded(x.clamp(0.0, WORLD_UNITS), y.clamp(0.0, WORLD_UNITS))
        };
        Self {
            map,
            corners: [(west, north), (east, north), (east, south), (west, south)].map(corner),
        }
    }

    /// A loose end goes straight out through the nearest side of the map.
    fn reached_from(&self, end: Point) -> (f64, Point) {
        let gaps = units_to_sides(end, self.map);
        let side = (0..4).min_by(|&one, &other| gaps[one].total_cmp(&gaps[other])).unwrap_or(0);
        let (from, to) = (self.corners[side], self.corners[(side + 1) % 4]);
        let reached =
            if side % 2 == 0 { Point { y: from.y, ..end } } else { Point { x: from.x, ..end } };
        (side as f64 + from.units_to(reached) / from.units_to(to), reached)
    }

    fn corners_passed(&self, from: f64, sides: f64) -> impl Iterator<Item = Point> {
        (from as usize + 1..=(from + sides) as usize).map(|corner| self.corners[corner % 4])
    }
}

/// With the water on its right, a coast that leaves the map goes on clockwise along the horizon
/// until another comes in.
fn rings(coast: Vec<Vec<Point>>, map: Frame) -> Vec<Vec<Point>> {
    let horizon = Horizon::around(map);
    let (mut rings, mut open): (Vec<_>, Vec<_>) =
        coast.into_iter().partition(|line| is_closed(line));
    let areas = rings.iter().map(|ring| signed_area(ring));
    let is_island =
        areas.max_by(|one, other| one.abs().total_cmp(&other.abs())).is_some_and(|area| area < 0.0);
    if open.is_empty() && is_island {
        rings.push(horizon.corners.to_vec());
    }
    while let Some(mut ring) = open.pop() {
        let (home, entrance) = horizon.reached_from(ring[0]);
        loop {
            let (left_at, exit) = horizon.reached_from(ring[ring.len() - 1]);
            let sides_to = |place: f64| (place - left_at).rem_euclid(4.0);
            let entrances = open.iter().map(|line| horizon.reached_from(line[0])).enumerate();
            let next = entrances
                .map(|(index, (place, point))| (sides_to(place), index, point))
                .min_by(|one, other| one.0.total_cmp(&other.0))
                .filter(|(sides, ..)| *sides < sides_to(home));
            ring.push(exit);
            ring.extend(
                horizon.corners_passed(left_at, next.map_or(sides_to(home), |next| next.0)),
            );
            let Some((_, index, point)) = next else { break };
            ring.push(point);
            ring.extend(open.swap_remove(index));
        }
        ring.push(entrance);
        rings.push(ring);
    }
    rings
}
