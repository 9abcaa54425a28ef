//! The entities that go in a save.

use std::collections::BTreeMap;

use super::format::document::Role;
use super::format::owners::Owners;
use super::options::WorldPart;
use crate::component::{AnyValue, ComponentId};
use crate::entity::{Entity, Slot};
use crate::mask::{Mask, Scan};
use crate::storage::Store;
use crate::util::bits::{Runs, below};

/// A block that has chosen entities.
#[derive(Clone, Copy)]
struct ChosenBlock {
    block: usize,
    slots: u64,
    /// The position that the first of those entities has in the save.
    first: usize,
}

impl ChosenBlock {
    fn position(self, offset: usize) -> usize {
        self.first + (self.slots & below(offset)).count_ones() as usize
    }
}

/// The blocks are in ascending order, which is also that of the entities in the save.
pub(super) struct ChosenEntities(Vec<ChosenBlock>);

impl ChosenEntities {
    pub fn new(store: &Store, part: Option<&WorldPart>) -> Self {
        let everything = Mask::everything();
        let mask = part.map_or(&everything, |part| &part.mask);
        let blocks: Vec<(usize, u64)> = match part.and_then(|part| part.only.as_ref()) {
            None => Scan::new(store.presence(), mask, 0).one_by_one().collect(),
            Some(only) => {
                let members = only
                    .iter()
                    .filter(|&entity| mask.matches(store.presence(), entity));
                let mut blocks = BTreeMap::new();
                for slot in members.filter_map(|entity| store.entities.slot_of(entity)) {
                    *blocks.entry(slot.block()).or_default() |= slot.bit();
                }
                blocks.into_iter().collect()
            }
        };
        let mut chosen = Vec::new();
        let mut first = 0;
        for (block, slots) in blocks.into_iter().filter(|&(_, slots)| slots != 0) {
            chosen.push(ChosenBlock {
                block,
                slots,
                first,
            });
            first += slots.count_ones() as usize;
        }
        Self(chosen)
    }

    pub fn entities(&self, store: &Store) -> Vec<Entity> {
        let count = self
            .0
            .iter()
            .map(|chosen| chosen.slots.count_ones() as usize)
            .sum();
        let mut entities = Vec::with_capacity(count);
        for chosen in &self.0 {
            store
                .entities
                .list(chosen.block, chosen.slots, &mut entities);
        }
        entities
    }

    /// The position of a slot's entity in the save, if it is chosen.
    pub fn position(&self, slot: Slot) -> Option<u32> {
        let at = self
            .0
            .binary_search_by_key(&slot.block(), |chosen| chosen.block);
        let chosen = self.0[at.ok()?];
        (chosen.slots & slot.bit() != 0).then(|| chosen.position(slot.offset()) as u32)
    }

    pub fn any_has(&self, store: &Store, id: ComponentId) -> bool {
        let table = store.table(id);
        self.0
            .iter()
            .any(|chosen| chosen.slots & table.bits(chosen.block) != 0)
    }

    /// The positions of the entities that are in a set. `set` gives the set's slots in a block.
    pub fn owners(&self, set: impl Fn(usize) -> u64) -> Owners {
        let ranges = self.0.iter().flat_map(|&chosen| {
            Runs::new(chosen.slots & set(chosen.block), 0).map(move |run| {
                let start = chosen.position(run.start);
                start..start + run.len()
            })
        });
        ranges.collect()
    }

    /// Which of the entities have a component, and its values.
    pub fn components<'w>(&self, store: &'w Store, id: ComponentId) -> (Role, Vec<&'w AnyValue>) {
        let table = store.table(id);
        let role = Role::Components(self.owners(|block| table.bits(block)));
        let mut values = Vec::with_capacity(role.count());
        for chosen in &self.0 {
            store.list_values(id, (chosen.block, chosen.slots), &mut values);
        }
        (role, values)
    }
}
