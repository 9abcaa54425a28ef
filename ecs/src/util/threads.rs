//! Sharing a loop with rayon's threads, without ever depending on them.
//!
//! The caller may hold a lock that other systems want. With `rayon::join` it would run one of those
//! systems while it waits, or wait for threads that are all stuck on the lock. Here it does all the
//! work itself if it must, and waits only for helpers that have begun.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use smallvec::SmallVec;

use super::panics::{PanicPayload, lock, unlocked};

/// How many ranges each thread's part is cut into. There are many, as the work may cluster in a few of them.
const RANGES_PER_THREAD: usize = 32;

/// The start of what is left of one thread's part, alone in its cache line.
#[repr(align(64))]
struct PartCursor(AtomicUsize);

/// Calls `work` with ranges that cover `0..len` once. A panic continues when all have returned.
pub(crate) fn share(len: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    let threads = rayon_core::current_num_threads().min(len);
    if threads <= 1 {
        return work(0..len);
    }
    let step = (len / (threads * RANGES_PER_THREAD)).max(1);
    // Each thread has one part. The first few parts are longer by one, if `len` does not divide evenly.
    let start = |part: usize| len / threads * part + part.min(len % threads);
    let cursors: SmallVec<[PartCursor; 8]> = (0..threads)
        .map(|part| PartCursor(AtomicUsize::new(start(part))))
        .collect();
    let finish_part = |part: usize| {
        let end = start(part + 1);
        loop {
            let first = cursors[part].0.fetch_add(step, Relaxed);
            if first >= end {
                return;
            }
            work(first..end.min(first + step));
        }
    };
    let mut panics = Mutex::new(Vec::<PanicPayload>::new());
    with_helpers(threads - 1, &|thread| {
        // A thread begins with its own part, which may still be in its cache from last time, and then helps the others.
        let all_parts = || {
            for part in (thread..threads).chain(0..thread) {
                finish_part(part);
            }
        };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(all_parts)) {
            lock(&panics).push(payload);
        }
    });
    if let Some(payload) = unlocked(&mut panics).pop() {
        resume_unwind(payload);
    }
}

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Runs `task(0)`, and meanwhile offers `task(1)` up to `task(helpers)` to the pool.
fn with_helpers(helpers: usize, task: Task<'_>) {
    /// The task that helpers may take up. Dropping the offer withdraws it, and waits for the helpers that have begun.
    struct Offer(Arc<RwLock<Option<Task<'static>>>>);

    impl Drop for Offer {
        fn drop(&mut self) {
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    // SAFETY: helpers use the task only while they hold the read lock. Dropping the offer takes the
    // write lock and removes the task, and that happens before this function returns or unwinds.
    let erased = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
    let offer = Offer(Arc::new(RwLock::new(Some(erased))));
    for helper in 1..=helpers {
        let offer = Arc::clone(&offer.0);
        rayon_core::spawn(move || {
            if let Ok(offered) = offer.read()
                && let Some(task) = *offered
            {
                task(helper);
            }
        });
    }
    task(0);
}
