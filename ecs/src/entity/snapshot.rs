//! All that decides which entities are alive, where they are, and which handles come next.

use super::{Entity, Kind, Locations, Slot};

/// An entity table without its reservations, and without anything that depends on its history.
#[derive(Default)]
pub(crate) struct EntitySnapshot {
    /// Covers just the `blocks`.
    pub(super) locations: Locations,
    pub blocks: Vec<BlockSnapshot>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BlockSnapshot {
    /// The default if no entity is alive.
    pub kind: Kind,
    pub alive: u64,
    /// The living entities that the next flush may move.
    pub recent: u64,
    pub retired: u64,
}

impl EntitySnapshot {
    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    fn is_occupied(&self, slot: Slot) -> bool {
        self.blocks[slot.block()].alive & slot.locate().1 != 0
    }

    pub fn is_alive(&self, entity: Entity) -> bool {
        self.locations
            .find(entity, |slot| self.is_occupied(slot))
            .is_some()
    }

    pub fn len(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.alive.count_ones() as usize)
            .sum()
    }
}

#[cfg(feature = "serde")]
impl EntitySnapshot {
    /// A table without entities. `moved` has the slots that have another's index, each with that
    /// index. `None` if those are not an exchange of indices among the blocks.
    pub fn vacant(kinds: impl Iterator<Item = Kind>, moved: &[(u32, u32)]) -> Option<Self> {
        let blocks = Vec::from_iter(kinds.map(|kind| BlockSnapshot {
            kind,
            ..BlockSnapshot::default()
        }));
        let mut locations = Locations::default();
        locations.grow_to(blocks.len());
        let len = locations.generations.len();
        for &(slot, index) in moved {
            let is_covered = (slot.max(index) as usize) < len;
            is_covered.then(|| locations.assign(Slot::at(slot as usize), index as usize, false))?;
        }
        let is_mutual = |at: usize| locations.slot(locations.index(Slot::at(at))) == Slot::at(at);
        let is_exchange = (0..locations.indices().len()).all(is_mutual);
        is_exchange.then_some(Self { locations, blocks })
    }

    /// The generation of the next handle with this index, or `None` if there will be none.
    pub fn next_generation(&self, index: usize) -> Option<u32> {
        let slot = self.locations.slot(index);
        let is_retired = self.blocks[slot.block()].retired & slot.locate().1 != 0;
        (!is_retired)
            .then(|| self.locations.generations[index] / 2 + u32::from(self.is_occupied(slot)))
    }

    /// The opposite of [`next_generation`](Self::next_generation), for an index that is not in use.
    pub fn set_next_generation(&mut self, index: usize, generation: Option<u32>) {
        self.locations.generations[index] = generation.map_or(u32::MAX - 1, |next| next * 2);
        if generation.is_none() {
            let (block, bit) = self.locations.slot(index).locate();
            self.blocks[block].retired |= bit;
        }
    }

    /// Whether the entity's index is in one of the blocks.
    pub fn covers(&self, entity: Entity) -> bool {
        entity.key() < self.locations.generations.len()
    }

    /// Makes a covered entity alive. False if another one has its index.
    pub fn add(&mut self, entity: Entity) -> bool {
        let slot = self.locations.slot(entity.key());
        let ((block, bit), was_free) = (slot.locate(), !self.is_occupied(slot));
        let state = &mut self.blocks[block];
        (state.alive, state.retired) = (state.alive | bit, state.retired & !bit);
        self.locations.generations[entity.key()] = entity.raw_generation() - 1;
        self.locations.revive(slot);
        was_free
    }
}
