//! Spreading a walk over threads, in ranges of whole blocks.

use std::ops::Range;
use std::sync::Mutex;

use super::mode::RowRef;
use super::{Aspect, Row, TermCheck, walk};
use crate::entity::Entity;
use crate::mask::Scan;
use crate::util::panics::{lock, unlocked};

/// Maps each read-only row on several threads, and returns the results in the order of the rows.
#[inline]
#[track_caller]
pub(super) fn map<'a, A: Aspect, R: Send>(
    aspect: &'a A,
    f: impl Fn(Row<'a, A, RowRef>) -> R + Sync,
) -> Vec<R> {
    let block_count = TermCheck::of(aspect).store().entities().blocks();
    // Each part holds the results of one range of blocks, and is filed under the first block of that range.
    let mut parts = Mutex::new(Vec::new());
    split(block_count, &|blocks| {
        let first_block = blocks.start;
        let mut part = Vec::new();
        walk::for_each_in(aspect, blocks, |row| part.push(f(row)));
        lock(&parts).push((first_block, part));
    });
    let parts = unlocked(&mut parts);
    parts.sort_unstable_by_key(|&(first_block, _)| first_block);
    let len = parts.iter().map(|(_, part)| part.len()).sum();
    let mut results = Vec::with_capacity(len);
    for (_, part) in parts {
        results.append(part);
    }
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

/// As [`split`], but the scan finds at least `smallest` entities in each range of blocks, unless it finds fewer
/// in all.
pub(super) fn split_matches(scan: Scan<'_>, smallest: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    // For each batch, the block after its last one.
    let mut ends = Vec::new();
    let mut count = 0;
    scan.for_each(|block, slots| {
        count += slots.count_ones() as usize;
        if count >= smallest {
            ends.push(block + 1);
            count = 0;
        }
    });
    // The last batch has no end, so that it also takes the matches that are left over.
    ends.pop();
    let start = |batch: usize| {
        if batch == 0 {
            return 0;
        }
        ends.get(batch - 1).copied().unwrap_or(usize::MAX)
    };
    split(ends.len() + 1, &|batches| {
        work(start(batches.start)..start(batches.end))
    });
}

/// Calls `work` with parts that cover the list once. Each has at least `smallest` entities, unless the list is
/// shorter than that.
pub(super) fn split_list(list: &[Entity], smallest: usize, work: &(dyn Fn(&[Entity]) + Sync)) {
    let smallest = smallest.max(1);
    let batch_count = (list.len() / smallest).max(1);
    // The last batch ends with the list, so that it also takes the entities that are left over.
    let start = |batch: usize| {
        if batch == batch_count {
            list.len()
        } else {
            batch * smallest
        }
    };
    split(batch_count, &|batches| {
        work(&list[start(batches.start)..start(batches.end)])
    });
}
