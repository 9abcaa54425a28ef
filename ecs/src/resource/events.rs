//! The queues of a world's events.

use std::ops::Range;

use super::cells::Cells;
use crate::component::{Component, ComponentId, Value};
use crate::storage::Column;
use crate::util::panics::DeferredPanic;

const DEFAULT_CAPACITY: usize = 1 << 20;

/// Events have consecutive positions, counted from the first that was ever sent.
pub struct EventQueue {
    values: Column,
    /// Leading values that count as gone. They are dropped in bulk, once they are the greater part.
    stale: usize,
    first: u64,
    /// The events before this were read by every reader. Those up to `first` were pushed out.
    pub read_by_all: u64,
    pub capacity: usize,
}

impl EventQueue {
    fn new(id: ComponentId) -> Self {
        Self {
            values: Column::new(id),
            stale: 0,
            first: 0,
            read_by_all: 0,
            capacity: DEFAULT_CAPACITY,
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

    pub fn values(&self) -> impl Iterator<Item = &Value> {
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
            self.forget_before(self.positions().end - self.capacity as u64);
        }
    }

    pub fn forget_before(&mut self, position: u64) {
        let count = position.saturating_sub(self.first).min(self.len() as u64);
        self.first += count;
        self.stale += count as usize;
        if self.stale > self.len() {
            let mut panics = DeferredPanic::default();
            let stale = std::mem::take(&mut self.stale);
            self.values.drop_range(0..stale, &mut panics);
            panics.resume();
        }
    }

    /// Empties the queue, and has the next event take `position`.
    pub(crate) fn restart(&mut self, position: u64, panics: &mut DeferredPanic) {
        (self.first, self.read_by_all, self.stale) = (position, 0, 0);
        self.values.clear(panics);
    }

    /// Appends an event that was sent before, whatever the capacity.
    #[cfg(feature = "serde")]
    pub fn put_back<E: Component>(&mut self, event: E) {
        self.values.push(event);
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
            for value in source.values() {
                panics.catch(|| queue.values.push_clone(value));
            }
        }
    }
}
