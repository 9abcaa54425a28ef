//! The running totals of a profile. The inspector subtracts them to get the figures of one frame.

use std::collections::HashMap;
use std::time::Duration;

use crate::pipeline::Pipeline;
use crate::timing::MethodRecord;
use crate::world::ListenerId;

/// Something whose calls are timed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Measured {
    /// A system is known by its serial number, as that is never used again.
    Method {
        system: u64,
        position: usize,
    },
    Observer(ListenerId),
}

/// Some calls of one function.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub runs: u64,
    pub time: Duration,
    /// How many entities each of its aspects matched before the last of them.
    pub matches: Vec<usize>,
}

/// What has not been called has no entry.
pub(crate) type Tallies = HashMap<Measured, Tally>;

impl Pipeline {
    /// All the calls since profiling began.
    pub(crate) fn tallies(&self) -> Tallies {
        let mut tallies = Tallies::new();
        let mut add = |measured, record: &MethodRecord| {
            if record.timing.runs() > 0 {
                let tally = Tally {
                    runs: record.timing.runs(),
                    time: record.timing.total(),
                    matches: record.matches.clone(),
                };
                tallies.insert(measured, tally);
            }
        };
        for node in self.tree.unordered() {
            let system = node.serial;
            for (position, record) in node.records.iter().enumerate() {
                add(Measured::Method { system, position }, record);
            }
        }
        for observer in self.observers.records() {
            add(Measured::Observer(observer.id), &observer.record);
        }
        tallies
    }
}
