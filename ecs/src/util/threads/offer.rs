//! Offering work to rayon's threads, without ever depending on them.
//!
//! The caller may hold a lock that other systems want. With `rayon::join` it would run one of those
//! systems while it waits, or wait for threads that are all stuck on the lock. Here it does all the
//! work itself if it must, and waits only for helpers that have begun.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::clock::{self, HAS_CLOCK, MICROSECOND, MILLISECOND, Nanos};
use super::ledger::LINGER;
use super::pace::Effort;
use crate::util::bits::Ones;
use crate::util::panics::{PanicPayload, lock, unlocked};

/// Each thread has a seat, which is a bit of one word.
const MOST_THREADS: usize = 64;

/// A helper goes back to rayon after this long even if offers keep coming, as other jobs may be waiting there.
const LONGEST_STAY: Nanos = 2 * MILLISECOND;

/// How long the caller spins for a helper to finish, before it sleeps. Being woken takes about half of this.
const LONGEST_SPIN: Nanos = 100 * MICROSECOND;

/// How many threads may work on one loop or batch, with the calling one.
pub(super) fn thread_count() -> usize {
    #[cfg(feature = "parallel")]
    let count = rayon_core::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    let count = 1;
    MOST_THREADS.min(count)
}

fn spawn_in_pool(job: impl FnOnce() + Send + 'static) {
    #[cfg(feature = "parallel")]
    rayon_core::spawn(job);
    #[cfg(not(feature = "parallel"))]
    drop(job);
}

/// Calls `work` once with each item, on up to `threads` threads. The calling one does its `own` items first, and then
/// those of the `shared` ones that no other has taken. A panic continues when all have returned.
pub(crate) fn share_items<T: Send>(
    threads: usize,
    mut own: impl Iterator<Item = T>,
    shared: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) -> Effort {
    let helpers = shared.len().min(threads - 1);
    let shared = Mutex::new(shared);
    let take_next = || lock(&shared).next();
    let finish_shared = || std::iter::from_fn(take_next).for_each(&work);
    with_helpers(helpers, &|_| finish_shared(), &mut || {
        own.by_ref().for_each(&work);
        finish_shared();
    })
}

/// What a helper does, given its seat.
type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Where one thread posts its offers. Helpers watch it for a while after each, as a trip through rayon's queue takes
/// longer than a short loop can afford.
#[derive(Default)]
#[repr(align(64))]
struct OfferBoard {
    /// Helpers hold the read lock while they work.
    task: RwLock<Option<Task<'static>>>,
    /// How many offers have been posted.
    posted: AtomicU64,
    /// The seats whose helper is watching, or is still in rayon's queue.
    seats: AtomicU64,
}

impl OfferBoard {
    /// Has a helper come for each of the seats from 1 to `helpers` that has none.
    fn invite(self: &Arc<Self>, helpers: usize) {
        let wanted = ((1 << helpers) - 1) << 1;
        let vacant = wanted & !self.seats.load(SeqCst);
        for seat in Ones(vacant) {
            self.seats.fetch_or(1 << seat, SeqCst);
            let board = Arc::clone(self);
            spawn_in_pool(move || board.attend(seat));
        }
    }

    /// Takes up offers until they stop coming.
    fn attend(&self, seat: usize) {
        let leave = || self.seats.fetch_and(!(1 << seat), SeqCst);
        if IS_BUSY.get() {
            leave();
            return;
        }
        let arrival = clock::now();
        let mut seen;
        loop {
            seen = self.posted.load(SeqCst);
            self.take_up(seat);
            let has_news = || self.posted.load(SeqCst) != seen;
            // Yielding lets the caller go on if both threads are on one core.
            if clock::since(arrival) > LONGEST_STAY
                || !spin_until(has_news, LINGER, std::thread::yield_now)
            {
                break;
            }
        }
        leave();
        // An offer that came just before the seat was vacant has invited nobody else.
        if self.posted.load(SeqCst) != seen {
            self.take_up(seat);
        }
    }

    fn take_up(&self, seat: usize) {
        // The lock is refused only while an offer is being posted or withdrawn, so there is nothing to wait for.
        if let Ok(offered) = self.task.try_read()
            && let Some(task) = *offered
        {
            task(seat);
        }
    }

    /// Replaces the task, once no helper is at work on it.
    fn set_task(&self, task: Option<Task<'static>>) {
        let try_set = || self.task.try_write().map(|mut held| *held = task).is_ok();
        if !spin_until(try_set, LONGEST_SPIN, || {}) {
            *self.task.write().unwrap_or_else(PoisonError::into_inner) = task;
        }
    }
}

/// Asks `is_done` until it says so or `limit` has passed, and calls `relax` every few microseconds meanwhile.
fn spin_until(is_done: impl Fn() -> bool, limit: Nanos, relax: fn()) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if is_done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if !HAS_CLOCK || clock::since(*start.get_or_insert_with(clock::now)) > limit {
            return false;
        }
        relax();
    }
}

/// The task that helpers may take up. Dropping the offer withdraws it, and waits for the helpers that have begun.
struct Offer(Arc<OfferBoard>);

impl Drop for Offer {
    fn drop(&mut self) {
        self.0.set_task(None);
        _ = SPARE_BOARDS.try_with(|boards| boards.borrow_mut().push(Arc::clone(&self.0)));
    }
}

/// Runs `own_work`, and meanwhile offers `task(1)` up to `task(helpers)` to the pool. None of those need ever run, and
/// each may run more than once.
pub(super) fn with_helpers(helpers: usize, task: Task<'_>, own_work: &mut dyn FnMut()) -> Effort {
    let mut panics = Mutex::new(Vec::new());
    let helped = AtomicU64::new(0);
    let guarded_task = |seat| {
        // A helper may still be watching from an earlier offer that had more seats.
        if seat <= helpers {
            let start = clock::now();
            run_as_busy(|| task(seat), &panics);
            helped.fetch_add(clock::since(start), Relaxed);
        }
    };
    let spare = SPARE_BOARDS.try_with(|boards| boards.borrow_mut().pop());
    let offer = Offer(spare.ok().flatten().unwrap_or_default());
    // SAFETY: helpers use the task only while they hold the read lock. Dropping the offer takes the
    // write lock and removes the task, and that happens before `guarded_task` ends, even in a panic.
    let erased = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(&guarded_task) };
    offer.0.set_task(Some(erased));
    offer.0.posted.fetch_add(1, SeqCst);
    offer.0.invite(helpers);

    let start = clock::now();
    run_as_busy(own_work, &panics);
    let end = clock::now();
    drop(offer);
    if let Some(payload) = unlocked(&mut panics).pop() {
        resume_unwind(payload);
    }
    Effort {
        own: end.saturating_sub(start),
        helpers: helped.into_inner(),
        waited: clock::since(end),
    }
}

thread_local! {
    /// The boards that this thread is not using. It has one for each depth to which its offers have nested.
    static SPARE_BOARDS: RefCell<Vec<Arc<OfferBoard>>> = const { RefCell::new(Vec::new()) };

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
