//! Whether the threads are worth calling on at present, by all the work of one calling thread. Nothing here reads the
//! clock.

use super::clock::{MICROSECOND, MILLISECOND, Nanos};

/// How long a helper stays awake for the next offer.
pub(super) const LINGER: Nanos = 50 * MICROSECOND;

/// Less work than this, in one call or in several that follow closely, is over before a thread has woken up.
const WORTH_WAKING: Nanos = 100 * MICROSECOND;

/// Work of this length outlasts a helper's wait for a core, so it is shared even on a busy machine.
const OUTLASTS_A_STALL: Nanos = 8 * MILLISECOND;

/// What sharing may lose before it has gained anything.
const ALLOWANCE: Nanos = 200 * MICROSECOND;
/// The most gains that are remembered. They cover a few stalls, which even an idle machine has.
const MOST_SAVINGS: Nanos = 16 * MILLISECOND;
const LONGEST_REST: Nanos = 500 * MILLISECOND;

/// What sharing has gained and lost lately.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ledger {
    /// The work of the calls that have followed each other closely enough to keep a helper awake.
    streak: Nanos,
    /// When the last of those calls ended.
    streak_end: Nanos,
    /// The gains less the losses. When a loss is more than this, the threads get a rest.
    savings: Nanos,
    /// The length of the last rest.
    rest: Nanos,
    rest_end: Nanos,
}

impl Ledger {
    pub const fn new() -> Self {
        Self {
            streak: 0,
            streak_end: 0,
            savings: ALLOWANCE,
            rest: 0,
            rest_end: 0,
        }
    }

    /// Whether work that takes this long on one thread should be shared, if it begins `now`.
    pub fn allows(&self, work: Nanos, now: Nanos) -> bool {
        if now < self.rest_end {
            return work >= OUTLASTS_A_STALL;
        }
        self.streak_at(now) + work >= WORTH_WAKING
    }

    fn streak_at(&self, now: Nanos) -> Nanos {
        if now <= self.streak_end + LINGER {
            self.streak
        } else {
            0
        }
    }

    /// Takes in a call that was worth sharing, whether or not it was shared.
    pub fn note_work(&mut self, work: Nanos, start: Nanos, end: Nanos) {
        self.streak = WORTH_WAKING.min(self.streak_at(start) + work);
        self.streak_end = end;
    }

    /// Takes in a shared call that took `time` in place of `work`, and ended at `now`.
    pub fn note_outcome(&mut self, work: Nanos, time: Nanos, now: Nanos) {
        let Some(savings) = (self.savings + work).checked_sub(time) else {
            let loss = time - work;
            self.rest = LONGEST_REST.min(2 * self.rest + 8 * loss.max(ALLOWANCE));
            self.rest_end = now + self.rest;
            self.savings = ALLOWANCE;
            return;
        };
        self.savings = savings.min(MOST_SAVINGS);
        if self.savings == MOST_SAVINGS {
            self.rest = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK: Nanos = 30 * MICROSECOND;

    /// Makes calls of [`WORK`], of which the nth shared one takes `shared(n)`. Returns how many were shared.
    fn run(ledger: &mut Ledger, now: &mut Nanos, gap: Nanos, shared: impl Fn(u64) -> Nanos) -> u64 {
        let mut count = 0;
        for _ in 0..100_000 {
            let start = *now + gap;
            if ledger.allows(WORK, start) {
                count += 1;
                *now = start + shared(count);
                ledger.note_outcome(WORK, shared(count), *now);
            } else {
                *now = start + WORK;
            }
            ledger.note_work(WORK, start, *now);
        }
        count
    }

    /// Sharing halves the time, but every nth call waits for a helper that has lost its core.
    fn stalling(every: u64) -> impl Fn(u64) -> Nanos {
        move |call| WORK / 2 + u64::from(call % every == 0) * 3 * MILLISECOND
    }

    #[test]
    fn short_work_wakes_threads_only_in_a_streak() {
        assert_eq!(
            run(&mut Ledger::new(), &mut 0, MILLISECOND, |_| WORK / 2),
            0
        );
        assert_eq!(run(&mut Ledger::new(), &mut 0, 0, |_| WORK / 2), 99_997);
        assert!(Ledger::new().allows(WORTH_WAKING, MILLISECOND));
    }

    #[test]
    fn a_rare_stall_changes_nothing() {
        assert_eq!(run(&mut Ledger::new(), &mut 0, 0, stalling(2_000)), 99_997);
    }

    #[test]
    fn a_busy_machine_costs_little_and_is_used_again_once_it_is_free() {
        let mut ledger = Ledger::new();
        let mut now = 0;
        run(&mut ledger, &mut now, 0, stalling(10));
        assert!(now < 100_000 * WORK * 102 / 100, "{now}");
        assert!(ledger.allows(OUTLASTS_A_STALL, now));

        let shared = run(&mut ledger, &mut now, 0, |_| WORK / 2);
        assert!(shared >= 100_000 - LONGEST_REST / WORK - 1);
    }
}
