//! Systems that write down when they run.

use ecs::SystemConfig;

use crate::*;

#[derive(Component, Clone, Default)]
pub struct Diary(pub Vec<&'static str>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    Menu,
    Playing,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Music {
    Silent,
    Theme,
}

pub fn note(line: &'static str) -> SystemConfig {
    (move |mut diary: ResMut<Diary>| diary.0.push(line)).named(line)
}

pub struct Game {
    pub world: World,
    pub pipeline: Pipeline,
}

impl Game {
    pub fn new(builder: PipelineBuilder) -> Self {
        let mut world = World::new();
        let builder = builder.init_resource(Diary::default());
        let pipeline = builder.build_and_init(&mut world).unwrap();
        Self { world, pipeline }
    }

    pub fn set<S: Component + Clone>(&mut self, next: S) {
        self.world.resource_mut::<State<S>>().unwrap().set(next);
    }

    /// What has been written since the last call.
    pub fn written(&mut self) -> String {
        std::mem::take(&mut self.world.resource_mut::<Diary>().unwrap().0).join(" ")
    }

    pub fn frames(&mut self, count: usize) -> String {
        (0..count).for_each(|_| self.pipeline.run(&mut self.world).unwrap());
        self.written()
    }
}

pub fn refusal(builder: PipelineBuilder) -> ecs::Error {
    builder.build(&mut World::new()).err().unwrap()
}
