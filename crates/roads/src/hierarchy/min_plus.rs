//! The loops that queries spend their time in, compiled for each width of vector.

use multiversion::multiversion;

use crate::weight::{UNREACHABLE, Weight};

/// Lowers each of `label` to `offset` plus the same entry of `other`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn merge(label: &mut [Weight], other: &[Weight], offset: Weight) {
    for (own, other) in label.iter_mut().zip(other) {
        *own = (*own).min(other.wrapping_add(offset));
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn least_sum(first: &[Weight], second: &[Weight]) -> Weight {
    first
        .iter()
        .zip(second)
        .fold(UNREACHABLE, |least, (first, second)| least.min(first.wrapping_add(*second)))
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn least_wide_sum(first: &[u64], second: &[u64]) -> u64 {
    first
        .iter()
        .zip(second)
        .fold(u64::MAX, |least, (first, second)| least.min(first.wrapping_add(*second)))
}
