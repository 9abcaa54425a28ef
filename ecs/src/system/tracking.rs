//! Binding an aspect's `Added`, `Changed` and `Removed` conditions to one system.

use super::{ParamHook, ProgressKey, Setup};
use crate::aspect::Plan;
use crate::error::Error;
use crate::mask::{ChangeFilter, Mask};
use crate::progress::{UnseenChanges, keys};
use crate::util::bits::{BitSet, grow};
use crate::world::World;

pub(crate) struct Tracker {
    /// The aspect's mask, with a change filter for each of `keys`.
    pub mask: Mask,
    keys: Vec<ProgressKey<UnseenChanges>>,
    /// For each key, what `undo` gives back.
    seen: Vec<BitSet>,
}

impl Tracker {
    pub fn new(plan: &Plan, setup: &mut Setup<'_>) -> Self {
        let mut mask = plan.mask.clone();
        mask.changes.clone_from(&plan.changes);
        let key = |&ChangeFilter { id, flag, .. }| {
            let unseen = UnseenChanges::new(id, flag, false);
            ProgressKey::new(setup.owner(keys::changes(setup.system, flag, id)), unseen)
        };
        let keys = plan.changes.iter().map(key).collect::<Vec<_>>();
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
            // Delivered and then cleared, so that a system is not told of its own writes.
            world.store.deliver_changes(filter.id);
            forget_seen(&self.mask, key, world);
        }
    }

    fn after_for_now(&mut self, world: &mut World) {
        grow(&mut self.seen, self.keys.len(), BitSet::new);
        for (seen, key) in self.seen.iter_mut().zip(&mut self.keys) {
            seen.clear();
            key.get(world)
                .slots
                .words()
                .for_each(|(block, slots)| seen.insert_bits(block, slots));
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

/// A disabled entity was not seen, so its changes wait until it is enabled.
fn forget_seen(mask: &Mask, key: &mut ProgressKey<UnseenChanges>, world: &mut World) {
    let mut unseen = std::mem::take(&mut key.get(world).slots);
    match mask.skipped_entities(world.store.presence()) {
        Some(disabled) => unseen.keep(|block| disabled.bits(block)),
        None => unseen.clear(),
    }
    key.get(world).slots = unseen;
}
