//! Disabling and enabling a tree, and putting it back as it was.

use std::collections::HashMap;

use super::consent::Warning;
use super::fallout::{Involved, is_emptied};
use super::warnings;
use crate::component::{ComponentId, Disabled};
use crate::entity::Entity;
use crate::error::Error;
use crate::inspector::reading::types::check_alive;
use crate::relation::{ChildOf, TreeSleep};
use crate::world::World;

/// An entity's part in a sleeping tree, and whether it is disabled.
type SleepState = (Option<TreeSleep>, bool);

fn state_of(entity: Entity, world: &World) -> SleepState {
    (world.sleep_of(entity), world.has::<Disabled>(entity))
}

fn sleep_types() -> [ComponentId; 2] {
    [
        ComponentId::of::<Disabled>(),
        ComponentId::of::<TreeSleep>(),
    ]
}

pub(super) fn involved() -> Involved {
    Involved::types(sleep_types())
}

/// Whether an entity has nothing but what disables it, so that enabling it would end it.
pub(super) fn ends_by_waking(entity: Entity, world: &World) -> bool {
    is_emptied(entity, &sleep_types(), world)
}

/// What there is to say before a tree is switched.
pub(super) fn warnings_of(root: Entity, is_enabled: bool, world: &World) -> Vec<Warning> {
    if !is_enabled {
        let descendants = world.links::<ChildOf>().descendants(root);
        let awake: Vec<_> = descendants
            .filter(|&entity| !world.has::<Disabled>(entity))
            .collect();
        return Vec::from_iter(warnings::of_others("This also disables", &awake, world));
    }
    let mut sleepers = world.sleepers_from(root);
    sleepers.retain(|&(entity, sleep)| sleep != TreeSleep::OnItsOwn && entity != root);
    let waking: Vec<_> = sleepers.into_iter().map(|(entity, _)| entity).collect();
    let (_, mut all) = warnings::of_losing(root, &sleep_types(), world);
    all.extend(warnings::of_others("This also enables", &waking, world));
    all
}

/// A tree before it was switched.
pub(super) struct SwitchedTree {
    root: Entity,
    /// Each of its entities, with its earlier state if the switch has changed that.
    members: HashMap<Entity, Option<SleepState>>,
}

impl SwitchedTree {
    pub fn switch(root: Entity, is_enabled: bool, world: &mut World) -> Result<Self, Error> {
        let tree = world.tree_of(root).into_iter();
        let before: Vec<_> = tree
            .map(|entity| (entity, state_of(entity, world)))
            .collect();
        world.set_tree_enabled(root, is_enabled)?;
        let if_changed = |(entity, old)| (entity, (state_of(entity, world) != old).then_some(old));
        Ok(Self {
            root,
            members: before.into_iter().map(if_changed).collect(),
        })
    }

    /// Whether the tree is to be enabled, if putting it back wakes it or puts it to sleep.
    fn reversal(&self, world: &World) -> Option<bool> {
        let (old_sleep, _) = self.members[&self.root]?;
        let sleeps = world.sleep_of(self.root).is_some();
        (sleeps != old_sleep.is_some()).then_some(sleeps)
    }

    pub fn warnings(&self, world: &World) -> Result<Vec<Warning>, Error> {
        check_alive(self.root, world)?;
        let Some(is_enabled) = self.reversal(world) else {
            return Ok(Vec::new());
        };
        let mut gained = world.tree_of(self.root);
        gained.retain(|entity| !self.members.contains_key(entity));
        let (start, mut all) = if is_enabled {
            let (_, of_root) = warnings::of_losing(self.root, &sleep_types(), world);
            ("The tree has grown since, so this also enables", of_root)
        } else {
            (
                "The tree has grown since, so this also disables",
                Vec::new(),
            )
        };
        all.extend(warnings::of_others(start, &gained, world));
        Ok(all)
    }

    /// An entity that has left the tree since has woken or fallen asleep by that, and is left alone.
    pub fn put_back(self, world: &mut World) -> Result<(), Error> {
        let mut wanted = Vec::new();
        let mut has_grown = false;
        for entity in world.tree_of(self.root) {
            match self.members.get(&entity) {
                Some(old) => wanted.push((entity, old.unwrap_or(state_of(entity, world)))),
                None => has_grown = true,
            }
        }
        if let Some(is_enabled) = self.reversal(world).filter(|_| has_grown) {
            world.set_tree_enabled(self.root, is_enabled)?;
        }
        world.as_one_change(|world, panics| {
            for (entity, (sleep, is_disabled)) in wanted {
                world.set_sleep(entity, sleep, is_disabled, panics);
            }
        });
        Ok(())
    }
}
