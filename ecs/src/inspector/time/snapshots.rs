//! All of the inspector's snapshots, within one limit of memory.

use std::sync::{Arc, Mutex, Weak};

use super::budget::{ProcessSizes, SNAPSHOT_LIMIT, SnapshotBudget};
use crate::error::{Error, ErrorKind};
use crate::inspector::guarded::guarded;
use crate::snapshot::History;
use crate::util::panics::lock;
use crate::world::World;

/// What a snapshot is for. A later purpose matters more than an earlier one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Purpose {
    Timeline,
    Trace,
    Undo,
}

/// The claim on one snapshot. Dropping it gives that up. The snapshot may also be dropped first, to make room.
pub(crate) struct SnapshotTicket(Arc<u64>);

struct KeptSnapshot {
    number: u64,
    purpose: Purpose,
    ticket: Weak<u64>,
}

/// What the snapshots cost.
pub(crate) struct SnapshotUsage {
    pub count: usize,
    pub bytes: usize,
    pub limit: usize,
}

/// A handle to the snapshots, which the pipeline's probe can have too.
#[derive(Clone, Default)]
pub(crate) struct Snapshots(Arc<Mutex<SnapshotShelf>>);

struct SnapshotShelf {
    /// Oldest first, and so in the order of their numbers.
    kept: Vec<KeptSnapshot>,
    next_number: u64,
    frames: History,
    /// These outlast the others, so they are kept apart, and the others' buffers can be freed.
    for_undo: History,
    budget: SnapshotBudget,
}

impl Default for SnapshotShelf {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            next_number: 0,
            frames: History::new(usize::MAX),
            for_undo: History::new(usize::MAX),
            budget: SnapshotBudget::default(),
        }
    }
}

/// The bytes of memory that the process occupies, on a system that tells.
pub(crate) fn process_size() -> Option<usize> {
    memory_stats::memory_stats().map(|stats| stats.physical_mem)
}

impl Snapshots {
    pub fn take(&self, purpose: Purpose, world: &mut World) -> Result<SnapshotTicket, Error> {
        guarded(|| lock(&self.0).take(purpose, world))
    }

    pub fn holds(&self, ticket: &SnapshotTicket) -> bool {
        lock(&self.0).find(ticket).is_some()
    }

    pub fn restore(&self, ticket: &SnapshotTicket, world: &mut World) -> Result<(), Error> {
        let mut shelf = lock(&self.0);
        let purpose = shelf.find(ticket).ok_or_else(no_room)?;
        guarded(|| shelf.history(purpose).restore(*ticket.0, world))
    }

    /// Frees the snapshots that have been given up, as no new ones are about to take their place.
    pub fn rest(&self) {
        let mut shelf = lock(&self.0);
        shelf.forget_unclaimed();
        // Only a `Drop` of the game's can fail here, and there is nobody to tell.
        _ = guarded(|| shelf.free_forgotten());
        shelf.budget.rest();
    }

    pub fn usage(&self) -> SnapshotUsage {
        let mut shelf = lock(&self.0);
        shelf.forget_unclaimed();
        SnapshotUsage {
            count: shelf.kept.len(),
            bytes: shelf.budget.taken(),
            limit: SNAPSHOT_LIMIT,
        }
    }
}

pub(super) fn no_room() -> Error {
    let mebibytes = SNAPSHOT_LIMIT >> 20;
    let message = format!("the snapshots for it do not fit in the inspector's {mebibytes} MiB");
    Error::new(ErrorKind::Limit, message)
}

impl SnapshotShelf {
    fn history(&mut self, purpose: Purpose) -> &mut History {
        match purpose {
            Purpose::Undo => &mut self.for_undo,
            Purpose::Timeline | Purpose::Trace => &mut self.frames,
        }
    }

    fn find(&self, ticket: &SnapshotTicket) -> Option<Purpose> {
        let found = self
            .kept
            .binary_search_by_key(&*ticket.0, |kept| kept.number);
        Some(self.kept[found.ok()?].purpose)
    }

    fn take(&mut self, purpose: Purpose, world: &mut World) -> Result<SnapshotTicket, Error> {
        self.forget_unclaimed();
        if self.kept.len() >= self.budget.capacity {
            let victim = self.victim(purpose).ok_or_else(no_room)?;
            let is_reused = (self.forget(victim) == Purpose::Undo) == (purpose == Purpose::Undo);
            if !is_reused {
                self.free_forgotten()?;
            }
        }
        let number = self.next_number;
        self.next_number += 1;
        let sizes = self.measure(|shelf| shelf.history(purpose).record(number, world))?;
        let ticket = Arc::new(number);
        self.kept.push(KeptSnapshot {
            number,
            purpose,
            ticket: Arc::downgrade(&ticket),
        });
        if let Some(len) = self.budget.note_snapshot(sizes, self.kept.len()) {
            while self.kept.len() > len
                && let Some(victim) = self.victim(Purpose::Undo)
            {
                self.forget(victim);
            }
            self.free_forgotten()?;
        }
        Ok(SnapshotTicket(ticket))
    }

    /// The position of the snapshot that makes room for one with this purpose.
    fn victim(&self, newcomer: Purpose) -> Option<usize> {
        let oldest_of = |purpose| self.kept.iter().position(|kept| kept.purpose == purpose);
        // Pausing traces a frame, and that must not use up the frames which the person has paused to look at.
        for (purpose, parts) in [(Purpose::Trace, 2), (Purpose::Undo, 3)] {
            let share = (self.budget.capacity / parts).max(1);
            let own = self.kept.iter().filter(|kept| kept.purpose == purpose);
            if own.count() > share {
                return oldest_of(purpose);
            }
        }
        let purposes = [Purpose::Timeline, Purpose::Trace, Purpose::Undo].into_iter();
        purposes
            .filter(|&purpose| purpose <= newcomer)
            .find_map(oldest_of)
    }

    fn forget(&mut self, position: usize) -> Purpose {
        let kept = self.kept.remove(position);
        self.history(kept.purpose).forget(kept.number);
        kept.purpose
    }

    fn forget_unclaimed(&mut self) {
        for position in (0..self.kept.len()).rev() {
            if self.kept[position].ticket.strong_count() == 0 {
                self.forget(position);
            }
        }
    }

    fn free_forgotten(&mut self) -> Result<(), Error> {
        let sizes = self.measure(|shelf| {
            for history in [&mut shelf.frames, &mut shelf.for_undo] {
                if history.frames().len() == 0 {
                    history.clear();
                }
                history.free_spare()?;
            }
            Ok(())
        })?;
        self.budget.note_freeing(sizes);
        Ok(())
    }

    fn measure(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<ProcessSizes, Error> {
        let counted = |shelf: &Self| shelf.frames.bytes() + shelf.for_undo.bytes();
        let before = process_size().unwrap_or_else(|| counted(self));
        work(self)?;
        let counted = counted(self);
        Ok(ProcessSizes {
            before,
            after: process_size().unwrap_or(counted),
            counted,
        })
    }
}
