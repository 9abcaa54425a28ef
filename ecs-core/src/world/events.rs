//! Dropping the events that nobody needs any more.

use smallvec::SmallVec;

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
            // A queue's old value is a lower limit, as a new reader's cursor is still zero.
            let mut limits = SmallVec::<[u64; 32]>::new();
            for (_, queue) in world.events.iter_mut().filter(|(_, queue)| queue.was_read) {
                let end = queue.positions().end;
                limits.push(std::mem::replace(&mut queue.read_by_all, end));
            }
            for &mut EventCursor(id, next) in world.store.progress.all() {
                if let Some(queue) = world.events.value_mut(id).filter(|queue| queue.was_read) {
                    queue.read_by_all = queue.read_by_all.min(next);
                }
            }
            let mut panics = DeferredPanic::default();
            let read = world.events.iter_mut().filter(|(_, queue)| queue.was_read);
            for ((_, queue), limit) in read.zip(limits) {
                (queue.read_by_all, queue.was_read) = (queue.read_by_all.max(limit), false);
                panics.catch(|| queue.forget_before(queue.read_by_all));
            }
            panics.resume();
        }
        if std::mem::take(&mut self.events_were_read) {
            forget(self);
        }
    }

    /// Called when a pipeline begins a frame, which is what the lifetimes of events are counted in.
    #[inline]
    pub(crate) fn begin_frame(&mut self) {
        self.store.is_started = true;
        for (_, queue) in self.events.iter_mut() {
            queue.begin_frame();
        }
    }
}
