//! Telling the server's ticks from the client's.

use std::collections::VecDeque;

/// How many samples count.
const WINDOW: usize = 120;

/// The difference between two clocks, as messages have measured it. The highest recent sample is the one to go by, so
/// that even the slowest messages are in time.
#[derive(Default)]
pub struct Offset(VecDeque<i64>);

impl Offset {
    /// Notes that it was `ahead` on one clock when it was `behind` on the other.
    pub fn sample(&mut self, ahead: u64, behind: u64) {
        if self.0.len() == WINDOW {
            self.0.pop_front();
        }
        self.0.push_back(ahead as i64 - behind as i64);
    }

    /// How far the recent samples are apart.
    pub fn spread(&self) -> i64 {
        let ends = self.0.iter().max().zip(self.0.iter().min());
        ends.map_or(0, |(highest, lowest)| highest - lowest)
    }

    /// `None` until there are `samples`.
    pub fn get(&self, samples: usize) -> Option<i64> {
        let highest = self.0.iter().max().copied();
        highest.filter(|_| self.0.len() >= samples)
    }
}
