//! Making a pipeline from what its builder has collected.

use super::builder::PipelineBuilder;
use super::layers;
use super::node::SystemTree;
use crate::error::Error;
use crate::observer::PipelineTie;
use crate::pipeline::states::States;
use crate::pipeline::{Phase, Pipeline};
use crate::progress::RosterHandle;
use crate::storage::Boxed;
use crate::system::{PostInject, ProcessId};
use crate::world::World;

impl Pipeline {
    /// Starts a pipeline with no systems.
    pub fn builder() -> PipelineBuilder {
        PipelineBuilder::default()
    }
}

impl PipelineBuilder {
    /// Orders the systems, makes their masks and pools, checks their access, fills their `#[inject]`
    /// fields, and then runs the [`PostInject`] process.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// fn clash(_: Inc<&mut Health>, _: Inc<&Health>) {}
    ///
    /// let error = Pipeline::builder().add_system(clash).build(&mut world).err().unwrap();
    /// assert_eq!(error.kind(), ecs::ErrorKind::Conflict);
    /// ```
    ///
    /// # Errors
    /// If the parameters of a system conflict, an injected value is missing, the order cannot be met, or a
    /// setting is wrong. The error lists every problem that was found.
    pub fn build(mut self, world: &mut World) -> Result<Pipeline, Error> {
        world.check_linkage()?;
        let resources = std::mem::take(&mut self.resources);
        let retired = std::mem::take(&mut self.retired_systems);
        let mut pipeline = self.assemble(&resources, false, world)?;
        pipeline.roster = world.store.progress.rosters.add(pipeline.names(), retired);
        pipeline.install_resources(resources, world);
        pipeline.compile(world);

        let post_inject = [ProcessId::of::<PostInject>()];
        if !pipeline.frames(&post_inject, None).is_empty() {
            let step = pipeline.begin_set_up(world)?;
            step.run(world, |world| {
                pipeline.run_lifecycle(&post_inject, None, world)
            })?;
        }
        Ok(pipeline)
    }

    /// As [`build`](Self::build), for a pipeline that runs once in the midst of play, and is no part of the set-up.
    pub(crate) fn build_for_once(self, world: &mut World) -> Result<Pipeline, Error> {
        world.check_linkage()?;
        let mut pipeline = self.assemble(&[], true, world)?;
        pipeline.compile(world);
        pipeline.run_lifecycle(&[ProcessId::of::<PostInject>()], None, world)?;
        Ok(pipeline)
    }

    /// Registers all types, and checks and orders the systems.
    fn assemble(
        self,
        resources: &[Boxed],
        is_for_once: bool,
        world: &mut World,
    ) -> Result<Pipeline, Error> {
        let mut problems = Vec::new();
        let mut pipeline = Pipeline {
            world: world.id(),
            phase: Phase::Built,
            tree: SystemTree::default(),
            layers: layers::resolve(&self.layer_rules, &mut problems),
            programs: Vec::new(),
            states: States::new(self.states, world, &mut problems),
            roster: RosterHandle::default(),
            observers: PipelineTie::default(),
            injections: self.injections,
            runners: self.runners,
            on_failure: self.on_failure,
            is_parallel: self.is_parallel,
            is_profiling: false,
            is_for_once,
            paused: None,
            is_paused_in_run: false,
            spare_frames: Default::default(),
            #[cfg(feature = "serde")]
            probe: None,
            #[cfg(feature = "inspector")]
            remote: Default::default(),
        };
        problems.extend(pipeline.injections.doubles());
        for value in resources {
            if let Err(problem) = world.register_id(value.id()) {
                problems.push(problem);
            }
        }
        for register in &self.registrations {
            if let Err(problem) = register(world) {
                problems.push(problem);
            }
        }
        pipeline.adopt_all(self.systems, world, &mut problems);
        if !is_for_once {
            let injections = &pipeline.injections;
            pipeline.observers = world.tie_pipeline(self.observers, injections, &mut problems);
        }
        Error::check_all(problems)?;
        Ok(pipeline)
    }

    /// [`build`](Self::build), and then [`Pipeline::init`].
    ///
    /// # Errors
    /// As those two.
    pub fn build_and_init(self, world: &mut World) -> Result<Pipeline, Error> {
        let mut pipeline = self.build(world)?;
        pipeline.init(world)?;
        Ok(pipeline)
    }
}
