//! Taking a number of fixed steps, with no clock.

use smallvec::SmallVec;

use super::execution::{CountedStep, Execution, Until};
use super::lending::Lending;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{NodeId, SystemNode};
use crate::system::{ProcessId, Run, find_fixed_step};
use crate::world::World;

/// The processes that make up one step.
type StepProcesses = SmallVec<[ProcessId; 2]>;

impl Pipeline {
    /// Runs the group or system with this name alone, for exactly `steps` of its
    /// [`fixed_step`](crate::SystemExt::fixed_step). Returns how many it has taken.
    ///
    /// The clock is not asked, the cap on the steps of a frame does not apply, and the time that is left over stays as
    /// it is. Each step is a frame of its own: a [`State`](crate::State) that has been set changes before it, and a
    /// flush follows it. So one call for ten steps gives the same world as ten calls for one. Only for the group's own
    /// readers do these frames count towards the lifetime of events.
    ///
    /// It runs even while it is switched off. It takes fewer steps only if one of its conditions, or the `in_state` of
    /// a group around it, does not hold, or if the pipeline is paused. A break pauses it at the end of that step.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use std::time::Duration;
    /// # #[derive(Component)] struct Ticks(u32);
    /// fn tick(mut ticks: ResMut<Ticks>) {
    ///     ticks.0 += 1;
    /// }
    ///
    /// let clock = |elapsed: LentRef<Duration>| *elapsed;
    /// let physics = SystemGroup::new("physics").add_system(tick);
    /// let mut world = World::new();
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Ticks(0))
    ///     .add_system(physics.fixed_step(Duration::from_secs(1) / 60, 5, clock))
    ///     .build_and_init(&mut world)?;
    /// pipeline.run_steps("physics", 600, &mut world)?;
    /// assert_eq!(world.resource::<Ticks>().unwrap().0, 600);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run), which ends the steps. Also unless exactly one group or system has this name and a fixed
    /// step, if no system takes those steps, and if it was given `every` or a repeat before its `fixed_step`.
    #[doc(alias = "tick")]
    pub fn run_steps(&mut self, name: &str, steps: u32, world: &mut World) -> Result<u32, Error> {
        Lending::new(self).run_steps(name, steps, world)
    }

    /// The one node that has this name and a fixed step.
    fn fixed_step_named(&self, name: &str) -> Result<NodeId, Error> {
        let with_steps = || {
            let nodes = self.tree.unordered_with_ids();
            let nodes = nodes.filter(|(_, node)| node.has_fixed_step());
            nodes.map(|(id, node)| (&node.info.name, id))
        };
        find_fixed_step(name, with_steps)
    }
}

impl Lending<'_, Pipeline> {
    /// See [`Pipeline::run_steps`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run_steps(&mut self, name: &str, steps: u32, world: &mut World) -> Result<u32, Error> {
        self.check_ready("run_steps", world)?;
        let node = self.target.fixed_step_named(name)?;
        let processes = step_processes(&self.target.tree[node])?;
        for taken in 0..steps {
            let is_held_back = self.target.is_paused();
            #[cfg(feature = "inspector")]
            let is_held_back = is_held_back && !self.target.lets_step_through();
            if is_held_back || !self.take_step(node, &processes, world)? {
                return Ok(taken);
            }
        }
        Ok(steps)
    }

    /// Runs a frame that has one step of the node and nothing else. Returns false if a condition held the step back.
    fn take_step(
        &mut self,
        node: NodeId,
        processes: &[ProcessId],
        world: &mut World,
    ) -> Result<bool, Error> {
        // The step before may have loaded a game.
        self.check_ready("run_steps", world)?;
        self.begin_frame_of(Some(node), world);
        let mut frames = self.target.frames(processes, Some(node));
        self.target.push_state_changes(&mut frames, world);
        let mut execution = Execution::new(frames, Until::Done, true);
        execution.counted_step = CountedStep::Due(node);
        self.execute(&mut execution, world)?;
        Ok(execution.counted_step == CountedStep::Taken)
    }
}

/// The processes that one step of a node with a fixed step goes through.
fn step_processes(node: &SystemNode) -> Result<StepProcesses, Error> {
    let name = node.info.name();
    if !node.is_fixed_step(0) {
        let message = format!(
            "`run_steps` cannot count the steps of `{name}`, as it has `every` or a repeat around \
             its `fixed_step`; give that setting to a group around it"
        );
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    let counters = node.counters.iter().filter(|counter| counter.rate == 0);
    let mut processes: StepProcesses = counters.map(|counter| counter.process).collect();
    processes.retain(|process| !process.is_state_change());
    match processes[..] {
        [] => {
            let message =
                format!("no system takes the steps of `{name}`; add one that runs in each frame");
            Err(Error::new(ErrorKind::Missing, message))
        }
        _ if processes.contains(&ProcessId::of::<Run>()) => {
            Ok(StepProcesses::from_slice(&ProcessId::run()))
        }
        [_] => Ok(processes),
        [first, second, ..] => {
            let message = format!(
                "`{name}` takes separate steps in `{first}` and in `{second}`; make a group for \
                 each process"
            );
            Err(Error::new(ErrorKind::Conflict, message))
        }
    }
}
