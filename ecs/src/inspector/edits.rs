//! The changes that the page can make. Hooks and tracking see each of them.

use serde::Deserialize;

use super::prepared::{EditOutcome, PreparedEdit, refusal};
use super::types::{ComponentKey, UnresolvedAddress, ValueAddress, check_alive, component};
use super::value_edits;
use super::warnings::{self, Warning};
use crate::component::Disabled;
use crate::entity::Entity;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::prefab::Prefabs;
use crate::relation::{ChildOf, TreeSleep};
use crate::world::World;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Edit {
    /// `text` replaces the part at `path`. If that was `before` when the person began, only what they changed counts.
    #[serde(rename = "edit")]
    Set {
        #[serde(flatten)]
        address: UnresolvedAddress,
        #[serde(default)]
        path: Vec<String>,
        text: String,
        before: Option<String>,
    },
    Remove {
        #[serde(flatten)]
        address: UnresolvedAddress,
    },
    /// Adds a component. Without an entity, it spawns one.
    Add {
        entity: Option<Entity>,
        key: ComponentKey,
        text: String,
    },
    Instantiate {
        prefab: String,
    },
    Clone {
        entity: Entity,
    },
    Enable {
        entity: Entity,
        enabled: bool,
    },
    Despawn {
        entity: Entity,
    },
    Switch {
        system: u32,
        enabled: bool,
    },
}

impl Edit {
    /// Whether it changes the world, and not only the pipeline.
    pub fn changes_world(&self) -> bool {
        !matches!(self, Self::Switch { .. })
    }

    /// Checks the edit and finds its warnings, without changing anything.
    pub fn prepare(self, pipeline: &Pipeline, world: &World) -> Result<PreparedEdit, Error> {
        match self {
            Self::Set {
                address,
                path,
                text,
                before,
            } => value_edits::set(address.resolve(world)?, path, &text, before, world),
            Self::Remove { address } => {
                value_edits::remove(address.resolve(world)?, pipeline, world)
            }
            Self::Add { entity, key, text } => {
                let id = component(world, key)?;
                value_edits::add(ValueAddress { entity, id }, &text, world)
            }
            Self::Instantiate { prefab } => instantiate(&prefab, world),
            Self::Clone { entity } => clone(entity, world),
            Self::Enable { entity, enabled } => enable(entity, enabled, world),
            Self::Despawn { entity } => despawn(entity, world),
            Self::Switch { system, enabled } => Ok(switch(system, enabled)),
        }
    }
}

fn instantiate(name: &str, world: &World) -> Result<PreparedEdit, Error> {
    let prefab = world
        .resource::<Prefabs>()
        .and_then(|prefabs| prefabs.get(name))
        .cloned()
        .ok_or_else(|| refusal(format!("there is no prefab `{name}`")))?;
    let spawn = move |world: &mut World| world.instantiate(&prefab, ());
    Ok(PreparedEdit::spawning(format!("spawn {name}"), spawn))
}

/// Copies an entity with all below it, and gives the copy the same parent.
fn clone(entity: Entity, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(entity, world)?;
    let spawn = move |world: &mut World| {
        let copy = world.clone_tree(entity)?;
        if let Some(parent) = world.links::<ChildOf>().target(entity) {
            world.link(copy, ChildOf, parent)?;
        }
        Ok(copy)
    };
    Ok(PreparedEdit::spawning(format!("clone {entity}"), spawn))
}

/// Enables or disables an entity with all below it.
fn enable(root: Entity, is_enabled: bool, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(root, world)?;
    let verb = if is_enabled { "enable" } else { "disable" };
    let mut changed = Vec::new();
    if is_enabled {
        let sleepers = world.sleepers_from(root).into_iter();
        let waking = sleepers.filter(|&(_, sleep)| sleep != TreeSleep::OnItsOwn);
        changed.extend(
            waking
                .map(|(entity, _)| entity)
                .filter(|&entity| entity != root),
        );
    } else {
        let descendants = world.links::<ChildOf>().descendants(root);
        changed.extend(descendants.filter(|&entity| !world.has::<Disabled>(entity)));
    }
    let mut warnings = Vec::new();
    if !changed.is_empty() {
        let text = format!("This also {verb}s {}.", warnings::others(&changed, world));
        warnings.push(Warning::new("tree", text));
    }

    let mut prepared = PreparedEdit::new(format!("{verb} {root}"), move |_, world| {
        let state = |world: &World, entity| {
            (
                entity,
                world.sleep_of(entity),
                world.has::<Disabled>(entity),
            )
        };
        let tree = world.tree_of(root).into_iter();
        let mut before: Vec<_> = tree.map(|entity| state(world, entity)).collect();
        world.set_tree_enabled(root, is_enabled)?;
        before.retain(|&old| state(world, old.0) != old);
        Ok(EditOutcome::undone_by(move |_, world| {
            // An entity that has been despawned since is passed over.
            world.as_one_change(|world, panics| {
                for (entity, sleep, is_disabled) in before {
                    world.set_sleep(entity, sleep, is_disabled, panics);
                }
            });
            Ok(())
        }))
    });
    prepared.warnings = warnings;
    Ok(prepared)
}

fn despawn(entity: Entity, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(entity, world)?;
    let mut prepared = PreparedEdit::new(format!("despawn {entity}"), move |_, world| {
        world.despawn(entity);
        Ok(EditOutcome::default())
    });
    prepared.warnings = warnings::of_despawn(entity, world);
    prepared.needs_snapshot = true;
    Ok(prepared)
}

fn switch(system: u32, is_enabled: bool) -> PreparedEdit {
    let state = if is_enabled { "on" } else { "off" };
    PreparedEdit::new(format!("switch a system {state}"), move |pipeline, _| {
        let was_enabled = set_switch(system, is_enabled, pipeline)?;
        Ok(EditOutcome::undone_by(move |pipeline, _| {
            set_switch(system, was_enabled, pipeline)?;
            Ok(())
        }))
    })
}

/// Switches the system that has this number in the page, and returns whether it was on.
fn set_switch(system: u32, is_enabled: bool, pipeline: &mut Pipeline) -> Result<bool, Error> {
    let id = pipeline
        .outlines()
        .map(|outline| outline.id)
        .find(|id| id.0 == system)
        .ok_or_else(|| refusal("the pipeline has no such system any more".to_owned()))?;
    Ok(pipeline.switch(id, is_enabled))
}
