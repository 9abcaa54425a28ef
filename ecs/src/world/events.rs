//! Dropping the events that nobody needs any more.

use super::World;
use crate::progress::EventCursor;
use crate::util::panics::DeferredPanic;

impl World {
    /// Drops the events that every reader has had. This takes one pass over all readers, so it is
    /// done at a flush and wherever the result could be seen, rather than after each reader.
    #[inline]
    pub(crate) fn forget_read_events(&mut self) {
        #[inline(never)]
        fn forget(world: &mut World) {
            for (_, queue) in world.events.iter_mut() {
                let waiting = world.store.progress.slowest_waiting_reader(queue.id());
                queue.slowest = waiting.unwrap_or(u64::MAX).min(queue.positions().end);
            }
            for &mut EventCursor(id, next) in world.store.progress.all() {
                if let Some(queue) = world.events.value_mut(id) {
                    queue.slowest = queue.slowest.min(next);
                }
            }
            let mut panics = DeferredPanic::default();
            for (_, queue) in world.events.iter_mut().filter(|(_, queue)| queue.was_read) {
                // `read_by_all` must never go back, although a new reader's cursor is still zero.
                queue.read_by_all = queue.read_by_all.max(queue.slowest);
                queue.was_read = false;
                panics.catch(|| queue.forget_before(queue.read_by_all));
            }
            panics.resume();
        }
        if std::mem::take(&mut self.events_were_read) {
            forget(self);
        }
    }

    /// The event types of which some reader has yet to get an event, or that have events and no reader.
    #[cfg(feature = "serde")]
    pub(crate) fn unread_event_types(&self) -> impl Iterator<Item = crate::component::ComponentId> {
        let queues = self.events.queues().filter(|queue| {
            // Events that have just been read stay in their queue until the next flush.
            let is_all_read = || {
                self.store
                    .progress
                    .have_read(queue.id(), queue.positions().end)
            };
            queue.len() > 0 && !(queue.was_read && is_all_read())
        });
        queues.map(|queue| queue.id())
    }

    /// Called when a pipeline begins a frame, which is what the lifetimes of events are counted in.
    #[inline]
    pub(crate) fn begin_frame(&mut self) {
        self.store.is_started = true;
        self.set_up.end();
        for (_, queue) in self.events.iter_mut() {
            queue.begin_frame();
        }
    }
}
