//! Deciding which system gets which saved progress, when the game may have changed in between.

use std::collections::{BTreeMap, HashMap};

use super::keys::{self, COLLECTOR};
use super::{Owner, SavedProgress};
use crate::util::lists::{CollectVec, PushAll};
use crate::util::sort::sort_by_key;

/// For each claim, the position of its saved progress.
pub(super) struct Matches {
    pub sources: Vec<Option<usize>>,
    /// The keys under which something was saved, but it is not clear for which system.
    pub in_doubt: Vec<String>,
}

/// The claims and the saved entries that share a key, or a key and a system. Both are in the order
/// in which their systems were added.
type Namesakes = (Vec<usize>, Vec<usize>);

/// `claims` have their serials, and are in ascending order of those.
pub(super) fn match_up(claims: &[(u64, &Owner)], saved: &[SavedProgress]) -> Matches {
    let mut matches = Matches {
        sources: vec![None; claims.len()],
        in_doubt: Vec::new(),
    };
    // In a snapshot of this very world, a serial leaves no doubt.
    let by_serial: HashMap<_, _> = (claims.iter().enumerate())
        .map(|(at, &(serial, _))| (serial, at))
        .collect();
    let mut by_key = BTreeMap::<String, Namesakes>::new();
    for (at, progress) in saved.iter().enumerate() {
        match by_serial.get(&progress.serial) {
            Some(&claim) => matches.sources[claim] = Some(at),
            None => by_key
                .entry(keys::portable(&progress.key))
                .or_default()
                .1
                .push(at),
        }
    }
    for (at, (_, owner)) in claims.iter().enumerate() {
        if matches.sources[at].is_none() {
            by_key
                .entry(keys::portable(&owner.key))
                .or_default()
                .0
                .push(at);
        }
    }
    let are_keys_equal = by_key
        .values()
        .all(|(ours, theirs)| ours.len() == theirs.len());
    for (key, (ours, mut theirs)) in by_key {
        sort_by_key(&mut theirs, |&at| saved[at].order);
        let (pairs, is_in_doubt) = pair_namesakes((&ours, &theirs), claims, saved, are_keys_equal);
        for (claim, source) in pairs {
            matches.sources[claim] = Some(source);
        }
        matches.in_doubt.push_all(is_in_doubt.then_some(key));
    }
    matches
}

/// Pairs claims with saved entries of the same key, and says whether any were left out in doubt.
fn pair_namesakes(
    (ours, theirs): (&[usize], &[usize]),
    claims: &[(u64, &Owner)],
    saved: &[SavedProgress],
    are_keys_equal: bool,
) -> (Vec<(usize, usize)>, bool) {
    // Format 1 has only the number in the key to go by.
    if theirs.iter().all(|&at| saved[at].system.is_empty()) {
        let claim = |at: usize| ours.get(usize::try_from(saved[at].order).ok()?.checked_sub(1)?);
        let pairs = theirs.iter().filter_map(|&at| Some((*claim(at)?, at)));
        return (pairs.collect_vec(), false);
    }
    let mut by_system = BTreeMap::<String, Namesakes>::new();
    for &at in ours {
        by_system
            .entry(claims[at].1.system.clone())
            .or_default()
            .0
            .push(at);
    }
    for &at in theirs {
        by_system
            .entry(saved[at].system.clone())
            .or_default()
            .1
            .push(at);
    }
    // A path that only one side has may be that of a system which has moved.
    let mut moved = Namesakes::default();
    let mut groups = Vec::new();
    for (system, (ours, theirs)) in by_system {
        if ours.is_empty() || theirs.is_empty() {
            moved.0.push_all(ours);
            moved.1.push_all(theirs);
        } else {
            // One function that was added several times keeps its order. Closures share a path.
            let keeps_order = !system.contains("{{closure}}") && ours.len() == theirs.len();
            groups.push((ours, theirs, keeps_order || system == COLLECTOR));
        }
    }
    sort_by_key(&mut moved.0, |&item| item);
    sort_by_key(&mut moved.1, |&at| saved[at].order);
    groups.push((moved.0, moved.1, false));

    let (mut pairs, mut is_in_doubt) = (Vec::new(), false);
    for (ours, theirs, keeps_order) in groups {
        let is_even = ours.len() == theirs.len();
        if keeps_order || (is_even && (ours.len() == 1 || are_keys_equal)) {
            pairs.push_all(ours.into_iter().zip(theirs));
        } else {
            is_in_doubt |= !ours.is_empty() && !theirs.is_empty();
        }
    }
    (pairs, is_in_doubt)
}
