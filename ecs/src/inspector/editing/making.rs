//! Making an edit that a person has agreed to, so that it can be undone.

use serde::Deserialize;
use serde_json::{Value, json};

use super::consent::{Choice, Consent, Warning};
use super::edits::Edit;
use super::opposite::Opposite;
use super::prepared::SnapshotNeed;
use super::undo::{Undo, UndoEntry};
use crate::error::{Error, ErrorKind};
use crate::inspector::guarded::guarded;
use crate::inspector::time::travel::TimeTravel;
use crate::pipeline::Pipeline;
use crate::world::World;

#[derive(Deserialize)]
pub(crate) struct EditRequest {
    #[serde(flatten)]
    edit: Edit,
    #[serde(default)]
    consent: Consent,
    /// The edits of one drag share this number, and are undone together.
    gesture: Option<u64>,
}

impl EditRequest {
    /// Makes the edit, unless there is a warning that the person has yet to accept.
    pub fn answer(
        self,
        undo: &mut Undo,
        time: &mut TimeTravel,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        let Self {
            edit,
            consent,
            gesture,
        } = self;
        let dragged = edit.target(world).filter(|_| undo.goes_on_with(gesture));
        let prepared = edit.prepare(pipeline, world)?;
        let is_despawn = prepared.snapshot == SnapshotNeed::Required;

        let mut choice = Choice {
            action: "Go ahead",
            warnings: prepared.warnings,
        };
        let later = time.timeline.later_moments();
        if later > 0 {
            choice.warnings.push(of_the_past(later));
        }
        // An edit's snapshot takes the room of others, so a lack of room says nothing about it.
        let problem = time.timeline.problem.as_ref();
        if let Some(problem) = problem.filter(|problem| problem.kind() != ErrorKind::Limit)
            && is_despawn
        {
            choice.warnings.push(of_no_snapshot(problem));
        }
        if !consent.allows(&choice) {
            return Ok(consent.question(&prepared.label, &[choice], pipeline));
        }

        let mut rewind = None;
        if prepared.snapshot != SnapshotNeed::None && dragged.is_none() {
            match time.prepare_rewind(pipeline, world) {
                Ok(snapshot) => rewind = Some(snapshot),
                Err(problem) if is_despawn => choice.warnings.push(of_no_snapshot(&problem)),
                Err(_) => {}
            }
        }
        if !consent.allows(&choice) {
            return Ok(consent.question(&prepared.label, &[choice], pipeline));
        }

        // A hook that panics does not stop the edit, so that is recorded, and can be rewound, as any other.
        let mut panic = None;
        let opposite = time.change(dragged, pipeline, world, |pipeline, world| {
            let outcome = guarded(|| Ok((prepared.apply)(pipeline, world)));
            outcome.unwrap_or_else(|error| {
                panic = Some(Error::other(format!("the edit has been made, but {error}")));
                Ok(None)
            })
        })?;
        let spawned = opposite.as_ref().and_then(Opposite::spawned);
        undo.forget_after(time.timeline.now);
        // Undoing the first edit of a drag takes back the later ones too.
        if dragged.is_none() && (opposite.is_some() || rewind.is_some() || is_despawn) {
            undo.push(UndoEntry {
                label: prepared.label,
                moment: time.timeline.now,
                game_restores: time.timeline.game_restores(world),
                gesture,
                opposite,
                rewind,
            });
        }
        match panic {
            Some(error) => Err(error),
            None => Ok(json!({ "made": spawned })),
        }
    }
}

fn of_the_past(later: usize) -> Warning {
    let noun = if later == 1 { "moment" } else { "moments" };
    Warning::new(format!(
        "You are looking at the past. An edit makes this the present, and drops the {later} later \
         {noun} for good."
    ))
}

fn of_no_snapshot(problem: &Error) -> Warning {
    Warning::new(format!(
        "Undo cannot take this back, as there can be no snapshot: {problem}."
    ))
}
