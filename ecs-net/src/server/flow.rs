//! The updates that a client has yet to acknowledge, and how large the next may be.
//!
//! An update is applied only if all its packets arrive. With 30% loss, one of 27 packets would take four minutes to get
//! through. So the number of packets shrinks when updates fail and grows when they succeed. It settles where about a
//! third succeed, which gets the most bytes across.

use std::collections::VecDeque;

use super::views::ViewId;
use crate::limits::MOST_PARTS;
use crate::wire::Report;

/// How many ticks an acknowledgement may take.
const MEMORY: u64 = 512;

pub struct SentUpdate {
    pub tick: u64,
    pub views: Vec<ViewId>,
    pub parts: usize,
    /// How many events it has released.
    pub released: u64,
}

pub struct Flow {
    sent: VecDeque<SentUpdate>,
    /// The updates up to this tick have had their effect on the limit.
    judged: u64,
    limit: f32,
    /// A limit far above what the budget allows would take long to come down.
    highest_limit: f32,
    pub latest_tick: u64,
}

impl Flow {
    pub fn new(budgeted_parts: usize) -> Self {
        let mut flow = Self {
            sent: VecDeque::new(),
            judged: 0,
            limit: 0.0,
            highest_limit: 0.0,
            latest_tick: 0,
        };
        flow.set_budget(budgeted_parts);
        flow
    }

    pub fn set_budget(&mut self, parts: usize) {
        let highest = 2.0 * parts.min(MOST_PARTS) as f32;
        if highest != self.highest_limit {
            self.highest_limit = highest;
            self.limit = highest;
        }
    }

    pub fn most_parts(&self) -> usize {
        (self.limit as usize).clamp(1, MOST_PARTS)
    }

    pub fn note_sent(&mut self, update: SentUpdate) {
        self.latest_tick = update.tick;
        self.sent.push_back(update);
    }

    /// Takes out the updates that a report settles, and gives `applied` those that the client has.
    pub fn note_report(&mut self, report: &Report, mut applied: impl FnMut(SentUpdate)) {
        let settled = self
            .sent
            .partition_point(|update| update.tick <= report.confirmed);
        for _ in 0..settled {
            let update = self.sent.pop_front().expect("it has been counted");
            let age = report.confirmed - update.tick;
            let is_applied = age == 0 || (age <= 64 && report.earlier >> (age - 1) & 1 == 1);
            // A success counts even after it was taken for a failure, or a slow line would stay at one packet.
            if is_applied || update.tick > self.judged {
                self.judge(update.tick, update.parts, is_applied);
            }
            if is_applied {
                applied(update);
            }
        }
    }

    /// Takes the updates that have gone unanswered for more than `patience` ticks for lost.
    pub fn expire(&mut self, tick: u64, patience: u64) {
        let first = self
            .sent
            .partition_point(|update| update.tick <= self.judged);
        for position in first..self.sent.len() {
            let update = &self.sent[position];
            if update.tick + patience >= tick {
                break;
            }
            self.judge(update.tick, update.parts, false);
        }
        let forgotten = self
            .sent
            .partition_point(|update| update.tick + MEMORY < tick);
        self.sent.drain(..forgotten);
    }

    fn judge(&mut self, tick: u64, parts: usize, is_applied: bool) {
        self.judged = self.judged.max(tick);
        let parts = parts as f32;
        let goal = if is_applied {
            (2.0 * parts).max(self.limit * 1.1)
        } else if parts > 1.0 {
            (parts / 2.0).min(self.limit)
        } else {
            self.limit
        };
        self.limit += (goal - self.limit) / 4.0;
        self.limit = self.limit.min(self.highest_limit);
    }
}
