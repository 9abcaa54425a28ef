//! Systems that run only when entities have entered, been updated in or left a mask.

use super::{ParamHook, Setup};
use crate::error::Error;
use crate::mask::Mask;
use crate::selection::Span;
use crate::watch::{Collector, Trigger};
use crate::world::World;

/// A mask with the triggers that wake a system.
pub(crate) type Cause = (Mask, Vec<Trigger>);

pub(crate) struct Reaction {
    pub collector: Collector,
    pub(super) collected: Span,
}

impl ParamHook for Reaction {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        self.collected = self.collector.gathered(&world.store);
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        self.collector.forget(&mut world.store);
    }

    fn is_due(&self) -> bool {
        !self.collected.is_empty()
    }
}

impl Setup<'_> {
    pub(super) fn react_to(&mut self, causes: Vec<Cause>) {
        if causes.is_empty() {
            return;
        }
        let mut collector = Collector::new(self.world);
        for (mask, triggers) in causes {
            let watched = collector.watch_as(self.system, self.world, &mask, triggers, true);
            self.problems.extend(watched.err());
        }
        self.reaction = Some(self.add_hook(Reaction {
            collector,
            collected: Span::default(),
        }));
    }
}
