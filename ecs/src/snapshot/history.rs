//! The snapshots of the latest frames.

use std::collections::VecDeque;
use std::fmt;

use super::frames::FrameStore;
use crate::error::{Error, ErrorKind};
use crate::util::buffers::Buffers;
use crate::world::World;

/// The [`Snapshot`](super::Snapshot)s of the latest frames, under numbers of your choosing.
///
/// Its frames share the pages of `Copy` values that they have in common, so a frame costs what has changed.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs::History;
/// #[derive(Component, Clone)]
/// struct Clock(u64);
///
/// let mut world = World::new();
/// let mut history = History::new(3);
/// for frame in 0..10 {
///     world.insert_resource(Clock(frame));
///     history.record(frame, &mut world)?;
/// }
/// assert!(history.frames().eq([7, 8, 9]));
///
/// history.restore(8, &mut world)?;
/// assert_eq!(world.resource::<Clock>().unwrap().0, 8);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct History {
    /// The numbers of the frames in ascending order, each with its position in `frames`.
    held: VecDeque<(u64, usize)>,
    /// The positions of forgotten frames, whose buffers are used again.
    spare: Vec<usize>,
    frames: FrameStore,
    capacity: usize,
}

impl History {
    /// A history of up to `capacity` frames, and at least one.
    pub fn new(capacity: usize) -> Self {
        Self {
            held: VecDeque::new(),
            spare: Vec::new(),
            frames: FrameStore::default(),
            capacity: capacity.max(1),
        }
    }

    /// Takes a snapshot for `frame`.
    ///
    /// Those of that frame and later ones are forgotten, as the future is being rewritten, and so is
    /// the oldest if there are too many.
    ///
    /// # Errors
    /// As [`World::snapshot`]. Nothing changes then.
    pub fn record(&mut self, frame: u64, world: &mut World) -> Result<(), Error> {
        // The position stays among the spare ones until the frame has been recorded, which may fail.
        let position = self.spare.last().copied().unwrap_or(self.held.len());
        let base = self.most_alike(frame).unwrap_or(position);
        self.frames.record(position, base, world)?;
        self.spare.pop();
        self.forget_from(frame);
        while self.held.len() >= self.capacity
            && let Some((_, oldest)) = self.held.pop_front()
        {
            self.spare.push(oldest);
        }
        self.held.push_back((frame, position));
        Ok(())
    }

    /// The position of the held frame that a new `frame` should share its pages with: the latest that is not after it,
    /// or else the oldest. After a rollback, that is the frame being replaced, which the world is most like.
    fn most_alike(&self, frame: u64) -> Option<usize> {
        let not_after = self.held.partition_point(|&(held, _)| held <= frame);
        let &(_, position) = self.held.get(not_after.saturating_sub(1))?;
        Some(position)
    }

    /// Forgets this frame and the later ones.
    pub(crate) fn forget_from(&mut self, frame: u64) {
        let earlier = self.held.partition_point(|&(held, _)| held < frame);
        let freed = self.held.drain(earlier..).map(|(_, position)| position);
        self.spare.extend(freed);
    }

    /// Forgets one frame. Its values stay until its buffers are used again, or [`free_spare`](Self::free_spare) is called.
    #[cfg(feature = "inspector")]
    pub(crate) fn forget(&mut self, frame: u64) {
        let found = self.held.binary_search_by_key(&frame, |&(held, _)| held);
        let forgotten = found.ok().and_then(|at| self.held.remove(at));
        self.spare.extend(forgotten.map(|(_, position)| position));
    }

    /// Drops the values of the forgotten frames, by recording a world that has none over them.
    #[cfg(feature = "inspector")]
    pub(crate) fn free_spare(&mut self) -> Result<(), Error> {
        let mut empty = World::new();
        for &position in &self.spare {
            self.frames.record(position, position, &mut empty)?;
        }
        Ok(())
    }

    /// Puts the world in its state at `frame`, as [`World::restore`] does. Later frames stay until the next
    /// [`record`](Self::record).
    ///
    /// # Errors
    /// If that frame is not held, or `World::restore` fails.
    pub fn restore(&self, frame: u64, world: &mut World) -> Result<(), Error> {
        if let Ok(at) = self.held.binary_search_by_key(&frame, |&(held, _)| held) {
            let (_, position) = self.held[at];
            return self.frames.restore(position, world);
        }
        let held = match (self.frames().next(), self.frames().next_back()) {
            (Some(oldest), Some(newest)) => {
                format!("{} from {oldest} to {newest}", self.held.len())
            }
            _ => "none".to_owned(),
        };
        let message = format!(
            "the history has no frame {frame}; it has {held}, and keeps up to {}",
            self.capacity
        );
        Err(Error::new(ErrorKind::Missing, message))
    }

    /// The frames that are held, oldest first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        self.held.iter().map(|&(frame, _)| frame)
    }

    /// The bytes that it holds, spare buffers included. What values own on the heap themselves is not counted.
    pub fn bytes(&self) -> usize {
        self.frames.bytes() + self.held.bytes() + self.spare.bytes()
    }

    /// Forgets every frame, and frees the memory.
    pub fn clear(&mut self) {
        *self = Self::new(self.capacity);
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("frames", &self.frames().collect::<Vec<_>>())
            .field("capacity", &self.capacity)
            .finish_non_exhaustive()
    }
}
