//! How many snapshots fit in the inspector's memory.
//!
//! Nothing can count what a value owns on the heap, so the size of the process is watched instead. Once that has
//! grown by most of the limit while snapshots were taken, fewer are kept. An allocator may hold on to what is freed,
//! so the process need not shrink then. It is enough that it stops growing.

const MIB: usize = 1 << 20;
/// The most that the snapshots may take.
pub(crate) const SNAPSHOT_LIMIT: usize = 256 * MIB;
/// Fewer snapshots are kept from here on. The rest of the limit is for copies that are being made or read.
const FIRST_MARK: usize = 208 * MIB;
/// Fewer still are kept each time that the process grows by this much more.
const MARK_DISTANCE: usize = 8 * MIB;
/// A greater change between two snapshots is a leap. It is not charged to them, as the game may have loaded a level.
const LARGEST_DRIFT: usize = 64 * MIB;
/// So is growth of more than this, unless there was another such during the last [`CALM_SNAPSHOTS`].
const LEAST_LEAP: usize = 4 * MIB;
const CALM_SNAPSHOTS: usize = 32;

/// The size of the process just before and just after some work on the snapshots.
#[derive(Clone, Copy)]
pub(super) struct ProcessSizes {
    pub before: usize,
    pub after: usize,
    /// The bytes of the snapshots that can be counted, afterwards.
    pub counted: usize,
}

pub(super) struct SnapshotBudget {
    /// How many snapshots may be kept. It is at least one.
    pub capacity: usize,
    /// How much the process has grown during the work on snapshots.
    direct: usize,
    /// How much it has grown in between. A snapshot may fill memory that the game has just freed, and then it is the
    /// game's next allocation that makes the process grow.
    drift: usize,
    /// How much it has grown in leaps. Snapshots may be keeping that alive, if values share it, as through an `Arc`.
    leaps: usize,
    last_leap: usize,
    /// For how many more snapshots a growth of over [`LEAST_LEAP`] is taken for drift.
    restless_for: usize,
    /// The size of the process after the latest work, unless that is long ago.
    last_size: Option<usize>,
    mark: usize,
}

impl Default for SnapshotBudget {
    fn default() -> Self {
        Self {
            capacity: usize::MAX,
            direct: 0,
            drift: 0,
            leaps: 0,
            last_leap: 0,
            restless_for: 0,
            last_size: None,
            mark: FIRST_MARK,
        }
    }
}

impl SnapshotBudget {
    /// The bytes that the snapshots are judged to take.
    pub fn taken(&self) -> usize {
        self.direct + self.drift
    }

    fn add_change_in_between(&mut self, from: usize, to: usize) {
        let growth = to.saturating_sub(from);
        if growth > LARGEST_DRIFT || growth > LEAST_LEAP && self.restless_for == 0 {
            self.leaps += growth;
            self.last_leap = growth;
        } else {
            self.drift += growth;
        }
        self.restless_for = if growth > LEAST_LEAP {
            CALM_SNAPSHOTS
        } else {
            self.restless_for.saturating_sub(1)
        };

        let loss = from.saturating_sub(to);
        let of_leaps = loss.min(self.leaps);
        self.leaps -= of_leaps;
        if loss <= LARGEST_DRIFT {
            self.drift = self.drift.saturating_sub(loss - of_leaps);
        }
    }

    fn add(&mut self, sizes: ProcessSizes) {
        if let Some(last) = self.last_size.replace(sizes.after) {
            self.add_change_in_between(last, sizes.before);
        }
        let direct = (self.direct + sizes.after).saturating_sub(sizes.before);
        // Memory that was charged as drift leaves the process when its snapshots are freed.
        let overdrawn = sizes.before.saturating_sub(self.direct + sizes.after);
        self.drift = self.drift.saturating_sub(overdrawn);
        self.direct = direct.max(sizes.counted.saturating_sub(self.drift));
        if self.taken() < FIRST_MARK / 2 {
            self.capacity = usize::MAX;
            self.mark = FIRST_MARK;
        }
    }

    /// Called when a snapshot has been taken, and `len` are kept. If some have to go, it returns how many may stay.
    pub fn note_snapshot(&mut self, sizes: ProcessSizes, len: usize) -> Option<usize> {
        let earlier = self.taken();
        self.add(sizes);
        // The first snapshot pays for the pages that later ones share.
        let shared = if len == 1 { sizes.counted } else { 0 };
        let next_cost = self.taken().saturating_sub(earlier + shared);
        if self.leaps > 0 && self.taken() + self.leaps + self.last_leap > SNAPSHOT_LIMIT {
            // Whether snapshots keep that memory alive shows only when they are dropped. The newest shares with the game.
            self.leaps = 0;
            return Some(1);
        }
        // Reading a snapshot takes as much again, for the world into which it is restored.
        if self.taken() + 2 * next_cost <= self.mark {
            return None;
        }
        if self.capacity == 1 {
            // One snapshot does not make the process grow on and on, so the game has done that by itself.
            self.drift = 0;
        }
        let own_cost = sizes.after.saturating_sub(sizes.before + shared);
        let fitting = (FIRST_MARK / own_cost.max(1)).saturating_sub(1);
        let fewer = (len - len / 4).min(self.capacity - 1);
        self.capacity = fewer.min(fitting).max(1);
        Some(self.capacity)
    }

    /// Called when snapshots have been dropped.
    pub fn note_freeing(&mut self, sizes: ProcessSizes) {
        self.add(sizes);
        self.mark = FIRST_MARK.max(self.taken() + MARK_DISTANCE);
    }

    /// No snapshots are taken for a while, so what the process does meanwhile is not because of them.
    pub fn rest(&mut self) {
        self.last_size = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A process whose snapshots are all on the heap.
    #[derive(Default)]
    struct FakeProcess {
        budget: SnapshotBudget,
        snapshots: Vec<usize>,
        game: usize,
        heap: usize,
        peak: usize,
        returns_memory: bool,
        /// Whether the process grows only after the snapshot, as when that fills memory which the game has freed.
        grows_later: bool,
    }

    impl FakeProcess {
        fn settle(&mut self) -> ProcessSizes {
            let before = self.game + self.heap;
            let used = self.snapshots.iter().sum();
            self.heap = if self.returns_memory {
                used
            } else {
                self.heap.max(used)
            };
            self.peak = self.peak.max(self.heap);
            let after = self.game + self.heap;
            ProcessSizes {
                before,
                after,
                counted: 0,
            }
        }

        fn keep(&mut self, len: usize) {
            self.snapshots
                .drain(..self.snapshots.len().saturating_sub(len));
        }

        fn run(&mut self, frames: usize, cost: usize) {
            for _ in 0..frames {
                self.keep(self.budget.capacity.min(600) - 1);
                self.snapshots.push(cost);
                let mut sizes = self.settle();
                if self.grows_later {
                    sizes.before = sizes.after;
                }
                if let Some(len) = self.budget.note_snapshot(sizes, self.snapshots.len()) {
                    self.keep(len);
                    let sizes = self.settle();
                    self.budget.note_freeing(sizes);
                }
            }
        }
    }

    #[test]
    fn the_limit_holds_and_is_put_to_use_whatever_the_allocator_does() {
        for cost in [1, 5, 30, 60] {
            for [returns_memory, grows_later] in
                [[false, false], [false, true], [true, false], [true, true]]
            {
                let mut process = FakeProcess {
                    returns_memory,
                    grows_later,
                    ..FakeProcess::default()
                };
                process.run(2000, cost * MIB);
                assert!(process.peak <= SNAPSHOT_LIMIT, "{cost}");
                assert!(process.snapshots.len() * cost >= 100, "{cost}");
            }
        }
    }

    #[test]
    fn the_limit_holds_when_values_grow_and_the_frames_come_back_when_they_shrink() {
        let mut process = FakeProcess {
            returns_memory: true,
            ..FakeProcess::default()
        };
        process.run(100, 5 * MIB);
        process.run(100, 40 * MIB);
        assert!(process.peak <= SNAPSHOT_LIMIT);
        process.run(700, 1000);
        assert_eq!(process.snapshots.len(), 600);
    }

    #[test]
    fn large_values_that_only_snapshots_still_share_are_let_go() {
        let mut process = FakeProcess {
            returns_memory: true,
            ..FakeProcess::default()
        };
        for _ in 0..20 {
            process.run(10, 1000);
            // The game replaces a value, and the old one stays for as long as a snapshot has it.
            *process.snapshots.last_mut().unwrap() += 70 * MIB;
            process.settle();
        }
        assert!(process.peak <= SNAPSHOT_LIMIT);
    }

    #[test]
    fn a_level_that_the_game_loads_is_not_charged_to_the_snapshots() {
        let mut process = FakeProcess::default();
        process.run(300, 1000);
        for level in [8, 48, 900] {
            process.game += level * MIB;
            process.run(600, 1000);
            assert_eq!(process.snapshots.len(), 600);
            assert!(process.budget.taken() < MIB);
        }
    }
}
