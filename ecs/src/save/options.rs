//! The settings of a save and of a load.

use crate::entity::Entity;
use crate::mask::Mask;
use crate::selection::Group;

/// The form of a save, and which entities go in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct SaveOptions {
    pub(super) is_text: bool,
    pub(super) game_version: Option<u32>,
    /// `None` for the whole world.
    pub(super) part: Option<WorldPart>,
}

/// Which entities a save takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WorldPart {
    pub mask: Mask,
    pub only: Option<Group>,
}

impl SaveOptions {
    /// The whole world, compact and with a checksum.
    pub fn binary() -> Self {
        Self {
            is_text: false,
            part: None,
            game_version: None,
        }
    }

    /// The whole world as RON, for people to read and edit.
    pub fn text() -> Self {
        Self {
            is_text: true,
            part: None,
            game_version: None,
        }
    }

    /// Has the save carry a version number of the game's own, for a [`Migration`](crate::Migration).
    ///
    /// The world remembers the number, so its later saves carry it too. It also takes on the number of a whole world
    /// that it loads, and that of a migration.
    pub fn game_version(mut self, version: u32) -> Self {
        self.game_version = Some(version);
        self
    }

    /// Only the entities that match, with the links among them, as for a level.
    /// Disabled ones are included, unless the mask excludes them.
    pub fn matching(mut self, mask: &Mask) -> Self {
        self.part_mut().mask = mask.clone().including_disabled();
        self
    }

    /// As [`matching`](Self::matching), for those of these entities that are alive. With both, an entity
    /// must pass both.
    pub fn only(mut self, entities: impl IntoIterator<Item = Entity>) -> Self {
        self.part_mut().only = Some(entities.into_iter().collect());
        self
    }

    fn part_mut(&mut self) -> &mut WorldPart {
        self.part.get_or_insert_with(|| WorldPart {
            mask: Mask::everything(),
            only: None,
        })
    }
}

/// What a load does with the world's present content, and with types that it doesn't know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct LoadOptions {
    pub(super) replaces: bool,
    pub(super) skips_unknown: bool,
}

impl LoadOptions {
    /// The save takes the place of all entities.
    ///
    /// A save of a whole world comes back exactly, with its handles, so the simulation continues as if it had never
    /// stopped. As with a [restore](crate::World::restore), hooks are called only for transient components.
    ///
    /// A resource stays if its type is not saved, or if the game's set-up has inserted it and the save is older than
    /// its type. Any other that the save lacks is [removed](crate::Loaded::removed_resources).
    ///
    /// With any other save, the entities are despawned, with any that their hooks spawn, and unread
    /// events are dropped. Then the load is [`additive`](Self::additive), except that its resources win.
    pub fn replace() -> Self {
        Self {
            replaces: true,
            skips_unknown: false,
        }
    }

    /// The save's entities are spawned beside the present ones, and hooks are called.
    ///
    /// Every [`Entity`](crate::Entity) inside a value, however deeply, is changed to the new handle. One
    /// that the save lacks becomes a handle that is never alive. Resources are added only where the
    /// world has none.
    pub fn additive() -> Self {
        Self {
            replaces: false,
            skips_unknown: false,
        }
    }

    /// Leaves out the values whose ids the world doesn't know, and the fields that their types lack, rather than
    /// failing. See [`Loaded::skipped`](crate::Loaded::skipped) and [`ignored_fields`](crate::Loaded::ignored_fields).
    pub fn skip_unknown(mut self) -> Self {
        self.skips_unknown = true;
        self
    }
}
