//! When a stadium empties: one search for all the requests of a neighbourhood.

use pothik_geo::Geohash;
use rustc_hash::FxHashMap;

use crate::shortlist::{Found, Scout, Shortlist, Target};

/// About 600 m by 1,200 m.
const GEOHASH_LENGTH: u8 = 6;

/// Groups targets, by their places, into crowds with like needs. Each keeps the order given.
/// A crowd has more riders than one search has candidates, so their own searches would not do.
pub(crate) fn crowds<'a>(
    targets: impl Iterator<Item = (usize, Target<'a>)>,
    candidates: usize,
) -> Vec<Vec<usize>> {
    let mut groups = FxHashMap::<_, Vec<usize>>::default();
    for (place, target) in targets {
        groups
            .entry((Geohash::new(target.position(), GEOHASH_LENGTH), target.needs))
            .or_default()
            .push(place);
    }
    groups.into_values().filter(|group| group.len() > candidates).collect()
}

/// A list for each of a crowd's targets, which are oldest first.
///
/// Each rider gets the cars nearest to them, which all of them want, and those whose rank is near
/// their own in age. So every car is on some list, and the oldest riders have the first choice.
pub(crate) fn shortlists(scout: &mut Scout<'_>, crowd: &[Target<'_>]) -> Vec<Shortlist> {
    let width = scout.settings.candidates;
    let anchor = Target { refused_by: &[], timed_out: &[], booked_ahead: &[], ..crowd[0] };
    let Found { mut cars, left_out, .. } = scout.search(anchor, crowd.len() + width);
    cars.sort_by_cached_key(|&car| {
        scout.judge(anchor, car).map_or(u32::MAX, |candidate| candidate.cost)
    });
    let offset_m = |position| anchor.position().east_north_m(position);
    let offsets_m: Vec<_> = cars.iter().map(|&car| offset_m(scout.pool.cars[car].origin)).collect();
    // The cars near any one rider are among those near the crowd.
    let mut near_crowd: Vec<usize> = (0..cars.len().min(8 * width)).collect();

    let list_for = |(age, &target): (usize, &Target<'_>)| {
        if age >= cars.len() + 2 * width {
            return Shortlist::default();
        }
        let (east_m, north_m) = offset_m(target.position());
        let away = |rank: usize| {
            (offsets_m[rank].0 - east_m).powi(2) + (offsets_m[rank].1 - north_m).powi(2)
        };
        if near_crowd.len() > width {
            near_crowd.select_nth_unstable_by(width, |&a, &b| away(a).total_cmp(&away(b)));
        }
        let end = (age + width.div_ceil(2)).min(cars.len());
        let band = end.saturating_sub(width)..end;
        let nearest = near_crowd.iter().take(width).copied().filter(|rank| !band.contains(rank));
        let own = nearest.chain(band.clone()).map(|rank| cars[rank]).collect();
        scout.rank(target, own, left_out.clone())
    };
    crowd.iter().enumerate().map(list_for).collect()
}
