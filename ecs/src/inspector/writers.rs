//! Which systems wrote a value. A frame that the page steps through is recorded after each system.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::types::ValueAddress;
use super::values;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::snapshot::History;
use crate::util::panics::lock;
use crate::world::World;

struct Turns {
    /// Numbered by their positions in `systems`.
    worlds: History,
    /// `None` where the world is shown between systems, as at the start of the frame.
    systems: Vec<Option<Arc<str>>>,
}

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

    /// Each change of the value, in order. `None` if the trace cannot show it.
    fn changes(
        &self,
        place: ValueAddress,
        pipeline: &Pipeline,
        world: &World,
    ) -> Result<Option<Value>, Error> {
        let (turns, mut scratch) = (lock(&self.turns), world.staging());
        let (mut changes, mut last) = (Vec::new(), None);
        for (number, system) in (0..).zip(&turns.systems) {
            turns.worlds.restore(number, &mut scratch)?;
            let text = place.value(&scratch).ok().map(|value| {
                values::show(place.id, value)
                    .map(|shown| shown.text)
                    .unwrap_or_default()
            });
            if let Some(before) = last.replace(text.clone()).filter(|before| *before != text) {
                let system = system.as_deref().map(|name| {
                    if pipeline.outlines().any(|shown| shown.info.name() == name) {
                        name
                    } else {
                        "a hidden system"
                    }
                });
                changes.push(json!({ "system": system, "before": before, "after": text }));
            }
        }
        Ok(last.map(|_| changes.into()))
    }
}

pub(super) fn view(
    place: ValueAddress,
    trace: Option<&FrameTrace>,
    pipeline: &Pipeline,
    world: &World,
) -> Result<Value, Error> {
    let can_be_compared =
        !place.id.is_transient() && values::show(place.id, place.value(world)?).is_some();
    let changes = trace
        .filter(|_| can_be_compared)
        .map(|trace| trace.changes(place, pipeline, world))
        .transpose()?
        .flatten();
    Ok(
        json!({ "changes": changes, "can_trace": can_be_compared, "possible": pipeline.possible_writers(place.id, place.entity.is_none()) }),
    )
}
