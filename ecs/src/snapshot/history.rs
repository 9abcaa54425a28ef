//! The snapshots of the latest frames.

use std::collections::VecDeque;

use super::Snapshot;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// The [`Snapshot`]s of the latest frames, under numbers of your choosing. It reuses their buffers.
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
#[derive(Debug)]
pub struct History {
    /// In ascending order of frames.
    held: VecDeque<(u64, Snapshot)>,
    spare: Vec<Snapshot>,
    capacity: usize,
}

impl History {
    /// A history of up to `capacity` frames, and at least one.
    pub fn new(capacity: usize) -> Self {
        Self {
            held: VecDeque::new(),
            spare: Vec::new(),
            capacity: capacity.max(1),
        }
    }

    /// Takes a snapshot for `frame`.
    ///
    /// Those of that frame and later ones are forgotten, as the future is being rewritten, and so is
    /// the oldest if there are too many. On an error of [`World::snapshot`], nothing changes.
    pub fn record(&mut self, frame: u64, world: &mut World) -> Result<(), Error> {
        let mut snapshot = self.spare.pop().unwrap_or_default();
        world.snapshot_into(&mut snapshot)?;
        let earlier = self.held.partition_point(|&(held, _)| held < frame);
        self.spare
            .extend(self.held.drain(earlier..).map(|(_, snapshot)| snapshot));
        if self.held.len() == self.capacity {
            self.spare
                .extend(self.held.pop_front().map(|(_, snapshot)| snapshot));
        }
        self.held.push_back((frame, snapshot));
        Ok(())
    }

    /// Puts the world in its state at `frame`, as [`World::restore`] does. It is an error if that
    /// frame is not held. Later frames stay until the next [`record`](Self::record).
    pub fn restore(&self, frame: u64, world: &mut World) -> Result<(), Error> {
        if let Ok(at) = self.held.binary_search_by_key(&frame, |&(held, _)| held) {
            return world.restore(&self.held[at].1);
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

    /// Forgets every frame, and frees the memory.
    pub fn clear(&mut self) {
        *self = Self::new(self.capacity);
    }
}
