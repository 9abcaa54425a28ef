//! The queues of a world's events.

use std::collections::VecDeque;
use std::ops::Range;

use crate::component::{AnyValue, Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::storage::{Cells, Column};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;

const DEFAULT_CAPACITY: usize = 1 << 20;

/// For how many frames an event that no system reads stays, so that the game loop or a test can look at it.
const FRAMES_WITHOUT_READER: usize = 8;

/// The events of one type. They have consecutive positions, counted from the first that was ever sent.
pub struct EventQueue {
    values: Column,
    /// How many values at the front count as gone. They are dropped in bulk, once they are the greater part.
    ///
    /// Only views can still read them. So a view never changes what the game, a snapshot or a save finds in the queue.
    stale: usize,
    /// The position of the oldest event that is still here.
    first: u64,
    /// Every reader has read the events before this position. Any from here up to `first` were pushed out unread.
    pub read_by_all: u64,
    capacity: usize,
    is_capacity_chosen: bool,
    /// Whether some system reads this type, as of the last time that it mattered.
    pub has_reader: bool,
    /// The queue has passed its default capacity, and that has yet to be reported.
    has_overflowed: bool,
    /// If no system reads the type, the end of the queue at the start of each recent frame.
    pub frame_starts: VecDeque<u64>,
    /// While the readers are gone through, the lowest position among them so far.
    pub slowest: u64,
    /// Whether some reader has moved on since `read_by_all` was worked out.
    pub was_read: bool,
    /// No view needs the events before this position.
    pub slowest_view: u64,
}

impl EventQueue {
    fn new(id: ComponentId) -> Self {
        Self {
            values: Column::new(id),
            stale: 0,
            first: 0,
            read_by_all: 0,
            slowest: 0,
            capacity: DEFAULT_CAPACITY,
            frame_starts: VecDeque::new(),
            was_read: false,
            slowest_view: u64::MAX,
            is_capacity_chosen: false,
            has_reader: false,
            has_overflowed: false,
        }
    }

    pub fn id(&self) -> ComponentId {
        self.values.id()
    }

    /// The capacity, if the game has set one.
    pub fn chosen_capacity(&self) -> Option<usize> {
        self.is_capacity_chosen.then_some(self.capacity)
    }

    pub fn choose_capacity(&mut self, capacity: Option<usize>) {
        self.capacity = capacity.unwrap_or(DEFAULT_CAPACITY);
        self.is_capacity_chosen = capacity.is_some();
    }

    pub fn lifetime(&self) -> Option<usize> {
        let frames = self.id().info().vtable.event_lifetime?;
        Some(frames as usize)
    }

    pub fn len(&self) -> usize {
        self.values.len() - self.stale
    }

    /// The positions of the events that are still here.
    pub fn positions(&self) -> Range<u64> {
        self.first..self.first + self.len() as u64
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &AnyValue> {
        (self.stale..self.values.len()).map(|at| self.values.value(at))
    }

    /// How many of the events that are still here come before a position.
    #[inline]
    fn count_before(&self, position: u64) -> usize {
        let distance = position.saturating_sub(self.first);
        distance.min(self.len() as u64) as usize
    }

    /// The position of the oldest event that a view can still read. The capacity limits what is kept for views.
    pub fn first_for_views(&self) -> u64 {
        let oldest_value = self.first - self.stale as u64;
        let oldest_allowed = self.positions().end.saturating_sub(self.capacity as u64);
        oldest_value.max(oldest_allowed).min(self.first)
    }

    /// Those of the events at `positions` whose values have not been dropped.
    pub fn slice<E: Component>(&self, positions: Range<u64>) -> &[E] {
        let values = self.values.as_slice();
        let oldest_value = self.first - self.stale as u64;
        let index = |position: u64| {
            let distance = position.saturating_sub(oldest_value);
            distance.min(values.len() as u64) as usize
        };
        let end = index(positions.end);
        &values[index(positions.start).min(end)..end]
    }

    #[inline]
    pub fn send<E: Component>(&mut self, event: E) {
        self.values.push(event);
        if self.len() > self.capacity {
            self.overflow();
        }
    }

    #[cold]
    fn overflow(&mut self) {
        if self.is_capacity_chosen || self.lifetime().is_some() || !self.has_reader {
            self.forget_before(self.positions().end - self.capacity as u64);
        } else if (self.len() - 1).is_multiple_of(self.capacity) {
            // Failing at every event from here on would keep the run from ever reaching the reader.
            self.has_overflowed = true;
        }
    }

    /// The error for a queue that has passed its default capacity since the last call.
    #[inline]
    pub fn take_overflow(&mut self) -> Option<Error> {
        #[cold]
        fn error(id: ComponentId) -> Error {
            let message = format!(
                "more than {DEFAULT_CAPACITY} `{id}` events are unread; give a reader that is off \
                 or in another state `.skip_while_disabled()`, or give the type an \
                 `event_lifetime`, or call `set_event_capacity`"
            );
            Error::new(ErrorKind::Limit, message)
        }
        std::mem::take(&mut self.has_overflowed).then(|| error(self.id()))
    }

    /// Counts a run for a type that no system reads, and drops its old events. Each pipeline runs once in a frame.
    pub fn age_without_reader(&mut self, pipelines: usize) {
        let frames = match self.lifetime() {
            Some(frames) => frames,
            None if self.is_capacity_chosen => return,
            None => FRAMES_WITHOUT_READER,
        };
        self.frame_starts.push_back(self.positions().end);
        let expired = self
            .frame_starts
            .len()
            .saturating_sub(frames.saturating_mul(pipelines));
        let Some(first_kept) = self.frame_starts.drain(..expired).next_back() else {
            return;
        };
        // A reader that is built later has not missed these.
        self.read_by_all = self.read_by_all.max(first_kept.min(self.positions().end));
        self.forget_before(first_kept);
    }

    /// Lets go of the events before a position.
    pub fn forget_before(&mut self, position: u64) {
        let count = self.count_before(position);
        self.first += count as u64;
        self.stale += count;
        self.trim();
    }

    /// Drops the values that nobody needs, if they are the greater part.
    pub fn trim(&mut self) {
        if 2 * self.unneeded() > self.values.len() {
            self.drop_stale();
        }
    }

    /// How many of the stale values no view has yet to read.
    fn unneeded(&self) -> usize {
        let first_needed = self.slowest_view.max(self.first_for_views());
        self.stale - self.first.saturating_sub(first_needed) as usize
    }

    fn drop_stale(&mut self) {
        let unneeded = self.unneeded();
        self.stale -= unneeded;
        let mut panics = DeferredPanic::default();
        self.values.drop_range(0..unneeded, &mut panics);
        panics.resume();
    }

    /// Empties the queue, and has the next event take `position`.
    pub(crate) fn restart(&mut self, position: u64, panics: &mut DeferredPanic) {
        self.first = position;
        self.read_by_all = 0;
        self.stale = 0;
        self.was_read = false;
        self.frame_starts.clear();
        self.values.clear(panics);
    }

    /// Appends an event that was sent before, whatever the capacity.
    #[cfg(feature = "serde")]
    pub fn put_back<E: Component>(&mut self, event: E) {
        self.values.push(event);
    }
}

impl Buffers for EventQueue {
    fn bytes(&self) -> usize {
        self.values.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.drop_stale();
        self.values.shrink_to_fit();
    }
}

/// A queue for each type of event.
pub(crate) type Events = Cells<EventQueue>;

impl Events {
    pub fn get_or_add(&mut self, id: ComponentId) -> &mut EventQueue {
        self.value_or_insert_with(id, EventQueue::new)
    }

    pub fn queues(&self) -> impl Iterator<Item = &EventQueue> {
        self.iter().map(|(_, queue)| queue)
    }

    /// Has every reader skip what has been sent so far.
    #[cfg(feature = "serde")]
    pub fn drop_unread(&mut self, panics: &mut DeferredPanic) {
        for (_, queue) in self.iter_mut() {
            let end = queue.positions().end;
            queue.restart(end, panics);
            queue.read_by_all = end;
        }
    }

    /// Replaces all events with clones of the other's. The queue of a transient type ends up empty.
    pub fn copy_from(&mut self, other: &Self, panics: &mut DeferredPanic) {
        for (_, queue) in self.iter_mut() {
            queue.restart(0, panics);
        }
        for source in other.queues() {
            let queue = self.get_or_add(source.id());
            if source.id().is_transient() {
                let end = source.positions().end;
                queue.first = end;
                queue.read_by_all = end;
                continue;
            }
            queue.choose_capacity(source.chosen_capacity());
            queue.first = source.first;
            queue.read_by_all = source.read_by_all;
            queue.frame_starts.clone_from(&source.frame_starts);
            for value in source.values() {
                panics.catch(|| queue.values.push_clone(value));
            }
        }
    }
}
