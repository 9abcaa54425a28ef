//! What debug builds check when a store is restored, loaded, shrunk or dropped.

use super::Store;
use crate::util::bits::{BLOCK, Ones};

impl Store {
    /// Panics in a debug build if the tables disagree with each other. `docs/safety.md` has the rules.
    pub(super) fn debug_assert_consistent(&self) {
        if !cfg!(debug_assertions) {
            return;
        }
        let entities = &self.entities;
        for (block, generations) in entities.generations().chunks(BLOCK).enumerate() {
            let odd = (0..BLOCK).filter(|&slot| generations[slot] % 2 == 1);
            assert!(
                odd.eq(Ones(entities.alive().word(block))),
                "the stamps of block {block} disagree with its living slots"
            );
        }
        assert_eq!(entities.alive().iter().count(), entities.len());
        for pool in self.pools() {
            let (id, table) = (pool.id(), pool.table());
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
