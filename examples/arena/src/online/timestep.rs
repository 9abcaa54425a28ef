//! Ticking at the game's rate.

use std::thread;
use std::time::{Duration, Instant};

use crate::TICKS_PER_SECOND;

const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// A program that is further behind than this gives the time up, so that it can catch up at all.
const LONGEST_BACKLOG: Duration = Duration::from_millis(250);

pub struct Timestep {
    last_tick: Instant,
}

impl Timestep {
    pub fn start() -> Self {
        Self {
            last_tick: Instant::now(),
        }
    }

    /// How many ticks have come due since the last call.
    pub fn take_due(&mut self) -> u32 {
        self.last_tick += self.last_tick.elapsed().saturating_sub(LONGEST_BACKLOG);
        let due = self.last_tick.elapsed().div_duration_f32(TICK) as u32;
        self.last_tick += TICK * due;
        due
    }

    /// As [`take_due`](Self::take_due), after sleeping until there is one.
    pub fn wait(&mut self) -> u32 {
        thread::sleep(TICK.saturating_sub(self.last_tick.elapsed()));
        self.take_due()
    }

    /// The share of a tick that has passed since the last.
    pub fn fraction(&self) -> f32 {
        self.last_tick.elapsed().div_duration_f32(TICK)
    }
}
