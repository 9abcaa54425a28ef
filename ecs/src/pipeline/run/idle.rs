//! What builds up for systems while they are switched off, in another state, or between their steps.

use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{IdleReader, NodeId, SystemNode};
use crate::system::{Failure, FrameNews, Reaction, RunContext};

/// A system that is off and has collected this many entities is worth a warning.
const LARGE_BACKLOG: usize = 1 << 16;

impl Pipeline {
    /// Drops the events and changes of the systems that skip them while they are off or in another state, and warns of
    /// any other system that has collected too much.
    #[inline(never)]
    pub(super) fn tend_idle_readers(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        self.tend_some_idle_readers(run, |_| true)
    }

    pub(super) fn tend_some_idle_readers(
        &mut self,
        run: &mut RunContext<'_>,
        is_wanted: fn(&SystemNode) -> bool,
    ) -> Result<(), Failure> {
        if self.check_world(run.world()).is_err() {
            return Ok(());
        }
        for at in 0..self.tree.idle_readers.len() {
            let IdleReader { node: id, skips } = self.tree.idle_readers[at];
            if !is_wanted(&self.tree[id]) {
                continue;
            }
            if skips {
                let skipped = self.tree[id].skip(run);
                self.or_fail(skipped, id)?;
            } else if !self.tree[id].has_warned {
                self.tree[id].warn_of_backlog(run);
            }
        }
        for at in 0..self.tree.state_bound.len() {
            let IdleReader { node: id, skips } = self.tree.state_bound[at];
            if !is_wanted(&self.tree[id]) {
                continue;
            }
            if !self.with_state_values(run, |this, world| this.tree.is_out_of_state(id, world))? {
                continue;
            }
            // The steps that were put off for a change of state belong to the time after it.
            self.tree[id].drop_whole_steps(run.world());
            if skips {
                let skipped = self.tree[id].skip(run);
                self.or_fail(skipped, id)?;
            }
        }
        Ok(())
    }

    /// Tells the readers of events with a lifetime about a frame: all of them, or those in and below `top`.
    pub(super) fn tell_of_frame(
        &mut self,
        top: Option<NodeId>,
        news: FrameNews,
        run: &mut RunContext<'_>,
    ) {
        for at in 0..self.tree.frame_counters.len() {
            let id = self.tree.frame_counters[at];
            if top.is_some_and(|top| self.tree.path_to_root(id).all(|id| id != top)) {
                continue;
            }
            let node = &mut self.tree[id];
            for method in &mut node.body.methods {
                method.call.tell_of_frame(run, news);
            }
            for condition in &mut node.conditions {
                condition.tell_of_frame(run, news);
            }
        }
    }
}

impl SystemNode {
    /// Uses up the node's events and changes without calling it.
    fn skip(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        for method in &mut self.body.methods {
            // A switch does not hold back `init` or `destroy`, so those methods keep what they have.
            if method.recurs() {
                method.call.skip(run)?;
            }
        }
        for condition in &mut self.conditions {
            condition.skip(run)?;
        }
        Ok(())
    }

    fn warn_of_backlog(&mut self, run: &mut RunContext<'_>) {
        let world = run.world();
        let count: usize = self
            .body
            .methods
            .iter()
            .flat_map(|method| method.call.param_hooks::<Reaction>())
            .map(|reaction| reaction.collector.len(&world.store))
            .sum();
        // A backlog that is no larger than the world may be just its living entities, and need not keep growing.
        if count >= LARGE_BACKLOG && count > world.len() {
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
