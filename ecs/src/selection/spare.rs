//! Buffers that a thread keeps for its next list, so that making one in each frame allocates nothing.

use std::cell::RefCell;
use std::thread::LocalKey;

use crate::entity::Entity;

/// How many spare buffers of one type a thread keeps. This is more than any sane nesting of loops needs.
const MOST_SPARE: usize = 16;

pub(super) type SpareBuffers<T> = RefCell<Vec<Vec<T>>>;

thread_local! {
    pub(super) static SPARE_HANDLES: SpareBuffers<Entity> = const { RefCell::new(Vec::new()) };
    pub(super) static SPARE_BLOCKS: SpareBuffers<(u32, u64)> = const { RefCell::new(Vec::new()) };
}

/// An empty buffer, which is a spare one if the thread has any.
#[inline]
pub(super) fn take<T>(spare: &'static LocalKey<SpareBuffers<T>>) -> Vec<T> {
    let buffer = spare.try_with(|spare| spare.borrow_mut().pop());
    buffer.ok().flatten().unwrap_or_default()
}

/// Keeps a buffer, unless the thread has enough of them or is ending.
#[inline]
pub(super) fn keep<T>(spare: &'static LocalKey<SpareBuffers<T>>, mut buffer: Vec<T>) {
    buffer.clear();
    let _ = spare.try_with(|spare| {
        let mut spare = spare.borrow_mut();
        if spare.len() < MOST_SPARE {
            spare.push(buffer);
        }
    });
}

/// Frees this thread's spare buffers.
pub(crate) fn free_spare_buffers() {
    // These only fail while the thread is ending, which frees the buffers anyway.
    let _ = SPARE_HANDLES.try_with(RefCell::take);
    let _ = SPARE_BLOCKS.try_with(RefCell::take);
}
