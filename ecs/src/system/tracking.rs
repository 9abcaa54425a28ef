//! Binding an aspect's `Added`, `Changed` and `Removed` conditions to one system.

use super::{ParamHook, ProgressKey};
use crate::aspect::Plan;
use crate::error::Error;
use crate::mask::{ChangeFilter, Mask};
use crate::progress::{Owner, UnseenChanges};
use crate::util::bits::{BitSet, grow};
use crate::world::World;

/// The parameter hook that points the change filters of one aspect at what its system has yet to see.
pub(crate) struct Tracker {
    /// The aspect's mask, with a change filter for each of `keys`.
    pub mask: Mask,
    keys: Vec<ProgressKey<UnseenChanges>>,
    /// For each key, what `undo` gives back.
    seen: Vec<BitSet>,
}

impl Tracker {
    /// `owner_of` says what the progress of each change filter is filed under.
    pub fn new(plan: &Plan, mut owner_of: impl FnMut(&ChangeFilter) -> Owner) -> Self {
        let mut mask = plan.mask.clone();
        mask.changes.clone_from(&plan.changes);
        let key_of = |filter: &ChangeFilter| {
            let unseen = UnseenChanges::new(filter.id, filter.flag, false);
            ProgressKey::new(owner_of(filter), unseen)
        };
        let keys = plan.changes.iter().map(key_of).collect();
        Self {
            mask,
            keys,
            seen: Vec::new(),
        }
    }
}

impl ParamHook for Tracker {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        for (filter, key) in self.mask.changes.iter_mut().zip(&mut self.keys) {
            filter.unseen = key.claim(world);
            world.store.deliver_changes(filter.id);
        }
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        for (filter, key) in self.mask.changes.iter().zip(&mut self.keys) {
            // The system's own writes are delivered and then cleared, so that it is not told of them.
            world.store.deliver_changes(filter.id);
            forget_seen(&self.mask, key, world);
        }
    }

    fn after_for_now(&mut self, world: &mut World) {
        grow(&mut self.seen, self.keys.len(), BitSet::new);
        for (seen, key) in self.seen.iter_mut().zip(&mut self.keys) {
            seen.clear();
            for (block, slots) in key.get(world).slots.words() {
                seen.insert_bits(block, slots);
            }
            forget_seen(&self.mask, key, world);
        }
    }

    fn undo(&mut self, world: &mut World) {
        for (seen, key) in self.seen.iter_mut().zip(&mut self.keys) {
            let unseen = &mut key.get(world).slots;
            seen.drain(|block, slots| unseen.insert_bits(block, slots));
        }
    }
}

/// Clears the changes that the system has seen. It did not see disabled entities, so their changes wait until they
/// are enabled.
fn forget_seen(mask: &Mask, key: &mut ProgressKey<UnseenChanges>, world: &mut World) {
    let mut unseen = std::mem::take(&mut key.get(world).slots);
    match mask.skipped_entities(world.store.presence()) {
        Some(disabled) => unseen.keep(|block| disabled.bits(block)),
        None => unseen.clear(),
    }
    key.get(world).slots = unseen;
}
