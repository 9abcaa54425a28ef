//! Looking at events without their Rust type.

use super::values::ComponentRef;
use crate::component::ComponentId;
use crate::world::World;

impl World {
    /// The events of a type that are still in their queue, oldest first. Looking at them does not count as reading.
    pub fn events_by_id(
        &self,
        id: ComponentId,
    ) -> impl DoubleEndedIterator<Item = ComponentRef<'_>> {
        let queue = self.events.queues().find(|queue| queue.id() == id);
        let events = queue.into_iter().flat_map(|queue| queue.values());
        events.map(move |event| ComponentRef::new(id, event))
    }
}
