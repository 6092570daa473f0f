//! Finds the terms that a typed word may mean.

use smol_str::SmolStr;

use super::lexicon;
use super::names::{Term, TermId};
use super::words::{is_number, number_in};

/// In shorter words, one letter makes another word.
pub(super) const FEWEST_LETTERS_FOR_TYPO: usize = 3;
pub(super) const FEWEST_LETTERS_FOR_UNFINISHED_TYPO: usize = 5;

/// How a typed word is like a term, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    Synonym,
    Start,
    Typo,
    StartWithTypo,
    Unlike,
}

pub(super) struct Spelling {
    pub text: SmolStr,
    pub term: TermId,
    pub is_synonym: bool,
}

/// Sorted, so the spellings that start alike are a run, as under a node of a trie.
pub(super) struct Vocabulary(pub(super) Vec<Spelling>);

impl Vocabulary {
    pub(super) fn new(terms: &[Term]) -> Self {
        let mut spellings = Vec::new();
        for (term, Term { word, is_house_number }) in (0..).zip(terms) {
            let synonyms = if *is_house_number {
                Vec::from_iter(lexicon::bare_number(word))
            } else {
                lexicon::synonyms(word)
            };
            spellings.push(Spelling { text: word.clone(), term, is_synonym: false });
            spellings.extend(synonyms.into_iter().map(|text| Spelling {
                text,
                term,
                is_synonym: true,
            }));
        }
        spellings.sort_by(|one, other| one.text.cmp(&other.text));
        Self(spellings)
    }

    pub(super) fn has(&self, word: &str) -> bool {
        starting(&self.0, word).first().is_some_and(|first| first.text == word)
    }

    /// A term may be visited more than once. Only the last word of a query may be unfinished, but
    /// any may be cut short as an abbreviation. Digits are never taken for typos.
    pub(super) fn visit_like(
        &self,
        word: &str,
        is_last: bool,
        mut visit: impl FnMut(TermId, Likeness),
    ) {
        let digits = number_in(word).len();
        let has_same_number = |spelling: &Spelling| number_in(&spelling.text) == &word[..digits];
        for spelling in starting(&self.0, word) {
            if spelling.text == word {
                visit(
                    spelling.term,
                    if spelling.is_synonym { Likeness::Synonym } else { Likeness::Same },
                );
            } else if is_last || digits == 0 {
                visit(spelling.term, Likeness::Start);
            }
        }
        let letters = word.chars().count();
        if letters < FEWEST_LETTERS_FOR_TYPO || digits == word.len() {
            return;
        }
        let may_be_unfinished = is_last && letters >= FEWEST_LETTERS_FOR_UNFINISHED_TYPO;
        self.visit_corrections(word, digits, |run, corrected| {
            let run = starting(run, corrected).iter();
            let run = run.take_while(|it| may_be_unfinished || it.text == corrected);
            for spelling in run.filter(|it| has_same_number(it)) {
                let is_whole = spelling.text == corrected;
                visit(
                    spelling.term,
                    if is_whole { Likeness::Typo } else { Likeness::StartWithTypo },
                );
            }
        });
    }

    /// Every text one edit away, from the byte `from` on, with a run that holds whatever starts with it.
    fn visit_corrections(&self, word: &str, from: usize, mut visit: impl FnMut(&[Spelling], &str)) {
        for at in (from..=word.len()).filter(|&at| word.is_char_boundary(at)) {
            let (head, tail) = word.split_at(at);
            let mut run = starting(&self.0, head);
            let mut letters = tail.chars();
            let (typed, rest) = (letters.next(), letters.as_str());
            if let Some(typed) = typed {
                visit(run, &[head, rest].concat());
                if let Some(next) = letters.next() {
                    visit(run, &format!("{head}{next}{typed}{}", letters.as_str()));
                }
            }
            run = &run[run.partition_point(|it| it.text == head)..];
            while let Some(first) = run.first() {
                let longer_head = &first.text[..first.text.ceil_char_boundary(at + 1)];
                let branch = starting(run, longer_head);
                visit(branch, &[longer_head, tail].concat());
                visit(branch, &[longer_head, rest].concat());
                run = &run[branch.len()..];
            }
        }
    }

    /// Mends a space too many, too few or a letter out of place, where the words as typed mean nothing.
    pub(super) fn respaced(&self, words: &[SmolStr]) -> Vec<SmolStr> {
        let mut respaced: Vec<SmolStr> = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let mended = respaced.last().and_then(|before| self.respaced_pair(before, word));
            if let Some(mended) = mended {
                respaced.pop();
                respaced.extend(mended);
                continue;
            }
            let mut is_like_any = false;
            self.visit_like(word, index + 1 == words.len(), |_, _| is_like_any = true);
            let cuts = (1..word.len()).rev().filter(|_| !is_like_any);
            respaced.extend(self.cut(word, cuts).unwrap_or_else(|| vec![word.clone()]));
        }
        respaced
    }

    fn respaced_pair(&self, first: &str, second: &str) -> Option<Vec<SmolStr>> {
        let is_second_known = !starting(&self.0, second).is_empty();
        if self.has(first) && is_second_known {
            return None;
        }
        let joined = [first, second].concat();
        if !is_number(first) && self.has(&joined) {
            return Some(vec![joined.into()]);
        }
        let cuts = [
            joined.floor_char_boundary(first.len() - 1),
            joined.ceil_char_boundary(first.len() + 1),
        ];
        self.cut(&joined, cuts.into_iter().filter(|_| !is_second_known))
    }

    /// At the first of these bytes that leaves two known words. A number is never cut.
    fn cut(&self, text: &str, cuts: impl Iterator<Item = usize>) -> Option<Vec<SmolStr>> {
        let mut halves = cuts.filter_map(|at| text.split_at_checked(at));
        let (head, tail) =
            halves.find(|(head, tail)| !is_number(tail) && self.has(head) && self.has(tail))?;
        Some(vec![head.into(), tail.into()])
    }
}

fn starting<'a>(run: &'a [Spelling], start: &str) -> &'a [Spelling] {
    let run = &run[run.partition_point(|it| it.text.as_str() < start)..];
    &run[..run.partition_point(|it| it.text.starts_with(start))]
}
