//! Copies of the systems' progress. Each entry counts as a page.

use std::sync::Arc;

use super::{Fill, Owner, ProgressTable, SavedProgress};
use crate::util::archive::{Archive, Recording, dense, frame_mut};
use crate::util::buffers::Buffers;
use crate::util::version::{Stamp, Version};

#[derive(Default)]
pub(crate) struct ProgressArchive {
    /// The names are only in the owner, so that a copy allocates nothing for them.
    entries: Archive<(Option<Arc<Owner>>, SavedProgress)>,
    /// By frame, what was loaded and had no system yet.
    unclaimed: Vec<Vec<SavedProgress>>,
}

impl Buffers for ProgressArchive {
    fn bytes(&self) -> usize {
        let own = |saved: &SavedProgress| saved.slots.bytes() + saved.entities.bytes();
        let unclaimed = self.unclaimed.iter().flatten().map(own).sum::<usize>();
        self.entries.bytes(|(_, saved)| own(saved)) + self.unclaimed.bytes() + unclaimed
    }
}

impl ProgressTable {
    pub fn record(&mut self, archive: &mut ProgressArchive, recording: Recording) {
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| entry.version == Version::NONE)
        {
            entry.version = recording.now;
        }
        let stamp = |at: usize| match &self.entries[at] {
            entry if entry.is_saved() => Stamp::whole(entry.version),
            _ => Stamp::default(),
        };
        archive.entries.record(
            recording,
            &dense(self.entries.len(), stamp),
            |at, (owner, saved)| {
                let entry = &self.entries[at];
                (*owner, saved.order, saved.serial) =
                    (Some(entry.owner.clone()), entry.serial, entry.serial);
                entry.progress.save(saved);
            },
        );
        let unclaimed = frame_mut(&mut archive.unclaimed, recording.frame);
        unclaimed.clear();
        if let Some(waiting) = &self.waiting {
            unclaimed.extend(waiting.unclaimed().cloned());
        }
    }

    pub fn roll_back(&mut self, archive: &ProgressArchive, frame: usize, fill: Fill<'_>) {
        let (copies, unclaimed) = (|| archive.entries.pages(frame), &archive.unclaimed[frame]);
        let serials = self
            .entries
            .iter()
            .filter(|entry| entry.is_saved())
            .map(|entry| entry.serial);
        if unclaimed.is_empty() && serials.eq(copies().map(|(.., (_, saved))| saved.serial)) {
            self.waiting = None;
            for (at, stamp, (_, saved)) in copies() {
                if self.entries[at].version != stamp.version {
                    fill(self.entries[at].progress_mut(), Some(saved));
                }
            }
            return;
        }
        // It is of another world, or systems have come or gone since.
        let named = copies().map(|(.., (owner, saved))| {
            let Owner { key, system } = owner.as_deref().cloned().unwrap_or_default();
            SavedProgress {
                key,
                system,
                ..saved.clone()
            }
        });
        self.restore(
            &named.chain(unclaimed.iter().cloned()).collect::<Vec<_>>(),
            false,
            fill,
        );
    }
}
