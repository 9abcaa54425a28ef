//! Sorting the entities of a block by the components that they have now.

use super::buffers::EntityClass;
use crate::entity::Kind;
use crate::storage::Store;

impl Store {
    /// Appends the classes of some living entities, in an order that no result may depend on.
    pub(super) fn classify(&self, block: usize, slots: u64, classes: &mut Vec<EntityClass>) {
        // Start with one class, and let each pool split those of which it holds only a part.
        let first = classes.len();
        classes.push(EntityClass {
            kind: Kind::default(),
            block,
            slots,
        });
        for pool in self.pools_in(block) {
            if pool.kind == Kind::default() {
                continue;
            }
            let bits = pool.table().bits(block);
            for position in first..classes.len() {
                let class = &mut classes[position];
                let kind = class.kind.with(pool.kind);
                let held = class.slots & bits;
                if held == class.slots {
                    class.kind = kind;
                } else if held != 0 {
                    class.slots &= !held;
                    classes.push(EntityClass {
                        kind,
                        block,
                        slots: held,
                    });
                }
            }
        }
    }
}
