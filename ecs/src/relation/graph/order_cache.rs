//! Keeps the order of `parents_first` between walks, and notes which links have changed since.

use std::ops::Range;
use std::sync::Mutex;

use once_cell::sync::OnceCell;

use crate::entity::Entity;
use crate::util::bits::BitSet;
use crate::util::panics::{lock, unlocked};

/// Some trees, one after another, and each depth first.
#[derive(Default)]
pub(super) struct FlatTrees {
    /// Each child with its parent.
    pub pairs: Vec<[Entity; 2]>,
    /// Each root, with the part of `pairs` that holds its tree.
    pub roots: Vec<(Entity, Range<usize>)>,
}

buffers!(FlatTrees { pairs, roots });

/// All the trees of a hierarchy, with what is needed to bring them up to date.
#[derive(Default)]
pub(super) struct TreeOrder {
    pub trees: FlatTrees,
    /// The buffers that the next update fills.
    pub spare: FlatTrees,
    /// The keys of the ends of the links that were made or cut since the last update. It is `None` if all trees must
    /// be walked again.
    pub changed: Option<Vec<usize>>,
    /// During an update, the keys of those ends and of their ancestors.
    pub marked: BitSet,
}

buffers!(TreeOrder {
    trees,
    spare,
    changed,
    marked
});

/// Holds nothing until the first walk. From then on, the order is in one of the two fields.
#[derive(Default)]
pub(super) struct OrderCache {
    ready: OnceCell<Box<TreeOrder>>,
    /// This has a lock, because systems on several threads may walk at once.
    stale: Mutex<Option<Box<TreeOrder>>>,
}

buffers!(OrderCache { stale, ready });

impl OrderCache {
    /// Returns the order. If it is stale or was never made, `update` is called on it first.
    pub fn get_or_update(&self, update: impl FnOnce(&mut TreeOrder)) -> &TreeOrder {
        self.ready.get_or_init(|| {
            let mut order = lock(&self.stale).take().unwrap_or_default();
            update(&mut order);
            order
        })
    }

    #[inline]
    fn make_stale(&mut self) -> Option<&mut TreeOrder> {
        let stale = unlocked(&mut self.stale);
        if let Some(order) = self.ready.take() {
            *stale = Some(order);
        }
        stale.as_deref_mut()
    }

    /// Notes that a link has been made or cut.
    #[inline]
    pub fn note_change(&mut self, [source, target]: [Entity; 2]) {
        if let Some(order) = self.make_stale()
            && let Some(changed) = &mut order.changed
        {
            changed.extend_from_slice(&[source.key(), target.key()]);
            // A game may never walk again, so the list must not grow for ever.
            if changed.len() > order.trees.pairs.len() + 1024 {
                order.changed = None;
            }
        }
    }
}
