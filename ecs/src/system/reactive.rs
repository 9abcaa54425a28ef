//! Systems that run only when entities have entered, been updated in or left a mask.

use super::{ParamHook, Setup};
use crate::error::Error;
use crate::mask::Mask;
use crate::progress::keys;
use crate::selection::Span;
use crate::watch::{Collector, Trigger};
use crate::world::World;

/// A mask with the triggers that wake a system.
#[derive(Clone)]
pub(crate) struct Cause {
    pub mask: Mask,
    pub triggers: Vec<Trigger>,
}

impl Cause {
    /// Adds this to a function's causes, which keep one entry for each mask. With two watches of one mask, one would
    /// keep an entity that the other drops for having left.
    pub(super) fn add_to(&self, causes: &mut Vec<Cause>) {
        match causes.iter_mut().find(|cause| cause.mask == self.mask) {
            Some(cause) => cause.triggers.extend_from_slice(&self.triggers),
            None => causes.push(self.clone()),
        }
    }
}

/// The parameter hook that gathers the entities that wake a reactive system.
pub(crate) struct Reaction {
    pub collector: Collector,
    pub(super) collected: Span,
    /// For each of the collector's masks, the mask if the system is promised that entities match.
    promises: Vec<Option<Mask>>,
    /// The world's count of restores when the system last ran.
    restores: Option<u64>,
}

impl ParamHook for Reaction {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        // A restore or a load may have brought back entities that lack their transient components,
        // or a person may have edited them.
        if self.restores != Some(world.store.entities.restores()) {
            for (at, promise) in self.promises.iter().enumerate() {
                if let Some(mask) = promise {
                    self.collector.keep_matching(at, mask, &mut world.store);
                }
            }
        }
        self.collected = self.collector.gathered(&world.store);
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        self.collector.forget(&mut world.store);
        self.restores = Some(world.store.entities.restores());
    }

    fn is_due(&self) -> bool {
        !self.collected.is_empty()
    }
}

impl Setup<'_> {
    /// Makes the function reactive, if there are any causes.
    pub(super) fn react_to(&mut self, causes: Vec<Cause>) {
        if causes.is_empty() {
            return;
        }
        let mut collector = Collector::new(self.world);
        let mut promises = Vec::new();
        for Cause { mask, triggers } in causes {
            let key = keys::collection(self.system, &triggers, &mask.stable_name());
            let owner = self.owner(key);
            let is_promised = !triggers.contains(&Trigger::Left);
            match collector.watch_as(owner, self.world, &mask, triggers, true) {
                Ok(()) => promises.push(is_promised.then_some(mask)),
                Err(error) => self.problems.push(error),
            }
        }
        let reaction = Reaction {
            collector,
            collected: Span::default(),
            promises,
            restores: None,
        };
        self.reaction = Some(self.add_hook(reaction));
    }
}
