//! Holding updates back, so that each tick has one to move towards although they arrive unevenly.

use std::collections::VecDeque;

use ecs::Error;

use super::clock::Offset;
use super::store::{Batch, Progress, Store};
use crate::protocol::Kinds;

/// The world is never shown more ticks late than this.
const LONGEST_DELAY: u64 = 32;
/// A longer gap between updates is an outage, which is no reason to show the world later.
const LONGEST_GAP: u64 = 16;
/// How many bytes of updates may wait.
const MOST_HELD: usize = 16 << 20;

/// A second store, which gets the same records in the same order, but later.
#[derive(Default)]
pub struct Delay {
    pub store: Store,
    pub progress: Progress,
    /// The tick that is on show. The store is at the first update that is not before it.
    pub shown: u64,
    held: VecDeque<Batch<'static>>,
    held_bytes: usize,
    newest: u64,
    offset: Offset,
}

impl Delay {
    /// `next_tick` is the client's next.
    pub fn push(&mut self, batch: Batch<'_>, next_tick: u64, kinds: &Kinds) -> Result<(), Error> {
        if batch.progress.is_some() {
            let gap = match self.newest {
                0 => 1,
                newest => (batch.tick - newest).min(LONGEST_GAP),
            };
            let first_needed_for = batch.tick + 1 - gap;
            self.offset.sample(next_tick, first_needed_for);
            self.newest = batch.tick;
        }
        self.held_bytes += memory_of(&batch);
        self.held.push_back(Batch {
            records: batch.records.into_owned().into(),
            ..batch
        });
        while self.held_bytes > MOST_HELD {
            self.apply_next(kinds)?;
        }
        Ok(())
    }

    /// Moves on by about one tick.
    pub fn advance(&mut self, now: u64, kinds: &Kinds) -> Result<(), Error> {
        let wanted = now.saturating_add_signed(-self.offset.get(1).unwrap_or(0));
        let wanted = wanted.clamp(self.newest.saturating_sub(LONGEST_DELAY), self.newest);
        self.shown += match wanted.saturating_sub(self.shown) {
            behind @ 8.. => behind,
            behind => behind.min(2),
        };
        while let Some(next) = self.held.front()
            && (next.progress.is_none() || self.progress.tick < self.shown)
        {
            self.apply_next(kinds)?;
        }
        Ok(())
    }

    fn apply_next(&mut self, kinds: &Kinds) -> Result<(), Error> {
        let next = self.held.pop_front().expect("there is one");
        self.held_bytes -= memory_of(&next);
        self.progress = next.progress.unwrap_or(self.progress);
        let applied = self.store.apply(&next, kinds, usize::MAX);
        applied.map(drop)
    }
}

fn memory_of(batch: &Batch<'_>) -> usize {
    size_of::<Batch>() + batch.records.len()
}
