//! One timed call of a loop or a batch: the choice of threads before it, and the bookkeeping after it.

use std::cell::RefCell;

use super::clock::{self, HAS_CLOCK, Nanos};
use super::ledger::Ledger;
use super::offer::thread_count;
use super::pace::{Effort, Pace, WORTH_SHARING, full_cost};

thread_local! {
    static LEDGER: RefCell<Ledger> = const { RefCell::new(Ledger::new()) };
}

/// How a call is to be shared.
#[derive(Clone, Copy)]
pub(crate) struct SharingPlan {
    /// How many threads may work on it, with the calling one.
    pub threads: usize,
    /// How long it is likely to take on one thread, if it has been timed.
    pub work: Option<Nanos>,
}

/// A call that is being timed.
pub(crate) struct TimedCall {
    start: Nanos,
    /// `None` if the call is to stay on one thread.
    pub plan: Option<SharingPlan>,
}

impl TimedCall {
    pub fn begin(pace: &Pace) -> Self {
        let start = clock::now();
        let work = pace.work();
        let is_allowed = |work| LEDGER.with_borrow(|ledger| ledger.allows(work, start));
        let mut plan = None;
        if pace.wants_threads() && work.is_none_or(is_allowed) {
            let threads = thread_count();
            plan = (threads > 1).then_some(SharingPlan { threads, work });
        }
        Self { start, plan }
    }

    /// Notes how long the call took. `effort` is `None` if it was not shared, whatever the plan.
    pub fn end(self, pace: &mut Pace, effort: Option<Effort>) {
        // Without a clock all work stays untimed, and so is offered to any threads that there are.
        if !HAS_CLOCK {
            if self.plan.is_none() {
                pace.skips = u8::MAX;
            }
            return;
        }
        let end = clock::now();
        let time = end.saturating_sub(self.start);
        let mut work = time;
        if let Some(effort) = effort {
            // The first call may have had to start the threads, which says nothing about later ones.
            let was_timed = pace.work().is_some();
            work = pace.note_shared(time, effort, end);
            if was_timed {
                LEDGER.with_borrow_mut(|ledger| ledger.note_outcome(work, full_cost(time), end));
            }
        } else {
            pace.note_alone(time, end);
        }
        if work >= WORTH_SHARING {
            LEDGER.with_borrow_mut(|ledger| ledger.note_work(work, self.start, end));
        }
    }
}
