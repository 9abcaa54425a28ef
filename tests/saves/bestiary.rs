//! Types and a file for prefabs. The fuzzer shares this.

use std::collections::BTreeMap;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct HealthV1(i32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, track, version = 2, migrate(1 = HealthV1))]
#[meta(id = "health", alias = "hp")]
pub struct Health {
    pub now: i32,
    #[serde(default)]
    pub most: i32,
}

impl From<HealthV1> for Health {
    fn from(HealthV1(now): HealthV1) -> Self {
        Self { now, most: now }
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, storage = Packed)]
#[meta(id = "orders")]
pub enum Orders {
    Rest,
    Guard(Entity),
    Patrol { stops: BTreeMap<String, Entity> },
}

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, unique)]
#[meta(id = "title")]
pub struct Title(pub String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(transient)]
#[meta(id = "sprite")]
pub struct Sprite(pub String);

#[derive(TagComponent)]
#[component(save, requires(Orders = Orders::Rest))]
#[meta(id = "beast")]
pub struct Beast;

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(save, many_to_many)]
#[meta(id = "likes")]
pub struct Likes(pub u8);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(save, hierarchy)]
#[meta(id = "obeys")]
pub struct Obeys;

pub const BESTIARY: &str = include_str!("prefabs/bestiary.ron");

pub fn world() -> World {
    let mut world = World::new();
    world.register::<(Health, Title, Sprite, Beast)>().unwrap();
    world.register_relation::<Likes>().unwrap();
    world.register_relation::<Obeys>().unwrap();
    world
}
