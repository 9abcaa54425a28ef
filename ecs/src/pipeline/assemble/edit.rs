//! Looking into a built pipeline, and changing it.

use std::fmt::Display;
use std::sync::Arc;

use super::node::{AddedSystem, NodeId, SystemNode};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::pipeline::{Phase, Pipeline};
use crate::system::{IntoSystem, PostInject, ProcessId, Reaction};
use crate::system::{System, SystemConfig, SystemInfo, SystemSelector};
use crate::util::panics::DeferredPanic;
use crate::watch::Collector;
use crate::world::World;

impl Pipeline {
    /// The systems, in the order that they run. Groups are left out, and their systems included.
    pub fn systems(&self) -> impl Iterator<Item = &SystemInfo> {
        self.tree
            .in_order()
            .filter(|node| !node.is_group())
            .map(|node| &node.info)
    }

    /// The first struct system of type `S`.
    pub fn system<S: System>(&self) -> Option<&S> {
        self.tree
            .in_order()
            .find_map(|node| node.body.state.downcast_ref())
    }

    /// The first struct system of type `S`, to change.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        let mut ids = self.tree.below(&self.tree.roots).into_iter();
        let id = ids.find(|&id| self.tree[id].body.state.is::<S>())?;
        self.tree[id].body.state.downcast_mut()
    }

    /// The `T` that was injected.
    pub fn injected<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        self.injections.get()
    }

    /// Switches systems, modules or groups on or off.
    ///
    /// Each has a switch of its own, and a system runs while its own and all around it are on.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_system(reward)
    ///     .build_and_init(&mut world)?;
    /// pipeline.set_enabled("reward", false)?;
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the selector picks nothing.
    pub fn set_enabled(
        &mut self,
        selector: impl Into<SystemSelector>,
        enabled: bool,
    ) -> Result<(), Error> {
        let selector = selector.into();
        self.check_known(&selector)?;
        let mut disabled = std::mem::take(&mut self.tree.disabled_modules);
        for node in self.tree.unordered_mut() {
            if node.is(&selector) {
                node.is_enabled = enabled;
            }
            for module in node.modules_picked_by(&selector) {
                disabled.retain(|&other| other != module);
                disabled.extend((!enabled).then_some(module));
            }
        }
        self.tree.disabled_modules = disabled;
        self.tree.refresh_switches();
        Ok(())
    }

    /// Whether the system, module or group is switched on. If the selector picks several, they must all be.
    ///
    /// # Errors
    /// If the selector picks nothing.
    pub fn is_enabled(&self, selector: impl Into<SystemSelector>) -> Result<bool, Error> {
        let selector = selector.into();
        self.check_known(&selector)?;
        let is_off = |node: &SystemNode| {
            let mut modules = node.modules_picked_by(&selector);
            (node.is(&selector) && !node.is_enabled)
                || modules.any(|module| self.tree.disabled_modules.contains(&module))
        };
        Ok(!self.tree.unordered().any(is_off))
    }

    /// Adds a system or a group, after any others with its layer and order.
    ///
    /// It is checked and wired as by `build`, and initialised if the pipeline has been.
    ///
    /// ```
    /// # use ecs::{SystemSelector, prelude::*};
    /// # fn show_fps() {}
    /// let mut world = World::new();
    /// let mut pipeline = Pipeline::builder().build_and_init(&mut world)?;
    /// pipeline.add_unique(show_fps, &mut world)?;
    /// assert!(pipeline.add_unique(show_fps, &mut world).is_err());
    /// pipeline.remove(SystemSelector::function(show_fps), &mut world)?;
    /// assert_eq!(pipeline.systems().count(), 0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Wherever `build` or `init` would fail for it, and if its type was added as unique. It is not added
    /// then.
    pub fn add_system<M>(
        &mut self,
        system: impl IntoSystem<M>,
        world: &mut World,
    ) -> Result<(), Error> {
        self.add(system.into_system(), false, world)
    }

    /// As [`add_system`](Self::add_system), for a type of which there may be only one system.
    ///
    /// # Errors
    /// As `add_system`, and if there is a system of this type.
    pub fn add_unique<M>(
        &mut self,
        system: impl IntoSystem<M>,
        world: &mut World,
    ) -> Result<(), Error> {
        self.add(system.into_system(), true, world)
    }

    fn add(
        &mut self,
        config: SystemConfig,
        is_unique: bool,
        world: &mut World,
    ) -> Result<(), Error> {
        self.check_editable("add_system", world)?;
        let clashes = |node: &&SystemNode| {
            (is_unique && node.identity == config.identity)
                || (node.is_unique && config.includes(&node.identity))
        };
        if let Some(SystemNode { info, .. }) = self.tree.unordered().find(clashes) {
            let message = format!(
                "the pipeline has `{}` already, and may have only one; remove it first",
                info.name
            );
            return Err(Error::new(ErrorKind::Duplicate, message));
        }
        let (mut problems, mut panics) = (Vec::new(), DeferredPanic::default());
        let entry = AddedSystem {
            config,
            modules: Vec::new(),
            is_unique,
        };
        let Some(id) = self.adopt_all(vec![entry], world, &mut problems).pop() else {
            return Error::check_all(problems);
        };
        let mut result = Error::check_all(problems);
        if result.is_ok() {
            self.compile(world);
            let mut processes = vec![ProcessId::of::<PostInject>()];
            if self.phase == Phase::Running {
                processes.extend(ProcessId::init());
            }
            panics.catch(|| result = self.run_lifecycle(&processes, Some(id), world));
        }
        if result.is_err() || panics.happened() {
            self.detach(&[id], world);
        }
        panics.resume();
        result
    }

    /// Removes systems, groups, or the systems of modules.
    ///
    /// If the pipeline has been initialised, their destroy processes run first. They are removed
    /// even if those fail.
    ///
    /// # Errors
    /// If the selector picks nothing, a process is paused halfway, or a destroy process fails.
    pub fn remove(
        &mut self,
        selector: impl Into<SystemSelector>,
        world: &mut World,
    ) -> Result<(), Error> {
        let selector = selector.into();
        self.check_editable("remove", world)?;
        self.check_known(&selector)?;
        let mut tops: Vec<NodeId> = Vec::new();
        for id in self.tree.below(&self.tree.roots) {
            if is_picked(&self.tree[id], &selector) && !self.tree.below(&tops).contains(&id) {
                tops.push(id);
            }
        }
        self.retire(&tops, world)
    }

    /// Removes every system, as [`remove`](Self::remove) does. Layers and injected values stay.
    ///
    /// # Errors
    /// If a process is paused halfway, or a destroy process fails.
    pub fn clear(&mut self, world: &mut World) -> Result<(), Error> {
        self.check_editable("clear", world)?;
        self.retire(&self.tree.roots.clone(), world)
    }

    fn retire(&mut self, tops: &[NodeId], world: &mut World) -> Result<(), Error> {
        let (mut problems, mut panics) = (Vec::new(), DeferredPanic::default());
        if self.phase == Phase::Running {
            for process in ProcessId::destroy() {
                for &id in tops {
                    panics.catch(|| {
                        problems.extend(self.run_lifecycle(&[process], Some(id), world).err())
                    });
                }
            }
        }
        self.detach(tops, world);
        panics.resume();
        Error::check_all(problems)
    }

    fn detach(&mut self, tops: &[NodeId], world: &mut World) {
        let detached: Vec<_> = tops.iter().map(|&id| self.tree.detach(id)).collect();
        // With fewer systems, no constraint can fail that has held.
        self.sort(u64::MAX, &mut Vec::new());
        self.compile(world);
        // Their destructors are user code, so they come last.
        drop(detached);
    }

    fn check_editable(&self, call: &str, world: &World) -> Result<(), Error> {
        self.check_world(world)?;
        self.check_phase(call, &[Phase::Built, Phase::Running])?;
        if self.is_halfway() {
            let message = format!(
                "`{call}` was called while a process is paused halfway; call `resume` first"
            );
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        Ok(())
    }

    fn check_known(&self, selector: &SystemSelector) -> Result<(), Error> {
        match self.tree.find(|node| is_picked(node, selector)) {
            Some(_) => Ok(()),
            None => Err(self.unknown("system, module or group", selector, |_| true)),
        }
    }

    #[cold]
    pub(crate) fn unknown(
        &self,
        what: &str,
        name: &dyn Display,
        is_listed: fn(&SystemNode) -> bool,
    ) -> Error {
        let known = self.tree.in_order().filter(|node| is_listed(node));
        let known = known.map(|node| node.info.name());
        let known = match quoted_list(known) {
            known if known.is_empty() => "none".to_owned(),
            known => known,
        };
        Error::new(
            ErrorKind::Missing,
            format!("the pipeline has no {what} `{name}`; it has {known}"),
        )
    }
}

fn is_picked(node: &SystemNode, selector: &SystemSelector) -> bool {
    node.is(selector) || node.modules_picked_by(selector).next().is_some()
}

impl Pipeline {
    /// Has every reactive system start or stop collecting. Stopping clears them too.
    ///
    /// # Errors
    /// If the world is not the one that the pipeline was built for.
    pub fn set_reactive_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.collectors()
            .iter()
            .try_for_each(|collector| collector.set_active(is_active, world))
    }

    /// Has every reactive system forget what it has collected, as after loading a level.
    ///
    /// # Errors
    /// If the world is not the one that the pipeline was built for.
    pub fn clear_reactive(&self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.collectors()
            .iter()
            .try_for_each(|collector| collector.clear(world))
    }

    fn collectors(&self) -> Vec<&Collector> {
        let mut collectors = Vec::new();
        for node in self.tree.unordered() {
            for method in &node.body.methods {
                for reaction in method.call.param_hooks::<Reaction>() {
                    collectors.push(&reaction.collector);
                }
            }
        }
        collectors
    }
}
