//! Noticing a system that an update of the game may have renamed.
//!
//! Such a system would start afresh, and so handle changes and events that it has handled before. It looks just like
//! a new system that has come while another has gone, so only the game can say which it is.

use std::collections::{BTreeSet, HashMap};

use super::entry::Owner;
use super::keys::{self, COLLECTOR};
use super::roster::Rosters;
use super::state::SavedProgress;
use crate::error::{Error, ErrorKind};

/// Fails if one of the `fresh` systems, which have been given no progress, counts what an `unclaimed` one did.
pub(super) fn check<'a>(
    fresh: impl Iterator<Item = &'a Owner>,
    unclaimed: impl Iterator<Item = &'a SavedProgress>,
    rosters: &Rosters,
) -> Result<(), Error> {
    let Some(saved_names) = &rosters.saved_names else {
        return Ok(());
    };
    let mut orphans = HashMap::<String, BTreeSet<&str>>::new();
    for saved in unclaimed {
        let (name, subject) = keys::split(&saved.key);
        // A count that starts again delays a system, but never makes it repeat anything.
        let is_harmless = keys::is_run_counter(&saved.key) || keys::is_state_change(&saved.key);
        if name != COLLECTOR && !is_harmless && !rosters.is_retired(name) {
            orphans.entry(subject).or_default().insert(name);
        }
    }

    let is_gone = |name: &str| !rosters.present().any(|roster| roster.has(name));
    let mut doubts = BTreeSet::new();
    for owner in fresh {
        let (name, subject) = keys::split(&owner.key);
        let Some(old_names) = orphans.get(&subject) else {
            continue;
        };
        let Some(roster) = rosters.present().find(|roster| roster.has(name)) else {
            continue;
        };
        for &old_name in old_names {
            // The system may yet turn up in a pipeline that has not been built, unless this is that pipeline.
            if roster.was_saved && rosters.awaits(old_name) {
                continue;
            }
            if old_name == name {
                doubts.insert(namesakes(name));
            } else if !saved_names.contains(name) && is_gone(old_name) {
                doubts.insert(successor(name, old_name));
            }
        }
    }
    let errors = doubts
        .into_iter()
        .map(|doubt| Error::new(ErrorKind::BadSave, doubt));
    Error::check_all(errors.collect())
}

fn successor(name: &str, old_name: &str) -> String {
    format!(
        "the loaded game had a system `{old_name}`, and `{name}` may be its new name; if so, give \
         it `.named({old_name:?})`, and if not, call `.retired_system({old_name:?})` on the builder"
    )
}

fn namesakes(name: &str) -> String {
    format!(
        "the loaded game had other systems named `{name}` than this one has, so it is not clear \
         which is which; give each a name of its own with `.named(..)`, and call \
         `.retired_system({name:?})` on the builder to have them start afresh"
    )
}
