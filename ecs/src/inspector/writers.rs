//! Which systems wrote a value. A frame that the page steps through is recorded after each system.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::types::ValueAddress;
use super::values::{self, ShownValue};
use crate::error::Error;
use crate::pipeline::{HIDDEN_SYSTEM, Pipeline};
use crate::snapshot::History;
use crate::util::panics::lock;
use crate::world::World;

/// The world after each system's turn.
struct Turns {
    /// The snapshots are numbered by their positions in `systems`.
    worlds: History,
    /// The system that ran just before each snapshot. It is `None` for one from the start of a call to the pipeline.
    systems: Vec<Option<Arc<str>>>,
}

/// The record of one frame, system by system.
pub(super) struct FrameTrace {
    pub frame: u64,
    turns: Arc<Mutex<Turns>>,
}

impl FrameTrace {
    pub fn new(frame: u64) -> Self {
        Self {
            frame,
            turns: Arc::new(Mutex::new(Turns {
                worlds: History::new(usize::MAX),
                systems: Vec::new(),
            })),
        }
    }

    /// Has the pipeline add to this trace, until its probe is taken away.
    pub fn attach(&self, pipeline: &mut Pipeline) {
        let turns = Arc::clone(&self.turns);
        pipeline.probe = Some(Box::new(move |system, world| {
            let Turns { worlds, systems } = &mut *lock(&turns);
            if worlds.record(systems.len() as u64, world).is_ok() {
                systems.push(system.cloned());
            }
        }));
    }

    pub fn bytes(&self) -> usize {
        lock(&self.turns).worlds.bytes()
    }

    /// Each change of the value, in order. `None` if nothing has been recorded.
    fn changes(
        &self,
        address: ValueAddress,
        pipeline: &Pipeline,
        world: &World,
    ) -> Result<Option<Vec<Value>>, Error> {
        let turns = lock(&self.turns);
        let mut scratch = address.scratch_world(world)?;
        let mut texts = Vec::new();
        for number in 0..turns.systems.len() {
            turns.worlds.restore(number as u64, &mut scratch)?;
            texts.push(text_at(address, &scratch));
        }
        if texts.is_empty() {
            return Ok(None);
        }
        let mut changes = Vec::new();
        for turn in 1..texts.len() {
            let before = &texts[turn - 1];
            let after = &texts[turn];
            if before != after {
                let system = turns.systems[turn]
                    .as_deref()
                    .map(|name| unless_hidden(name, pipeline));
                changes.push(json!({ "system": system, "before": before, "after": after }));
            }
        }
        Ok(Some(changes))
    }
}

/// The text of the value at `address`, or `None` if there is no value.
fn text_at(address: ValueAddress, world: &World) -> Option<String> {
    let value = address.value(world).ok()?;
    let shown = values::show(value);
    Some(shown.map(ShownValue::into_text).unwrap_or_default())
}

fn unless_hidden<'a>(system: &'a str, pipeline: &Pipeline) -> &'a str {
    let is_shown = pipeline
        .outlines()
        .any(|outline| outline.info.name() == system);
    if is_shown { system } else { HIDDEN_SYSTEM }
}

/// The systems that could write a value and, if there is a trace, those that did.
pub(super) fn view(
    address: ValueAddress,
    trace: Option<&FrameTrace>,
    pipeline: &Pipeline,
    world: &World,
) -> Result<Value, Error> {
    // Changes are found by comparing the value's text in snapshots, which hold no transient values.
    let can_trace = !address.id.is_transient() && values::show(address.value(world)?).is_some();
    let changes = match trace {
        Some(trace) if can_trace => trace.changes(address, pipeline, world)?,
        _ => None,
    };
    let is_resource = address.entity.is_none();
    Ok(json!({
        "changes": changes,
        "can_trace": can_trace,
        "possible": pipeline.possible_writers(address.id, is_resource),
    }))
}
