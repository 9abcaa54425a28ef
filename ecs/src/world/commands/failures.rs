//! Failures that have no caller to return to, such as that of a command.
//!
//! The world keeps them until the running system has ended, or else until a pipeline next runs.

use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// A loop may fail for each of a million entities, and the first few say enough.
const MOST_KEPT: usize = 8;

impl World {
    /// Takes the outcome of a command. One whose entity has died meanwhile is ordinary, and is only skipped.
    #[inline]
    pub(crate) fn report_command(&mut self, name: &str, outcome: Result<(), Error>) {
        #[cold]
        fn report(world: &mut World, name: &str, error: Error) {
            log::warn!(target: "ecs::commands", "skipped `{name}`: {error}");
            if error.kind() != ErrorKind::NotAlive {
                world.fail_later(error.while_doing(format_args!("command `{name}` failed")));
            }
        }
        if let Err(error) = outcome {
            report(self, name, error);
        }
    }

    #[cold]
    pub(crate) fn fail_later(&mut self, error: Error) {
        if self.failures.len() < MOST_KEPT {
            self.failures.push(error);
        }
    }

    /// Returns the failures that come about during `work`, which must not panic. Earlier ones go on waiting.
    #[inline]
    pub(crate) fn failures_of(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Error> {
        let earlier = std::mem::take(&mut self.failures);
        work(self);
        std::mem::replace(&mut self.failures, earlier)
    }

    /// Moves the failures that are waiting to the end of `all`.
    #[inline]
    pub(crate) fn take_failures(&mut self, all: &mut Vec<Error>) {
        if !self.failures.is_empty() {
            all.append(&mut self.failures);
        }
    }
}

/// Logs that a command found nothing to do because its entity is dead.
#[inline(never)]
pub(crate) fn log_if_dead(name: &str, entity: Entity, world: &World) {
    if !world.is_alive(entity) {
        log::warn!(target: "ecs::commands", "skipped `{name}`: entity {entity} is not alive");
    }
}
