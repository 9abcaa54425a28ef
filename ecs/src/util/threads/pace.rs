//! What the times of one loop or batch say about sharing it. Nothing here reads the clock.

use super::clock::{MICROSECOND, MILLISECOND, Nanos};

/// Less work than this is not worth sharing, even with threads that are awake. It may look faster itself, but the work
/// after it pays more than that to fetch the data back from other cores.
pub(super) const WORTH_SHARING: Nanos = 25 * MICROSECOND;

/// Light work is timed once for this much of it, so that timing it costs less than a hundredth.
const WORK_PER_TIMING: Nanos = 50 * MICROSECOND;
/// The most calls in a row that are not timed.
const MOST_SKIPS: u64 = 128;
/// Work that is called seldom is timed sooner, so that a change is noticed in about this long.
const LONGEST_UNTIMED: Nanos = 50 * MILLISECOND;

/// One thread is tried again when this many more shared calls have failed to beat it than have beaten it.
const MOST_DOUBTS: u8 = 4;
/// Work up to this length is tried on one thread now and then in any case. For longer work that would be a visible
/// hitch, and the time that the threads were busy is a good enough guide.
const LONGEST_ROUTINE_TRIAL: Nanos = 200 * MICROSECOND;
/// The calls in a trial of such short work. The first ones are slow, as the data is still in the caches of other cores.
const SHORT_TRIAL_CALLS: u8 = 3;
/// About how many shared calls there are between those trials.
const CALLS_PER_TRIAL: u64 = 256;
/// For how many calls work stays on one thread after that has won a trial.
const SHORTEST_PAUSE: u32 = 8;
const LONGEST_PAUSE: u32 = 1024;

/// How the threads spent a shared call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    /// The time for which the calling thread worked.
    pub own: Nanos,
    /// The time for which the others worked, added up.
    pub helpers: Nanos,
    /// The time for which the calling thread then waited for the others.
    pub waited: Nanos,
}

impl Effort {
    fn busy(self) -> Nanos {
        self.own + self.helpers
    }
}

/// The timing memory of one loop or batch. It decides only which threads do the work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    /// How many more calls stay on one thread without being timed.
    pub(super) skips: u8,
    /// What `skips` was last set to.
    granted_skips: u8,
    /// When the last timed call ended.
    timed_at: Nanos,
    /// The time that the work takes on one thread, if it has been timed. This rises at once and falls slowly, as
    /// sharing a light call loses far less than sharing a heavy one gains.
    work: Option<Nanos>,
    /// The time of the last call on one thread.
    alone: Option<Nanos>,
    /// How many more of the recent shared calls have failed to beat `alone` than have beaten it.
    doubts: u8,
    /// The typical cost of those that failed.
    doubted: Nanos,
    /// How many more calls stay on one thread, because that was faster.
    pause: u32,
    /// The length of the last pause. It fades with each shared call that is faster.
    last_pause: u32,
    /// The shared calls since the last routine trial.
    shared_calls: u32,
    /// How many calls are left of a trial on one thread.
    trial_calls: u8,
}

impl Pace {
    /// Counts a call, if it is to stay on one thread without being timed.
    #[inline]
    pub fn skip(&mut self) -> bool {
        let may_skip = self.may_skip();
        if may_skip {
            self.skips -= 1;
        }
        may_skip
    }

    #[inline]
    pub fn may_skip(&self) -> bool {
        self.skips > 0
    }

    pub(super) fn work(&self) -> Option<Nanos> {
        self.work
    }

    /// Whether the next call should be shared, as far as this work's own times tell.
    pub(super) fn wants_threads(&self) -> bool {
        let is_heavy = self.work.is_none_or(|work| work >= WORTH_SHARING);
        is_heavy && self.pause == 0 && self.trial_calls == 0
    }

    /// Takes in a call on one thread, which ended at `now`.
    pub(super) fn note_alone(&mut self, time: Nanos, now: Nanos) {
        self.pause = self.pause.saturating_sub(1);
        if self.trial_calls == 1 {
            self.end_trial(time);
        } else if time > self.doubted + self.doubted / 2 {
            // The work has grown, or the trial met a light call of work that varies.
            self.pause = 0;
        }
        self.trial_calls = self.trial_calls.saturating_sub(1);
        self.alone = Some(time);
        self.note_work(time, now);
    }

    fn end_trial(&mut self, time: Nanos) {
        if self.doubts >= MOST_DOUBTS && time <= self.doubted {
            // One trial may mislead, so the first pause is short.
            self.pause = (4 * self.last_pause).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            self.last_pause = self.pause;
        }
        self.doubts = 0;
        self.shared_calls = 0;
    }

    /// Takes in a shared call, which ended at `now`. Returns the time that it would have taken on one thread.
    pub(super) fn note_shared(&mut self, time: Nanos, effort: Effort, now: Nanos) -> Nanos {
        let work = self.estimate_work(effort);
        let cost = full_cost(time);
        if self.alone.is_some_and(|alone| cost < alone) {
            self.doubts = self.doubts.saturating_sub(1);
            self.last_pause -= self.last_pause.div_ceil(16);
        } else if effort.busy() < WORTH_SHARING {
            // A light call shows that the slow ones had more work, and were not slowed down by the threads.
            self.doubts = self.doubts.saturating_sub(1);
        } else if effort.helpers > 0 {
            // A call to which nobody came says nothing about how well the work divides.
            self.doubt(cost);
        }

        // One thread needs no longer than all of them together, so the work has shrunk if it did.
        if let Some(alone) = &mut self.alone {
            *alone -= alone.saturating_sub(effort.busy()) / 16;
        }
        self.shared_calls = self.shared_calls.saturating_add(1);
        self.note_work(work, now);

        let is_short = self.work <= Some(LONGEST_ROUTINE_TRIAL);
        let is_routine_due = u64::from(self.shared_calls) >= vary(CALLS_PER_TRIAL, now);
        if self.doubts >= MOST_DOUBTS || (is_short && is_routine_due) {
            self.trial_calls = if is_short { SHORT_TRIAL_CALLS } else { 1 };
        }
        work
    }

    fn estimate_work(&self, effort: Effort) -> Nanos {
        let Some(alone) = self.alone else {
            return effort.busy();
        };
        // A helper that is waited for may have lost its core, and then it only seems to be busy.
        let surely_busy = effort.busy().saturating_sub(2 * effort.waited);
        // Threads slow each other down, so only far more time than before means that the work has grown.
        if surely_busy > 3 * alone {
            return surely_busy;
        }
        alone.min(effort.busy())
    }

    fn doubt(&mut self, cost: Nanos) {
        if self.doubts == 0 {
            self.doubted = cost;
        }
        // Neither of the two counts for more than twice the other, so that one stall does not decide.
        let lower = cost.min(self.doubted);
        let higher = cost.max(self.doubted).min(2 * lower);
        self.doubted = lower.midpoint(higher);
        self.doubts = self.doubts.saturating_add(1);
    }

    fn note_work(&mut self, time: Nanos, now: Nanos) {
        let faded = self.work.map_or(0, |work| work - work / 8);
        let work = time.max(faded);
        self.work = Some(work);

        let mut skips = 0;
        if work < WORTH_SHARING {
            let calls = u64::from(self.granted_skips) + 1;
            let period = now.saturating_sub(self.timed_at) / calls;
            let affordable = MOST_SKIPS.min(WORK_PER_TIMING / time.max(1));
            skips = vary(affordable.min(LONGEST_UNTIMED / period.max(1)), now) as u8;
            self.pause = 0;
        }
        self.skips = skips;
        self.granted_skips = skips;
        self.timed_at = now;
    }
}

/// The time of a shared call, with a guess at what later work pays to fetch its data from the caches of other cores.
pub(super) fn full_cost(time: Nanos) -> Nanos {
    time + (time / 8).min(50 * MICROSECOND) + 2 * MICROSECOND
}

/// Takes up to about a quarter off a count, by the noise in a reading of the clock. A fixed count could keep missing the
/// heavy calls of work that has a rhythm, and would put the trials of all loops in one frame.
fn vary(count: u64, reading: Nanos) -> u64 {
    let noise = reading.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    count.saturating_sub(noise % (count / 4 + 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A loop on two threads, whose times are made up.
    #[derive(Default)]
    struct Simulation {
        pace: Pace,
        now: Nanos,
        /// The time between calls.
        gap: Nanos,
        timed: u32,
    }

    impl Simulation {
        /// Makes calls that take `alone` on one thread and `shared` on two, and counts those that are shared.
        fn run(&mut self, calls: u32, alone: Nanos, shared: Nanos) -> u32 {
            let mut count = 0;
            for _ in 0..calls {
                self.now += self.gap;
                if self.pace.skip() {
                    self.now += alone;
                    continue;
                }
                self.timed += 1;
                if !self.pace.wants_threads() {
                    self.now += alone;
                    self.pace.note_alone(alone, self.now);
                    continue;
                }
                let busy = shared.saturating_sub(MICROSECOND).max(alone / 2);
                let effort = Effort {
                    own: busy,
                    helpers: busy,
                    waited: 0,
                };
                self.now += shared;
                self.pace.note_shared(shared, effort, self.now);
                count += 1;
            }
            count
        }

        fn light(&mut self, calls: u32) -> u32 {
            self.run(calls, 80, MICROSECOND)
        }

        fn heavy(&mut self, calls: u32) -> u32 {
            self.run(calls, 10 * MILLISECOND, 5 * MILLISECOND + MICROSECOND)
        }
    }

    #[test]
    fn light_work_is_offered_once_and_then_seldom_timed() {
        let mut game = Simulation::default();
        assert_eq!(game.light(1), 1);
        assert_eq!(game.light(10_000), 0);
        assert!(game.timed < 110, "{}", game.timed);
    }

    #[test]
    fn heavy_work_is_tried_on_one_thread_only_once() {
        let mut game = Simulation::default();
        assert_eq!(game.heavy(10_000), 9_999);
    }

    #[test]
    fn work_that_becomes_heavy_is_soon_shared() {
        let mut game = Simulation::default();
        game.light(1_000);
        game.heavy(MOST_SKIPS as u32 + 1);
        assert_eq!(game.heavy(100), 100);

        let mut game = Simulation {
            gap: 16 * MILLISECOND,
            ..Simulation::default()
        };
        game.light(1_000);
        assert!(game.heavy(100) >= 96);
    }

    #[test]
    fn work_that_becomes_light_goes_back_to_one_thread() {
        let mut game = Simulation::default();
        game.heavy(100);
        game.light(64);
        assert_eq!(game.light(1_000), 0);
    }

    #[test]
    fn work_that_is_heavy_in_a_rhythm_is_found_and_stays_shared() {
        for rhythm in [2, 3, 8, 10] {
            let mut game = Simulation::default();
            let mut round = || {
                game.light(rhythm - 1);
                game.heavy(1)
            };
            (0..500).for_each(|_| _ = round());
            let shared: u32 = (0..100).map(|_| round()).sum();
            assert!(shared >= 95, "{shared} of 100, with a rhythm of {rhythm}");
        }
    }

    #[test]
    fn work_that_threads_slow_down_stays_on_one_until_they_help() {
        let mut game = Simulation::default();
        assert!(game.run(5_000, MILLISECOND, 4 * MILLISECOND) <= 40);
        game.run(LONGEST_PAUSE, MILLISECOND, MILLISECOND / 2);
        assert_eq!(game.run(100, MILLISECOND, MILLISECOND / 2), 100);
    }

    #[test]
    fn a_pause_ends_when_the_work_grows() {
        let mut game = Simulation::default();
        game.run(1_000, 20 * MICROSECOND, 80 * MICROSECOND);
        assert_eq!(game.heavy(10), 9);
    }

    #[test]
    fn a_helper_that_lost_its_core_does_not_count_as_work() {
        let mut pace = Pace::default();
        pace.note_alone(40 * MICROSECOND, 0);
        let effort = Effort {
            own: 30 * MICROSECOND,
            helpers: 3 * MILLISECOND,
            waited: 3 * MILLISECOND,
        };
        assert_eq!(
            pace.note_shared(3 * MILLISECOND, effort, 0),
            40 * MICROSECOND
        );
    }
}
