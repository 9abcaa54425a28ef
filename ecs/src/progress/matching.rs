//! Deciding which system gets which saved progress, when the game may have changed in between.

use super::roster::Rosters;
use std::collections::{BTreeMap, HashSet};

use super::entry::Owner;
use super::keys::{self, COLLECTOR};
use super::state::SavedProgress;

/// A present system's request for progress: the serial and the owner of its entry.
type ProgressClaim<'a> = (u64, &'a Owner);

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

/// Finds the position of the saved progress for each claim. The claims must be in ascending order of their serials.
pub(super) fn match_up(
    claims: &[ProgressClaim<'_>],
    saved: &[&SavedProgress],
    rosters: &Rosters,
) -> Vec<Option<usize>> {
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

    // A save leaves out the marks that are zero, so their number says nothing.
    let is_unchanged =
        |(key, namesakes): (&String, &Namesakes)| keys::is_mark(key) || namesakes.is_balanced();
    let mut matcher = ProgressMatcher {
        claims,
        saved,
        are_keys_unchanged: by_key.iter().all(is_unchanged),
        sources,
    };
    let are_reordered = rosters.are_reordered();
    for mut namesakes in by_key.into_values() {
        if are_reordered {
            namesakes
                .claims
                .sort_by_key(|&at| rosters.saved_position(claims[at].0));
        }
        namesakes.saved.sort_by_key(|&at| saved[at].order);
        let names_systems = namesakes
            .saved
            .iter()
            .any(|&at| !saved[at].system.is_empty());
        if names_systems {
            matcher.pair_by_system(&namesakes);
        } else {
            matcher.pair_by_number(&namesakes);
        }
    }
    matcher.pair_renamed(rosters);
    matcher.sources
}

/// Pairs the claims and the saved entries of one key after another.
struct ProgressMatcher<'a> {
    claims: &'a [ProgressClaim<'a>],
    saved: &'a [&'a SavedProgress],
    /// Whether every key has as many claims as saved entries, which suggests that the systems are the same as before.
    are_keys_unchanged: bool,
    /// For each claim, the position of its saved progress.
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

    /// Pairs by the paths of the systems. It leaves out any that cannot be told apart.
    fn pair_by_system(&mut self, namesakes: &Namesakes) {
        let mut by_system = BTreeMap::<&str, Namesakes>::new();
        for &at in &namesakes.claims {
            let (_, owner) = self.claims[at];
            by_system.entry(&owner.system).or_default().claims.push(at);
        }
        for &at in &namesakes.saved {
            let system = &self.saved[at].system;
            by_system.entry(system).or_default().saved.push(at);
        }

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
                self.pair_if_unambiguous(&group);
            }
        }
        if !moved.is_one_sided() {
            moved.claims.sort_unstable();
            moved.saved.sort_by_key(|&at| self.saved[at].order);
            self.pair_if_unambiguous(&moved);
        }
    }

    /// Pairs in order if there is just one of each, or if no key has gained or lost a system.
    fn pair_if_unambiguous(&mut self, group: &Namesakes) {
        let is_unambiguous =
            group.is_balanced() && (group.claims.len() == 1 || self.are_keys_unchanged);
        if is_unambiguous {
            self.pair_in_order(group);
        }
    }

    /// Pairs what is left where one function or struct counts the same thing under another name.
    fn pair_renamed(&mut self, rosters: &Rosters) {
        // All closures of a function share one path, and so do all groups.
        let is_telling = |path: &str| {
            !path.is_empty() && !path.contains("{{closure}}") && !path.starts_with("ecs::")
        };
        let claimed: HashSet<usize> = self.sources.iter().flatten().copied().collect();
        let mut by_path = BTreeMap::<(&str, String), Namesakes>::new();
        for (at, saved) in self.saved.iter().enumerate() {
            let (name, subject) = keys::split(&saved.key);
            if !claimed.contains(&at) && is_telling(&saved.system) && !rosters.is_retired(name) {
                by_path
                    .entry((&saved.system, subject))
                    .or_default()
                    .saved
                    .push(at);
            }
        }
        for (at, (_, owner)) in self.claims.iter().enumerate() {
            let (_, subject) = keys::split(&owner.key);
            if self.sources[at].is_none()
                && let Some(group) = by_path.get_mut(&(&owner.system, subject))
            {
                group.claims.push(at);
            }
        }
        for group in by_path.values() {
            if group.is_balanced() && group.claims.len() == 1 {
                self.pair_in_order(group);
            }
        }
    }

    fn pair_in_order(&mut self, group: &Namesakes) {
        for (&claim, &source) in group.claims.iter().zip(&group.saved) {
            self.sources[claim] = Some(source);
        }
    }
}
