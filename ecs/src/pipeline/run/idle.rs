//! What builds up for systems while they are switched off.

use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::SystemNode;
use crate::system::{Failure, Reaction, RunContext};

/// A system that is off and has collected this many entities is worth a warning.
const PILE: usize = 1 << 16;

impl Pipeline {
    /// Drops what has come for the systems that skip it, and warns of any other that has too much.
    #[inline(never)]
    pub(super) fn tend_idle_readers(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        if self.check_world(run.world()).is_err() {
            return Ok(());
        }
        for at in 0..self.tree.idle_readers.len() {
            let (id, skips) = self.tree.idle_readers[at];
            if skips {
                let skipped = self.tree[id].skip(run);
                self.or_fail(skipped, id)?;
            } else if !self.tree[id].has_warned {
                self.tree[id].warn_of_pile(run);
            }
        }
        Ok(())
    }
}

impl SystemNode {
    fn skip(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        // A switch does not hold back `init` or `destroy`, so those methods keep what they have.
        let methods = self.body.methods.iter_mut();
        for method in methods.filter(|method| method.recurs()) {
            method.call.skip(run)?;
        }
        (self.conditions.iter_mut()).try_for_each(|condition| condition.skip(run))
    }

    fn warn_of_pile(&mut self, run: &mut RunContext<'_>) {
        let (methods, world) = (self.body.methods.iter(), run.world());
        let reactions = methods.flat_map(|method| method.call.param_hooks::<Reaction>());
        let count: usize = reactions
            .map(|reaction| reaction.collector.len(&world.store))
            .sum();
        // No more than the living entities would be bounded by the world.
        if count >= PILE && count > world.len() {
            self.has_warned = true;
            log::warn!(
                target: "ecs::pipeline",
                "system `{}` has collected {count} entities while it is switched off; give it \
                 `.skip_while_disabled()` if it need not see them",
                self.info.name()
            );
        }
    }
}
