//! The compiled game, in which a hero fights the monsters that keep coming. It knows nothing of mods.

use ecs::prelude::*;
use ecs::{Error, PipelineBuilder};
use serde::{Deserialize, Serialize};

/// A resource that counts the frames.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "clock")]
pub struct Clock {
    pub frame: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "name")]
pub struct Name(pub String);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "health")]
pub struct Health {
    pub now: u8,
}

#[derive(TagComponent)]
#[component(save = "hero")]
pub struct Hero;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "monster")]
pub struct Monster {
    pub foe: Entity,
}

/// Makes a world with a hero, and adds the game's systems to the builder.
pub fn new_game(builder: PipelineBuilder) -> Result<(World, Pipeline), Error> {
    let mut world = World::new();
    // A script can name only the types that the world has met.
    world.register::<(Clock, Name, Health, Hero, Monster)>()?;
    world.insert_resource(Clock { frame: 0 });
    world.spawn((Hero, Name("Ada".into()), Health { now: 100 }));

    // Mods run in the layer between these two, so they see the dead before those are buried.
    let pipeline = builder
        .add_systems((tick, summon, fight).layer(Layer::BEGIN))
        .add_system(bury.layer(Layer::END))
        .build_and_init(&mut world)?;
    Ok((world, pipeline))
}

fn tick(mut clock: ResMut<Clock>) {
    clock.frame += 1;
}

fn summon(clock: Res<Clock>, mut heroes: (Entities, Inc<&Hero>), mut commands: Commands) {
    let name = match clock.frame % 12 {
        1 => "rat",
        7 => "skeleton",
        _ => return,
    };
    heroes.for_each(|(foe, _)| {
        commands.spawn((Monster { foe }, Name(name.into()), Health { now: 12 }));
    });
}

fn fight(mut monsters: (Inc<&Monster>, Inc<&mut Health>)) {
    monsters.for_each(|(_, health)| health.now = health.now.saturating_sub(1));
}

fn bury(mut mortals: (Entities, Inc<&Health>), mut commands: Commands) {
    mortals.for_each(|(entity, health)| {
        if health.now == 0 {
            commands.despawn(entity);
        }
    });
}
