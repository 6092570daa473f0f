//! Joins lines end to end.

use std::hash::Hash;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Matters,
    Either,
}

pub(crate) fn is_closed<T: PartialEq>(line: &[T]) -> bool {
    line.len() > 3 && line.first() == line.last()
}

/// Every line ends up in one chain, and a chain stops growing once it closes.
pub(crate) fn join<T: Copy + Eq + Hash>(
    mut lines: Vec<Vec<T>>,
    direction: Direction,
) -> Vec<Vec<T>> {
    lines.retain(|line| line.len() > 1);
    let mut ends_at = FxHashMap::<T, Vec<usize>>::default();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_closed(line)) {
        for end in [line[0], line[line.len() - 1]] {
            ends_at.entry(end).or_default().push(index);
        }
    }
    let mut chains = Vec::new();
    for first in 0..lines.len() {
        let mut chain = std::mem::take(&mut lines[first]);
        // It grows at its end, is turned round to grow at its start, and is turned back.
        for is_turned in [false, true] {
            while let Some(&end) = chain.last().filter(|_| !is_closed(&chain)) {
                let fits = |index: &&usize| {
                    let line = &lines[**index];
                    let meeting = if is_turned { line.last() } else { line.first() };
                    !line.is_empty() && (direction == Direction::Either || meeting == Some(&end))
                };
                let Some(&next) = ends_at[&end].iter().find(fits) else { break };
                let mut line = std::mem::take(&mut lines[next]);
                if line[0] != end {
                    line.reverse();
                }
                chain.extend(&line[1..]);
            }
            chain.reverse();
        }
        chains.extend((!chain.is_empty()).then_some(chain));
    }
    chains
}
