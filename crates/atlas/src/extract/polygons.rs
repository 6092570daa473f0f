//! Sorts rings into outlines and holes by what lies in what, since members' roles are often wrong.

use crate::plane::{Frame, FrameIndex, Point, signed_area};

/// Closed rings: the outline, clockwise, and then its holes, anticlockwise.
pub(crate) type Polygon = Vec<Vec<Point>>;

/// Largest first. Rings are closed if need be, and dropped if they enclose nothing.
pub(crate) fn nest(rings: impl Iterator<Item = Vec<Point>>) -> Vec<Polygon> {
    let mut rings: Vec<_> = rings.filter_map(clockwise).collect();
    if rings.len() == 1 {
        return vec![vec![rings.remove(0).1]];
    }
    rings.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let rings: Vec<_> = rings.into_iter().map(|(_, ring)| ring).collect();
    let index = FrameIndex::new(rings.iter().map(Frame::around));
    let mut polygons: Vec<Polygon> = Vec::new();
    // For each ring so far, the polygon of which it is the outline.
    let mut outline_of: Vec<Option<usize>> = Vec::new();
    for (number, ring) in rings.iter().enumerate() {
        let larger =
            index.touching(Frame::around(ring)).into_iter().filter(|&other| other < number);
        let parent = larger.filter(|&other| lies_in(ring, &rings[other])).max();
        if let Some(polygon) = parent.and_then(|parent| outline_of[parent]) {
            polygons[polygon].push(ring.iter().rev().copied().collect());
            outline_of.push(None);
        } else {
            outline_of.push(Some(polygons.len()));
            polygons.push(vec![ring.clone()]);
        }
    }
    polygons
}

fn clockwise(mut ring: Vec<Point>) -> Option<(f64, Vec<Point>)> {
    if ring.first() != ring.last() {
        ring.push(ring[0]);
    }
    let area = signed_area(&ring);
    if area < 0.0 {
        ring.reverse();
    }
    (area != 0.0).then_some((area.abs(), ring))
}

/// By a vote of several points, since rings may touch.
fn lies_in(ring: &[Point], other: &Vec<Point>) -> bool {
    let voters = || ring[1..].iter().step_by(ring.len().div_ceil(7));
    2 * voters().filter(|point| point.is_inside(std::slice::from_ref(other))).count()
        > voters().count()
}
