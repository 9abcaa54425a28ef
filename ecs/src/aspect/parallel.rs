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

/// Calls `work` with ranges that cover `0..blocks` once. It is not generic, so rayon's machinery is
/// compiled once rather than for each loop.
#[cfg(feature = "parallel")]
pub(super) fn split(blocks: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    fn halve(blocks: Range<usize>, most: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        if blocks.len() <= most {
            return work(blocks);
        }
        let middle = blocks.start + blocks.len() / 2;
        rayon_core::join(
            || halve(blocks.start..middle, most, work),
            || halve(middle..blocks.end, most, work),
        );
    }
    // Many more ranges than threads, as matches may cluster in a few of them.
    let most = (blocks / (rayon_core::current_num_threads() * 32)).max(1);
    halve(0..blocks, most, work);
}

#[cfg(not(feature = "parallel"))]
pub(super) fn split(blocks: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    work(0..blocks);
}
