//! Deciding which system gets which saved progress, when the game may have changed in between.

use std::collections::BTreeMap;

use super::entry::Owner;
use super::keys::{self, COLLECTOR};
use super::state::SavedProgress;

/// A present system's request for progress: the serial and the owner of its entry.
type ProgressClaim<'a> = (u64, &'a Owner);

pub(super) struct ProgressMatches {
    /// For each claim, the position of its saved progress.
    pub sources: Vec<Option<usize>>,
    /// The keys under which something was saved, but it is not clear for which system.
    pub in_doubt: Vec<String>,
}

/// The positions of the claims and of the saved entries that share a key, or a key and a system. Both lists must be in
/// the order in which their systems were added before they are paired.
#[derive(Default)]
struct Namesakes {
    claims: Vec<usize>,
    saved: Vec<usize>,
}

impl Namesakes {
    /// Whether there are as many claims as saved entries.
    fn is_balanced(&self) -> bool {
        self.claims.len() == self.saved.len()
    }

    fn is_one_sided(&self) -> bool {
        self.claims.is_empty() || self.saved.is_empty()
    }
}

/// Finds the saved progress for each claim. The claims must be in ascending order of their serials.
pub(super) fn match_up(claims: &[ProgressClaim<'_>], saved: &[SavedProgress]) -> ProgressMatches {
    let mut sources = vec![None; claims.len()];

    // In a snapshot of this very world, a serial leaves no doubt. Everything else is grouped by key.
    let mut by_key = BTreeMap::<String, Namesakes>::new();
    for (at, progress) in saved.iter().enumerate() {
        if let Ok(claim) = claims.binary_search_by_key(&progress.serial, |&(serial, _)| serial) {
            sources[claim] = Some(at);
        } else {
            let key = keys::portable(&progress.key);
            by_key.entry(key).or_default().saved.push(at);
        }
    }
    for (at, (_, owner)) in claims.iter().enumerate() {
        if sources[at].is_none() {
            let key = keys::portable(&owner.key);
            by_key.entry(key).or_default().claims.push(at);
        }
    }

    let mut matcher = ProgressMatcher {
        claims,
        saved,
        are_keys_unchanged: by_key.values().all(Namesakes::is_balanced),
        sources,
    };
    let mut in_doubt = Vec::new();
    for (key, mut namesakes) in by_key {
        namesakes.saved.sort_by_key(|&at| saved[at].order);
        let names_systems = namesakes
            .saved
            .iter()
            .any(|&at| !saved[at].system.is_empty());
        if names_systems {
            let is_certain = matcher.pair_by_system(&namesakes);
            if !is_certain {
                in_doubt.push(key);
            }
        } else {
            matcher.pair_by_number(&namesakes);
        }
    }
    ProgressMatches {
        sources: matcher.sources,
        in_doubt,
    }
}

/// Pairs the claims and the saved entries of one key after another.
struct ProgressMatcher<'a> {
    claims: &'a [ProgressClaim<'a>],
    saved: &'a [SavedProgress],
    /// Whether every key has as many claims as saved entries, which suggests that the systems are the same as before.
    are_keys_unchanged: bool,
    /// See [`ProgressMatches::sources`].
    sources: Vec<Option<usize>>,
}

impl ProgressMatcher<'_> {
    /// Pairs by the number in the key, counted from one. A save in format 1 has nothing else to go by.
    fn pair_by_number(&mut self, namesakes: &Namesakes) {
        for &at in &namesakes.saved {
            if let Ok(number @ 1..) = usize::try_from(self.saved[at].order)
                && let Some(&claim) = namesakes.claims.get(number - 1)
            {
                self.sources[claim] = Some(at);
            }
        }
    }

    /// Pairs by the paths of the systems. Returns false if it leaves any out because they cannot be told apart.
    fn pair_by_system(&mut self, namesakes: &Namesakes) -> bool {
        let mut by_system = BTreeMap::<&str, Namesakes>::new();
        for &at in &namesakes.claims {
            let (_, owner) = self.claims[at];
            by_system.entry(&owner.system).or_default().claims.push(at);
        }
        for &at in &namesakes.saved {
            let system = &self.saved[at].system;
            by_system.entry(system).or_default().saved.push(at);
        }

        let mut is_certain = true;
        let mut moved = Namesakes::default();
        for (system, group) in by_system {
            // A function that was added several times keeps its order. Different closures share one path, so for them
            // the path proves nothing.
            let is_same_function = !system.contains("{{closure}}") && group.is_balanced();
            if group.is_one_sided() {
                // A path that only one side has may be that of a system which has moved to another module.
                moved.claims.extend(group.claims);
                moved.saved.extend(group.saved);
            } else if is_same_function || system == COLLECTOR {
                self.pair_in_order(&group);
            } else {
                is_certain &= self.pair_if_unambiguous(&group);
            }
        }
        if !moved.is_one_sided() {
            moved.claims.sort_unstable();
            moved.saved.sort_by_key(|&at| self.saved[at].order);
            is_certain &= self.pair_if_unambiguous(&moved);
        }
        is_certain
    }

    /// Pairs in order if there is just one of each, or if no key has gained or lost a system. Says whether it did.
    fn pair_if_unambiguous(&mut self, group: &Namesakes) -> bool {
        let is_unambiguous =
            group.is_balanced() && (group.claims.len() == 1 || self.are_keys_unchanged);
        if is_unambiguous {
            self.pair_in_order(group);
        }
        is_unambiguous
    }

    fn pair_in_order(&mut self, group: &Namesakes) {
        for (&claim, &source) in group.claims.iter().zip(&group.saved) {
            self.sources[claim] = Some(source);
        }
    }
}
