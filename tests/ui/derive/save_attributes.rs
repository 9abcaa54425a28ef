use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
struct WithoutId(u8);

#[derive(Component)]
#[component(version = 2)]
struct WithoutSave(u8);

#[derive(Component, Serialize, Deserialize)]
#[component(save, transient)]
#[meta(id = "both")]
struct Both(u8);

fn main() {}
