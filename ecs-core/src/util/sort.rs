//! A sort that is compiled once. Each use of the standard one with another type or closure adds
//! noticeably to the library's build time, which only a hot path is worth.

use crate::util::lists::CollectVec;
use std::cmp::Ordering;

/// Keeps equal items in their order.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, &|a, b| key(a).cmp(&key(b)));
}

/// Keeps equal items in their order.
pub(crate) fn sort_by<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) {
    if items.len() < 2 {
        return;
    }
    let compare = |a: usize, b: usize| compare(&items[a], &items[b]);
    permute(sorted_positions(items.len(), &compare), &mut |a, b| {
        items.swap(a, b)
    });
}

fn sorted_positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = (0..len).collect_vec();
    positions.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    positions
}

/// `sources` has, for each position, the one whose item is to go there.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start || source == at {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for len in 0..40 {
            let mut ours = Vec::from_iter((0..len).map(|at| (at * 7919 % 11, at)));
            let mut expected = ours.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut ours, |item| item.0);
            assert_eq!(ours, expected);
        }
    }
}
