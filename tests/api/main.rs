//! The public API, topic by topic.

mod aspects;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod constraints;
mod control;
mod conveniences;
mod debugging;
mod disabled;
mod disjoint;
mod editing;
mod events;
mod failure;
mod hooks;
mod indexes;
mod injection;
mod locations;
mod required;
mod states;

mod despawning;
mod handles;
mod metadata;
mod observers;
mod order;
mod panics;
mod parameters;
mod prefabs;
mod reactive;
mod regrouping;
mod relations;
mod restoring;
mod skipping;
mod snapshots;
mod targets;
mod tracking;
mod traits;
mod world;

use common::{assert_mentions, logs, panic_message};
use ecs::prelude::*;
use ecs::{ErrorKind, SystemConfig};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Velocity(i32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Health(i32);

#[derive(TagComponent)]
struct Frozen;

#[derive(Aspect)]
struct Movers<'w> {
    position: Inc<&'w mut Position>,
    velocity: Inc<&'w Velocity>,
    frozen: Exc<&'w Frozen>,
}

#[derive(Process)]
struct Draw;

fn mask_of<T: Component>() -> Mask {
    Mask::builder().inc::<T>().build().unwrap()
}

/// The entities that systems were given, run by run.
#[derive(Component, Default)]
#[component(transient)]
struct Seen(Vec<Vec<Entity>>);

/// What systems have said, in order.
#[derive(Component, Default)]
#[component(transient)]
struct Said(Vec<&'static str>);

fn says(word: &'static str) -> SystemConfig {
    (move |mut said: ResMut<Said>| said.0.push(word)).named(word)
}

/// A world with an initialised pipeline.
struct Game {
    world: World,
    pipeline: Pipeline,
}

impl Game {
    fn new(builder: PipelineBuilder) -> Self {
        let mut world = World::new();
        world.insert_resource(Said::default());
        world.insert_resource(Seen::default());
        let pipeline = builder.build_and_init(&mut world).unwrap();
        Self { world, pipeline }
    }

    /// What has been said since the last call.
    fn said(&mut self) -> String {
        std::mem::take(self.world.resource_mut::<Said>().unwrap())
            .0
            .join(" ")
    }

    fn run(&mut self) -> Result<(), ecs::Error> {
        self.pipeline.run(&mut self.world)
    }

    /// Runs a frame, and returns what systems were given in it.
    fn seen(&mut self) -> Vec<Vec<Entity>> {
        self.run().unwrap();
        std::mem::take(self.world.resource_mut::<Seen>().unwrap()).0
    }

    fn frame(&mut self) -> String {
        self.run().unwrap();
        self.said()
    }
}

fn build_error(builder: PipelineBuilder) -> ecs::Error {
    builder.build(&mut World::new()).unwrap_err()
}

#[test]
fn worlds_and_pipelines_can_move_between_threads() {
    let mut game = Game::new(Pipeline::builder().add_system(says("moved")));
    assert_eq!(
        std::thread::spawn(move || game.frame()).join().unwrap(),
        "moved"
    );
}
