//! The settings that a system or a group can be given when it is added.

use std::sync::Arc;
use std::time::Duration;

use super::form::SystemForm;
use super::{
    Call, Cause, Constraint, ConstraintSide, IntoCondition, IntoSelector, Layer, Process,
    ProcessId, Res, RunRate, SystemConfig,
};
use crate::component::Component;
use crate::mask::Mask;
use crate::state::{State, StatePhase};
use crate::watch::Trigger;

/// The settings of a system, a group, or a tuple of those.
///
/// A switch or a condition governs every process but the lifecycle's (post-inject, the two of `init`
/// and the two of `destroy`), unless the system has no other. [`every`](Self::every),
/// [`fixed_step`](Self::fixed_step) and [`repeat_while`](Self::repeat_while) govern its [`Run`](crate::Run), or
/// without that each of its other recurring processes. They nest in the order given, inside any
/// conditions.
///
/// ```
/// # use ecs::prelude::*;
/// # fn physics() {}
/// # fn draw() {}
/// # let mut world = World::new();
/// let pipeline = Pipeline::builder()
///     .add_system(draw.layer(Layer::END).named("render"))
///     .add_system(physics.every(2))
///     .build(&mut world)?;
/// assert!(pipeline.systems().map(|system| system.name()).eq(["physics", "render"]));
/// # Ok::<(), ecs::Error>(())
/// ```
///
/// # Tuples
/// A tuple gives a setting to each of its systems, which stay where they would be without it. A layer, an order or a
/// group that a system was given inside the tuple wins.
///
/// The exceptions are `run_if`, `every`, `fixed_step`, the repeats and `named`. With any of those the tuple runs as one
/// [`SystemGroup`](crate::SystemGroup): its condition is asked once, and its systems take each step together.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, PartialEq)] enum Screen { Playing }
/// # fn walk() {}
/// # fn fight() {}
/// # fn plan() {}
/// # fn shout() {}
/// let pipeline = Pipeline::builder()
///     .add_state(Screen::Playing)
///     .add_systems((walk, fight, (plan, shout).every(10)).in_state(Screen::Playing))
///     .build(&mut World::new())?;
/// assert_eq!(pipeline.systems().count(), 4);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "IntoScheduleConfigs")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "a system is a function or closure of up to 16 parameters, \
            a struct with `#[derive(System)]`, a `SystemGroup`, or a tuple of those",
    note = "a module is added with `add_module`"
)]
pub trait SystemExt<M>: Sized {
    /// Puts it in a layer, whatever its attribute or its module says.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn input() {}
    /// # fn draw() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_systems((draw.layer(Layer::END), input))
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "draw"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn layer(self, layer: Layer) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.place.layer = Some(layer))
    }

    /// Sets its order within its layer, whatever its attribute or its module says. Lower runs first.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn input() {}
    /// # fn draw() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_systems((draw, input.order(-1)))
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "draw"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn order(self, order: i32) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.place.order = Some(order))
    }

    /// Has it run before all that `target` picks: a function, the name of a system, group or module,
    /// or a [`SystemSelector`](crate::SystemSelector).
    ///
    /// Layers come first, then these constraints, then [`order`](Self::order), then the order of adding.
    /// A system without a constraint never moves past another such one. The two also never run at
    /// the same time. It is an error when the pipeline is built if there is no such target, or if
    /// layers, groups or other constraints rule it out.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// fn attack() {}
    /// fn bleed() {}
    /// fn block() {}
    ///
    /// let pipeline = Pipeline::builder()
    ///     .add_systems((attack, bleed))
    ///     .add_system(block.after(attack).before(bleed))
    ///     .build(&mut World::new())?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["attack", "block", "bleed"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn before<T>(self, target: impl IntoSelector<T>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).constrained(Constraint::new(ConstraintSide::Before, target, false))
    }

    /// As [`before`](Self::before), but after all that `target` picks.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn physics() {}
    /// # fn draw() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_systems((draw.after(physics), physics))
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["physics", "draw"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn after<T>(self, target: impl IntoSelector<T>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).constrained(Constraint::new(ConstraintSide::After, target, false))
    }

    /// As [`before`](Self::before), for a target that the pipeline may lack.
    fn before_if_present<T>(self, target: impl IntoSelector<T>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).constrained(Constraint::new(ConstraintSide::Before, target, true))
    }

    /// As [`after`](Self::after), for a target that the pipeline may lack.
    fn after_if_present<T>(self, target: impl IntoSelector<T>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).constrained(Constraint::new(ConstraintSide::After, target, true))
    }

    /// Puts it in a [`SystemGroup`](crate::SystemGroup) that is added elsewhere, earlier or later, so that it
    /// shares that group's switch, conditions and fixed step. It counts as added after the group's own systems.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn input() {}
    /// # fn physics() {}
    /// # fn draw() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_system(physics.in_group("step"))
    ///     .add_systems((SystemGroup::new("step").add_system(input), draw))
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "physics", "draw"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "in_set")]
    fn in_group(self, name: &str) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.group = Some(name.into()))
    }

    /// Runs it only while the game is in this [`State`]. It is a condition, as of [`run_if`](Self::run_if).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] enum Screen { Menu, Playing }
    /// # let mut world = World::new();
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_state(Screen::Menu)
    ///     .add_system(reward.in_state(Screen::Playing))
    ///     .build_and_init(&mut world)?;
    /// pipeline.run(&mut world)?;
    /// world.resource_mut::<ecs::State<Screen>>().unwrap().set(Screen::Playing);
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn in_state<S: Component + Clone + PartialEq>(self, state: S) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let config = M::configure(self).bound(StatePhase::During, Arc::new(state.clone()));
        config.checking_state(Arc::new(move || {
            let state = state.clone();
            let holds = move |present: Res<'_, State<S>>| *present.get() == state;
            Call::new(holds.into_function())
        }))
    }

    /// Calls the function, or the struct's `run`, when the game enters this [`State`], instead of in
    /// each frame. Further calls add states.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] enum Screen { Menu, Playing }
    /// # let mut world = World::new();
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_state(Screen::Menu)
    ///     .add_system(reward.on_enter(Screen::Menu))
    ///     .build_and_init(&mut world)?;
    /// for _ in 0..6 {
    ///     pipeline.run(&mut world)?;
    /// }
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "OnEnter")]
    fn on_enter<S: Component + Clone + PartialEq>(self, state: S) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).bound(StatePhase::Enter, Arc::new(state))
    }

    /// As [`on_enter`](Self::on_enter), when the game is about to exit the state.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] enum Screen { Menu, Playing }
    /// # let mut world = World::new();
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_state(Screen::Menu)
    ///     .add_system(reward.on_exit(Screen::Menu))
    ///     .build_and_init(&mut world)?;
    /// pipeline.run(&mut world)?;
    /// world.resource_mut::<ecs::State<Screen>>().unwrap().set(Screen::Playing);
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "OnExit")]
    fn on_exit<S: Component + Clone + PartialEq>(self, state: S) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).bound(StatePhase::Exit, Arc::new(state))
    }

    /// Names it, for errors, profiles and [`SystemSelector`](crate::SystemSelector)s. A tuple becomes the group of that
    /// name.
    fn named(self, name: &str) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.name = name.into())
    }

    /// Gives the system's next [`DynamicRows`](crate::DynamicRows) parameter its aspect. That has an example.
    #[cfg(feature = "serde")]
    fn with_aspect(self, aspect: crate::aspect::DynamicAspect) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).given_aspect(aspect)
    }

    /// Has it start switched off.
    fn disabled(self) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.is_enabled = false)
    }

    /// Drops the events, changes and collected entities that come while it is switched off or its
    /// [`in_state`](Self::in_state) does not hold. It would otherwise get them when it next runs.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Click;
    /// fn menu(clicks: EventReader<Click>) {
    ///     assert!(clicks.is_empty());
    /// }
    ///
    /// let mut world = World::new();
    /// let builder = Pipeline::builder().add_system(menu.disabled().skip_while_disabled());
    /// let mut pipeline = builder.build_and_init(&mut world)?;
    /// world.send(Click);
    /// pipeline.run(&mut world)?;
    /// pipeline.set_enabled("menu", true)?;
    /// pipeline.run(&mut world)?;
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn skip_while_disabled(self) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.skips_while_disabled = true)
    }

    /// Makes it a *view*: a system that shows the world to something outside, such as a renderer, and is no part of
    /// the simulation. On a group, this holds for all its members.
    ///
    /// To a view, a restore or a load is a change like any other. [`Added`](crate::Added),
    /// [`Changed`](crate::Changed), [`Removed`](crate::Removed), [`ResourceChanged`](crate::ResourceChanged) and its
    /// [triggers](Self::reacts_to) give what differs, and its [`EventReader`](crate::EventReader) goes on with the
    /// next event that is sent. Snapshots and saves hold nothing of what it has yet to see.
    ///
    /// It may write only transient and lent values. `build` refuses any other write, and `Commands`, `Control` and
    /// `&mut World`. The [guide](crate::guide::rollback#views) has the rules.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone, Copy)]
    /// #[component(track)]
    /// struct Health(i32);
    ///
    /// fn draw_bars(mut changed: (Inc<&Health>, Changed<&Health>), mut drawn: Lent<Vec<i32>>) {
    ///     changed.for_each(|(health, _)| drawn.push(health.0));
    /// }
    ///
    /// let (mut world, mut drawn) = (World::new(), Vec::<i32>::new());
    /// let mut pipeline = Pipeline::builder().add_system(draw_bars.view()).build_and_init(&mut world)?;
    /// let hero = world.spawn(Health(10));
    /// world.spawn(Health(3));
    /// let before = world.snapshot()?;
    /// world.insert(hero, Health(9))?;
    /// pipeline.lend(&mut drawn).run(&mut world)?;
    ///
    /// world.restore(&before)?;
    /// pipeline.lend(&mut drawn).run(&mut world)?;
    /// assert_eq!(drawn, [9, 3, 10]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn view(self) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).with(|config| config.is_view = true)
    }

    /// Calls the function, or the struct's `run`, in process `P` instead. Further calls add processes.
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
    ///     .add_system(reward.on::<ecs::Init>())
    ///     .build_and_init(&mut world)?;
    /// for _ in 0..6 {
    ///     pipeline.run(&mut world)?;
    /// }
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "Startup")]
    fn on<P: Process>(self) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        M::configure(self).on_process(ProcessId::of::<P>())
    }

    /// Runs it only when `condition`, and any given before, is true.
    ///
    /// A condition that returns `false` will not see the same events and changes again. One that returns
    /// `true` sees them again until the system, or some system of the group, has run.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Paused(bool);
    /// # fn physics() { unreachable!() }
    /// # let mut world = World::new();
    /// world.insert_resource(Paused(true));
    /// world.run_once(physics.run_if(|paused: Res<Paused>| !paused.0))?;
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn run_if<C>(self, condition: impl IntoCondition<C>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let mut config = M::configure(self);
        config.conditions.push(Call::new(condition.into_function()));
        config
    }

    /// Makes it reactive: it runs only when entities have met one of `triggers` for the mask since
    /// it last ran, and gets them as [`Collected`](crate::Collected). Further calls add masks.
    ///
    /// A struct can say the same with `#[system(entered(A), updated(A), left(A))]`, for aspects `A`.
    ///
    /// ```
    /// # use ecs::{Trigger, prelude::*};
    /// # #[derive(Component)] struct Health(i32);
    /// fn bury(hurt: Collected, health: Inc<&Health>, mut commands: Commands) {
    ///     for entity in hurt {
    ///         if health[entity].0 <= 0 {
    ///             commands.despawn(entity);
    ///         }
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let bury = bury.reacts_to(Inc::<&Health>::mask()?, [Trigger::Entered, Trigger::Updated]);
    /// let mut pipeline = Pipeline::builder().add_system(bury).build_and_init(&mut world)?;
    /// let orc = world.spawn(Health(3));
    /// world.insert(orc, Health(0))?;
    /// pipeline.run(&mut world)?;
    /// assert!(!world.is_alive(orc));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn reacts_to(self, mask: &Mask, triggers: impl IntoIterator<Item = Trigger>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let cause = Cause {
            mask: mask.clone(),
            triggers: triggers.into_iter().collect(),
        };
        M::configure(self).reacting_to(cause)
    }

    /// Runs it once in every `turns` times that the pipeline comes to it, which is usually once in that many
    /// frames. The first run is on the last of them.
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
    ///     .add_system(reward.every(3))
    ///     .build_and_init(&mut world)?;
    /// for _ in 0..6 {
    ///     pipeline.run(&mut world)?;
    /// }
    /// assert_eq!(world.resource::<Score>().unwrap().0, 2);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn every(self, turns: u32) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let zero_setting = (turns == 0).then_some("the interval of `every`");
        M::configure(self).with_rate(RunRate::Every(turns), zero_setting)
    }

    /// Runs it once for each whole `step` of the time that `elapsed` has reported.
    ///
    /// It runs at most `most_steps` times a turn. Whole steps beyond those are dropped, so a slow
    /// frame cannot snowball. In a group, all the systems take each step together. Once a step has set a
    /// [`State`], the others wait for the next frame, so the state changes after that very step at any frame rate.
    /// [`run_steps`](crate::Pipeline::run_steps) takes a number of steps with no clock.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use std::time::Duration;
    /// # #[derive(Component)] struct FrameTime(Duration);
    /// # #[derive(Component)] struct Ticks(u32);
    /// fn tick(mut ticks: ResMut<Ticks>) {
    ///     ticks.0 += 1;
    /// }
    /// # let mut world = World::new();
    /// world.insert_resource(FrameTime(Duration::from_millis(35)));
    /// world.insert_resource(Ticks(0));
    /// world.run_once(tick.fixed_step(Duration::from_millis(10), 5, |time: Res<FrameTime>| time.0))?;
    /// assert_eq!(world.resource::<Ticks>().unwrap().0, 3);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "FixedUpdate")]
    fn fixed_step<C>(
        self,
        step: Duration,
        most_steps: u32,
        elapsed: impl IntoCondition<C, Duration>,
    ) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let zero_setting =
            (step.is_zero() || most_steps == 0).then_some("the step or the cap of `fixed_step`");
        let elapsed = Call::new(elapsed.into_function());
        let rate = RunRate::FixedStep {
            step,
            most_steps,
            elapsed,
        };
        M::configure(self).with_rate(rate, zero_setting)
    }

    /// Runs it again and again while `condition` is true, which is asked before each run. It is an
    /// error if the condition still holds after `limit` runs.
    fn repeat_while<C>(self, limit: u32, condition: impl IntoCondition<C>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let zero_setting = (limit == 0).then_some("the limit of `repeat_while`");
        let condition = Call::new(condition.into_function());
        let rate = RunRate::RepeatWhile {
            limit,
            is_strict: true,
            condition,
        };
        M::configure(self).with_rate(rate, zero_setting)
    }

    /// As [`repeat_while`](Self::repeat_while), but after `limit` runs it stops, and leaves the rest for the
    /// next frame.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Backlog(u32);
    ///
    /// fn find_one_path(mut backlog: ResMut<Backlog>) {
    ///     backlog.0 -= 1;
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Backlog(10));
    /// world.run_once(find_one_path.repeat_at_most(4, |backlog: Res<Backlog>| backlog.0 > 0))?;
    /// assert_eq!(world.resource::<Backlog>().unwrap().0, 6);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn repeat_at_most<C>(self, limit: u32, condition: impl IntoCondition<C>) -> SystemConfig
    where
        M: SystemForm<Self>,
    {
        let zero_setting = (limit == 0).then_some("the limit of `repeat_at_most`");
        let condition = Call::new(condition.into_function());
        let rate = RunRate::RepeatWhile {
            limit,
            is_strict: false,
            condition,
        };
        M::configure(self).with_rate(rate, zero_setting)
    }
}
