//! Giving restored or loaded progress to systems, also to those that are built afterwards.

use super::entry::Fill;
use super::state::SavedProgress;
use super::table::ProgressTable;
use super::waiting::WaitingProgress;

impl ProgressTable {
    /// Gives each system its part of `saved`. Progress that no system has yet waits for those that are built later.
    pub fn restore(&mut self, saved: &[SavedProgress], is_from_save: bool, fill: Fill<'_>) {
        self.waiting = None;
        if self.is_in_step_with(saved) {
            let entries = self.entries.iter_mut().filter(|entry| entry.is_saved());
            for (entry, saved) in entries.zip(saved) {
                fill(entry.progress_mut(), Some(saved));
            }
            return;
        }
        self.waiting = Some(Box::new(WaitingProgress::new(saved.to_vec(), is_from_save)));
        self.match_all(true, fill);
        self.waiting.take_if(|waiting| waiting.is_all_matched());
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
            && self.saved_entries().is_sorted_by_key(|entry| entry.serial)
            && saved.is_sorted_by_key(|saved| saved.order)
    }

    /// Matches all progress up again, if systems have been built since it was restored.
    pub fn rematch(&mut self, fill: Fill<'_>) {
        if let Some(waiting) = &self.waiting
            && waiting.is_stale()
        {
            self.match_all(false, fill);
        }
    }

    /// See [`WaitingProgress::match_all`].
    fn match_all(&mut self, fills_all: bool, fill: Fill<'_>) {
        let Some(waiting) = &mut self.waiting else {
            return;
        };
        let mut entries: Vec<_> = self
            .entries
            .iter_mut()
            .filter(|entry| entry.is_saved())
            .collect();
        entries.sort_by_key(|entry| entry.serial);
        waiting.match_all(entries, fills_all, fill);
    }

    /// Whether restored progress is being kept for systems that may yet be built.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    /// Whether any system has progress that a save would hold.
    #[cfg(feature = "serde")]
    pub fn has_claims(&self) -> bool {
        self.saved_entries().next().is_some()
    }

    /// The keys of the restored progress that no system has.
    #[cfg(feature = "serde")]
    pub fn unclaimed_keys(&self) -> Vec<String> {
        match &self.waiting {
            Some(waiting) => waiting.unclaimed_keys(),
            None => Vec::new(),
        }
    }

    /// Logs the loaded progress that no system has, unless that has been done.
    pub fn report_unclaimed(&mut self) {
        if let Some(waiting) = &mut self.waiting {
            waiting.report_unclaimed();
        }
    }

    /// Drops the progress that is waiting. Once the game runs, the systems that are still missing are gone for good.
    pub fn stop_waiting(&mut self) {
        self.report_unclaimed();
        self.waiting = None;
    }
}
