//! What debug builds check when a store is restored, loaded, shrunk or dropped.

use super::Store;
use crate::entity::Slot;
use crate::util::bits::BLOCK;

impl Store {
    /// Panics in a debug build if the tables disagree with each other. `docs/safety.md` has the rules.
    pub(super) fn debug_assert_consistent(&self) {
        if !cfg!(debug_assertions) {
            return;
        }
        let entities = &self.entities;
        for slot in (0..entities.blocks() * BLOCK).map(Slot::at) {
            let entity = entities.entity_at(slot);
            assert_eq!(
                entities.last_slot_of(entity),
                slot,
                "two slots have one index"
            );
            let expected = entities.alive().contains(slot.position()).then_some(slot);
            assert_eq!(
                entities.slot_of(entity),
                expected,
                "{entity} has a wrong generation"
            );
        }
        assert_eq!(entities.alive().iter().count(), entities.len());
        for pool in self.pools() {
            let id = pool.id();
            let table = pool.table();
            let occupied = (0..table.blocks()).filter(|&block| table.bits(block) != 0);
            assert!(occupied.eq(table.occupied()), "`{id}` has a wrong summary");
            for block in table.occupied() {
                let dead = table.bits(block) & !entities.alive().word(block);
                assert_eq!(dead, 0, "a dead entity has a `{id}`");
                assert!(
                    self.pools_in(block).any(|listed| listed.id() == id),
                    "block {block} doesn't know that it has `{id}`"
                );
            }
        }
    }
}
