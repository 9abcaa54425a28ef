//! Giving restored or loaded progress to systems, also to those that are built afterwards.

use std::sync::Arc;

use super::entry::Fill;
use super::renames;
use super::roster::RosterHandle;
use super::state::SavedProgress;
use super::table::ProgressTable;
use super::waiting::{Origin, WaitingProgress};
use crate::component::ComponentId;
use crate::error::{Error, quoted_list};

impl ProgressTable {
    /// Gives each system its part of `saved`. Progress that no system has yet waits for those that are built later.
    pub fn restore(&mut self, saved: &[SavedProgress], origin: Origin, fill: Fill<'_>) {
        self.begin_restore();
        if origin != Origin::Migration && self.is_in_step_with(saved) {
            let entries = self.entries.iter_mut().filter(|entry| entry.is_saved());
            for (entry, saved) in entries.zip(saved) {
                fill(entry.progress_mut(), Some(saved));
            }
            return;
        }
        for entry in &mut self.entries {
            entry.is_settled = false;
        }
        self.waiting = Some(Box::new(WaitingProgress::new(saved, origin)));
        self.match_all(true, fill);
        if origin != Origin::Migration {
            self.waiting.take_if(|waiting| waiting.is_all_matched());
        }
    }

    pub(super) fn begin_restore(&mut self) {
        self.waiting = None;
        self.doubt = None;
        self.refills += 1;
    }

    /// Whether `saved` has just the present entries in their order, so that nothing has to be matched up.
    fn is_in_step_with(&self, saved: &[SavedProgress]) -> bool {
        if self.saved_entries().count() != saved.len() {
            return false;
        }
        let pairs = || self.saved_entries().zip(saved);
        if pairs().all(|(entry, saved)| entry.serial == saved.serial) {
            return true;
        }
        // Progress from elsewhere has other serials. Names will do, if both sides are in the order of their systems.
        let are_names_equal = pairs().all(|(entry, saved)| {
            entry.owner.key == saved.key && entry.owner.system == saved.system
        });
        are_names_equal
            && !self.rosters.are_reordered()
            && self.saved_entries().is_sorted_by_key(|entry| entry.serial)
            && saved.is_sorted_by_key(|saved| saved.order)
    }

    /// Matches all progress up again, if systems have been built since it was restored.
    pub fn rematch(&mut self, fill: Fill<'_>) {
        if self
            .waiting
            .as_ref()
            .is_some_and(|waiting| waiting.is_stale)
        {
            self.refills += 1;
            self.match_all(false, fill);
        }
    }

    /// See [`WaitingProgress::match_all`].
    fn match_all(&mut self, fills_all: bool, fill: Fill<'_>) {
        let Some(waiting) = &mut self.waiting else {
            return;
        };
        let entries = self.entries.iter_mut();
        let mut open: Vec<_> = entries
            .filter(|entry| entry.is_saved() && !entry.is_settled)
            .collect();
        open.sort_by_key(|entry| entry.serial);
        waiting.match_all(open, fills_all, &self.rosters, fill);
    }

    /// Called whenever a pipeline has been compiled, with the names that it has now.
    pub fn update_roster(&mut self, roster: &RosterHandle, names: Vec<Arc<str>>) {
        let next_serial = self.entries.iter().map(|entry| entry.serial + 1).max();
        self.rosters.update(roster, names, next_serial.unwrap_or(0));
    }

    /// Whether restored progress is being kept for systems that may yet be built.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    /// Whether a pipeline has to call [`settle`](Self::settle) before it runs.
    #[inline]
    pub fn is_unsettled(&self) -> bool {
        self.is_waiting() || self.rosters.is_awaiting() || self.doubt.is_some()
    }

    /// Fails if a system of the loaded game may have been renamed. The progress must have been matched up.
    pub fn check_renames(&self) -> Result<(), Error> {
        if let Some(doubt) = &self.doubt {
            return Err(doubt.clone());
        }
        match &self.waiting {
            Some(waiting) if waiting.origin != Origin::Snapshot && !waiting.is_settled => {
                let entries = self.saved_entries();
                let fresh = entries.filter(|entry| !entry.is_settled && entry.source.is_none());
                let unclaimed = waiting.unclaimed().map(|(_, saved)| saved);
                renames::check(fresh.map(|entry| &*entry.owner), unclaimed, &self.rosters)
            }
            _ => Ok(()),
        }
    }

    /// Called before a pipeline runs. Gives up the progress of the systems that are gone, but not that of the saved
    /// pipelines which have yet to be built.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.check_renames()?;
        let has_waited_enough = self.rosters.count_run();
        let Some(waiting) = &mut self.waiting else {
            return Ok(());
        };
        if waiting.is_settled && !has_waited_enough {
            return Ok(());
        }
        let lost = waiting.give_up(|name| self.rosters.awaits(name));
        // A save of format 1 or 2 does not list its systems, so it must open even if one may have been renamed.
        let is_unchecked = waiting.origin != Origin::Snapshot && self.rosters.saved_names.is_none();
        if is_unchecked && !lost.is_empty() {
            log::warn!(
                target: "ecs::save",
                "the save holds unread changes or events for {}, but the pipeline has no such \
                 system; if one was renamed, give it its old name with `.named(..)`",
                quoted_list(lost)
            );
        }
        waiting.settle(self.entries.iter_mut());
        self.waiting.take_if(|waiting| waiting.is_all_matched());
        Ok(())
    }

    /// The keys of the restored progress that no system has, each with its position.
    pub fn unclaimed_keys(&self) -> impl Iterator<Item = (usize, &str)> {
        let unclaimed = self.waiting.iter().flat_map(|waiting| waiting.unclaimed());
        unclaimed.map(|(at, saved)| (at, saved.key.as_str()))
    }

    /// The names in each pipeline, by which a load notices a system that may have been renamed.
    ///
    /// A save of format 1 or 2 has none, and its unclaimed progress raises no doubt. That must stay so if the world is
    /// saved again before that progress has been given up.
    #[cfg(feature = "serde")]
    pub fn pipelines_to_save(&self) -> Option<Vec<Vec<String>>> {
        let is_known = self.rosters.saved_names.is_some() || self.unclaimed_keys().next().is_none();
        is_known.then(|| self.rosters.to_saved())
    }

    /// The lowest position among the readers of an event type that have yet to be built.
    #[inline]
    pub fn slowest_waiting_reader(&self, id: ComponentId) -> Option<u64> {
        self.waiting.as_ref()?.slowest_reader(id)
    }

    /// The slots whose removals a system that has yet to be built is to see, by block.
    pub fn waiting_removals(&mut self) -> impl Iterator<Item = (usize, u64)> {
        let sets = self
            .waiting
            .iter_mut()
            .flat_map(|waiting| waiting.sets_of_slots());
        let removals = sets.filter(|&(_, is_removals)| is_removals);
        removals.flat_map(|(slots, _)| (*slots).words())
    }
}
