//! Controlling all of a pipeline's reactive systems at once.

use super::Pipeline;
use crate::error::Error;
use crate::system::Reaction;
use crate::watch::Collector;
use crate::world::World;

impl Pipeline {
    /// Has every reactive system start or stop collecting. Stopping clears them too.
    pub fn set_reactive_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.collectors()
            .try_for_each(|collector| collector.set_active(is_active, world))
    }

    /// Has every reactive system forget what it has collected, as after loading a level.
    pub fn clear_reactive(&self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.collectors()
            .try_for_each(|collector| collector.clear(world))
    }

    fn collectors(&self) -> impl Iterator<Item = &Collector> {
        let methods = self.tree.unordered().flat_map(|node| &node.body.methods);
        methods
            .flat_map(|method| method.call.subscriptions::<Reaction>())
            .map(|reaction| &reaction.collector)
    }
}
