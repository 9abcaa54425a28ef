//! Copies of the systems' progress. To the archive, each entry is a page.

use std::sync::Arc;

use super::entry::{Fill, Owner};
use super::state::SavedProgress;
use super::table::ProgressTable;
use super::waiting::Origin;
use crate::util::archive::{Archive, Recording, dense, frame_mut};
use crate::util::buffers::Buffers;
use crate::util::version::{Stamp, Version};

/// The copy of one entry.
#[derive(Default)]
struct ArchivedProgress {
    owner: Option<Arc<Owner>>,
    /// Its key and system are empty. They are only in the owner, so that a copy allocates nothing for them.
    saved: SavedProgress,
}

impl ArchivedProgress {
    /// The progress with its key and system filled in.
    fn with_names(&self) -> SavedProgress {
        let Owner { key, system } = self.owner.as_deref().cloned().unwrap_or_default();
        SavedProgress {
            key,
            system,
            ..self.saved.clone()
        }
    }
}

#[derive(Default)]
pub(crate) struct ProgressArchive {
    entries: Archive<ArchivedProgress>,
    /// For each frame, the progress that had been loaded and had no system yet.
    unclaimed: Vec<Vec<SavedProgress>>,
}

impl Buffers for ProgressArchive {
    fn bytes(&self) -> usize {
        let entries = self.entries.bytes(|copy| copy.saved.bytes());
        let unclaimed: usize = self.unclaimed.iter().flatten().map(Buffers::bytes).sum();
        entries + self.unclaimed.bytes() + unclaimed
    }
}

impl ProgressTable {
    pub fn record(&mut self, archive: &mut ProgressArchive, recording: Recording) {
        for entry in &mut self.entries {
            entry.notice_mark();
            if entry.version == Version::NONE {
                entry.version = recording.now;
            }
        }
        let live_entries = dense(self.entries.len(), |at: usize| {
            let entry = &self.entries[at];
            if entry.is_saved() {
                Stamp::whole(entry.version)
            } else {
                Stamp::default()
            }
        });
        archive
            .entries
            .record(recording, &live_entries, |at, copy| {
                let entry = &self.entries[at];
                copy.owner = Some(Arc::clone(&entry.owner));
                entry.save(&mut copy.saved);
            });

        let unclaimed = frame_mut(&mut archive.unclaimed, recording.frame);
        unclaimed.clear();
        if let Some(waiting) = &self.waiting {
            unclaimed.extend(waiting.unclaimed_up_to_date());
        }
    }

    /// Gives every system the progress that it had in a frame.
    pub fn roll_back(&mut self, archive: &ProgressArchive, frame: usize, fill: Fill<'_>) {
        let copies = || archive.entries.pages(frame);
        let unclaimed = &archive.unclaimed[frame];

        // Usually the frame has just the present entries, and only those that have changed need to be filled.
        let serials = self.saved_entries().map(|entry| entry.serial);
        let recorded_serials = copies().map(|(_, _, copy)| copy.saved.serial);
        let has_same_entries = serials.eq(recorded_serials);
        if has_same_entries && unclaimed.is_empty() {
            self.begin_restore();
            for (at, stamp, copy) in copies() {
                let entry = &mut self.entries[at];
                entry.notice_mark();
                if entry.version != stamp.version {
                    fill(entry.progress_mut(), Some(&copy.saved));
                }
            }
            return;
        }

        // The frame is of another world, or systems have come or gone since, so the progress has to be matched up.
        let mut saved: Vec<_> = copies().map(|(_, _, copy)| copy.with_names()).collect();
        saved.extend_from_slice(unclaimed);
        self.restore(&saved, Origin::Snapshot, fill);
    }
}
