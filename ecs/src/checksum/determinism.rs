//! Finding non-determinism in a game's own tests.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use super::trace::Checkpoints;
use crate::error::{Error, ErrorKind};
use crate::pipeline::{Pipeline, ProbePoint};
use crate::save::{LoadOptions, SaveOptions};
use crate::snapshot::History;
use crate::util::panics::lock;
use crate::world::World;

/// The rollbacks go back from one to this many frames, in turn.
const LONGEST_ROLLBACK: u64 = 4;

const BY_CHANCE: &str =
    "look for the order of a `HashMap`, a clock, a `static` or unseeded randomness";
const NOT_ROLLED_BACK: &str = "look for state that does not roll back, such as a `Local` or a \
                               field of a system, and keep it in a resource";
const NOT_SAVED: &str = "look for state that a save leaves out, such as a field with \
                         `#[serde(skip)]` or a type with `save = false`";

/// Runs the frame with a given number.
type RunFrame<'a> = dyn FnMut(u64, &mut World, &mut Pipeline) -> Result<(), Error> + 'a;

struct TracedGame {
    world: World,
    pipeline: Pipeline,
    /// What the latest frame did. The pipeline adds to it after each system.
    trace: Arc<Mutex<Checkpoints>>,
}

impl TracedGame {
    fn new((world, mut pipeline): (World, Pipeline)) -> Result<Self, Error> {
        let trace = Arc::<Mutex<Checkpoints>>::default();
        let shared = trace.clone();
        pipeline.probe = Some(Box::new(move |point, world| match point {
            ProbePoint::CallBegins => lock(&shared).add(None, world),
            // A peer may have no views, so they are no part of the comparison.
            ProbePoint::AfterSystem { name, is_view, .. } if !is_view => {
                lock(&shared).add(Some(name), world);
            }
            _ => {}
        }));
        let mut game = Self {
            world,
            pipeline,
            trace,
        };
        game.end_trace()?;
        Ok(game)
    }

    fn run(&mut self, frame: u64, advance: &mut RunFrame<'_>) -> Result<(), Error> {
        lock(&self.trace).clear();
        let outcome = advance(frame, &mut self.world, &mut self.pipeline);
        outcome.map_err(|error| error.while_doing(format_args!("in frame {frame}")))?;
        self.end_trace()
    }

    fn end_trace(&mut self) -> Result<(), Error> {
        let mut trace = lock(&self.trace);
        trace.add(None, &mut self.world);
        trace.failure.take().map_or(Ok(()), Err)
    }

    fn save_and_load(&mut self) -> Result<(), Error> {
        let save = self.world.save(&SaveOptions::binary())?;
        self.world.load(save, &LoadOptions::replace())?;
        Ok(())
    }

    /// Fails unless the latest frame did what the straight run did.
    fn check(&self, straight: &Checkpoints, when: impl Display, advice: &str) -> Result<(), Error> {
        match lock(&self.trace).difference(straight)? {
            Some(what) => Err(Error::new(
                ErrorKind::Desync,
                format!("{when}, {what}; {advice}"),
            )),
            None => Ok(()),
        }
    }
}

/// Finds non-determinism before players do. Call it from a test.
///
/// It builds the game three times, and runs one straight for `frames` frames. After each frame, it rolls the second
/// back by one to four frames, and runs those again. It saves and loads the third before each frame. `advance` runs
/// the frame with a given number, so it must take its input from that number alone. Systems run one by one, even in a
/// parallel pipeline.
///
/// ```
/// use ecs::prelude::*;
///
/// #[derive(Component, Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
/// #[component(save = "age")]
/// struct Age(u32);
///
/// // A `Local` does not roll back.
/// fn grow_older(mut ages: Inc<&mut Age>, mut years: Local<u32>) {
///     *years += 1;
///     ages.for_each(|age| age.0 = *years);
/// }
///
/// let build = || {
///     let mut world = World::new();
///     world.spawn(Age(0));
///     let pipeline = Pipeline::builder().add_system(grow_older).build_and_init(&mut world)?;
///     Ok((world, pipeline))
/// };
/// let error = ecs::check_determinism(100, build, |_, world, pipeline| pipeline.run(world)).unwrap_err();
/// assert!(error.to_string().contains("after system `grow_older`: `Age` of entity 0v0"));
/// ```
///
/// # Errors
///
/// An [`ErrorKind::Desync`] names the first frame, system, entity and component that differ. The errors of the two
/// closures, and of [`World::checksum`], [`World::snapshot`], [`World::save`] and [`World::load`], are passed on.
#[doc(alias = "sync_test", alias = "desync")]
pub fn check_determinism(
    frames: u64,
    mut build: impl FnMut() -> Result<(World, Pipeline), Error>,
    mut advance: impl FnMut(u64, &mut World, &mut Pipeline) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut straight = TracedGame::new(build()?)?;
    let mut rolled = TracedGame::new(build()?)?;
    let mut loaded = TracedGame::new(build()?)?;
    for game in [&rolled, &loaded] {
        game.check(
            &lock(&straight.trace),
            "two games differ as they are built",
            BY_CHANCE,
        )?;
    }

    // The straight run's traces of the frames that can be rolled back to, newest first.
    let mut traces = VecDeque::from_iter((0..LONGEST_ROLLBACK).map(|_| Checkpoints::default()));
    let mut history = History::new(LONGEST_ROLLBACK as usize);
    for frame in 0..frames {
        straight.run(frame, &mut advance)?;
        // The oldest trace makes room, and the next frame reuses its buffers.
        traces.rotate_right(1);
        std::mem::swap(&mut traces[0], &mut lock(&straight.trace));

        history.record(frame, &mut rolled.world)?;
        rolled.run(frame, &mut advance)?;
        rolled.check(
            &traces[0],
            format_args!("two runs differ in frame {frame}"),
            BY_CHANCE,
        )?;

        let start = frame.saturating_sub(frame / 2 % LONGEST_ROLLBACK);
        history.restore(start, &mut rolled.world)?;
        for again in start..=frame {
            history.record(again, &mut rolled.world)?;
            rolled.run(again, &mut advance)?;
            let when = format!("frame {again} differs when it is run again after a rollback");
            rolled.check(&traces[(frame - again) as usize], when, NOT_ROLLED_BACK)?;
        }

        loaded.save_and_load()?;
        loaded.run(frame, &mut advance)?;
        let when = format!("frame {frame} differs after a save and a load");
        loaded.check(&traces[0], when, NOT_SAVED)?;
    }
    Ok(())
}
