//! Sharing a loop or a batch of systems with rayon's threads, without ever depending on them.
//!
//! The caller may hold a lock that other systems want. With `rayon::join` it would run one of those
//! systems while it waits, or wait for threads that are all stuck on the lock. Here it does all the
//! work itself if it must, and waits only for helpers that have begun.
#![allow(unsafe_code)]

use std::cell::Cell;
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
    // A thread begins with its own part, which may still be in its cache from last time, and then helps the others.
    let finish_all_parts = |thread: usize| {
        for part in (thread..threads).chain(0..thread) {
            finish_part(part);
        }
    };
    with_helpers(threads - 1, &finish_all_parts, || finish_all_parts(0));
}

/// Calls `work` once with each item. The calling thread does its `own` items first, and then those of the `shared`
/// ones that no other thread has taken. A panic continues when all have returned.
pub(crate) fn share_items<T: Send>(
    own: impl IntoIterator<Item = T>,
    shared: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let is_in_pool = rayon_core::current_thread_index().is_some();
    let other_threads = rayon_core::current_num_threads() - usize::from(is_in_pool);
    let helpers = shared.len().min(other_threads);
    let shared = Mutex::new(shared);
    let take_next = || lock(&shared).next();
    let finish_shared = || std::iter::from_fn(take_next).for_each(&work);
    with_helpers(helpers, &|_| finish_shared(), || {
        own.into_iter().for_each(&work);
        finish_shared();
    });
}

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Runs `own_work`, and meanwhile offers `task(1)` up to `task(helpers)` to the pool. None of those need ever run.
fn with_helpers(helpers: usize, task: Task<'_>, own_work: impl FnOnce()) {
    /// The task that helpers may take up. Dropping the offer withdraws it, and waits for the helpers that have begun.
    struct Offer(Arc<RwLock<Option<Task<'static>>>>);

    impl Drop for Offer {
        fn drop(&mut self) {
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    let mut panics = Mutex::new(Vec::new());
    let guarded_task = |helper| run_as_busy(|| task(helper), &panics);
    // SAFETY: helpers use the task only while they hold the read lock. Dropping the offer takes the
    // write lock and removes the task, and that happens before `guarded_task` ends, even in a panic.
    let erased = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(&guarded_task) };
    let offer = Offer(Arc::new(RwLock::new(Some(erased))));
    for helper in 1..=helpers {
        let offer = Arc::clone(&offer.0);
        rayon_core::spawn(move || {
            // The lock is refused only while the offer is being withdrawn, so there is nothing to wait for.
            if !IS_BUSY.get()
                && let Ok(offered) = offer.try_read()
                && let Some(task) = *offered
            {
                task(helper);
            }
        });
    }
    run_as_busy(own_work, &panics);
    drop(offer);
    if let Some(payload) = unlocked(&mut panics).pop() {
        resume_unwind(payload);
    }
}

thread_local! {
    /// Whether this thread is in the midst of shared work.
    ///
    /// If that work waits in rayon, rayon has the thread run other jobs meanwhile, and one may be an offer. The thread
    /// must decline it: the offered work may need a lock that is held until the interrupted work is done.
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with [`IS_BUSY`] set, and adds its panic to `panics`.
fn run_as_busy(work: impl FnOnce(), panics: &Mutex<Vec<PanicPayload>>) {
    let was_busy = IS_BUSY.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_BUSY.set(was_busy);
    if let Err(payload) = outcome {
        lock(panics).push(payload);
    }
}
