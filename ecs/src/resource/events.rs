//! The queues of a world's events.

use std::collections::VecDeque;
use std::ops::Range;

use crate::component::{Component, ComponentId, Value};
use crate::storage::{Cells, Column};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;

const DEFAULT_CAPACITY: usize = 1 << 20;

/// This many events that wait for a whole frame are worth a warning.
const WARNING_BACKLOG: usize = 1 << 16;

/// The events of one type. They have consecutive positions, counted from the first that was ever sent.
pub struct EventQueue {
    values: Column,
    /// How many values at the front count as gone. They are dropped in bulk, once they are the greater part.
    stale: usize,
    /// The position of the oldest event that is still here.
    first: u64,
    /// Every reader has read the events before this position. Any from here up to `first` were pushed out unread.
    pub read_by_all: u64,
    pub capacity: usize,
    /// If the type has a lifetime, the end of the queue at the start of each recent frame.
    pub frame_starts: VecDeque<u64>,
    /// While `read_by_all` is worked out, the lowest cursor among the readers so far.
    pub slowest: u64,
    /// Whether some reader has moved on since `read_by_all` was worked out.
    pub was_read: bool,
    /// What `read_by_all` was at the start of the last frame.
    read_before: Option<u64>,
    has_warned: bool,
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
            read_before: None,
            has_warned: false,
        }
    }

    pub fn id(&self) -> ComponentId {
        self.values.id()
    }

    /// The capacity, if the game has set one.
    #[cfg(feature = "serde")]
    pub fn chosen_capacity(&self) -> Option<usize> {
        (self.capacity != DEFAULT_CAPACITY).then_some(self.capacity)
    }

    #[cfg(feature = "serde")]
    pub fn choose_capacity(&mut self, capacity: Option<usize>) {
        self.capacity = capacity.unwrap_or(DEFAULT_CAPACITY);
    }

    pub fn len(&self) -> usize {
        self.values.len() - self.stale
    }

    /// The positions of the events that are still here.
    pub fn positions(&self) -> Range<u64> {
        self.first..self.first + self.len() as u64
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> {
        (self.stale..self.values.len()).map(|at| self.values.value(at))
    }

    /// How many of the events that are still here come before a position.
    #[inline]
    fn count_before(&self, position: u64) -> usize {
        let distance = position.saturating_sub(self.first);
        distance.min(self.len() as u64) as usize
    }

    /// Those of the events at `positions` that are still here.
    pub fn slice<E: Component>(&self, positions: Range<u64>) -> &[E] {
        let held = &self.values.as_slice()[self.stale..];
        let end = self.count_before(positions.end);
        let start = self.count_before(positions.start).min(end);
        &held[start..end]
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
        if self.capacity == DEFAULT_CAPACITY && !self.was_read {
            self.warn_once();
        }
        self.forget_before(self.positions().end - self.capacity as u64);
    }

    /// Drops the events that have outlived their type's lifetime, or without one, warns if they pile up.
    pub fn begin_frame(&mut self) {
        match self.id().info().vtable.event_lifetime {
            Some(frames) => self.expire(frames as usize),
            None => self.warn_if_stuck(),
        }
    }

    fn expire(&mut self, lifetime: usize) {
        self.frame_starts.push_back(self.positions().end);
        let expired_frames = self.frame_starts.len().saturating_sub(lifetime);
        let first_kept = self.frame_starts.drain(..expired_frames).next_back();
        self.forget_before(first_kept.unwrap_or(0));
    }

    /// Warns if many events are waiting, and the slowest reader has not moved on for a whole frame.
    fn warn_if_stuck(&mut self) {
        let is_stuck = self.read_before == Some(self.read_by_all);
        self.read_before = Some(self.read_by_all);
        if is_stuck && self.len() >= WARNING_BACKLOG {
            self.warn_once();
        }
    }

    fn warn_once(&mut self) {
        if self.has_warned {
            return;
        }
        self.has_warned = true;
        log::warn!(
            target: "ecs::events",
            "{} `{}` events are unread, and go into every snapshot and save; read them, give \
             the type `#[component(event_lifetime = 2)]`, or give a reader that is switched \
             off `.skip_while_disabled()`",
            self.len(), self.id()
        );
    }

    /// Lets go of the events before a position.
    pub fn forget_before(&mut self, position: u64) {
        let count = self.count_before(position);
        self.first += count as u64;
        self.stale += count;
        if self.stale > self.len() {
            self.drop_stale();
        }
    }

    fn drop_stale(&mut self) {
        let stale = std::mem::take(&mut self.stale);
        let mut panics = DeferredPanic::default();
        self.values.drop_range(0..stale, &mut panics);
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
            queue.capacity = source.capacity;
            queue.first = source.first;
            queue.read_by_all = source.read_by_all;
            queue.frame_starts.clone_from(&source.frame_starts);
            for value in source.values() {
                panics.catch(|| queue.values.push_clone(value));
            }
        }
    }
}
