//! Deciding which system gets which saved progress, when the game may have changed in between.

use super::keys::{self, COLLECTOR};
use super::{Owner, SavedProgress};

/// For each claim, the position of its saved progress.
pub(super) struct Matches {
    pub sources: Vec<Option<usize>>,
    /// The keys under which something was saved, but it is not clear for which system.
    pub in_doubt: Vec<String>,
}

/// The claims and the saved entries that share a key, or a key and a system. Both are in the order
/// in which their systems were added.
type Namesakes = (Vec<usize>, Vec<usize>);

/// A position among the claims, or among the saved entries.
enum Side {
    Claim(usize),
    Saved(usize),
}

/// The groups are in the order of their names, and each keeps the order of `named`.
fn group_by_name(mut named: Vec<(String, Side)>) -> Vec<(String, Namesakes)> {
    named.sort_by(|a, b| a.0.cmp(&b.0));
    let mut groups = Vec::<(String, Namesakes)>::new();
    for (name, side) in named {
        if groups.last().is_none_or(|(last, _)| *last != name) {
            groups.push((name, Namesakes::default()));
        }
        let (_, (ours, theirs)) = groups.last_mut().expect("there is one by now");
        match side {
            Side::Claim(at) => ours.push(at),
            Side::Saved(at) => theirs.push(at),
        }
    }
    groups
}

/// `claims` have their serials, and are in ascending order of those.
pub(super) fn match_up(claims: &[(u64, &Owner)], saved: &[SavedProgress]) -> Matches {
    let mut matches = Matches {
        sources: vec![None; claims.len()],
        in_doubt: Vec::new(),
    };
    // In a snapshot of this very world, a serial leaves no doubt.
    let mut keyed = Vec::new();
    for (at, progress) in saved.iter().enumerate() {
        match claims.binary_search_by_key(&progress.serial, |&(serial, _)| serial) {
            Ok(claim) => matches.sources[claim] = Some(at),
            Err(_) => keyed.push((keys::portable(&progress.key), Side::Saved(at))),
        }
    }
    for (at, (_, owner)) in claims.iter().enumerate() {
        if matches.sources[at].is_none() {
            keyed.push((keys::portable(&owner.key), Side::Claim(at)));
        }
    }
    let by_key = group_by_name(keyed);
    let are_keys_equal = (by_key.iter()).all(|(_, (ours, theirs))| ours.len() == theirs.len());
    for (key, (ours, mut theirs)) in by_key {
        theirs.sort_by_key(|&at| saved[at].order);
        let (pairs, is_in_doubt) = pair_namesakes((&ours, &theirs), claims, saved, are_keys_equal);
        for &(claim, source) in &pairs {
            matches.sources[claim] = Some(source);
        }
        matches.in_doubt.extend(is_in_doubt.then_some(key));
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
        return (pairs.collect::<Vec<_>>(), false);
    }
    let mut named = Vec::new();
    for &at in ours {
        named.push((claims[at].1.system.clone(), Side::Claim(at)));
    }
    for &at in theirs {
        named.push((saved[at].system.clone(), Side::Saved(at)));
    }
    // A path that only one side has may be that of a system which has moved.
    let mut moved = Namesakes::default();
    let mut groups = Vec::new();
    for (system, (ours, theirs)) in group_by_name(named) {
        if ours.is_empty() || theirs.is_empty() {
            moved.0.extend(ours);
            moved.1.extend(theirs);
        } else {
            // One function that was added several times keeps its order. Closures share a path.
            let keeps_order = !system.contains("{{closure}}") && ours.len() == theirs.len();
            groups.push((ours, theirs, keeps_order || system == COLLECTOR));
        }
    }
    moved.0.sort_by_key(|&item| item);
    moved.1.sort_by_key(|&at| saved[at].order);
    groups.push((moved.0, moved.1, false));

    let (mut pairs, mut is_in_doubt) = (Vec::new(), false);
    for (ours, theirs, keeps_order) in groups {
        let is_even = ours.len() == theirs.len();
        if keeps_order || (is_even && (ours.len() == 1 || are_keys_equal)) {
            pairs.extend(ours.into_iter().zip(theirs));
        } else {
            is_in_doubt |= !ours.is_empty() && !theirs.is_empty();
        }
    }
    (pairs, is_in_doubt)
}
