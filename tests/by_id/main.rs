//! Values by id, and the types and systems that are made at run time.

mod changes;
#[path = "../common/mod.rs"]
mod common;
mod definitions;
mod encoding;
mod fields;
mod holders;
mod redefining;
mod saves;
mod soundness;
mod systems;

use common::assert_mentions;
use ecs::prelude::*;
use ecs::{ComponentId, ComponentValue, Definition, ErrorKind, FieldType, Holder, Value};
use ecs::{LoadOptions, SaveOptions};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "health", track)]
struct Health {
    now: u8,
    most: u8,
}

const FULL: Health = Health { now: 20, most: 20 };

fn id<T: Component>() -> ComponentId {
    ComponentId::of::<T>()
}

fn poison() -> Definition {
    Definition::new("mod.poison")
        .field("turns", 3)
        .field("source", None::<Entity>)
}

/// A world with one entity, which has the defaults of the type.
fn world_with(definition: Definition) -> (World, Entity, ComponentId) {
    let mut world = World::new();
    let id = world.define(definition).unwrap();
    let entity = world.spawn(());
    world.insert_by_id(entity, id, ()).unwrap();
    (world, entity, id)
}

fn text(world: &World, holder: impl Into<Holder>, id: ComponentId) -> String {
    world.get_by_id(holder, id).unwrap().to_text().unwrap()
}

fn forms() -> [SaveOptions; 2] {
    [SaveOptions::binary(), SaveOptions::text()]
}
