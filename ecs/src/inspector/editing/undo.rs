//! Taking edits back, last first.
//!
//! Most edits have an opposite, which leaves the game running. Where that would not be exact, as for a despawn or with
//! hooks, a snapshot can take the whole game back. Whichever is done, the person is first told what else it does.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::consent::{Choice, Consent, Warning};
use super::opposite::Opposite;
use crate::error::{Error, ErrorKind};
use crate::inspector::time::timeline::TimelineMoment;
use crate::inspector::time::travel::{Rewind, TimeTravel};
use crate::pipeline::Pipeline;
use crate::world::World;

/// How many edits can be undone.
const DEPTH: usize = 64;
const BY_OPPOSITE: &str = "Undo";
const BY_REWINDING: &str = "Rewind";

pub(super) struct UndoEntry {
    pub label: String,
    pub moment: TimelineMoment,
    pub gesture: Option<u64>,
    pub opposite: Option<Opposite>,
    pub rewind: Option<Rewind>,
}

impl UndoEntry {
    /// The ways to take the edit back now. It fails if there are none.
    fn choices(&self, time: &TimeTravel, world: &World) -> Result<Vec<Choice>, Error> {
        let mut choices = Vec::new();
        let mut obstacle = Error::new(ErrorKind::Missing, "there is no snapshot from before it");
        match self.opposite.as_ref().map(|own| own.warnings(world)) {
            Some(Ok(warnings)) => choices.push(Choice {
                action: BY_OPPOSITE,
                warnings,
            }),
            Some(Err(error)) => obstacle = error,
            None => {}
        }
        if let Some(rewind) = self.rewind.as_ref().filter(|own| time.can_rewind(own)) {
            let text = format!(
                "This takes the whole game back to just before the edit, in frame {}, and pauses \
                 it. All that has happened since is lost.",
                rewind.moment.frame
            );
            choices.push(Choice {
                action: BY_REWINDING,
                warnings: vec![Warning::new(text)],
            });
        }
        if choices.is_empty() {
            return Err(obstacle);
        }
        Ok(choices)
    }
}

#[derive(Default)]
pub(crate) struct Undo {
    entries: VecDeque<UndoEntry>,
}

impl Undo {
    /// Whether an edit is one more step of the drag that made the latest one.
    pub(super) fn goes_on_with(&self, gesture: Option<u64>) -> bool {
        gesture.is_some() && gesture == self.entries.back().and_then(|last| last.gesture)
    }

    pub(super) fn push(&mut self, entry: UndoEntry) {
        self.entries.push_back(entry);
        if self.entries.len() > DEPTH {
            self.entries.pop_front();
        }
    }

    /// The game has gone on from an earlier moment, so the edits after that never happened.
    pub fn forget_after(&mut self, moment: TimelineMoment) {
        self.entries
            .retain(|entry| entry.moment.number() <= moment.number());
    }

    /// Undoes the latest edit, unless there is a warning that the person has yet to accept.
    pub fn answer(
        &mut self,
        consent: &Consent,
        time: &mut TimeTravel,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        if time.timeline.later_moments() > 0 {
            let message = "go back to the present first";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        let Some(entry) = self.entries.back() else {
            return Err(Error::new(ErrorKind::Missing, "there is nothing to undo"));
        };
        let label = format!("undo {}", entry.label);
        let failure = |error: Error| error.while_doing(format_args!("cannot {label}"));
        let choices = match entry.choices(time, world) {
            Ok(choices) => choices,
            Err(error) => {
                // It would otherwise stand in the way of the edits before it.
                if !consent.is_only_asking() {
                    self.entries.pop_back();
                }
                return Err(failure(error));
            }
        };
        let Some(choice) = choices.iter().find(|choice| consent.allows(choice)) else {
            return Ok(consent.question(&label, &choices, pipeline));
        };

        let entry = self.entries.pop_back().expect("it has been looked at");
        let outcome = match (entry.opposite, entry.rewind) {
            (_, Some(rewind)) if choice.action == BY_REWINDING => {
                time.rewind(rewind, pipeline, world)
            }
            (Some(opposite), _) => time.change(None, pipeline, world, |pipeline, world| {
                opposite.apply(pipeline, world)
            }),
            _ => unreachable!("each choice is one of the entry's"),
        };
        outcome.map_err(failure)?;
        Ok(json!({}))
    }

    /// The label of the edit that would be undone next.
    pub fn label(&self) -> Option<&str> {
        self.entries.back().map(|entry| entry.label.as_str())
    }
}
