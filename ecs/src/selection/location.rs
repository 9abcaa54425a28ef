//! Entities that already know where their values are.

use std::fmt;
use std::iter::FusedIterator;
use std::ptr;

use super::spare::{self, SPARE_BLOCKS};
use crate::entity::{Entity, EntityTable, Finder, Slot};
use crate::error::{Error, ErrorKind};
use crate::util::bits::{BLOCK, cold_path, pop_lowest};

/// A living entity, together with the place of its values. A pool finds those quicker than by an [`Entity`].
///
/// It comes from [`Aspect::locations`](crate::Aspect::locations), and borrows the world as that aspect does. So it
/// cannot outlive a despawn, a move or a restore. To name the entity for longer, keep [`entity`](Self::entity).
#[derive(Clone, Copy)]
pub struct Location<'w> {
    entities: &'w EntityTable,
    // The slot is kept in two parts, so that the compiler sees that a loop stays in one block.
    block: u32,
    offset: u32,
}

impl Location<'_> {
    /// The entity's handle.
    #[inline]
    pub fn entity(self) -> Entity {
        self.entities.entity_at(self.slot())
    }

    #[inline]
    fn slot(self) -> Slot {
        Slot::new(self.block as usize, self.offset as usize % BLOCK)
    }
}

impl From<Location<'_>> for Entity {
    #[inline]
    fn from(location: Location<'_>) -> Self {
        location.entity()
    }
}

impl fmt::Debug for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Location").field(&self.entity()).finish()
    }
}

/// What a pool takes to find an entity's value: an [`Entity`] or a [`Location`].
#[diagnostic::on_unimplemented(
    message = "a pool cannot find an entity by a `{Self}`",
    note = "pass an `Entity` or a `Location`, by value"
)]
#[allow(
    private_bounds,
    reason = "other crates can neither implement nor call the methods"
)]
pub trait PoolKey: Copy + SlotKey {}

impl PoolKey for Entity {}
impl PoolKey for Location<'_> {}

/// The methods of [`PoolKey`].
pub(crate) trait SlotKey {
    /// The entity's slot, if it lives among `entities`. `finder` is theirs.
    fn slot_in(self, entities: &EntityTable, finder: Finder<'_>) -> Option<Slot>;

    /// The entity's handle, or an error if the key is known to be of another world than `entities`.
    fn handle_in(self, entities: &EntityTable) -> Result<Entity, Error>;
}

impl SlotKey for Entity {
    #[inline(always)]
    fn slot_in(self, _: &EntityTable, finder: Finder<'_>) -> Option<Slot> {
        finder.find(self)
    }

    #[inline]
    fn handle_in(self, _: &EntityTable) -> Result<Entity, Error> {
        Ok(self)
    }
}

impl SlotKey for Location<'_> {
    #[inline(always)]
    fn slot_in(self, entities: &EntityTable, _: Finder<'_>) -> Option<Slot> {
        ptr::eq(self.entities, entities).then_some(self.slot())
    }

    #[inline]
    fn handle_in(self, entities: &EntityTable) -> Result<Entity, Error> {
        if !ptr::eq(self.entities, entities) {
            return Err(of_another_world(self.entity()));
        }
        Ok(self.entity())
    }
}

#[cold]
fn of_another_world(entity: Entity) -> Error {
    let message = format!(
        "the location of entity {entity} is in another world than this pool; take both from one \
         world"
    );
    Error::new(ErrorKind::WrongWorld, message)
}

/// An iterator over the [`Location`]s of the entities that an aspect matched when it was made.
#[must_use = "iterators are lazy"]
#[derive(Clone)]
pub struct Locations<'w> {
    entities: &'w EntityTable,
    /// Blocks with some of their slots, in the order of a walk. The buffer is recycled.
    parts: Vec<(u32, u64)>,
    /// The position of the first part that has not been begun.
    next_part: usize,
    /// The block of the present part, and the slots that are left of it.
    block: u32,
    slots: u64,
}

impl<'w> Locations<'w> {
    /// `fill` lists blocks, each with slots in which entities live.
    #[inline]
    pub(crate) fn build(
        entities: &'w EntityTable,
        fill: impl FnOnce(&mut Vec<(u32, u64)>),
    ) -> Self {
        let mut parts = spare::take(&SPARE_BLOCKS);
        fill(&mut parts);
        Self {
            entities,
            parts,
            next_part: 0,
            block: 0,
            slots: 0,
        }
    }
}

impl<'w> Iterator for Locations<'w> {
    type Item = Location<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Location<'w>> {
        loop {
            if self.slots != 0 {
                return Some(Location {
                    entities: self.entities,
                    block: self.block,
                    offset: pop_lowest(&mut self.slots) as u32,
                });
            }
            // Marking the move to another block as cold makes the compiler keep its registers for the loop over slots.
            cold_path();
            (self.block, self.slots) = *self.parts.get(self.next_part)?;
            self.next_part += 1;
        }
    }
}

impl FusedIterator for Locations<'_> {}

impl Drop for Locations<'_> {
    // Passing the buffer by value lets a loop keep the iterator in registers.
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn recycle(parts: Vec<(u32, u64)>) {
            spare::keep(&SPARE_BLOCKS, parts);
        }
        recycle(std::mem::take(&mut self.parts));
    }
}

impl fmt::Debug for Locations<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Locations").finish_non_exhaustive()
    }
}
