use std::path::Path;

use ecs::prelude::*;
use ecs::{Error, History, LoadOptions, Prefabs, SaveOptions, Snapshot, State};

use crate::components::{Clock, Dice, Enemy, Health, Phase, Spark};
use crate::waves::Waves;
use crate::{Input, Rules, TICKS_PER_SECOND, combat, motion, player};

const REWIND_SECONDS: u32 = 10;

/// One game, with its past.
pub struct Session {
    pub world: World,
    pub pipeline: Pipeline,
    history: History,
    beginning: Snapshot,
}

impl Session {
    /// `builder` has whatever else the host wants to run, such as drawing.
    pub fn new(rules: Rules, seed: u64, builder: PipelineBuilder) -> Result<Self, Error> {
        let mut world = World::new();

        // The prefab file names these before any system does, and no system of the rules names a spark.
        world.register::<(Enemy, Health, Spark)>()?;
        let creatures = Prefabs::parse(&mut world, include_str!("../creatures.ron"))?;
        let builder = builder
            .inject(rules)
            .init_resource(creatures)
            .init_resource(Dice(seed))
            .add_state(Phase::Playing)
            .add_module(player::PlayerControl)
            .add_module(Waves)
            // Collisions are found where things are at the end of the tick.
            .add_module(combat::Combat.after("Motion"))
            .add_module(motion::Motion);
        let pipeline = builder.build_and_init(&mut world)?;
        let history = History::new((REWIND_SECONDS * TICKS_PER_SECOND) as usize);
        Ok(Self {
            beginning: world.snapshot()?,
            world,
            pipeline,
            history,
        })
    }

    fn now(&self) -> u64 {
        self.world.resource::<Clock>().map_or(0, |clock| clock.0)
    }

    pub fn is_over(&self) -> bool {
        let phase = self.world.resource::<State<Phase>>();
        phase.is_some_and(|phase| phase.next().unwrap_or(phase.get()) == &Phase::Over)
    }

    pub fn tick(&mut self, input: &Input) -> Result<(), Error> {
        // Once the game is over the past stays, so that it is never too late to rewind.
        if !self.is_over() && !self.pipeline.is_paused() {
            self.history.record(self.now(), &mut self.world)?;
        }
        self.pipeline.lend_ref(input).run(&mut self.world)
    }

    /// Goes back one tick, if there is one to go back to.
    pub fn rewind(&mut self) -> Result<(), Error> {
        match self.history.frames().rfind(|&tick| tick < self.now()) {
            Some(tick) => self.history.restore(tick, &mut self.world),
            None => Ok(()),
        }
    }

    pub fn restart(&mut self) -> Result<(), Error> {
        self.history.clear();
        self.world.restore(&self.beginning)
    }

    pub fn save(&mut self, path: &Path) -> Result<(), Error> {
        self.world.save_to(path, &SaveOptions::binary())
    }

    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        self.world.load_from(path, &LoadOptions::replace())?;
        self.history.clear();
        Ok(())
    }
}
