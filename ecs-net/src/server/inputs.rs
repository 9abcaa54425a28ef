//! The inputs that one client has sent ahead.

use std::collections::BTreeMap;

use ecs::Error;

use crate::limits::{LONGEST_INPUT, MOST_LEAD};
use crate::protocol::Kinds;
use crate::wire::{Encoded, EncodedRef, InputRun, Reader, malformed};

/// For how many ticks an input holds if no newer one comes.
const HOLD: u64 = 30;

pub struct TimedInput {
    pub tick: u64,
    pub lag: u16,
    pub value: Encoded,
}

/// Reads and checks the inputs of a report, of which the first is for `newest`.
pub fn read_inputs<'a>(
    mut reader: Reader<'a>,
    kinds: &Kinds,
    newest: u64,
    now: u64,
) -> Result<Vec<(InputRun, EncodedRef<'a>)>, Error> {
    let mut runs = Vec::new();
    let mut ticks = 0;
    while !reader.is_empty() {
        let no_input = || malformed("it has input, which the protocol lacks");
        let kind = &kinds[kinds.input.ok_or_else(no_input)?];
        if newest > now + MOST_LEAD {
            return Err(malformed(format_args!(
                "its input is for tick {newest}, more than {MOST_LEAD} after tick {now}"
            )));
        }
        let run: InputRun = reader.take()?;
        let value = EncodedRef::read(&mut reader)?;
        ticks += u64::from(run.ticks);
        if run.ticks == 0 || ticks > MOST_LEAD.min(newest) || value.bytes.len() > LONGEST_INPUT {
            return Err(malformed("it has too much input"));
        }
        kind.check(value)?;
        runs.push((run, value));
    }
    Ok(runs)
}

#[derive(Default)]
pub struct Inputs {
    waiting: BTreeMap<u64, TimedInput>,
    /// The latest whose tick has come.
    latest: Option<TimedInput>,
}

impl Inputs {
    /// Keeps those that are new and still of use. A correct client sends old ones too, when its packets are delayed.
    pub fn store(&mut self, runs: Vec<(InputRun, EncodedRef<'_>)>, newest: u64, now: u64) {
        let used = self.latest.as_ref().map_or(0, |latest| latest.tick);
        let useful = (used.max(now.saturating_sub(HOLD)) + 1..=newest).rev();
        let each_tick = runs
            .iter()
            .flat_map(|run| (0..run.0.ticks).map(move |_| run));
        for (tick, (run, value)) in useful.zip(each_tick) {
            self.waiting.entry(tick).or_insert_with(|| TimedInput {
                tick,
                lag: run.lag,
                value: (*value).to_owned(),
            });
        }
    }

    /// Moves on to a tick, and says whether its input is late.
    pub fn advance(&mut self, tick: u64) -> bool {
        while let Some(due) = self
            .waiting
            .first_entry()
            .filter(|first| *first.key() <= tick)
        {
            self.latest = Some(due.remove());
        }
        self.latest
            .as_ref()
            .is_some_and(|latest| latest.tick < tick)
    }

    /// The input that holds for the tick that was last moved on to.
    pub fn holding(&self, tick: u64) -> Option<&TimedInput> {
        let latest = self.latest.as_ref();
        latest.filter(|latest| latest.tick + HOLD >= tick)
    }
}
