//! Names as lists of terms. Each is kept once, however many places share it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::words::words;

pub(super) type TermId = u32;
pub(super) type NameId = u32;

/// Two names' words are counted in the bits of one `u64`.
const MOST_WORDS: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Term {
    pub word: SmolStr,
    /// So that `14th` finds a street called `14`, but no house.
    pub is_house_number: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Usage {
    Shown,
    /// In another language, or for short.
    Alternative,
    /// What it is, such as `pharmacy`.
    Category,
    HouseNumber,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Wording {
    pub usage: Usage,
    pub terms: Vec<TermId>,
}

/// All that one thing is called.
pub(super) type Name = Vec<Wording>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Names {
    pub terms: Vec<Term>,
    pub names: Vec<Name>,
}

#[derive(Default)]
pub(super) struct NameBook {
    pub kept: Names,
    term_ids: FxHashMap<Term, TermId>,
    name_ids: FxHashMap<Name, NameId>,
}

impl NameBook {
    /// The first text is the one that is shown.
    pub(super) fn name(&mut self, texts: &[SmolStr], category: Option<&str>) -> NameId {
        let usages = std::iter::once(Usage::Shown).chain(std::iter::repeat(Usage::Alternative));
        let texts = usages.zip(texts.iter().map(SmolStr::as_str));
        self.keep(texts.chain(category.map(|word| (Usage::Category, word))))
    }

    pub(super) fn house_number(&mut self, number: &str) -> NameId {
        self.keep([(Usage::HouseNumber, number)].into_iter())
    }

    fn keep<'a>(&mut self, texts: impl Iterator<Item = (Usage, &'a str)>) -> NameId {
        let mut name = Name::new();
        for (usage, text) in texts {
            let term = |word| Term { word, is_house_number: usage == Usage::HouseNumber };
            let terms = words(text).into_iter().take(MOST_WORDS).map(term);
            let terms: Vec<_> =
                terms.map(|it| id_of(it, &mut self.term_ids, &mut self.kept.terms)).collect();
            if name.iter().all(|known| known.terms != terms) {
                name.push(Wording { usage, terms });
            }
        }
        id_of(name, &mut self.name_ids, &mut self.kept.names)
    }
}

fn id_of<T: Clone + Eq + std::hash::Hash>(
    item: T,
    ids: &mut FxHashMap<T, u32>,
    items: &mut Vec<T>,
) -> u32 {
    *ids.entry(item).or_insert_with_key(|item| {
        items.push(item.clone());
        items.len() as u32 - 1
    })
}
