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
    /// How often the game had loaded or restored a world before the edit.
    pub game_restores: u64,
    pub gesture: Option<u64>,
    pub opposite: Option<Opposite>,
    pub rewind: Option<Rewind>,
}

impl UndoEntry {
    /// The ways to take the edit back now. It fails if there are none.
    fn choices(&self, time: &TimeTravel, world: &World) -> Result<Vec<Choice>, Error> {
        let mut choices = Vec::new();
        let cause = match self.rewind {
            Some(_) => "the snapshot from before it has had to make room for later ones",
            None => "there is no snapshot from before it",
        };
        let mut obstacle = Error::new(ErrorKind::Missing, cause);
        match self.opposite.as_ref().map(|own| own.warnings(world)) {
            Some(Ok(mut warnings)) => {
                warnings.extend(self.warning_of_restores(time, world));
                choices.push(Choice {
                    action: BY_OPPOSITE,
                    warnings,
                });
            }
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

    fn warning_of_restores(&self, time: &TimeTravel, world: &World) -> Option<Warning> {
        let is_of_world = !matches!(self.opposite, Some(Opposite::Switch { .. }));
        let is_replaced = time.timeline.game_restores(world) != self.game_restores;
        let text = "The game has since loaded or restored a world. The edit may have gone with that, \
                    and its handles may now be those of other entities.";
        (is_of_world && is_replaced).then(|| Warning::new(text.to_owned()))
    }
}

#[derive(Default)]
pub(crate) struct Undo {
    entries: VecDeque<UndoEntry>,
    /// It changes whenever another entry becomes the latest.
    version: u64,
}

impl Undo {
    /// Whether an edit is one more step of the drag that made the latest one.
    pub(super) fn goes_on_with(&self, gesture: Option<u64>) -> bool {
        gesture.is_some() && gesture == self.entries.back().and_then(|last| last.gesture)
    }

    pub(super) fn push(&mut self, entry: UndoEntry) {
        self.entries.push_back(entry);
        self.version += 1;
        if self.entries.len() > DEPTH {
            self.entries.pop_front();
        }
    }

    fn pop(&mut self) -> Option<UndoEntry> {
        self.version += 1;
        self.entries.pop_back()
    }

    /// The game has gone on from an earlier moment, so the edits after that never happened, unless no snapshot held them.
    pub fn forget_after(&mut self, moment: TimelineMoment) {
        let len = self.entries.len();
        self.entries.retain_mut(|entry| {
            if entry.moment.number() <= moment.number() {
                return true;
            }
            entry.moment = moment;
            entry.rewind = None;
            entry
                .opposite
                .as_ref()
                .is_some_and(Opposite::outlasts_restores)
        });
        self.version += u64::from(self.entries.len() < len);
    }

    /// Undoes the latest edit, unless there is a warning that the person has yet to accept. `version` is the one that
    /// the page showed, as another tab may have made an edit since.
    pub fn answer(
        &mut self,
        version: Option<u64>,
        consent: &Consent,
        time: &mut TimeTravel,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        if time.timeline.later_moments() > 0 {
            let message = "go back to the present first";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if version.is_some_and(|version| version != self.version) {
            let message = "that is no longer the latest edit, so nothing has been undone";
            return Err(Error::new(ErrorKind::Conflict, message));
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
                    self.pop();
                }
                return Err(failure(error));
            }
        };
        let Some(choice) = choices.iter().find(|choice| consent.allows(choice)) else {
            return Ok(consent.question(&label, &choices, pipeline));
        };

        let entry = self.pop().expect("it has been looked at");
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

    pub fn version(&self) -> u64 {
        self.version
    }

    /// The label of the edit that would be undone next.
    pub fn label(&self) -> Option<&str> {
        self.entries.back().map(|entry| entry.label.as_str())
    }
}
