//! Looking into a built pipeline, and changing it.

use std::fmt::Display;
use std::sync::Arc;

use super::node::{AddedSystem, NodeId, SystemNode};
use super::switch::Switcher;
use crate::error::{Error, ErrorKind, quoted_list};
use crate::pipeline::{Phase, Pipeline};
use crate::system::{Identity, IntoSelector, IntoSystem, PostInject, ProcessId};
use crate::system::{System, SystemConfig, SystemInfo, SystemSelector};
use crate::util::panics::DeferredPanic;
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
        let mut ids = self.tree.ids_in_order().into_iter();
        let id = ids.find(|&id| self.tree[id].body.state.is::<S>())?;
        self.tree[id].body.state.downcast_mut()
    }

    /// The `T` that was injected.
    pub fn injected<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        self.injections.get()
    }

    /// Switches systems, modules or groups on or off.
    ///
    /// Each has a switch of its own, and a system runs while its own and all around it are on. The selector is a
    /// function, a name or a [`SystemSelector`].
    ///
    /// What is set here belongs to the program, and stays through a restore or a load. What a system sets with
    /// [`Control`](crate::Control) belongs to the game, and rolls back.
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
    /// pipeline.set_enabled(reward, false)?;
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the selector picks nothing.
    pub fn set_enabled<M>(
        &mut self,
        selector: impl IntoSelector<M>,
        enabled: bool,
    ) -> Result<(), Error> {
        self.set_switches(&selector.into_selector(), enabled, Switcher::Program)
    }

    pub(crate) fn set_switches(
        &mut self,
        selector: &SystemSelector,
        enabled: bool,
        switcher: Switcher,
    ) -> Result<(), Error> {
        self.check_known(selector)?;
        for node in self.tree.unordered_mut().filter(|node| node.is(selector)) {
            node.switch.set(enabled, switcher);
        }
        for (module, switch) in &mut self.tree.module_switches {
            if module.is(selector) {
                switch.set(enabled, switcher);
            }
        }
        self.tree.refresh_switches();
        Ok(())
    }

    /// Whether the system, module or group is switched on. If the selector picks several, they must all be.
    ///
    /// # Errors
    /// If the selector picks nothing.
    pub fn is_enabled<M>(&self, selector: impl IntoSelector<M>) -> Result<bool, Error> {
        self.is_selected_enabled(&selector.into_selector())
    }

    fn is_selected_enabled(&self, selector: &SystemSelector) -> Result<bool, Error> {
        self.check_known(selector)?;
        let mut nodes = self.tree.unordered().filter(|node| node.is(selector));
        let mut modules = self
            .tree
            .module_switches
            .iter()
            .filter(|(module, _)| module.is(selector));
        Ok(nodes.all(|node| node.switch.is_on()) && modules.all(|(_, switch)| switch.is_on()))
    }

    /// Adds a system, a group or a tuple of those, after any others with its layer and order.
    ///
    /// It is checked and wired as by `build`, and initialised if the pipeline has been.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn show_fps() {}
    /// let mut world = World::new();
    /// let mut pipeline = Pipeline::builder().build_and_init(&mut world)?;
    /// pipeline.add_unique(show_fps, &mut world)?;
    /// assert!(pipeline.add_unique(show_fps, &mut world).is_err());
    /// pipeline.remove(show_fps, &mut world)?;
    /// assert_eq!(pipeline.systems().count(), 0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Wherever `build` or `init` would fail for it, and if its type was added as unique. Nothing is added
    /// then, not even a part of a tuple.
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
        let mut added: Vec<AddedSystem> = Vec::new();
        for config in config.split() {
            self.check_uniqueness(&config, is_unique)?;
            if is_unique
                && added
                    .iter()
                    .any(|other| other.config.includes(&config.identity))
            {
                return Err(second_of_unique(&config.name));
            }
            added.push(AddedSystem {
                config,
                modules: Vec::new(),
                is_unique,
            });
        }
        let mut problems = Vec::new();
        let mut tops = self.adopt_all(added, world, &mut problems);
        let mut result = Error::check_all(problems);
        // A system that joins a group which does not exist gets no node.
        if tops.is_empty() {
            return result;
        }
        if tops.len() > 1 {
            tops = self.topmost(|id| tops.contains(&id));
        }

        let mut panics = DeferredPanic::default();
        if result.is_ok() {
            self.compile(world);
            let mut processes = vec![ProcessId::of::<PostInject>()];
            if self.phase == Phase::Running {
                processes.extend(ProcessId::init());
            }
            panics.catch(|| {
                result = self.start_up(&processes, &tops, world);
            });
        }
        if result.is_err() || panics.happened() {
            self.detach(&tops, world);
        }
        panics.resume();
        result
    }

    /// Runs each process for all of `tops` before the next, as `init` would.
    fn start_up(
        &mut self,
        processes: &[ProcessId],
        tops: &[NodeId],
        world: &mut World,
    ) -> Result<(), Error> {
        for &process in processes {
            for &id in tops {
                self.run_lifecycle(&[process], Some(id), world)?;
            }
        }
        Ok(())
    }

    /// The picked nodes, in the order that they run. The members of a picked group go with it, so they are not listed.
    fn topmost(&self, is_picked: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut tops = self.tree.ids_in_order();
        tops.retain(|&id| is_picked(id) && !self.tree.path_to_root(id).skip(1).any(&is_picked));
        tops
    }

    /// Refuses a system if the pipeline has one of its type, and either of the two is to be the only one.
    fn check_uniqueness(&self, config: &SystemConfig, is_unique: bool) -> Result<(), Error> {
        let rival = self.tree.unordered().find(|node| {
            (is_unique && node.identity == config.identity)
                || (node.is_unique && config.includes(&node.identity))
        });
        match rival {
            Some(rival) => Err(second_of_unique(&rival.info.name)),
            None => Ok(()),
        }
    }

    /// Removes systems, groups, or the systems of modules.
    ///
    /// If the pipeline has been initialised, their destroy processes run first. They are removed
    /// even if those fail.
    ///
    /// # Errors
    /// If the selector picks nothing, a process is paused halfway, or a destroy process fails.
    pub fn remove<M>(
        &mut self,
        selector: impl IntoSelector<M>,
        world: &mut World,
    ) -> Result<(), Error> {
        self.remove_selected(&selector.into_selector(), world)
    }

    fn remove_selected(
        &mut self,
        selector: &SystemSelector,
        world: &mut World,
    ) -> Result<(), Error> {
        self.check_editable("remove", world)?;
        self.check_known(selector)?;
        let tops = self.topmost(|id| self.tree[id].is_picked_by(selector));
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

    /// Runs the destroy processes of `tops` and all below them, and removes them whatever happens.
    fn retire(&mut self, tops: &[NodeId], world: &mut World) -> Result<(), Error> {
        let mut problems = Vec::new();
        let mut panics = DeferredPanic::default();
        if self.phase == Phase::Running {
            for process in ProcessId::destroy() {
                for &id in tops {
                    panics.catch(|| {
                        if let Err(problem) = self.run_lifecycle(&[process], Some(id), world) {
                            problems.push(problem);
                        }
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
        // Removing systems cannot break a constraint that held, so there are no problems to report.
        self.sort(None, &mut Vec::new());
        self.compile(world);
        // The systems' destructors are user code, so they run when the pipeline is in order again.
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
        if self
            .tree
            .unordered()
            .any(|node| node.is_picked_by(selector))
        {
            return Ok(());
        }
        Err(self.unknown_selector(selector))
    }

    /// The error for a selector that picks nothing.
    pub(super) fn unknown_selector(&self, selector: &SystemSelector) -> Error {
        self.unknown("system, module or group", selector, |_| true)
    }

    /// The error for a name that no group has.
    pub(crate) fn unknown_group(&self, name: &str) -> Error {
        let is_named_group = |node: &SystemNode| matches!(node.identity, Identity::Group(_));
        self.unknown("group", &name, is_named_group)
    }

    #[cold]
    fn unknown(&self, what: &str, name: &dyn Display, is_listed: fn(&SystemNode) -> bool) -> Error {
        const MOST_LISTED: usize = 24;
        let mut listed = self.tree.unordered().filter(|node| is_listed(node));
        let first_ones = listed.by_ref().take(MOST_LISTED);
        let mut known = quoted_list(first_ones.map(|node| node.info.name()));
        if known.is_empty() {
            known = "none".to_owned();
        } else if listed.next().is_some() {
            known += ", and more";
        }
        let message = format!("the pipeline has no {what} `{name}`; it has {known}");
        Error::new(ErrorKind::Missing, message)
    }
}

fn second_of_unique(name: &str) -> Error {
    let message =
        format!("the pipeline has `{name}` already, and may have only one; remove it first");
    Error::new(ErrorKind::Duplicate, message)
}
