//! A live view of a world and its pipeline, in a browser.
//!
//! `serving` answers HTTP on threads of its own, and passes each `Ask` to the game's thread, where the `Session`
//! answers it in `poll`.

mod ask;
mod editing;
mod guarded;
mod panels;
mod reading;
mod serving;
mod session;
mod showing;
mod time;

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::world::World;
use guarded::guarded;
use serving::server::{PendingAsk, Server};
use session::Session;

const DEFAULT_PORT: u16 = 7411;
/// A poll takes no further request once it has been busy for this long.
const POLL_BUDGET: Duration = Duration::from_millis(2);
/// Nobody is watching if the page has been silent for this long.
const SILENCE: Duration = Duration::from_secs(3);

/// Serves a page that shows a world and its pipeline live, and can edit, pause, step and rewind them.
///
/// Only someone who has the token in its [`url`](Self::url) gets in. Dropping it frees the port.
///
/// ```no_run
/// # use ecs::prelude::*;
/// # let mut world = World::new();
/// # let mut pipeline = Pipeline::builder().build_and_init(&mut world)?;
/// let mut inspector = ecs::Inspector::start()?;
/// loop {
///     pipeline.run(&mut world)?;
///     inspector.poll(&mut pipeline, &mut world);
/// }
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct Inspector {
    server: Server,
    /// Exists while somebody is watching.
    visit: Option<Visit>,
    session: Session,
}

/// A stretch of time in which the page is open.
struct Visit {
    last_request: Instant,
    /// Whether the game had profiling on before, which is restored afterwards.
    was_profiling: bool,
}

impl Inspector {
    /// Listens on port 7411 of the loopback interface, and prints the URL to standard error.
    ///
    /// # Errors
    /// If the address cannot be listened on, as when another program has the port.
    pub fn start() -> Result<Self, Error> {
        Self::start_on((Ipv4Addr::LOCALHOST, DEFAULT_PORT))
    }

    /// As [`start`](Self::start), on another address. With port 0, the system picks a free one.
    ///
    /// Nothing is encrypted, so leave loopback only on a network that you trust.
    ///
    /// # Errors
    /// If the address cannot be listened on, as when another program has the port.
    pub fn start_on(address: impl Into<SocketAddr>) -> Result<Self, Error> {
        let server = Server::start(address.into())?;
        eprintln!("inspector: {}", server.url);
        Ok(Self {
            server,
            visit: None,
            session: Session::default(),
        })
    }

    /// The page's address, with the token.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Answers the page. Call it once a frame, outside any system, and also while the pipeline is paused.
    ///
    /// While the page is open, profiling is on and recent frames are kept as snapshots. Otherwise
    /// this does next to nothing. It never waits for the network.
    #[inline]
    pub fn poll(&mut self, pipeline: &mut Pipeline, world: &mut World) {
        let first = self.server.asks.try_recv().ok();
        if first.is_some() || self.visit.is_some() {
            self.attend(first, pipeline, world);
        }
    }

    /// Gives the page a tab with figures of your own. Call it once a frame.
    ///
    /// Each figure is a subject, a label and a value, and the page has a card for each subject. It shows the first
    /// 5,000. `figures` is called only while somebody has the tab open, a few times a second.
    ///
    /// ```no_run
    /// # let mut inspector = ecs::Inspector::start()?;
    /// # let (voices, draw_calls) = (3, 120);
    /// inspector.set_panel("Engine", || {
    ///     [("Audio", "Voices", voices), ("Renderer", "Draw calls", draw_calls)]
    /// });
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    pub fn set_panel<Figures, Subject, Label, Value>(
        &mut self,
        title: &str,
        figures: impl FnOnce() -> Figures,
    ) where
        Figures: IntoIterator<Item = (Subject, Label, Value)>,
        Subject: Display,
        Label: Display,
        Value: Display,
    {
        if self.visit.is_some() {
            self.session.panels.set(title, figures);
        }
    }

    /// Follows the game and answers the waiting requests, or ends the visit if the page has gone silent. A past moment
    /// is guarded for as long as the world shows it.
    #[cold]
    fn attend(&mut self, first: Option<PendingAsk>, pipeline: &mut Pipeline, world: &mut World) {
        let now = Instant::now();
        let visit = self.visit.get_or_insert_with(|| Visit {
            last_request: now,
            was_profiling: pipeline.is_profiling(),
        });
        if first.is_some() {
            visit.last_request = now;
        } else if now - visit.last_request > SILENCE && !pipeline.is_in_past() {
            pipeline.set_profiling(visit.was_profiling);
            self.session.rest(pipeline);
            self.visit = None;
            return;
        }
        self.session.follow(pipeline, world);
        if first.is_none() {
            return;
        }

        let begun = Instant::now();
        let more = std::iter::from_fn(|| self.server.asks.try_recv().ok());
        for pending in first.into_iter().chain(more) {
            pending.answer_with(|ask| guarded(|| self.session.answer(ask, pipeline, world)));
            if begun.elapsed() > POLL_BUDGET {
                break;
            }
        }
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field("is_watched", &self.visit.is_some())
            .finish_non_exhaustive()
    }
}
