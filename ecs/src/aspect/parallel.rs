//! Spreading a walk over threads, in ranges of whole blocks.

use std::ops::Range;
use std::sync::Mutex;

use super::mode::RowRef;
use super::{Aspect, Row, TermCheck, walk};
use crate::entity::Entity;
use crate::mask::Scan;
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

/// As [`split`], with ranges of blocks in which the scan finds at least `smallest` entities, unless it finds fewer in all.
pub(super) fn split_matches(scan: Scan<'_>, smallest: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    let (mut ends, mut count) = (Vec::new(), 0);
    scan.for_each(|block, slots| {
        count += slots.count_ones() as usize;
        if count >= smallest {
            ends.push(block + 1);
            count = 0;
        }
    });
    // The last batch also takes what is left over.
    ends.pop();
    let start = |batch: usize| {
        batch
            .checked_sub(1)
            .map_or(0, |before| ends.get(before).copied().unwrap_or(usize::MAX))
    };
    split(ends.len() + 1, &|batches| {
        work(start(batches.start)..start(batches.end))
    });
}

/// Calls `work` with parts that cover the list once. Each has at least `smallest` entities, unless the list is shorter.
pub(super) fn split_list(list: &[Entity], smallest: usize, work: &(dyn Fn(&[Entity]) + Sync)) {
    let smallest = smallest.max(1);
    let batches = (list.len() / smallest).max(1);
    let start = |batch: usize| {
        if batch == batches {
            list.len()
        } else {
            batch * smallest
        }
    };
    split(batches, &|batches| {
        work(&list[start(batches.start)..start(batches.end)])
    });
}
