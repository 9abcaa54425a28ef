//! An edit between being checked and being made, so that a person can be warned first.

use super::consent::Warning;
use super::fallout::Involved;
use super::opposite::Opposite;
use super::warnings;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::world::World;

/// Makes an edit, and returns the change that takes it back, if there is one.
type ApplyEdit = Box<dyn FnOnce(&mut Pipeline, &mut World) -> Result<Option<Opposite>, Error>>;

/// Whether a snapshot from before an edit is needed to undo it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SnapshotNeed {
    None,
    /// Its opposite would leave what hooks have done.
    Wanted,
    /// It despawns, and only a snapshot can bring back the same handle.
    Required,
}

/// An edit that has been checked, and not yet made.
pub(super) struct PreparedEdit {
    pub label: String,
    pub warnings: Vec<Warning>,
    pub snapshot: SnapshotNeed,
    pub apply: ApplyEdit,
}

impl PreparedEdit {
    pub fn new(
        label: String,
        involved: &Involved,
        world: &World,
        apply: impl FnOnce(&mut Pipeline, &mut World) -> Result<Option<Opposite>, Error> + 'static,
    ) -> Self {
        let snapshot = if involved.has_hooks(world) && involved.rolls_back() {
            SnapshotNeed::Wanted
        } else {
            SnapshotNeed::None
        };
        Self {
            label,
            warnings: Vec::new(),
            snapshot,
            apply: Box::new(apply),
        }
    }

    /// An edit that spawns an entity, perhaps with others below it.
    pub fn spawning(
        label: String,
        involved: &Involved,
        world: &World,
        spawn: impl FnOnce(&mut World) -> Result<Entity, Error> + 'static,
    ) -> Self {
        Self::new(label, involved, world, |_, world| {
            let root = spawn(world)?;
            Ok(Some(Opposite::of_spawn(root, world)))
        })
    }

    /// Marks an edit that takes things away, as the hooks of that may take more.
    pub fn warn_of_hooks(&mut self, involved: &Involved, world: &World) {
        let warning = warnings::of_hooks(involved, "They may change more.", world);
        self.warnings.extend(warning);
    }

    /// Marks an edit that leads to a despawn.
    pub fn require_snapshot(&mut self, involved: &Involved) {
        self.snapshot = SnapshotNeed::Required;
        self.warnings.extend(warnings::of_transients(involved));
    }
}

/// The error for an edit that cannot be made.
pub(super) fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Missing, message)
}
