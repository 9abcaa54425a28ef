//! A meadow of a million entities, to look at in a browser:
//! `cargo run --release --example inspector`, then open the URL that it prints.

use std::error::Error;
use std::net::Ipv4Addr;
use std::time::Duration;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

const TUFTS: u32 = 1_000_000;

/// Metres from the gate.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[meta(group = "Space", color = "#62b0ff")]
struct Position {
    x: f32,
    y: f32,
}

/// Centimetres of green.
#[derive(Component, Clone, Copy, Debug)]
#[meta(group = "Life", color = "#5fd394")]
struct Grass(u8);

/// What the shepherd calls it.
#[derive(Component, Clone, Serialize, Deserialize)]
#[meta(group = "Life", color = "#f2bd5c")]
struct Name(String);

/// Keeps walking towards another.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[meta(name = "Follows", group = "Behaviour", color = "#c792ea")]
struct Leader(Entity);

#[derive(TagComponent)]
#[meta(group = "Behaviour", color = "#8d97ab")]
struct Asleep;

#[derive(TagComponent)]
#[meta(hidden)]
struct Earmark;

/// Frames since sunrise.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Clock(u64);

fn tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

fn grow(mut tufts: Inc<&mut Grass>) {
    tufts.for_each(|grass| grass.0 = grass.0 % 30 + 1);
}

fn wander(mut leaders: (Inc<&mut Position>, Inc<&Name>, Exc<&Leader>), clock: Res<Clock>) {
    let (y, x) = (clock.0 as f32 / 200.0).sin_cos();
    leaders.for_each(|(position, ..)| {
        *position = Position {
            x: x * 40.0,
            y: y * 40.0,
        }
    });
}

fn follow(mut flock: (Inc<&mut Position>, Inc<&Leader>, Exc<&Asleep>)) {
    for sheep in flock.entities() {
        if let Some(&goal) = flock.0.get(flock.1[sheep].0) {
            let position = &mut flock.0[sheep];
            position.x += (goal.x - position.x) * 0.02;
            position.y += (goal.y - position.y) * 0.02;
        }
    }
}

fn meadow() -> Result<World, ecs::Error> {
    let mut world = World::new();
    world.insert_resource(Clock::default());
    let gate = Position { x: 0.0, y: 0.0 };
    let ewe = world.spawn((gate, Name("Dolly".to_owned()), Earmark));
    for name in ["Bramble", "Clover", "<b>Thistle</b>"] {
        let lamb = world.spawn((gate, Name(name.to_owned()), Leader(ewe)));
        world.link(lamb, ChildOf, ewe)?;
    }
    world.spawn((gate, Name("Dozy".to_owned()), Leader(ewe), Asleep));
    world.spawn_batch((0..TUFTS).map(|n| {
        (
            Position {
                x: (n % 1000) as f32,
                y: (n / 1000) as f32,
            },
            Grass((n % 30) as u8),
        )
    }));
    Ok(world)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = meadow()?;
    let sheep = SystemGroup::new("sheep")
        .add_system(wander)
        .add_system(follow);
    let builder = Pipeline::builder()
        .add_system(tick.layer(Layer::BEGIN))
        .add_system(grow)
        .add_system(sheep);
    let mut pipeline = builder.build_and_init(&mut world)?;

    let mut inspector = ecs::Inspector::start_on((Ipv4Addr::LOCALHOST, 0))?;
    loop {
        pipeline.run(&mut world)?;
        inspector.poll(&mut pipeline, &mut world);
        std::thread::sleep(Duration::from_millis(16));
    }
}
