//! The server's state, as far as it has arrived.

use ecs::Error;
use foldhash::HashMap;

use super::staging::{Basis, StagedRecord, Staging, Stored};
use super::state::State;
use crate::protocol::{KindId, Kinds};
use crate::wire::{Encoded, Key, Reader, RecordKind};

#[derive(Default)]
pub struct Store {
    /// By [`Key::id`].
    stored: HashMap<u32, Stored>,
    /// What has changed or gone since [`take_changed`](Self::take_changed).
    changed: Vec<Key>,
    memory: usize,
    staging: Staging,
}

impl Store {
    #[inline]
    pub fn get(&self, key: Key) -> Option<&State> {
        let stored = self.stored.get(&key.id())?;
        (stored.key == key).then_some(&stored.state)
    }

    pub fn take_changed(&mut self) -> Vec<Key> {
        for key in &self.changed {
            if let Some(stored) = self.stored.get_mut(&key.id()) {
                stored.is_listed = false;
            }
        }
        std::mem::take(&mut self.changed)
    }

    /// Applies all the records of a tick, or none. It gives the bytes that each value has taken.
    pub fn apply(
        &mut self,
        records: &[u8],
        tick: u64,
        kinds: &Kinds,
        memory_limit: usize,
    ) -> Result<&[(KindId, usize)], Error> {
        let basis = Basis {
            kinds,
            stored: &self.stored,
            tick,
            room: memory_limit.saturating_sub(self.memory),
        };
        self.staging.read(Reader(records), basis)?;
        self.memory = self.memory + self.staging.gained - self.staging.lost;
        for record in self.staging.records.drain(..) {
            let values = &mut self.staging.values[record.values.clone()];
            if record.kind != RecordKind::Delta {
                replace(&mut self.stored, &record, &mut self.changed);
            }
            if let Some(stored) = self.stored.get_mut(&record.id) {
                if !std::mem::replace(&mut stored.is_listed, true) {
                    self.changed.push(stored.key);
                }
                stored.state.tick = tick;
                change(&mut stored.state, values);
                if let Some(links) = record.links {
                    stored.state.links = links;
                }
            }
        }
        Ok(&self.staging.sizes)
    }
}

/// Drops what there is under the record's id, and for a full record leaves an empty state there.
fn replace(stored: &mut HashMap<u32, Stored>, record: &StagedRecord, changed: &mut Vec<Key>) {
    let old = stored.remove(&record.id);
    changed.extend(old.as_ref().filter(|old| !old.is_listed).map(|old| old.key));
    if record.kind == RecordKind::Full {
        let mut state = State::default();
        state.values.reserve_exact(record.values.len());
        let new = Stored {
            key: record.key,
            state,
            is_listed: old.is_some_and(|old| old.key == record.key),
        };
        stored.insert(record.id, new);
    }
}

#[inline]
fn change(state: &mut State, values: &mut [(KindId, Option<Encoded>)]) {
    for (kind, value) in values {
        match (state.position(*kind), value.take()) {
            (Ok(position), Some(value)) => state.values[position].1 = value,
            (Ok(position), None) => drop(state.values.remove(position)),
            (Err(position), Some(value)) => state.values.insert(position, (*kind, value)),
            (Err(_), None) => {}
        }
    }
}
