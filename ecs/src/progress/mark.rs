//! A small number that a pipeline keeps in a world, such as the position of a switch.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A number that is shared between a pipeline and its world, so that the pipeline can use it without the world.
///
/// Zero means that there is nothing to remember, and saves leave such a mark out.
#[derive(Clone, Default)]
pub(crate) struct Mark(Arc<AtomicU8>);

impl Mark {
    #[inline]
    pub fn get(&self) -> u8 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, number: u8) {
        self.0.store(number, Relaxed);
    }
}
