//! The queues of a world's events.

use std::collections::VecDeque;
use std::ops::Range;

use crate::component::{Component, ComponentId, Value};
use crate::storage::{Cells, Column};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;

const DEFAULT_CAPACITY: usize = 1 << 20;

/// This many events that wait for a whole frame are worth a warning.
const PILE: usize = 1 << 16;

/// Events have consecutive positions, counted from the first that was ever sent.
pub struct EventQueue {
    values: Column,
    /// Leading values that count as gone. They are dropped in bulk, once they are the greater part.
    stale: usize,
    first: u64,
    /// The events before this were read by every reader. Those up to `first` were pushed out.
    pub read_by_all: u64,
    pub capacity: usize,
    /// If the type has a lifetime, the end of the queue at the start of each recent frame.
    pub frame_starts: VecDeque<u64>,
    /// While `read_by_all` is worked out, the lowest cursor among the readers so far.
    pub slowest: u64,
    /// Some reader has moved on since `read_by_all` was worked out.
    pub was_read: bool,
    /// `read_by_all` at the start of the last frame.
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

    pub fn len(&self) -> usize {
        self.values.len() - self.stale
    }

    pub fn positions(&self) -> Range<u64> {
        self.first..self.first + self.len() as u64
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> {
        (self.stale..self.values.len()).map(|at| self.values.value(at))
    }

    /// Those of the events at `positions` that are still here.
    pub fn slice<E: Component>(&self, positions: Range<u64>) -> &[E] {
        let offset =
            |position: u64| position.saturating_sub(self.first).min(self.len() as u64) as usize;
        let end = offset(positions.end);
        &self.values.as_slice()[self.stale..][offset(positions.start).min(end)..end]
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

    /// Drops the events that have outlived their type's lifetime.
    pub fn begin_frame(&mut self) {
        let Some(lifetime) = self.id().info().vtable.event_lifetime else {
            let is_stuck = self.read_before.replace(self.read_by_all) == Some(self.read_by_all);
            if is_stuck && self.len() >= PILE {
                self.warn_once();
            }
            return;
        };
        self.frame_starts.push_back(self.positions().end);
        let expired = self.frame_starts.len().saturating_sub(lifetime as usize);
        let end = self.frame_starts.drain(..expired).next_back();
        self.forget_before(end.unwrap_or(0));
    }

    fn warn_once(&mut self) {
        if !std::mem::replace(&mut self.has_warned, true) {
            log::warn!(
                target: "ecs::events",
                "{} `{}` events are unread, and go into every snapshot and save; read them, give \
                 the type `#[component(event_lifetime = 2)]`, or give a reader that is switched \
                 off `.skip_while_disabled()`",
                self.len(), self.id()
            );
        }
    }

    pub fn forget_before(&mut self, position: u64) {
        let count = position.saturating_sub(self.first).min(self.len() as u64);
        self.first += count;
        self.stale += count as usize;
        if self.stale > self.len() {
            self.drop_stale();
        }
    }

    fn drop_stale(&mut self) {
        let (mut panics, stale) = (DeferredPanic::default(), std::mem::take(&mut self.stale));
        self.values.drop_range(0..stale, &mut panics);
        panics.resume();
    }

    /// Empties the queue, and has the next event take `position`.
    pub(crate) fn restart(&mut self, position: u64, panics: &mut DeferredPanic) {
        (self.first, self.read_by_all, self.stale) = (position, 0, 0);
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

    /// Takes on the other's events. Those of a transient type are dropped, and left out.
    pub fn copy_from(&mut self, other: &Self, panics: &mut DeferredPanic) {
        for (_, queue) in self.iter_mut() {
            queue.restart(0, panics);
        }
        for source in other.queues() {
            let queue = self.get_or_add(source.id());
            if source.id().is_transient() {
                (queue.first, queue.read_by_all) = (source.positions().end, source.positions().end);
                continue;
            }
            (queue.first, queue.read_by_all) = (source.first, source.read_by_all);
            queue.frame_starts.clone_from(&source.frame_starts);
            for value in source.values() {
                panics.catch(|| queue.values.push_clone(value));
            }
        }
    }
}
