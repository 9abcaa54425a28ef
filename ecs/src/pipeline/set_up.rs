//! Building and initialising a pipeline on a world that may have been loaded already.
//!
//! The result must be what it is if the pipeline is set up first and the save is loaded afterwards. So the systems of
//! the set-up run, as they may fill their own fields or load textures. But what they do to the saved state is undone,
//! since the save has the effects of their first run.

use std::sync::Arc;

use super::Pipeline;
use super::assemble::node::SystemNode;
use crate::error::Error;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{Hold, World};

impl Pipeline {
    /// The names under which the pipeline files progress in its world.
    pub(super) fn names(&self) -> Vec<Arc<str>> {
        // A peer may lack the views, and the modules that have nothing else.
        let of_game = || self.tree.unordered().filter(|node| !node.is_view);
        let views = || self.tree.unordered().filter(|node| node.is_view);
        let nodes = of_game().map(|node| node.info.name.clone());
        let modules = self
            .tree
            .module_switches
            .iter()
            .filter(|(module, _)| {
                let is_in = |node: &SystemNode| {
                    node.modules.iter().any(|own| own.type_id == module.type_id)
                };
                !views().any(is_in) || of_game().any(is_in)
            })
            .map(|(module, _)| module.name.as_str().into());
        let states = self.states.names().map(Arc::from);
        let mut names: Vec<Arc<str>> = nodes.chain(modules).chain(states).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn was_saved(&self, world: &World) -> bool {
        world.store.progress.rosters.was_saved(&self.roster)
    }

    /// Gives the world those of the builder's resources that it lacks, unless the loaded game has done without them.
    pub(super) fn install_resources(&self, resources: Vec<Boxed>, world: &mut World) {
        let _set_up = world.set_up.reopen();
        for value in resources {
            let id = value.id();
            world.set_up.note_inserted(id);
            let save = world.loaded_save.as_ref().filter(|_| self.was_saved(world));
            let was_removed = save.is_some_and(|save| (save.knows)(save, id));
            if world.resources.value(id).is_none() && !was_removed {
                world.store.note_resource_change(id);
                world.resources.put(value);
            }
        }
        self.states.install(world);
    }

    /// Begins a part of the set-up that runs systems.
    pub(super) fn begin_set_up(&self, world: &mut World) -> Result<SetUpStep, Error> {
        let save = world.loaded_save.as_ref().filter(|_| self.was_saved(world));
        let set_aside = save.map(|save| save.set_aside);
        Ok(SetUpStep {
            state: set_aside.map(|set_aside| set_aside(world)).transpose()?,
            _set_up: world.set_up.reopen(),
        })
    }
}

/// A part of the set-up that has begun.
pub(super) struct SetUpStep {
    /// The state of a loaded world before the step.
    state: Option<Vec<u8>>,
    _set_up: Hold,
}

impl SetUpStep {
    /// Runs the systems, and then undoes what they have done to a loaded world, even if they have failed or panicked.
    pub fn run(
        self,
        world: &mut World,
        systems: impl FnOnce(&mut World) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let id = world.id();
        let mut panics = DeferredPanic::default();
        let outcome = panics.catch_value(|| systems(world));
        let mut undone = Ok(());
        // A system may have put another world in this one's place.
        if let (Some(state), Some(save)) = (&self.state, &world.loaded_save)
            && world.id() == id
        {
            undone = (save.put_back)(world, state);
        }
        panics.resume();
        outcome.unwrap_or(Ok(())).and(undone)
    }
}
