//! An edit between being checked and being made, so that a person can be warned first.

use super::types::check_alive;
use super::undo::Opposite;
use super::warnings::Warning;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::world::World;

/// What an edit leaves behind.
#[derive(Default)]
pub(super) struct EditOutcome {
    /// The way to take it back without a snapshot, if there is one.
    pub opposite: Option<Opposite>,
    pub spawned: Option<Entity>,
}

impl EditOutcome {
    pub fn undone_by(
        opposite: impl FnOnce(&mut Pipeline, &mut World) -> Result<(), Error> + Send + 'static,
    ) -> Self {
        Self {
            opposite: Some(Box::new(opposite)),
            spawned: None,
        }
    }
}

type ApplyEdit = Box<dyn FnOnce(&mut Pipeline, &mut World) -> Result<EditOutcome, Error>>;

/// An edit that has been checked, and not yet made.
pub(super) struct PreparedEdit {
    pub label: String,
    pub warnings: Vec<Warning>,
    /// Whether only a snapshot can take all of it back.
    pub needs_snapshot: bool,
    pub apply: ApplyEdit,
}

impl PreparedEdit {
    pub fn new(
        label: String,
        apply: impl FnOnce(&mut Pipeline, &mut World) -> Result<EditOutcome, Error> + 'static,
    ) -> Self {
        Self {
            label,
            warnings: Vec::new(),
            needs_snapshot: false,
            apply: Box::new(apply),
        }
    }

    /// An edit that spawns an entity, and whose opposite is to despawn it.
    pub fn spawning(
        label: String,
        spawn: impl FnOnce(&mut World) -> Result<Entity, Error> + 'static,
    ) -> Self {
        Self::new(label, |_, world| {
            let entity = spawn(world)?;
            let mut outcome = EditOutcome::undone_by(move |_, world| {
                check_alive(entity, world)?;
                world.despawn(entity);
                Ok(())
            });
            outcome.spawned = Some(entity);
            Ok(outcome)
        })
    }
}

/// The error for an edit that cannot be made.
pub(super) fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Missing, message)
}
