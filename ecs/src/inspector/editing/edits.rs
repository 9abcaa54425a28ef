//! The changes that the page can make. Hooks and tracking see each of them.

use serde::Deserialize;

use super::fallout::{Involved, casualties};
use super::opposite::Opposite;
use super::prepared::{PreparedEdit, refusal};
use super::sleep::{self, SwitchedTree};
use super::value_edits::{self, TypedPart};
use super::warnings;
use crate::entity::Entity;
use crate::error::Error;
use crate::inspector::reading::types::{
    ComponentKey, UnresolvedAddress, ValueAddress, check_alive, component,
};
use crate::pipeline::Pipeline;
use crate::prefab::Prefabs;
use crate::relation::ChildOf;
use crate::world::World;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(crate) enum Edit {
    #[serde(rename = "edit")]
    Set {
        #[serde(flatten)]
        address: UnresolvedAddress,
        #[serde(flatten)]
        part: TypedPart,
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
        system: u64,
        enabled: bool,
    },
}

impl Edit {
    /// The value that it sets, if it sets one.
    pub(super) fn target(&self, world: &World) -> Option<ValueAddress> {
        match self {
            Self::Set { address, .. } => address.resolve(world).ok(),
            _ => None,
        }
    }

    /// Checks the edit and finds its warnings, without changing anything.
    pub(super) fn prepare(
        self,
        pipeline: &Pipeline,
        world: &mut World,
    ) -> Result<PreparedEdit, Error> {
        match self {
            Self::Set { address, part } => value_edits::set(address.resolve(world)?, &part, world),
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
            Self::Switch { system, enabled } => Ok(switch(system, enabled, pipeline, world)),
        }
    }
}

fn instantiate(name: &str, world: &World) -> Result<PreparedEdit, Error> {
    let prefab = world
        .resource::<Prefabs>()
        .and_then(|prefabs| prefabs.get(name))
        .cloned()
        .ok_or_else(|| refusal(format!("there is no prefab `{name}`")))?;
    let involved = Involved::spawn(prefab.types());
    let spawn = move |world: &mut World| world.instantiate(&prefab, ());
    Ok(PreparedEdit::spawning(
        format!("spawn {name}"),
        &involved,
        world,
        spawn,
    ))
}

/// Copies an entity with all below it, and gives the copy the same parent.
fn clone(entity: Entity, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(entity, world)?;
    let involved = Involved::entities(&world.tree_of(entity), world);
    let spawn = move |world: &mut World| {
        let copy = world.clone_tree(entity)?;
        if let Some(parent) = world.links::<ChildOf>().target(entity) {
            world.link(copy, ChildOf, parent)?;
        }
        Ok(copy)
    };
    Ok(PreparedEdit::spawning(
        format!("clone {entity}"),
        &involved,
        world,
        spawn,
    ))
}

/// Enables or disables an entity with all below it.
fn enable(root: Entity, is_enabled: bool, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(root, world)?;
    let verb = if is_enabled { "enable" } else { "disable" };
    let label = format!("{verb} {root}");
    let mut prepared = PreparedEdit::new(label, &sleep::involved(), world, move |_, world| {
        let tree = SwitchedTree::switch(root, is_enabled, world)?;
        Ok(Some(Opposite::Sleep(tree)))
    });
    prepared.warnings = sleep::warnings_of(root, is_enabled, world);
    if is_enabled && sleep::ends_by_waking(root, world) {
        prepared.require_snapshot(&Involved::entities(&[root], world));
    }
    Ok(prepared)
}

fn despawn(entity: Entity, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(entity, world)?;
    let despawned = casualties(&[entity], world).despawned;
    let involved = Involved::entities(&despawned, world);
    let label = format!("despawn {entity}");
    let mut prepared = PreparedEdit::new(label, &involved, world, move |_, world| {
        world.despawn(entity);
        Ok(None)
    });
    let others = warnings::of_others("This also despawns", &despawned[1..], world);
    prepared.warnings.extend(others);
    prepared.warn_of_hooks(&involved, world);
    prepared.require_snapshot(&involved);
    Ok(prepared)
}

fn switch(system: u64, is_enabled: bool, pipeline: &Pipeline, world: &World) -> PreparedEdit {
    let name = pipeline.system_with_serial(system).map(|(name, _)| name);
    let state = if is_enabled { "on" } else { "off" };
    let label = format!("switch {} {state}", name.unwrap_or_default());
    PreparedEdit::new(label, &Involved::default(), world, move |pipeline, _| {
        let is_enabled = pipeline.switch(system, is_enabled)?;
        Ok(Some(Opposite::Switch { system, is_enabled }))
    })
}
