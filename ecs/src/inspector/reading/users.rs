//! Which of the game's functions use a value.

use crate::pipeline::Pipeline;
use crate::system::{AccessEntry, SystemAccess};
use crate::world::World;

/// Whether a function makes such a claim on the pipeline's own world.
pub(crate) fn claims(access: &SystemAccess, is_sought: impl Fn(&AccessEntry) -> bool) -> bool {
    let mut own = access.entries.iter().filter(|claim| claim.world.is_none());
    own.any(is_sought)
}

/// The names of the systems, and then of the observers, that make such a claim.
pub(crate) fn function_names(
    pipeline: &Pipeline,
    world: &mut World,
    is_sought: impl Fn(&AccessEntry) -> bool,
) -> Vec<String> {
    let systems = pipeline.names_where(|access| claims(access, &is_sought));
    let mut names: Vec<_> = systems.into_iter().map(str::to_owned).collect();
    for observer in world.observer_outlines() {
        if claims(observer.access, &is_sought) {
            names.push(observer.name.to_string());
        }
    }
    names
}
