//! Finding non-determinism in a game's own tests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::error::{Error, ErrorKind, quoted_list};
use crate::pipeline::Pipeline;
use crate::save::SaveOptions;
use crate::snapshot::History;
use crate::util::panics::lock;
use crate::world::World;

/// The rollbacks go back from one to this many frames, in turn.
const LONGEST_ROLLBACK: u64 = 4;

/// The world after a system's turn, or else outside the systems.
struct Moment {
    system: Option<Arc<str>>,
    checksum: u64,
}

/// What one frame did. The numbers in the history are positions among the moments.
struct Trace {
    moments: Vec<Moment>,
    worlds: History,
    failure: Option<Error>,
}

impl Default for Trace {
    fn default() -> Self {
        Self {
            moments: Vec::new(),
            worlds: History::new(usize::MAX),
            failure: None,
        }
    }
}

impl Trace {
    fn add(&mut self, system: Option<&Arc<str>>, world: &mut World) {
        let recorded = self.worlds.record(self.moments.len() as u64, world);
        match recorded.and_then(|()| world.checksum()) {
            Ok(checksum) => self.moments.push(Moment {
                system: system.cloned(),
                checksum,
            }),
            Err(error) => _ = self.failure.get_or_insert(error),
        }
    }

    /// Says how this trace first differs from that of the straight run, if it does.
    fn compare(&self, straight: &Self, when: &str, advice: &str) -> Result<(), Error> {
        let is_alike =
            |(a, b): (&Moment, &Moment)| a.system == b.system && a.checksum == b.checksum;
        let at = self
            .moments
            .iter()
            .zip(&straight.moments)
            .take_while(|&pair| is_alike(pair))
            .count();
        let [ours, theirs] = [self, straight]
            .map(|trace| trace.moments.get(at).map(|moment| moment.system.as_deref()));
        let what = match (ours, theirs) {
            (None, None) => return Ok(()),
            (Some(system), _) if ours == theirs => {
                // No hook of the game's is called in these, not even when they are dropped.
                let (mut here, mut there) = (World::new().staging(), World::new().staging());
                self.worlds.restore(at as u64, &mut here)?;
                straight.worlds.restore(at as u64, &mut there)?;
                let place = system.map_or("outside the systems".to_owned(), |name| {
                    format!("after system `{name}`")
                });
                let difference = here.diff(&there)?.map_or(
                    "a value is serialised differently each time".to_owned(),
                    |found| found.to_string(),
                );
                format!("{place}: {difference}")
            }
            _ => {
                let [ours, theirs] = [ours, theirs].map(|system| {
                    system
                        .flatten()
                        .map_or("no system".to_owned(), |name| format!("system `{name}`"))
                });
                format!("as it is the turn of {ours} here, and of {theirs} in the other world")
            }
        };
        Err(Error::new(
            ErrorKind::Desync,
            format!("{when}, {what}; {advice}"),
        ))
    }
}

struct Game {
    world: World,
    pipeline: Pipeline,
    trace: Arc<Mutex<Trace>>,
}

impl Game {
    fn new((world, mut pipeline): (World, Pipeline)) -> Self {
        let trace = Arc::<Mutex<Trace>>::default();
        let shared = trace.clone();
        pipeline.probe = Some(Box::new(move |system, world| {
            lock(&shared).add(system, world)
        }));
        Self {
            world,
            pipeline,
            trace,
        }
    }

    /// Ends the present trace, and begins the next in the buffers of `spare`.
    fn end_trace(&mut self, mut spare: Trace) -> Result<Trace, Error> {
        spare.moments.clear();
        let mut trace = std::mem::replace(&mut *lock(&self.trace), spare);
        trace.add(None, &mut self.world);
        let left_out = self.world.left_out(&SaveOptions::binary());
        if !left_out.is_empty() {
            let message = format!(
                "{} cannot be compared; give each type `save`, or `transient` if it need not be equal",
                quoted_list(left_out)
            );
            return Err(Error::new(ErrorKind::Missing, message));
        }
        trace.failure.take().map_or(Ok(trace), Err)
    }
}

/// Finds non-determinism before players do. Call it from a test.
///
/// It builds the game twice, and runs one straight for `frames` frames. After each frame, it rolls the other back by
/// one to four frames, and runs those again. `advance` runs the frame with a given number, so it must take its
/// input from that number alone. Systems run one by one, even in a parallel pipeline.
///
/// ```
/// use ecs::prelude::*;
///
/// #[derive(Component, Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
/// #[component(save)]
/// #[meta(id = "age")]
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
/// An [`ErrorKind::Desync`] names the first frame, system, entity and component that differ. The worlds are compared
/// by their [checksums](World::checksum), so it is also an error if a type has neither `save` nor `transient`. The
/// errors of the two closures and of [`World::snapshot`] are passed on.
#[doc(alias = "sync_test", alias = "desync")]
pub fn check_determinism(
    frames: u64,
    mut build: impl FnMut() -> Result<(World, Pipeline), Error>,
    mut advance: impl FnMut(u64, &mut World, &mut Pipeline) -> Result<(), Error>,
) -> Result<(), Error> {
    const BY_CHANCE: &str =
        "look for the order of a `HashMap`, a clock, a `static` or unseeded randomness";
    const NOT_ROLLED_BACK: &str = "look for state that does not roll back, such as a `Local` or a field of a system, and keep it in a resource";

    let (mut straight, mut rolled) = (Game::new(build()?), Game::new(build()?));
    let (first, mut spare) = (
        straight.end_trace(Trace::default())?,
        rolled.end_trace(Trace::default())?,
    );
    spare.compare(&first, "two games differ as they are built", BY_CHANCE)?;
    let mut run = |game: &mut Game, frame, spare| {
        advance(frame, &mut game.world, &mut game.pipeline)
            .map_err(|error| error.while_doing(format_args!("in frame {frame}")))?;
        game.end_trace(spare)
    };

    // The straight run's traces of the frames that can be rolled back to, newest first.
    let (mut traces, mut history) = (
        VecDeque::from([first]),
        History::new(LONGEST_ROLLBACK as usize),
    );
    for frame in 0..frames {
        let oldest = (traces.len() as u64 > LONGEST_ROLLBACK)
            .then(|| traces.pop_back())
            .flatten();
        traces.push_front(run(&mut straight, frame, oldest.unwrap_or_default())?);
        history.record(frame, &mut rolled.world)?;
        spare = run(&mut rolled, frame, spare)?;
        spare.compare(
            &traces[0],
            &format!("two runs differ in frame {frame}"),
            BY_CHANCE,
        )?;

        let start = frame.saturating_sub(frame / 2 % LONGEST_ROLLBACK);
        history.restore(start, &mut rolled.world)?;
        for again in start..=frame {
            history.record(again, &mut rolled.world)?;
            spare = run(&mut rolled, again, spare)?;
            let when = format!("frame {again} differs when it is run again after a rollback");
            spare.compare(&traces[(frame - again) as usize], &when, NOT_ROLLED_BACK)?;
        }
    }
    Ok(())
}
