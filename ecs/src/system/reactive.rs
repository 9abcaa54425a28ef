//! Systems that run only when entities have entered, been updated in or left a mask.

use super::{ParamHook, Setup};
use crate::error::Error;
use crate::mask::Mask;
use crate::progress::keys;
use crate::selection::Span;
use crate::watch::{Collector, Trigger};
use crate::world::World;

/// A mask with the triggers that wake a system.
pub(crate) type Cause = (Mask, Vec<Trigger>);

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
            for (at, mask) in self.promises.iter().enumerate() {
                mask.as_ref()
                    .inspect(|mask| self.collector.keep_matching(at, mask, &mut world.store));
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
    pub(super) fn react_to(&mut self, causes: Vec<Cause>) {
        if causes.is_empty() {
            return;
        }
        let (mut collector, mut promises) = (Collector::new(self.world), Vec::new());
        for (mask, triggers) in causes {
            let owner = self.owner(keys::collection(
                self.system,
                &triggers,
                &mask.stable_name(),
            ));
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
