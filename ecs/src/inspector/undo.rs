//! Taking edits back, last first.
//!
//! Most edits have an opposite, which leaves the game running. A despawn has none, as only a snapshot can bring back the same
//! handle. Undoing it takes the whole game back to that moment.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::timeline::{Timeline, TimelineMoment};
use crate::error::{Error, ErrorKind};
use crate::pipeline::{Pipeline, Stop};
use crate::snapshot::History;
use crate::world::World;

const DEPTH: usize = 64;

pub(super) type Opposite = Box<dyn FnOnce(&mut Pipeline, &mut World) -> Result<(), Error> + Send>;

pub(super) enum UndoAction {
    Opposite(Opposite),
    /// The number of a snapshot, and where the pipeline stood.
    Rewind(u64, Option<Stop>),
}

struct UndoEntry {
    label: String,
    moment: TimelineMoment,
    /// The edits of one drag share this, and are undone together.
    gesture: Option<u64>,
    way: UndoAction,
}

pub(super) struct Undo {
    entries: VecDeque<UndoEntry>,
    snapshots: History,
}

impl Default for Undo {
    fn default() -> Self {
        Self {
            entries: VecDeque::new(),
            snapshots: History::new(DEPTH + 1),
        }
    }
}

impl Undo {
    /// Takes the snapshot for an edit that is about to be made.
    pub fn prepare_rewind(
        &mut self,
        pipeline: &Pipeline,
        world: &mut World,
    ) -> Result<UndoAction, Error> {
        let number = |entry: &UndoEntry| match entry.way {
            UndoAction::Rewind(number, _) => Some(number + 1),
            UndoAction::Opposite(_) => None,
        };
        let number = self.entries.iter().rev().find_map(number).unwrap_or(0);
        self.snapshots
            .record(number, world)
            .map(|()| UndoAction::Rewind(number, pipeline.stop()))
    }

    pub fn push(
        &mut self,
        label: String,
        moment: TimelineMoment,
        gesture: Option<u64>,
        way: UndoAction,
    ) {
        if gesture.is_none()
            || self
                .entries
                .back()
                .is_none_or(|last| last.gesture != gesture)
        {
            self.entries.push_back(UndoEntry {
                label,
                moment,
                gesture,
                way,
            });
            self.entries
                .drain(..self.entries.len().saturating_sub(DEPTH));
        }
    }

    /// The game has gone on from an earlier moment, so the edits after that never happened.
    pub fn forget_after(&mut self, moment: TimelineMoment) {
        self.entries
            .retain(|entry| entry.moment.number() <= moment.number());
    }

    pub fn undo(
        &mut self,
        timeline: &mut Timeline,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<(), Error> {
        if timeline.later_moments() > 0 {
            return Err(Error::new(
                ErrorKind::WrongState,
                "go back to the present first",
            ));
        }
        let UndoEntry {
            label, moment, way, ..
        } = self
            .entries
            .pop_back()
            .ok_or_else(|| Error::new(ErrorKind::Missing, "there is nothing to undo"))?;
        let outcome = match way {
            UndoAction::Opposite(opposite) => opposite(pipeline, world),
            UndoAction::Rewind(number, stop) => self
                .snapshots
                .restore(number, world)
                .map(|()| timeline.arrive(moment, stop, pipeline)),
        };
        timeline.record(pipeline, world);
        outcome.map_err(|error| error.while_doing(format_args!("cannot undo \"{label}\"")))
    }

    pub fn bytes(&self) -> usize {
        self.snapshots.bytes()
    }

    pub fn view(&self) -> Value {
        let view = |UndoEntry {
                        label, moment, way, ..
                    }: &UndoEntry| json!({ "label": label, "rewinds_to": matches!(way, UndoAction::Rewind(..)).then_some(moment) });
        self.entries.back().map(view).into()
    }
}
