//! Restored or loaded progress that waits for its systems to be built.

use std::collections::HashMap;

use super::entry::{Fill, Owner, ProgressEntry};
use super::keys;
use super::matching::match_up;
use super::state::{SavedProgress, SystemProgress, UnseenResourceChange};
use crate::component::{ChangeFlag, ComponentId};
use crate::error::quoted_list;
use crate::util::bits::{BitSet, grow};

/// All the progress of a restore or a load, while some of it has no system yet. It is kept until the game next runs.
#[derive(Default)]
pub(super) struct WaitingProgress {
    saved: Vec<SavedProgress>,
    /// The positions in `saved` that no system has, by portable key and system. Each list is claimed from its end.
    unclaimed: HashMap<(String, String), Vec<usize>>,
    /// The keys under which something was saved, but it is not clear for which system.
    in_doubt: Vec<String>,
    /// The slots that have changed since the restore, which a later system has to see as well. See [`position_of`].
    changes: Vec<BitSet>,
    /// The resources that have changed since the restore.
    changed_resources: Vec<ComponentId>,
    /// Whether there have been claims since the last [`match_all`](Self::match_all).
    is_stale: bool,
    /// Whether the outcome of the last `match_all` has yet to be logged. That is only done for a save.
    is_unreported: bool,
    is_from_save: bool,
}

/// Where [`WaitingProgress::changes`] has the set for a component and a flag.
fn position_of(id: ComponentId, flag: ChangeFlag) -> usize {
    let offset = match flag {
        ChangeFlag::Changed => 0,
        ChangeFlag::Added => 1,
        ChangeFlag::Removed => 2,
    };
    id.index() * 3 + offset
}

impl WaitingProgress {
    pub fn new(saved: Vec<SavedProgress>, is_from_save: bool) -> Self {
        Self {
            saved,
            is_from_save,
            ..Self::default()
        }
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Whether the last [`match_all`](Self::match_all) found a system for all the progress.
    pub fn is_all_matched(&self) -> bool {
        self.unclaimed.is_empty()
    }

    /// The progress that no system has, in the order in which it was saved.
    pub fn unclaimed(&self) -> impl Iterator<Item = &SavedProgress> {
        let mut positions: Vec<_> = self.unclaimed.values().flatten().copied().collect();
        positions.sort_unstable();
        positions.into_iter().map(|at| &self.saved[at])
    }

    pub fn unclaimed_keys(&self) -> Vec<String> {
        self.unclaimed().map(|saved| saved.key.clone()).collect()
    }

    /// Takes the first progress that was saved for exactly this owner, and returns its position. Harder cases wait
    /// for the next [`match_all`](Self::match_all).
    pub fn claim(&mut self, owner: &Owner) -> Option<usize> {
        self.is_stale = true;
        // A save in format 1 names no system, so try without one too.
        [&owner.system, ""].into_iter().find_map(|system| {
            let name = (keys::portable(&owner.key), system.to_owned());
            self.unclaimed.get_mut(&name)?.pop()
        })
    }

    /// Decides anew which entry gets which progress, and fills those for which that has changed, or with `fills_all`
    /// every one. The entries must be in ascending order of their serials.
    pub fn match_all(&mut self, entries: Vec<&mut ProgressEntry>, fills_all: bool, fill: Fill<'_>) {
        let claims: Vec<_> = entries
            .iter()
            .map(|entry| (entry.serial, &*entry.owner))
            .collect();
        let matches = match_up(&claims, &self.saved);

        let mut is_claimed = vec![false; self.saved.len()];
        for (entry, source) in entries.into_iter().zip(matches.sources) {
            if fills_all || entry.source != source {
                entry.source = source;
                self.fill(entry, fill);
            }
            if let Some(at) = source {
                is_claimed[at] = true;
            }
        }

        let mut unclaimed: Vec<_> = (0..self.saved.len())
            .filter(|&at| !is_claimed[at])
            .collect();
        unclaimed.sort_by_key(|&at| self.saved[at].order);
        self.unclaimed.clear();
        for at in unclaimed.into_iter().rev() {
            let SavedProgress { key, system, .. } = &self.saved[at];
            let name = (keys::portable(key), system.clone());
            self.unclaimed.entry(name).or_default().push(at);
        }

        self.in_doubt = matches.in_doubt;
        self.is_stale = false;
        self.is_unreported = self.is_from_save;
    }

    /// Sets an entry's progress from its source, and adds what has changed since the restore.
    pub fn fill(&self, entry: &mut ProgressEntry, fill: Fill<'_>) {
        let source = entry.source.map(|at| &self.saved[at]);
        let progress = entry.progress_mut();
        fill(progress, source);
        match progress {
            SystemProgress::Resource(UnseenResourceChange(id, is_unseen)) => {
                *is_unseen |= self.changed_resources.contains(id);
            }
            SystemProgress::Changes(unseen) if source.is_some() => {
                if let Some(since) = self.changes.get(position_of(unseen.id, unseen.flag)) {
                    for (block, slots) in since.words() {
                        unseen.slots.insert_bits(block, slots);
                    }
                }
            }
            _ => {}
        }
    }

    /// Notes the changes to a component in one block. `slots` gives the slots that have a flag.
    #[cold]
    pub fn add_changes(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: &dyn Fn(ChangeFlag) -> u64,
    ) {
        for flag in [ChangeFlag::Changed, ChangeFlag::Added, ChangeFlag::Removed] {
            let at = position_of(id, flag);
            grow(&mut self.changes, at + 1, BitSet::new);
            self.changes[at].insert_bits(block, slots(flag));
        }
    }

    pub fn add_resource_change(&mut self, id: ComponentId) {
        if !self.changed_resources.contains(&id) {
            self.changed_resources.push(id);
        }
    }

    /// Lets `visit` change every set of slots that a later system may be given.
    pub fn each_set_of_slots(&mut self, visit: &mut dyn FnMut(&mut BitSet)) {
        for set in self.changes.iter_mut().filter(|set| set.end() > 0) {
            visit(set);
        }
        for saved in &mut self.saved {
            let mut set = BitSet::new();
            saved.add_slots_to(&mut set);
            visit(&mut set);
            saved.set_slots(&set);
        }
    }

    /// Logs the loaded progress that no system has, unless that has been done.
    pub fn report_unclaimed(&mut self) {
        if !self.is_unreported {
            return;
        }
        self.is_unreported = false;
        if !self.in_doubt.is_empty() {
            log::warn!(
                target: "ecs::save",
                "the systems of {} share a name and cannot be told apart, so they start afresh; \
                 give each a name of its own with `.named(..)`",
                quoted_list(&self.in_doubt)
            );
        }
        let unclaimed = self.unclaimed_keys();
        if !unclaimed.is_empty() {
            log::warn!(
                target: "ecs::save",
                "the save holds unread changes or events for {}, but the pipeline has no such \
                 system; if one was renamed, give it its old name with `.named(..)`",
                quoted_list(unclaimed)
            );
        }
    }
}
