use std::path::Path;

use ecs::prelude::*;
use ecs::{Error, History, LoadOptions, SaveOptions, Snapshot, State};

use crate::components::{Clock, Phase, Player, Ships};
use crate::sparks::Sparks;
use crate::{Input, Rules, TICKS_PER_SECOND, game, player};

const REWIND_SECONDS: u32 = 10;

/// A game for one player, with its past.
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
        let builder = game::add_rules(builder, rules, seed, &mut world)?
            .add_state(Phase::Playing)
            .add_module(Sparks)
            .add_system(enter.on::<ecs::Init>())
            .add_system(end_game.in_state(Phase::Playing));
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
        let mut ships = self.world.aspect::<(Inc<&mut Input>, Inc<&Player>)>();
        ships.for_each(|(asked, _)| *asked = *input);
        self.pipeline.run(&mut self.world)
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

fn enter(rules: Injected<Rules>, mut commands: Commands) {
    commands.spawn(player::new_ship(&rules));
}

fn end_game(ships: Ships, mut phase: ResMut<State<Phase>>) {
    if ships.is_empty() {
        phase.set(Phase::Over);
    }
}
