//! What a world knows about the game as a whole: its settings, its version, and how it was set up.

use std::sync::{Arc, Weak};

use super::World;
use super::observe::backlog::Hold;
use crate::component::ComponentId;
use crate::error::Error;

/// The settings that change how a game goes on. Snapshots and saves hold them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub(crate) struct WorldRules {
    pub keeps_empty_entities: bool,
    pub keeps_spawns_in_place: bool,
}

/// Which resources the game's set-up has inserted. A load keeps those if the save is older than their types.
///
/// Set-up is all that comes before the first frame, or before the first save or load of the whole world. Building and
/// initialising a pipeline is set-up at any time.
#[derive(Default)]
pub(crate) struct SetUpRecord {
    is_over: bool,
    building: Hold,
    resources: Vec<ComponentId>,
}

impl SetUpRecord {
    #[inline]
    pub fn end(&mut self) {
        self.is_over = true;
    }

    /// Makes it set-up again for as long as the result lives.
    pub fn reopen(&self) -> Hold {
        self.building.clone()
    }

    #[inline]
    pub fn note_inserted(&mut self, id: ComponentId) {
        if (!self.is_over || self.building.is_held()) && !self.has_inserted(id) {
            self.resources.push(id);
        }
    }

    pub fn has_inserted(&self, id: ComponentId) -> bool {
        self.resources.contains(&id)
    }
}

/// What a world keeps of the save that it was last loaded from, for the pipelines that are set up afterwards.
///
/// Saves are built on pipelines, so a pipeline reaches them through these functions.
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) struct LoadedSave {
    /// The ids of all the types that the saved game knew.
    pub known_types: Vec<String>,
    /// Whether the saved game knew a type.
    pub knows: fn(&Self, ComponentId) -> bool,
    /// Writes the state of the world, so that `put_back` can undo what is done to it.
    pub set_aside: fn(&mut World) -> Result<Vec<u8>, Error>,
    pub put_back: fn(&mut World, &[u8]) -> Result<(), Error>,
}

/// A pipeline that changes a state type, as the world and the other pipelines see it.
pub(crate) trait StateKeeper: Send + Sync {
    /// The id of the `State` resource.
    fn state(&self) -> ComponentId;

    /// Whether the state has been set, and the change has yet to be made.
    fn is_change_waiting(&self, world: &World) -> bool;

    /// Another pipeline enters or exits the present state.
    fn notice_transition(&self, is_entry: bool, world: &World);
}

impl World {
    /// Lists a keeper for as long as it exists.
    pub(crate) fn add_state_keeper(&mut self, keeper: Arc<dyn StateKeeper>) {
        self.state_keepers
            .retain(|keeper| keeper.strong_count() > 0);
        self.state_keepers.push(Arc::downgrade(&keeper));
    }

    pub(crate) fn state_keepers(&self) -> impl Iterator<Item = Arc<dyn StateKeeper>> {
        self.state_keepers.iter().filter_map(Weak::upgrade)
    }

    /// Whether a state of the simulation has been set, and the change has yet to be made.
    pub(crate) fn is_state_change_waiting(&self) -> bool {
        let mut keepers = self.state_keepers();
        keepers.any(|keeper| !keeper.state().is_left_out() && keeper.is_change_waiting(self))
    }

    pub(crate) fn rules(&self) -> WorldRules {
        self.config.rules
    }

    pub(crate) fn set_rules(&mut self, rules: WorldRules) {
        self.config.rules = rules;
    }

    /// Whether this is a world of the library's own, such as that in which a migration runs.
    pub(crate) fn is_staging(&self) -> bool {
        self.config.is_staging
    }
}
