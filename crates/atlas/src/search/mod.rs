//! Address search and reverse lookup.

mod gazetteer;
mod lexicon;
mod names;
#[cfg(test)]
mod oracle;
mod ranking;
mod streets;
mod vocabulary;
mod words;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pothik_geo::Position;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub(crate) use self::gazetteer::Gazetteer;
use self::gazetteer::{Entry, IN_DISTRICT_M};
use self::names::NameId;
use self::ranking::{Ranking, STRAY_WORD, TypedWord, WORST_BEHIND_BEST, distance_cost};
use self::vocabulary::{Likeness, Vocabulary};
use crate::plane::{Frame, FrameIndex, Point};

const MAX_QUERY_CHARS: usize = 200;
/// Respacing may double them, and they are counted in the bits of a `u64`.
const MAX_QUERY_WORDS: usize = 20;
/// Of a written address's end, which often has a flat, a town and a postcode that the map lacks.
const MOST_WORDS_DROPPED: usize = 4;
/// Fewer would match something by chance.
const FEWEST_WORDS_KEPT: usize = 3;
/// Nothing farther away, but a district, names a spot.
const AT_SPOT_M: f64 = 250.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PlaceKind {
    Address,
    Street,
    Junction,
    Place,
    Area,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub kind: PlaceKind,
    pub name: SmolStr,
    /// Where it is, in words. It may be empty.
    pub detail: SmolStr,
    /// Of a street, the point nearest to the one asked about, or else its middle.
    pub position: Position,
    /// Lower is better. It compares across atlases.
    pub cost: f64,
}

#[derive(Clone, Debug)]
pub struct Query(Vec<SmolStr>);

#[derive(Debug, thiserror::Error)]
#[error("use at most {MAX_QUERY_CHARS} characters and {MAX_QUERY_WORDS} words")]
pub struct QueryTooLong;

impl Query {
    pub fn new(text: &str) -> Result<Self, QueryTooLong> {
        let words = text.chars().nth(MAX_QUERY_CHARS).is_none().then(|| words::words(text));
        words.filter(|words| words.len() <= MAX_QUERY_WORDS).map(Self).ok_or(QueryTooLong)
    }
}

pub(crate) struct Search {
    gazetteer: Gazetteer,
    vocabulary: Vocabulary,
    /// These three are by term.
    is_generic: Vec<bool>,
    is_of_region: Vec<bool>,
    names_with: Vec<Vec<NameId>>,
    /// By name, the entries whose first name it is.
    entries_called: Vec<Vec<u32>>,
    frames: Vec<Frame>,
    index: FrameIndex,
}

impl Search {
    pub(crate) fn new(gazetteer: Gazetteer) -> Self {
        let names::Names { terms, names } = &gazetteer.names;
        let terms_of =
            |name: NameId| names[name as usize].iter().flat_map(|wording| &wording.terms);
        let mut names_with = vec![Vec::new(); terms.len()];
        for name in 0..names.len() as NameId {
            terms_of(name).for_each(|&term| names_with[term as usize].push(name));
        }
        let mut is_of_region = vec![false; terms.len()];
        for &term in gazetteer.regions.iter().flat_map(|&name| terms_of(name)) {
            is_of_region[term as usize] = !words::is_number(&terms[term as usize].word);
        }
        let mut entries_called = vec![Vec::new(); names.len()];
        for (number, entry) in (0..).zip(&gazetteer.entries) {
            entries_called[entry.name as usize].push(number);
        }
        let frames: Vec<_> = gazetteer.entries.iter().map(Entry::frame).collect();
        Self {
            vocabulary: Vocabulary::new(terms),
            is_generic: terms
                .iter()
                .map(|it| !it.is_house_number && lexicon::is_generic(&it.word))
                .collect(),
            is_of_region,
            names_with,
            entries_called,
            index: FrameIndex::new(frames.iter().copied()),
            frames,
            gazetteer,
        }
    }

    pub(crate) fn gazetteer(&self) -> &Gazetteer {
        &self.gazetteer
    }

    pub(crate) fn find(&self, query: &Query, near: Option<Position>, limit: usize) -> Vec<Found> {
        let words = self.vocabulary.respaced(&query.0);
        for dropped in 0..=MOST_WORDS_DROPPED.min(words.len().saturating_sub(FEWEST_WORDS_KEPT)) {
            let mut found = self.find_by_words(&words[..words.len() - dropped], near, limit);
            if !found.is_empty() {
                found.iter_mut().for_each(|it| it.cost += f64::from(STRAY_WORD * dropped as u32));
                return found;
            }
        }
        Vec::new()
    }

    fn find_by_words(&self, words: &[SmolStr], near: Option<Position>, limit: usize) -> Vec<Found> {
        let (words, words_in_name) = self.look_up(words);
        let ranking =
            Ranking { gazetteer: &self.gazetteer, is_generic: &self.is_generic, words: &words };
        let (near, mut best) = (near.map(Point::of), Best::new(limit));
        let mut candidates = self.candidates(&ranking, &words_in_name, near);
        while let Some(Reverse((least_cost, number))) = candidates.pop()
            && best.has_room_for(least_cost.into())
        {
            let entry = &self.gazetteer.entries[number as usize];
            let Some(text_cost) = ranking.text_cost(entry) else { continue };
            let point = near.map_or(entry.point, |near| entry.point_nearest(near));
            let distance_m = near.map_or(0.0, |near| near.distance_m(point));
            best.offer(f64::from(text_cost) + distance_cost(distance_m), number, point);
        }
        let worst = best.kept.first().map_or(0.0, |(cost, ..)| cost + WORST_BEHIND_BEST);
        best.kept.retain(|(cost, ..)| *cost <= worst);
        self.describe(best)
    }

    /// The entries that the words may mean, by the least that each can cost, so that few need ranking.
    fn candidates(
        &self,
        ranking: &Ranking<'_>,
        words_in_name: &[u64],
        near: Option<Point>,
    ) -> BinaryHeap<Reverse<(u32, u32)>> {
        let mut least_by_name = vec![None; words_in_name.len()];
        let candidate = |&number: &u32| {
            let entry = &self.gazetteer.entries[number as usize];
            let words_in = |name: &NameId| words_in_name[*name as usize];
            let in_second = entry.second_name.as_ref().map(words_in);
            if in_second == Some(0) {
                return None;
            }
            let in_names = words_in(&entry.name) | in_second.unwrap_or(0);
            let in_context = entry.context.iter().fold(0, |words, name| words | words_in(name));
            let of_words = ranking.least_cost_of_words(entry, in_names, in_context)?;
            let names = [entry.name].into_iter().chain(entry.second_name);
            let of_names = names
                .map(|name| {
                    *least_by_name[name as usize]
                        .get_or_insert_with(|| ranking.least_cost_of_name(name))
                })
                .max();
            let frame = self.frames[number as usize];
            let distance_m = near.map_or(0.0, |near| near.distance_m(frame.point_nearest(near)));
            Some(Reverse((of_words + of_names? + distance_cost(distance_m) as u32, number)))
        };
        let touched =
            self.entries_called.iter().zip(words_in_name).filter(|(_, words)| **words != 0);
        touched.flat_map(|(entries, _)| entries).filter_map(candidate).collect()
    }

    /// Also gives, for each name, a bit for each word that is like one of its terms.
    fn look_up(&self, words: &[SmolStr]) -> (Vec<TypedWord>, Vec<u64>) {
        let mut words_in_name = vec![0; self.entries_called.len()];
        let typed = |(index, word): (usize, &SmolStr)| {
            let (is_last, mut is_needless) = (index + 1 == words.len(), lexicon::is_filler(word));
            let mut likeness = vec![Likeness::Unlike; self.names_with.len()];
            self.vocabulary.visit_like(word, is_last, |term, found| {
                let term = term as usize;
                if likeness[term] == Likeness::Unlike {
                    self.names_with[term]
                        .iter()
                        .for_each(|&name| words_in_name[name as usize] |= 1 << index);
                }
                likeness[term] = likeness[term].min(found);
                is_needless |= self.is_of_region[term] && found == Likeness::Same;
            });
            TypedWord { likeness, is_last, is_needless, is_number: words::is_number(word) }
        };
        (words.iter().enumerate().map(typed).collect(), words_in_name)
    }

    pub(crate) fn places_at(&self, position: Position, limit: usize) -> Vec<Found> {
        let (spot, mut best) = (Point::of(position), Best::new(limit));
        for reach_m in [AT_SPOT_M, IN_DISTRICT_M] {
            for number in self.index.touching(Frame::within_m(spot, reach_m).grown(1.0)) {
                let entry = &self.gazetteer.entries[number];
                if (entry.kind == PlaceKind::Area) == (reach_m == IN_DISTRICT_M) {
                    let point = entry.point_nearest(spot);
                    let distance_m = spot.distance_m(point);
                    if distance_m <= reach_m {
                        best.offer(distance_m + handicap_m(entry), number as u32, point);
                    }
                }
            }
            if best.kept.len() == limit {
                break;
            }
        }
        self.describe(best)
    }

    fn describe(&self, best: Best) -> Vec<Found> {
        let found = |(cost, number, point): (f64, u32, Point)| {
            let Entry { kind, title, detail, .. } = &self.gazetteer.entries[number as usize];
            Found {
                kind: *kind,
                name: title.clone(),
                detail: detail.clone(),
                position: point.position(),
                cost,
            }
        };
        best.kept.into_iter().map(found).collect()
    }
}

/// A door names a spot better than the street that it is on, and a district names it last of all.
fn handicap_m(entry: &Entry) -> f64 {
    match entry.kind {
        PlaceKind::Address => 5.0,
        PlaceKind::Place => f64::from(entry.obscurity).powi(2),
        PlaceKind::Junction => 15.0,
        PlaceKind::Street => 45.0,
        PlaceKind::Area => 2.0 * AT_SPOT_M,
    }
}

/// The cheapest entries so far, in order, and of equal ones the earlier.
struct Best {
    limit: usize,
    kept: Vec<(f64, u32, Point)>,
}

impl Best {
    fn new(limit: usize) -> Self {
        Self { limit, kept: Vec::new() }
    }

    fn has_room_for(&self, cost: f64) -> bool {
        let is_noise = self.kept.first().is_some_and(|first| cost > first.0 + WORST_BEHIND_BEST);
        !is_noise
            && (self.kept.len() < self.limit || self.kept.last().is_some_and(|last| cost <= last.0))
    }

    fn offer(&mut self, cost: f64, entry: u32, point: Point) {
        let place = self.kept.partition_point(|kept| (kept.0, kept.1) < (cost, entry));
        self.kept.insert(place, (cost, entry, point));
        self.kept.truncate(self.limit);
    }
}
