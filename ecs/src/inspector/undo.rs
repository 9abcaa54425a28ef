//! Taking edits back, last first.
//!
//! Most edits have an opposite, which leaves the game running. A despawn has none, as only a snapshot can bring back
//! the same handle. Undoing it takes the whole game back to that moment.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::timeline::{Timeline, TimelineMoment};
use crate::error::{Error, ErrorKind};
use crate::pipeline::{Pipeline, Stop};
use crate::snapshot::History;
use crate::world::World;

/// How many edits can be undone.
const DEPTH: usize = 64;

/// A change that takes an edit back.
pub(super) type Opposite = Box<dyn FnOnce(&mut Pipeline, &mut World) -> Result<(), Error> + Send>;

pub(super) enum UndoAction {
    Opposite(Opposite),
    /// Restores the snapshot with this number, and pauses the pipeline where it stood then.
    Rewind {
        snapshot: u64,
        stop: Option<Stop>,
    },
}

struct UndoEntry {
    label: String,
    moment: TimelineMoment,
    /// The edits of one drag share this, and are undone together.
    gesture: Option<u64>,
    action: UndoAction,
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
        let latest = self
            .entries
            .iter()
            .rev()
            .find_map(|entry| match entry.action {
                UndoAction::Rewind { snapshot, .. } => Some(snapshot),
                UndoAction::Opposite(_) => None,
            });
        let snapshot = latest.map_or(0, |latest| latest + 1);
        self.snapshots.record(snapshot, world)?;
        Ok(UndoAction::Rewind {
            snapshot,
            stop: pipeline.stop(),
        })
    }

    pub fn push(
        &mut self,
        label: String,
        moment: TimelineMoment,
        gesture: Option<u64>,
        action: UndoAction,
    ) {
        // Undoing the first edit of a gesture takes back the later ones too.
        let last_gesture = self.entries.back().and_then(|last| last.gesture);
        if gesture.is_some() && gesture == last_gesture {
            return;
        }
        self.entries.push_back(UndoEntry {
            label,
            moment,
            gesture,
            action,
        });
        if self.entries.len() > DEPTH {
            self.entries.pop_front();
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
        let Some(entry) = self.entries.pop_back() else {
            return Err(Error::new(ErrorKind::Missing, "there is nothing to undo"));
        };
        let result = match entry.action {
            UndoAction::Opposite(opposite) => opposite(pipeline, world),
            UndoAction::Rewind { snapshot, stop } => {
                let restored = self.snapshots.restore(snapshot, world);
                if restored.is_ok() {
                    timeline.arrive(entry.moment, stop, pipeline);
                }
                restored
            }
        };
        timeline.record(pipeline, world);
        result.map_err(|error| error.while_doing(format_args!("cannot undo \"{}\"", entry.label)))
    }

    pub fn bytes(&self) -> usize {
        self.snapshots.bytes()
    }

    /// Describes the edit that would be undone next.
    pub fn view(&self) -> Value {
        let Some(entry) = self.entries.back() else {
            return Value::Null;
        };
        let rewinds_to = match entry.action {
            UndoAction::Rewind { .. } => Some(entry.moment),
            UndoAction::Opposite(_) => None,
        };
        json!({ "label": entry.label, "rewinds_to": rewinds_to })
    }
}
