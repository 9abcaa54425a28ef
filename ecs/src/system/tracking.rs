//! Binding an aspect's `Added`, `Changed` and `Removed` conditions to one system.

use super::{Bookmark, Subscription};
use crate::aspect::Plan;
use crate::error::Error;
use crate::mask::Mask;
use crate::progress::{Role, keys};
use crate::world::World;

pub(crate) struct Tracker {
    /// The aspect's mask, with the conditions bound to `bookmarks`.
    pub mask: Mask,
    bookmarks: Vec<Bookmark>,
}

impl Tracker {
    pub fn new(plan: &Plan, system: &str) -> Self {
        let mut mask = plan.mask.clone();
        mask.since.clone_from(&plan.since);
        let bookmarks = plan.since.iter().map(|since| {
            let name = keys::changes(system, since.mark, since.id);
            Bookmark::new(name, Role::Marks(since.id, since.mark))
        });
        Self {
            mask,
            bookmarks: bookmarks.collect(),
        }
    }
}

impl Subscription for Tracker {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        for (since, bookmark) in self.mask.since.iter_mut().zip(&mut self.bookmarks) {
            since.memo = bookmark.claim(&mut world.store);
        }
        self.mask
            .since
            .iter()
            .for_each(|since| world.store.deliver_marks(since.id));
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        // The system's own writes are no news to it.
        self.mask
            .since
            .iter()
            .for_each(|since| world.store.deliver_marks(since.id));
        self.bookmarks
            .iter_mut()
            .for_each(|bookmark| bookmark.memo(&mut world.store).slots.clear());
    }
}
