//! Measuring systems, and stretches of code inside them.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::time::{Duration, Instant};

/// How long something has taken, over the times that it ran.
///
/// On `wasm32-unknown-unknown`, which has no clock, every time is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    runs: u64,
    last: Duration,
    total: Duration,
    worst: Duration,
}

impl Timing {
    fn add(&mut self, time: Duration) {
        self.runs += 1;
        self.last = time;
        self.total += time;
        self.worst = self.worst.max(time);
    }

    /// How many times it ran.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The latest time.
    pub fn last(&self) -> Duration {
        self.last
    }

    /// The mean time.
    pub fn mean(&self) -> Duration {
        let nanoseconds = self.total.as_nanos() / u128::from(self.runs.max(1));
        Duration::from_nanos(nanoseconds as u64)
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn total(&self) -> Duration {
        self.total
    }

    /// The longest time.
    pub fn worst(&self) -> Duration {
        self.worst
    }
}

/// What has been measured of one method.
#[derive(Clone, Debug, Default)]
pub(crate) struct MethodRecord {
    pub timing: Timing,
    /// How many entities each aspect among the parameters matched before the latest call.
    pub matches: Vec<usize>,
    pub markers: Vec<(&'static str, Timing)>,
}

impl MethodRecord {
    fn add_marker(&mut self, name: &'static str, time: Duration) {
        let known = self.markers.iter().position(|&(known, _)| known == name);
        let position = known.unwrap_or_else(|| {
            self.markers.push((name, Timing::default()));
            self.markers.len() - 1
        });
        let (_, timing) = &mut self.markers[position];
        timing.add(time);
    }
}

thread_local! {
    /// Whether a system is being profiled on this thread.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    /// The markers that have ended during the systems that are being profiled. One system can run inside another,
    /// and then its markers come last.
    static ENDED: RefCell<Vec<(&'static str, Duration)>> = const { RefCell::new(Vec::new()) };
}

/// The time at which a measurement began, or `None` on a target that has no clock.
#[derive(Debug)]
struct WallClock(Option<Instant>);

impl WallClock {
    fn start() -> Self {
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self(has_clock.then(Instant::now))
    }

    fn elapsed(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}

/// Times one call of a system, and collects the markers that end during it.
pub(crate) struct Stopwatch {
    was_recording: bool,
    /// Where this system's markers begin in `ENDED`.
    first_marker: usize,
    clock: WallClock,
}

impl Stopwatch {
    #[cold]
    pub fn start_system() -> Self {
        Self {
            was_recording: IS_RECORDING.replace(true),
            first_marker: ENDED.with_borrow(Vec::len),
            clock: WallClock::start(),
        }
    }

    /// Adds the time and the markers to `record`, if there is one.
    #[cold]
    pub fn stop_system(self, record: Option<&mut MethodRecord>) {
        let time = self.clock.elapsed();
        IS_RECORDING.set(self.was_recording);
        ENDED.with_borrow_mut(|ended| {
            // The markers are drained even without a record, so that an outer system does not get them.
            let own_markers = ended.drain(self.first_marker..);
            if let Some(record) = record {
                record.timing.add(time);
                for (name, time) in own_markers {
                    record.add_marker(name, time);
                }
            }
        });
    }
}

/// Times the rest of the scope, under `name`.
///
/// While a pipeline is profiling, the time is listed under the system that runs on this thread.
/// With the `tracing` feature, the scope is also a span.
///
/// ```
/// fn plan_routes() {
///     let _scope = ecs::marker("pathfinding");
///     // ...
/// }
/// # use ecs::prelude::*;
/// # let mut world = World::new();
/// let mut pipeline = Pipeline::builder().add_system(plan_routes).build_and_init(&mut world)?;
/// pipeline.set_profiling(true);
/// pipeline.run(&mut world)?;
/// assert_eq!(pipeline.profile().systems()[0].markers()[0].0, "pathfinding");
/// # Ok::<(), ecs::Error>(())
/// ```
#[inline]
pub fn marker(name: &'static str) -> Marker {
    Marker {
        name,
        clock: IS_RECORDING.get().then(WallClock::start),
        #[cfg(feature = "tracing")]
        _span: tracing::info_span!(target: "ecs", "marker", name).entered(),
        thread_bound: PhantomData,
    }
}

/// The guard that [`marker`] returns.
#[derive(Debug)]
#[must_use = "the marker ends when this is dropped, so bind it to a name"]
pub struct Marker {
    name: &'static str,
    clock: Option<WallClock>,
    #[cfg(feature = "tracing")]
    _span: tracing::span::EnteredSpan,
    thread_bound: PhantomData<*const ()>,
}

impl Drop for Marker {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn record(name: &'static str, clock: &WallClock) {
            if IS_RECORDING.get() {
                let time = clock.elapsed();
                ENDED.with_borrow_mut(|ended| ended.push((name, time)));
            }
        }
        if let Some(clock) = &self.clock {
            record(self.name, clock);
        }
    }
}
