//! The worlds and lent values that one call to a pipeline works on.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::ExternalBorrows;
use super::access::WorldKey;
use crate::error::Error;
use crate::world::World;

/// The worlds and lent values of one call to a pipeline. Running systems fetch from it.
pub(crate) struct RunContext<'a> {
    pub(super) world: NonNull<World>,
    pub(super) borrows: &'a ExternalBorrows<'a>,
    exclusive: PhantomData<&'a mut World>,
}

// SAFETY: a shared context is only used through a `Prepared`, which keeps conflicting calls apart
// and calls with lent values on the context's own thread. Worlds are `Send + Sync`.
unsafe impl Sync for RunContext<'_> {}

impl<'a> RunContext<'a> {
    #[inline]
    pub fn new(world: &'a mut World, borrows: &'a mut ExternalBorrows<'_>) -> Self {
        Self {
            world: world.into(),
            borrows,
            exclusive: PhantomData,
        }
    }

    #[inline]
    pub fn world(&mut self) -> &mut World {
        // SAFETY: the run context borrows the world exclusively, and so does the result.
        unsafe { self.world.as_mut() }
    }

    /// `None` if no world is lent under the key.
    #[inline]
    pub(super) fn find(&self, key: WorldKey) -> Option<NonNull<World>> {
        match key {
            None => Some(self.world),
            Some(label) => self.borrows.find(label, true).map(NonNull::cast),
        }
    }

    #[inline]
    pub fn world_at(&mut self, key: WorldKey) -> Option<&mut World> {
        let mut world = self.find(key)?;
        // SAFETY: a world's label leads to a world, which the context borrows exclusively.
        Some(unsafe { world.as_mut() })
    }

    /// Refuses a lent world that has been replaced by one from another copy of the library.
    #[inline]
    pub(super) fn check_lent_worlds(&mut self) -> Result<(), Error> {
        for world in self.borrows.worlds() {
            // SAFETY: the run context borrows each world exclusively.
            unsafe { world.as_ref() }.check_linkage()?;
        }
        Ok(())
    }

    /// Visits the pipeline's own world, and then the lent ones.
    #[inline]
    pub fn each_world(&mut self, mut visit: impl FnMut(&mut World)) {
        visit(self.world());
        for mut world in self.borrows.worlds() {
            // SAFETY: the run context borrows each world exclusively.
            visit(unsafe { world.as_mut() });
        }
    }
}
