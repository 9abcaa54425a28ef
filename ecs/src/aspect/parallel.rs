//! Spreading a walk over threads, in ranges of whole blocks.

use std::ops::Range;
use std::sync::Mutex;

use super::mode::RowRef;
use super::{Aspect, Row, TermCheck, walk};
use crate::util::panics::{lock, unlocked};

#[inline]
#[track_caller]
pub(super) fn map<'a, A: Aspect, R: Send>(
    aspect: &'a A,
    f: impl Fn(Row<'a, A, RowRef>) -> R + Sync,
) -> Vec<R> {
    let blocks = TermCheck::of(aspect).store().entities().blocks();
    let mut parts = Mutex::new(Vec::new());
    split(blocks, &|blocks| {
        let (mut part, first) = (Vec::new(), blocks.start);
        walk::for_each_in(aspect, blocks, |row| part.push(f(row)));
        lock(&parts).push((first, part));
    });
    let parts = unlocked(&mut parts);
    parts.sort_unstable_by_key(|&(first, _)| first);
    let mut results = Vec::with_capacity(parts.iter().map(|(_, part)| part.len()).sum());
    parts.iter_mut().for_each(|(_, part)| results.append(part));
    results
}

/// Calls `work` with ranges that cover `0..blocks` once. It is not generic, so the machinery for
/// threads is compiled once rather than for each loop.
pub(super) fn split(blocks: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    #[cfg(feature = "parallel")]
    crate::util::threads::share(blocks, work);
    #[cfg(not(feature = "parallel"))]
    work(0..blocks);
}
