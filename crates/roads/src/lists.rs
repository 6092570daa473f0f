use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

/// Many short lists in one flat array.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Copy + Default> Lists<T> {
    /// Puts each item into the list that it names, keeping their order.
    pub(crate) fn grouped(count: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0_u32; count + 1];
        entries.clone().for_each(|(list, _)| starts[list as usize + 1] += 1);
        for list in 0..count {
            starts[list + 1] += starts[list];
        }
        let mut items = vec![T::default(); starts[count] as usize];
        let mut next = starts.clone();
        entries.for_each(|(list, item)| {
            items[next[list as usize] as usize] = item;
            next[list as usize] += 1;
        });
        Self { starts, items }
    }
}

impl<T> Lists<T> {
    pub(crate) fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where a list lies in [`Self::items`], and so in any array kept beside it.
    pub(crate) fn range(&self, list: u32) -> Range<usize> {
        self.start(list)..self.start(list + 1)
    }

    pub(crate) fn start(&self, list: u32) -> usize {
        self.starts[list as usize] as usize
    }

    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    fn index(&self, list: u32) -> &[T] {
        &self.items[self.range(list)]
    }
}
