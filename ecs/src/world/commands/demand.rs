//! Deciding when a command queue should free its buffers.
//!
//! Time is counted in flushes of the world, because a system may be called in each frame or only once in a level.

/// A queue that has never held more commands than this keeps its buffers for good. Holding more is a *burst*.
const FEW_COMMANDS: usize = 1 << 10;

/// For how many flushes large buffers outlast a burst. That is a few seconds, as a frame has several flushes.
const FLUSHES_TO_KEEP: u64 = 512;

/// How much a queue has been used lately.
///
/// Large buffers are kept only while bursts follow each other closely. A lone burst is freed at once, as its system
/// may never be called again.
#[derive(Default)]
pub(super) struct QueueDemand {
    /// The commands that have left the queue since the last review.
    commands: usize,
    /// The most `commands` that any review has found since the buffers were last freed.
    peak: usize,
    /// The time of the last burst that used a fair part of the buffers.
    last_burst: Option<u64>,
}

impl QueueDemand {
    #[inline]
    pub fn count(&mut self, commands: usize) {
        self.commands = self.commands.saturating_add(commands);
    }

    /// Takes in the commands that have been counted, and says whether the caller must now free the buffers.
    #[inline]
    pub fn review(&mut self, flushes: u64) -> bool {
        let commands = std::mem::take(&mut self.commands);
        self.peak = self.peak.max(commands);
        if self.peak <= FEW_COMMANDS {
            return false;
        }
        let had_recent_burst = self
            .last_burst
            .is_some_and(|then| flushes.abs_diff(then) <= FLUSHES_TO_KEEP);
        // Modest bursts must not keep the buffers of a huge one alive.
        if commands > FEW_COMMANDS.max(self.peak / 4) {
            self.last_burst = Some(flushes);
        }
        if had_recent_burst {
            return false;
        }
        self.peak = 0;
        true
    }
}
