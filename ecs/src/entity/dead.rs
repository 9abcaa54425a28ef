//! Stand-ins for the handles that mean nothing in another world.

use std::collections::{BTreeMap, BTreeSet};

use super::Entity;

/// Gives each handle one that is dead in every world. Different handles get different ones, as they may be keys.
#[derive(Default)]
pub(crate) struct DeadHandles {
    stand_ins: BTreeMap<Entity, Entity>,
    taken: BTreeSet<Entity>,
    /// All lower numbers are taken.
    next_spare: u32,
}

impl DeadHandles {
    /// Its number comes from the old handle, so that keys which get their stand-ins at different times stay apart too.
    pub fn of(&mut self, old: Entity) -> Entity {
        *self.stand_ins.entry(old).or_insert_with(|| {
            let mut number = old.index() ^ (old.generation().reverse_bits() >> 1);
            // A search from the number itself would take quadratic time on handles that were chosen to collide.
            while !self.taken.insert(Entity::nowhere(number as usize)) {
                number = self.next_spare;
                self.next_spare += 1;
            }
            Entity::nowhere(number as usize)
        })
    }

    /// The handles that have been given stand-ins, sorted.
    #[cfg(feature = "serde")]
    pub fn into_replaced(self) -> Vec<Entity> {
        self.stand_ins.into_keys().collect()
    }
}
