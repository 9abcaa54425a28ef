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
/// let (mut world, mut history) = (World::new(), History::new(3));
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
    /// The numbers in ascending order, each with its position in `frames`.
    held: VecDeque<(u64, usize)>,
    /// The other positions that have been used.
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
        let position = self.spare.last().copied().unwrap_or(self.held.len());
        // After a rollback, the world is most like the frame that is being replaced.
        let up_to = self.held.partition_point(|&(held, _)| held <= frame);
        let base = self
            .held
            .get(up_to.saturating_sub(1))
            .map_or(position, |&(_, base)| base);
        self.frames.record(position, base, world)?;
        self.spare.pop();
        self.forget_from(frame);
        while self.held.len() >= self.capacity {
            self.spare
                .extend(self.held.pop_front().map(|(_, position)| position));
        }
        self.held.push_back((frame, position));
        Ok(())
    }

    /// Forgets this frame and the later ones.
    pub(crate) fn forget_from(&mut self, frame: u64) {
        let earlier = self.held.partition_point(|&(held, _)| held < frame);
        self.spare
            .extend(self.held.drain(earlier..).map(|(_, position)| position));
    }

    /// Lowers the capacity, from the next record on. It must stay at least one.
    #[cfg(feature = "inspector")]
    pub(crate) fn limit_to(&mut self, capacity: usize) {
        self.capacity = self.capacity.min(capacity);
    }

    /// Puts the world in its state at `frame`, as [`World::restore`] does. Later frames stay until the next [`record`](Self::record).
    ///
    /// # Errors
    /// If that frame is not held, or `World::restore` fails.
    pub fn restore(&self, frame: u64, world: &mut World) -> Result<(), Error> {
        if let Ok(at) = self.held.binary_search_by_key(&frame, |&(held, _)| held) {
            return self.frames.restore(self.held[at].1, world);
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
        self.frames.bytes()
            + self.held.capacity() * size_of::<(u64, usize)>()
            + self.spare.capacity() * size_of::<usize>()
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
