//! Telling views of a restore or a load.

use super::World;
use crate::progress::EventCursor;
use crate::util::moment::Moment;
use crate::util::panics::DeferredPanic;

impl World {
    /// Called before the content is replaced. `since` is when this world had the content that it is about to get.
    pub(crate) fn prepare_views(&mut self, since: Moment) {
        let has_resource = |id| self.resources.value(id).is_some();
        self.store.begin_differences(since, has_resource);
    }

    /// Called when the content has been replaced. The store has seen to the changes of components and resources.
    pub(crate) fn update_views(&mut self) {
        if self.store.differences.are_wanted {
            self.skip_events_of_views();
            self.announce_replacement();
        }
    }

    /// Has each view go on with the next event that is sent.
    pub(crate) fn skip_events_of_views(&mut self) {
        for cursor in self.store.progress.of_views::<EventCursor>() {
            let queue = self.events.get_or_add(cursor.id);
            cursor.begin_at(queue.positions().end);
            queue.slowest_view = cursor.next;
        }
    }

    /// Lets go of the events that were kept only for views, and that those have had.
    pub(super) fn forget_viewed_events(&mut self) {
        if !self.store.differences.are_wanted {
            return;
        }
        for (_, queue) in self.events.iter_mut() {
            queue.slowest_view = u64::MAX;
        }
        for cursor in self.store.progress.of_views::<EventCursor>() {
            if let Some(queue) = self.events.value_mut(cursor.id) {
                let next = cursor.next.max(cursor.first_unexpired());
                queue.slowest_view = queue.slowest_view.min(next);
            }
        }
        let mut panics = DeferredPanic::default();
        for (_, queue) in self.events.iter_mut() {
            panics.catch(|| queue.trim());
        }
        panics.resume();
    }
}
