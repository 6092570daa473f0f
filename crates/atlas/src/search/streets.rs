//! Gathers ways into streets, and finds where streets meet.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use crate::extract::{Class, Feature};
use crate::plane::{Frame, FrameIndex, Point};

/// Ways of one name that are farther apart than this are different streets.
const SAME_STREET_M: f64 = 150.0;

pub(super) struct Street {
    pub names: Vec<SmolStr>,
    pub class: Class,
    pub lines: Vec<Vec<Point>>,
}

pub(super) struct Streets {
    pub all: Vec<Street>,
    /// A street, and one of its lines, for each frame of the index.
    lines: Vec<(usize, usize)>,
    index: FrameIndex,
}

impl Streets {
    pub(super) fn new(features: &[Feature]) -> Self {
        let mut namesakes = BTreeMap::<_, Vec<_>>::new();
        for Feature { meaning, geometry } in features {
            if let Some(class) = meaning.class.filter(|class| class.is_road())
                && let Some(identity) = meaning.identity.as_ref().filter(|it| !it.names.is_empty())
            {
                let ways = geometry.lines().iter().map(|line| (&identity.names[..], class, line));
                namesakes.entry(&identity.names[0]).or_default().extend(ways);
            }
        }
        let all: Vec<_> = namesakes.values().flat_map(|ways| gather(ways)).collect();
        let lines_of = |(number, street): (usize, &Street)| {
            (0..street.lines.len()).map(move |line| (number, line))
        };
        let lines: Vec<_> = all.iter().enumerate().flat_map(lines_of).collect();
        let index = FrameIndex::new(
            lines.iter().map(|&(street, line)| Frame::around(&all[street].lines[line])),
        );
        Self { all, lines, index }
    }

    pub(super) fn nearest(
        &self,
        point: Point,
        reach_m: f64,
        is_wanted: impl Fn(&Street) -> bool,
    ) -> Option<usize> {
        let near = self
            .index
            .touching(Frame::within_m(point, reach_m))
            .into_iter()
            .map(|at| self.lines[at]);
        let distances = near.filter(|&(street, _)| is_wanted(&self.all[street])).filter_map(
            |(street, line)| {
                Some((point.distance_m(point.nearest_on(&self.all[street].lines[line])?), street))
            },
        );
        let nearest = distances.min_by(|one, other| one.0.total_cmp(&other.0));
        nearest.filter(|(distance_m, _)| *distance_m <= reach_m).map(|(_, street)| street)
    }

    /// Each point that two streets share, with the greater street first.
    pub(super) fn meetings(&self) -> Vec<(Point, [usize; 2])> {
        let mut points = Vec::new();
        for (number, street) in self.all.iter().enumerate().filter(|(_, it)| it.class > Class::Path)
        {
            let rank = std::cmp::Reverse(street.class);
            points.extend(street.lines.iter().flatten().map(|&point| (point, rank, number)));
        }
        points.sort_unstable();
        points.dedup();
        let mut meetings = Vec::new();
        for shared in points.chunk_by(|one, other| one.0 == other.0) {
            for (index, &(point, _, one)) in shared.iter().enumerate() {
                meetings
                    .extend(shared[index + 1..].iter().map(|&(.., other)| (point, [one, other])));
            }
        }
        // A street whose ways differ in which of its names comes first does not meet itself.
        meetings.retain(|&(_, [one, other])| {
            !self.all[one].names.iter().any(|name| self.all[other].names.contains(name))
        });
        meetings
    }
}

fn gather(ways: &[(&[SmolStr], Class, &Vec<Point>)]) -> Vec<Street> {
    let index = FrameIndex::new(ways.iter().map(|(.., line)| Frame::around(*line)));
    let mut is_taken = vec![false; ways.len()];
    let mut streets = Vec::new();
    for first in 0..ways.len() {
        let mut street = Street { names: Vec::new(), class: Class::Path, lines: Vec::new() };
        let mut reached = vec![first];
        while let Some(way) = reached.pop() {
            if std::mem::replace(&mut is_taken[way], true) {
                continue;
            }
            let (names, class, line) = ways[way];
            for name in names {
                if !street.names.contains(name) {
                    street.names.push(name.clone());
                }
            }
            street.class = street.class.max(class);
            street.lines.push(line.clone());
            reached.extend(
                index.touching(Frame::around(line).grown(SAME_STREET_M * line[0].units_per_m())),
            );
        }
        streets.extend((!street.lines.is_empty()).then_some(street));
    }
    streets
}
