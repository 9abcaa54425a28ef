//! Dropping the events that nobody needs any more.

use super::World;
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
            for cursor in world.store.progress.event_cursors() {
                if let Some(queue) = world.events.value_mut(cursor.id) {
                    queue.slowest = queue.slowest.min(cursor.next);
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
            world.forget_viewed_events();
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

    /// Called when a pipeline begins a frame.
    #[inline]
    pub(crate) fn begin_frame(&mut self) {
        self.store.is_started = true;
        self.set_up.end();
        self.forget_viewed_events();
        let mut has_events = false;
        for (_, queue) in self.events.iter_mut() {
            if queue.len() == 0 {
                queue.frame_starts.clear();
            }
            has_events |= queue.len() > 0;
        }
        if has_events {
            self.forget_old_events();
        }
    }

    /// Counts a frame for the events of a world that has no pipeline, or only ones of views, so that they do not pile up.
    /// It does nothing once another pipeline has run, as that counts the frames.
    pub fn age_events(&mut self) {
        if !self.store.is_started {
            self.forget_viewed_events();
            self.forget_old_events();
        }
    }

    /// Drops the events that have expired for all their readers, and the old ones that have no reader.
    fn forget_old_events(&mut self) {
        let progress = &self.store.progress;
        for (id, queue) in self.events.iter_mut() {
            let waiting = progress.slowest_waiting_reader(id);
            queue.has_reader = waiting.is_some();
            queue.slowest = waiting.unwrap_or(u64::MAX);
        }
        for cursor in progress.event_cursors() {
            if let Some(queue) = self.events.value_mut(cursor.id) {
                queue.has_reader = true;
                queue.slowest = queue.slowest.min(cursor.next.max(cursor.first_unexpired()));
            }
        }
        let pipelines = progress.rosters.count().max(1);
        let mut panics = DeferredPanic::default();
        for (_, queue) in self.events.iter_mut().filter(|(_, queue)| queue.len() > 0) {
            if queue.has_reader {
                queue.frame_starts.clear();
                panics.catch(|| queue.forget_before(queue.slowest));
            } else {
                panics.catch(|| queue.age_without_reader(pipelines));
            }
        }
        panics.resume();
    }
}
