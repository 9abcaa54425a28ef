//! Controlling all the reactive systems of a pipeline at once.

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::system::Reaction;
use crate::watch::Collector;
use crate::world::World;

impl Pipeline {
    /// Has every reactive system start or stop collecting. Stopping clears them too.
    ///
    /// # Errors
    /// If the world is not the one that the pipeline was built for.
    pub fn set_reactive_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        for collector in self.collectors() {
            collector.set_active(is_active, world)?;
        }
        Ok(())
    }

    /// Has every reactive system forget what it has collected, as after loading a level.
    ///
    /// # Errors
    /// If the world is not the one that the pipeline was built for.
    pub fn clear_reactive(&self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        for collector in self.collectors() {
            collector.clear(world)?;
        }
        Ok(())
    }

    fn collectors(&self) -> Vec<&Collector> {
        self.tree
            .unordered()
            .flat_map(|node| &node.body.methods)
            .flat_map(|method| method.call.param_hooks::<Reaction>())
            .map(|reaction| &reaction.collector)
            .collect()
    }
}
