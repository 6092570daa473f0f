//! What it costs to take a query to mean an entry. The cheapest entries are the answer.

use super::gazetteer::{Entry, Gazetteer};
use super::names::{NameId, TermId, Usage, Wording};
use super::vocabulary::Likeness;

/// Each doubling of the distance costs this much, beyond a short walk.
const PER_DOUBLING: f64 = 6.0;
const SHORT_WALK_M: f64 = 400.0;
const PER_OBSCURITY: u32 = 3;
const OUT_OF_ORDER: u32 = 12;
const GENERIC_WORD_LEFT_OUT: u32 = 4;
const WORD_LEFT_OUT: u32 = 6;
/// Once, so that a whole name across town comes before a part of one nearby.
const INCOMPLETE: u32 = 16;
const WORD_OF_CONTEXT: u32 = 14;
/// Of a typed word that the entry lacks: a filler or a region, and any other, of which one is allowed.
const NEEDLESS_WORD: u32 = 18;
pub(super) const STRAY_WORD: u32 = 80;
/// Less, since maps lack many house numbers, and the street is then the answer.
const STRAY_NUMBER: u32 = 40;
/// What costs this much more than the best answer is noise.
pub(super) const WORST_BEHIND_BEST: f64 = 50.0;

pub(super) struct TypedWord {
    /// By term.
    pub likeness: Vec<Likeness>,
    pub is_last: bool,
    /// Whether any entry may lack it.
    pub is_needless: bool,
    pub is_number: bool,
}

impl TypedWord {
    fn cost_as_stray(&self) -> u32 {
        if self.is_number { STRAY_NUMBER } else { STRAY_WORD }
    }

    fn cost(&self, term: TermId) -> Option<u32> {
        Some(match self.likeness[term as usize] {
            Likeness::Same => 0,
            Likeness::Synonym => 2,
            Likeness::Start if self.is_last => 18,
            Likeness::Start => 34,
            Likeness::Typo => 42,
            Likeness::StartWithTypo => 60,
            Likeness::Unlike => return None,
        })
    }
}

pub(super) fn distance_cost(distance_m: f64) -> f64 {
    PER_DOUBLING * (1.0 + distance_m / SHORT_WALK_M).log2()
}

pub(super) struct Ranking<'a> {
    pub gazetteer: &'a Gazetteer,
    /// By term.
    pub is_generic: &'a [bool],
    pub words: &'a [TypedWord],
}

impl Ranking<'_> {
    /// By its best wording, with two names in either order. `None` if the query cannot mean it.
    pub(super) fn text_cost(&self, entry: &Entry) -> Option<u32> {
        let cost_with = |first: &Wording| match entry.second_name {
            None => self.cost_as(entry, &[first]),
            Some(second) => (self.wordings_touched(second))
                .flat_map(|second| [[first, second], [second, first]])
                .filter_map(|wordings| self.cost_as(entry, &wordings))
                .min(),
        };
        let cost = self.wordings_touched(entry.name).filter_map(cost_with).min()?;
        Some(cost + PER_OBSCURITY * u32::from(entry.obscurity))
    }

    /// With [`Self::least_cost_of_name`] for either name, never more than [`Self::text_cost`]. The
    /// masks have a bit for each word that is like a term there.
    pub(super) fn least_cost_of_words(
        &self,
        entry: &Entry,
        in_names: u64,
        in_context: u64,
    ) -> Option<u32> {
        let (mut cost, mut strays) = (PER_OBSCURITY * u32::from(entry.obscurity), 0);
        for (bit, word) in self.words.iter().enumerate().filter(|(bit, _)| in_names & 1 << bit == 0)
        {
            if in_context & 1 << bit != 0 {
                cost += WORD_OF_CONTEXT.min(NEEDLESS_WORD);
            } else if word.is_needless {
                cost += NEEDLESS_WORD;
            } else {
                (cost, strays) = (cost + word.cost_as_stray(), strays + 1);
            }
        }
        (strays <= 1).then_some(cost)
    }

    /// Of its terms that no word is like, and of the one word at least that must take a term.
    pub(super) fn least_cost_of_name(&self, name: NameId) -> u32 {
        let cheapest = |term: TermId| self.words.iter().filter_map(|word| word.cost(term)).min();
        let of_wording = |wording: &Wording| {
            let terms = || wording.terms.iter().copied();
            let left_out =
                self.cost_of_leaving_out(terms().filter(|&term| cheapest(term).is_none()));
            Some(terms().filter_map(cheapest).min()? + left_out)
        };
        self.wordings(name).iter().filter_map(of_wording).min().unwrap_or(0)
    }

    fn cost_of_leaving_out(&self, terms: impl Iterator<Item = TermId>) -> u32 {
        let (mut cost, mut is_complete) = (0, true);
        for is_generic in terms.map(|term| self.is_generic[term as usize]) {
            cost += if is_generic { GENERIC_WORD_LEFT_OUT } else { WORD_LEFT_OUT };
            is_complete &= is_generic;
        }
        cost + if is_complete { 0 } else { INCOMPLETE }
    }

    fn wordings(&self, name: NameId) -> &[Wording] {
        &self.gazetteer.names.names[name as usize]
    }

    fn wordings_touched(&self, name: NameId) -> impl Iterator<Item = &Wording> {
        let is_typed = |&term: &TermId| self.words.iter().any(|word| word.cost(term).is_some());
        self.wordings(name).iter().filter(move |wording| wording.terms.iter().any(is_typed))
    }

    /// Each typed word in turn takes the cheapest term that is left.
    fn cost_as(&self, entry: &Entry, wordings: &[&Wording]) -> Option<u32> {
        let terms = || wordings.iter().flat_map(|wording| &wording.terms).copied().enumerate();
        let (mut cost, mut taken, mut next, mut strays) = (0, 0_u64, 0, 0);
        for word in self.words {
            let free = terms().filter(|(at, _)| taken & 1 << at == 0);
            let priced = |(at, term)| {
                Some((word.cost(term)? + if at < next { OUT_OF_ORDER } else { 0 }, at))
            };
            let in_name = free.filter_map(priced).min();
            match (in_name, self.cost_outside_name(entry, word)) {
                // To place it elsewhere would also leave a word of the name out.
                (Some((here, at)), elsewhere)
                    if elsewhere.is_none_or(|it| here <= it + WORD_LEFT_OUT + INCOMPLETE) =>
                {
                    (cost, taken, next) = (cost + here, taken | 1 << at, at + 1);
                }
                (_, Some(elsewhere)) => cost += elsewhere,
                _ => (cost, strays) = (cost + word.cost_as_stray(), strays + 1),
            }
        }
        cost += self.cost_of_leaving_out(
            terms().filter(|(at, _)| taken & 1 << at == 0).map(|(_, term)| term),
        );
        for wording in wordings {
            let own = taken & ((1 << wording.terms.len()) - 1);
            taken >>= wording.terms.len();
            // Beside a stray word, `street` alone would find every street.
            let is_telling = |(at, term): (usize, &TermId)| {
                own & 1 << at != 0 && !self.is_generic[*term as usize]
            };
            if own == 0 || strays > 0 && !wording.terms.iter().enumerate().any(is_telling) {
                return None;
            }
            cost += match wording.usage {
                Usage::Shown | Usage::HouseNumber => 0,
                Usage::Alternative => 6,
                Usage::Category => 24,
            };
        }
        (strays <= 1).then_some(cost)
    }

    fn cost_outside_name(&self, entry: &Entry, word: &TypedWord) -> Option<u32> {
        let context = entry.context.iter().flat_map(|&name| self.wordings(name));
        let in_context =
            context.flat_map(|wording| &wording.terms).filter_map(|&term| word.cost(term));
        in_context
            .map(|cost| cost + WORD_OF_CONTEXT)
            .chain(word.is_needless.then_some(NEEDLESS_WORD))
            .min()
    }
}
