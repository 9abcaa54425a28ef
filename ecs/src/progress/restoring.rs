//! Giving restored or loaded progress to systems, also to those that are built afterwards.

use std::collections::HashMap;

use super::matching::match_up;
use super::{
    Entry, Owner, ProgressTable, SavedProgress, SystemProgress, UnseenChanges,
    UnseenResourceChange, keys,
};
use crate::component::{ChangeFlag, ComponentId};
use crate::error::quoted_list;
use crate::util::bits::{BitSet, grow};

/// Sets a system's progress from what was saved for it, or else as if it had never run.
pub(crate) type Fill<'a> = &'a mut dyn FnMut(&mut SystemProgress, Option<&SavedProgress>);

/// Progress of which some has no system yet. It is kept until the game next runs.
#[derive(Default)]
pub(super) struct Waiting {
    saved: Vec<SavedProgress>,
    /// The positions in `saved` that no system has, by portable key and system. The last is claimed first.
    unclaimed: HashMap<(String, String), Vec<usize>>,
    in_doubt: Vec<String>,
    /// What has changed since the restore, which a later system has to see as well. See [`position_of`].
    changes: Vec<BitSet>,
    pub changed_resources: Vec<ComponentId>,
    /// There have been claims since all were last matched up.
    is_stale: bool,
    /// It is from a save, and its present state has not been logged.
    is_unreported: bool,
    is_from_save: bool,
}

impl Waiting {
    pub fn unclaimed(&self) -> impl Iterator<Item = &SavedProgress> {
        let mut positions = self
            .unclaimed
            .values()
            .flatten()
            .copied()
            .collect::<Vec<_>>();
        positions.sort_by_key(|&item| item);
        positions.into_iter().map(|at| &self.saved[at])
    }

    /// The first progress that was saved for exactly this owner. Harder cases wait for `rematch`.
    pub fn claim(&mut self, owner: &Owner) -> Option<usize> {
        self.is_stale = true;
        [&owner.system, ""].into_iter().find_map(|system| {
            let name = (keys::portable(&owner.key), system.to_owned());
            self.unclaimed.get_mut(&name)?.pop()
        })
    }

    pub fn each_set_of_slots(&mut self, visit: &mut dyn FnMut(&mut BitSet)) {
        for set in self.changes.iter_mut().filter(|set| set.end() > 0) {
            visit(set);
        }
        for saved in &mut self.saved {
            let mut set = BitSet::new();
            for (block, slots) in saved.slots.drain(..) {
                set.insert_bits(block as usize, slots);
            }
            visit(&mut set);
            saved
                .slots
                .extend(set.words().map(|(block, slots)| (block as u32, slots)));
        }
    }

    /// As [`ProgressTable::add_changes`].
    #[cold]
    pub fn add_changes(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: &dyn Fn(ChangeFlag) -> u64,
    ) {
        for &flag in &[ChangeFlag::Changed, ChangeFlag::Added, ChangeFlag::Removed] {
            let at = position_of(id, flag);
            grow(&mut self.changes, at + 1, BitSet::new);
            self.changes[at].insert_bits(block, slots(flag));
        }
    }

    pub fn fill(&self, entry: &mut Entry, fill: Fill<'_>) {
        let source = entry.source.map(|at| &self.saved[at]);
        fill(entry.progress_mut(), source);
        if let SystemProgress::Resource(UnseenResourceChange(id, is_unseen)) = entry.progress_mut()
        {
            *is_unseen |= self.changed_resources.contains(id);
        }
        if let SystemProgress::Changes(UnseenChanges {
            id, flag, slots, ..
        }) = entry.progress_mut()
            && source.is_some()
            && let Some(since) = self.changes.get(position_of(*id, *flag))
        {
            for (block, bits) in since.words() {
                slots.insert_bits(block, bits);
            }
        }
    }
}

/// Where [`Waiting::changes`] has the set for a component and a flag. Half a flag's value is below 3.
fn position_of(id: ComponentId, flag: ChangeFlag) -> usize {
    id.index() * 3 + flag as u8 as usize / 2
}

impl ProgressTable {
    pub fn restore(&mut self, saved: &[SavedProgress], is_from_save: bool, fill: Fill<'_>) {
        self.waiting = None;
        if !self.is_in_step_with(saved) {
            let saved = saved.to_vec();
            self.waiting = Some(Box::new(Waiting {
                saved,
                is_from_save,
                ..Waiting::default()
            }));
            self.match_all(true, fill);
            self.waiting.take_if(|waiting| waiting.unclaimed.is_empty());
            return;
        }
        let entries = self.entries.iter_mut().filter(|entry| entry.is_saved());
        for (entry, saved) in entries.zip(saved) {
            fill(entry.progress_mut(), Some(saved));
        }
    }

    /// Whether `saved` has just the present entries in their order.
    fn is_in_step_with(&self, saved: &[SavedProgress]) -> bool {
        let entries = || self.entries.iter().filter(|entry| entry.is_saved());
        let is_alike = |(entry, saved): (&Entry, &SavedProgress)| {
            entry.owner.key == saved.key && entry.owner.system == saved.system
        };
        entries().count() == saved.len()
            && (entries()
                .zip(saved)
                .all(|(entry, saved)| entry.serial == saved.serial)
                || (entries().zip(saved).all(is_alike)
                    && entries().is_sorted_by_key(|entry| entry.serial)
                    && saved.is_sorted_by_key(|saved| saved.order)))
    }

    /// Matches all progress up again, if systems have been built since it was restored.
    pub fn rematch(&mut self, fill: Fill<'_>) {
        if self
            .waiting
            .as_ref()
            .is_some_and(|waiting| waiting.is_stale)
        {
            self.match_all(false, fill);
        }
    }

    fn match_all(&mut self, fills_all: bool, fill: Fill<'_>) {
        let Some(waiting) = &mut self.waiting else {
            return;
        };
        let mut entries = self
            .entries
            .iter_mut()
            .filter(|entry| entry.is_saved())
            .collect::<Vec<_>>();
        entries.sort_by_key(|entry| entry.serial);
        let claims = entries
            .iter()
            .map(|entry| (entry.serial, &*entry.owner))
            .collect::<Vec<_>>();
        let matches = match_up(&claims, &waiting.saved);
        let mut is_claimed = vec![false; waiting.saved.len()];
        for (entry, source) in entries.into_iter().zip(matches.sources) {
            if std::mem::replace(&mut entry.source, source) != source || fills_all {
                waiting.fill(entry, fill);
            }
            source.inspect(|&at| is_claimed[at] = true);
        }
        let mut unclaimed = (0..is_claimed.len())
            .filter(|&at| !is_claimed[at])
            .collect::<Vec<_>>();
        unclaimed.sort_by_key(|&at| waiting.saved[at].order);
        waiting.unclaimed.clear();
        for &at in unclaimed.iter().rev() {
            let SavedProgress { key, system, .. } = &waiting.saved[at];
            let name = (keys::portable(key), system.clone());
            waiting.unclaimed.entry(name).or_default().push(at);
        }
        waiting.in_doubt = matches.in_doubt;
        (waiting.is_stale, waiting.is_unreported) = (false, waiting.is_from_save);
    }

    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    #[cfg(feature = "serde")]
    pub fn has_claims(&self) -> bool {
        self.entries.iter().any(Entry::is_saved)
    }

    /// The keys of the restored progress that no system has.
    pub fn unclaimed_keys(&self) -> Vec<String> {
        let keys = |waiting: &Waiting| {
            waiting
                .unclaimed()
                .map(|saved| saved.key.clone())
                .collect::<Vec<_>>()
        };
        self.waiting.as_deref().map_or(Vec::new(), keys)
    }

    /// Logs the loaded progress that no system has, unless that has been done.
    pub fn report_unclaimed(&mut self) {
        let unclaimed = self.unclaimed_keys();
        let Some(waiting) = &mut self.waiting else {
            return;
        };
        if !std::mem::take(&mut waiting.is_unreported) {
            return;
        }
        if !waiting.in_doubt.is_empty() {
            log::warn!(
                target: "ecs::save",
                "the systems of {} share a name and cannot be told apart, so they start afresh; \
                 give each a name of its own with `.named(..)`",
                quoted_list(&waiting.in_doubt)
            );
        }
        if !unclaimed.is_empty() {
            log::warn!(
                target: "ecs::save",
                "the save holds unread changes or events for {}, but the pipeline has no such system; \
                 if one was renamed, give it its old name with `.named(..)`",
                quoted_list(unclaimed)
            );
        }
    }

    /// Once the game runs, the systems that are still missing are gone for good.
    pub fn stop_waiting(&mut self) {
        self.report_unclaimed();
        self.waiting = None;
    }
}
