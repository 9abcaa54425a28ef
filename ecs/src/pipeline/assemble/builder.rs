//! Collecting what a pipeline is built from. `module.rs` adds modules to it, and `construct.rs` builds it.

use std::fmt;
use std::sync::Arc;

use super::layers::LayerRule;
use super::node::AddedSystem;
use super::scope::{ModuleImport, ModuleScope};
use crate::component::{Bundle, Component};
use crate::error::Error;
use crate::observer::{IntoObserver, NewObserver};
use crate::pipeline::callbacks::Runner;
use crate::state::StateValue;
use crate::storage::Boxed;
use crate::system::{ConstraintSide, Injections, IntoSystem, IntoSystems, Layer};
use crate::system::{Process, ProcessId, SystemConfig, SystemInfo};
use crate::world::World;

/// What a pipeline does when a system returns an error or panics. Either way that system's commands
/// are dropped, and the world and the pipeline stay usable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnFailure {
    /// The process stops. An error is returned with the system's name, and a panic unwinds.
    #[default]
    Stop,
    /// The failure goes to the log target `ecs::pipeline`, and the next system runs.
    Log,
}

/// Registers some types with the world, when the pipeline is built.
type Registration = Box<dyn Fn(&mut World) -> Result<(), Error> + Send + Sync>;

/// Collects the systems, layers and injected values of a [`Pipeline`](crate::Pipeline).
///
/// Nothing is checked until [`build`](Self::build), which reports every problem at once.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Default)] struct Score(u32);
/// # fn input() {}
/// fn reward(mut score: ResMut<Score>) {
///     score.0 += 1;
/// }
///
/// let mut world = World::new();
/// let mut pipeline = Pipeline::builder()
///     .init_resource(Score(0))
///     .add_systems((input, reward))
///     .build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "App")]
#[derive(Default)]
#[must_use = "call `build` to get the pipeline"]
pub struct PipelineBuilder {
    pub(super) systems: Vec<AddedSystem>,
    pub(super) observers: Vec<NewObserver>,
    pub(super) layer_rules: Vec<LayerRule>,
    pub(super) injections: Injections,
    pub(super) runners: Vec<(ProcessId, Runner)>,
    pub(super) on_failure: OnFailure,
    pub(super) is_parallel: bool,
    pub(super) states: Vec<Arc<dyn StateValue>>,
    pub(super) resources: Vec<Boxed>,
    pub(super) registrations: Vec<Registration>,
    pub(super) retired_systems: Vec<String>,
    /// The modules that are being imported now.
    pub(super) scope: ModuleScope,
    /// Every import so far, in order.
    pub(super) imports: Vec<ModuleImport>,
}

impl PipelineBuilder {
    /// Adds a system or a group. A type may be added any number of times.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn input() {}
    /// # fn physics() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_system(input)
    ///     .add_system(physics)
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "physics"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn add_system<M>(self, system: impl IntoSystem<M>) -> Self {
        self.add(system.into_system(), false)
    }

    /// Adds a tuple of systems or groups, in its order. The tuple may have [settings](crate::SystemExt#tuples).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn input() {}
    /// # fn physics() {}
    /// # fn draw() {}
    /// # let mut world = World::new();
    /// let pipeline = Pipeline::builder()
    ///     .add_systems((input, physics, draw))
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "physics", "draw"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "chain")]
    pub fn add_systems<M>(mut self, systems: impl IntoSystems<M>) -> Self {
        for system in systems.into_systems() {
            self = self.add(system, false);
        }
        self
    }

    /// Adds a system, unless one of its type has been added, in whatever layer, module or group.
    pub fn add_unique<M>(self, system: impl IntoSystem<M>) -> Self {
        self.add(system.into_system(), true)
    }

    fn add(mut self, config: SystemConfig, is_unique: bool) -> Self {
        for system in config.split() {
            self = self.add_one(system, is_unique);
        }
        self
    }

    fn add_one(mut self, mut config: SystemConfig, is_unique: bool) -> Self {
        if is_unique {
            let earlier = self
                .systems
                .iter_mut()
                .find(|earlier| earlier.config.includes(&config.identity));
            if let Some(earlier) = earlier {
                // `earlier` may be a group that only holds the system, and then it does not become unique itself.
                earlier.is_unique |= earlier.config.identity == config.identity;
                return self;
            }
        }
        let defaults = &self.scope.defaults;
        config.place = config.place.or(defaults.place);
        config.constraints.extend_from_slice(&defaults.constraints);
        self.systems.push(AddedSystem {
            config,
            modules: self.scope.modules.clone(),
            is_unique,
        });
        self
    }

    /// Has [`build`](Self::build) add an observer to the world, as [`World::add_observer`] does. It can also take the
    /// pipeline's [`Injected`](crate::Injected) values.
    ///
    /// The observer is called whether or not the pipeline is running, until the pipeline is dropped. If several
    /// pipelines of one world add the same function, and that captures nothing, only the newest one's is called.
    ///
    /// ```
    /// # use ecs::{On, prelude::*};
    /// # #[derive(Component)] struct Score(u32);
    /// #[derive(Component)]
    /// struct PickedUp(u32);
    ///
    /// fn reward(coin: On<PickedUp>, mut score: ResMut<Score>) {
    ///     score.0 += coin.0;
    /// }
    ///
    /// let mut world = World::new();
    /// let pipeline = Pipeline::builder().init_resource(Score(0)).add_observer(reward).build(&mut world)?;
    /// let hero = world.spawn(());
    /// world.trigger(hero, PickedUp(5))?;
    /// drop(pipeline);
    /// world.trigger(hero, PickedUp(5))?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 5);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn add_observer<M>(self, observer: impl IntoObserver<M>) -> Self {
        self.add_new_observer(observer.into_observer())
    }

    pub(crate) fn add_new_observer(mut self, observer: NewObserver) -> Self {
        self.observers.push(observer);
        self
    }

    /// Has the pipeline keep a [`State`](crate::State) of this type, which begins as `first` unless
    /// the world has one, as after a load. States of several types change in the order of these calls.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] enum Screen { Menu, Playing }
    /// # let mut world = World::new();
    /// Pipeline::builder().add_state(Screen::Menu).build_and_init(&mut world)?.run(&mut world)?;
    /// assert_eq!(world.resource::<ecs::State<Screen>>().unwrap().get(), &Screen::Menu);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "init_state", alias = "insert_state")]
    pub fn add_state<S: Component + Clone + PartialEq>(mut self, first: S) -> Self {
        self.states.push(Arc::new(first));
        self
    }

    /// Has [`build`](Self::build) give the world this resource, unless it has one of the type by then.
    /// So a module can bring its settings, and the game or a save can still override them.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// Pipeline::builder().init_resource(Score(5)).build(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 5);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn init_resource<T: Component>(mut self, value: T) -> Self {
        self.resources.push(Boxed::new(value));
        self
    }

    /// Has [`build`](Self::build) call [`World::register`] first, so that saves and prefab files may hold a
    /// module's types even if none of its systems names them.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// #[meta(id = "torch")]
    /// struct Torch;
    ///
    /// let mut world = World::new();
    /// Pipeline::builder().register::<Torch>().build(&mut world)?;
    /// assert!(world.component_with_id("torch").is_some());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn register<B: Bundle>(self) -> Self {
        self.registering(Box::new(World::register::<B>))
    }

    /// Says that a system which older saves have is gone, and has not been renamed.
    ///
    /// A save holds what each system has yet to see, under the system's name. If an update drops one system and adds
    /// another that reads the same changes or events, a load cannot tell that from a new name. The next run then fails,
    /// and asks for either this or [`named`](crate::SystemExt::named).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Hit;
    /// fn shake_screen(hits: EventReader<Hit>) {}
    ///
    /// let builder = Pipeline::builder().add_system(shake_screen).retired_system("flash_screen");
    /// # builder.build(&mut World::new())?;
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn retired_system(mut self, name: impl Into<String>) -> Self {
        self.retired_systems.push(name.into());
        self
    }

    /// As [`register`](Self::register), for [`World::register_as`].
    pub fn register_as<T: Component, D: ?Sized + 'static>(
        self,
        shared: fn(&T) -> &D,
        exclusive: fn(&mut T) -> &mut D,
    ) -> Self {
        self.registering(Box::new(move |world| world.register_as(shared, exclusive)))
    }

    pub(crate) fn registering(mut self, registration: Registration) -> Self {
        self.registrations.push(registration);
        self
    }

    /// Places `layer` directly before `anchor`.
    ///
    /// Either may be used, and `anchor` declared, earlier or later. Of two layers put in the same
    /// place, the one declared last is next to the anchor. Declaring a layer again is fine, as long
    /// as the declarations agree.
    pub fn layer_before(self, layer: Layer, anchor: Layer) -> Self {
        self.place_layer(layer, ConstraintSide::Before, anchor)
    }

    /// As [`layer_before`](Self::layer_before), directly after `anchor`.
    pub fn layer_after(self, layer: Layer, anchor: Layer) -> Self {
        self.place_layer(layer, ConstraintSide::After, anchor)
    }

    fn place_layer(mut self, layer: Layer, side: ConstraintSide, anchor: Layer) -> Self {
        self.layer_rules.push(LayerRule {
            layer,
            side,
            anchor,
        });
        self
    }

    /// Gives `value` to every [`Injected<T>`](crate::Injected), whether added before or after.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// struct Rules {
    ///     lives: i32,
    /// }
    ///
    /// fn spawn_hero(rules: Injected<Rules>, mut commands: Commands) {
    ///     commands.spawn(Health(rules.lives));
    /// }
    ///
    /// let builder = Pipeline::builder().inject(Rules { lives: 3 }).add_system(spawn_hero);
    /// builder.build_and_init(&mut world)?.run(&mut world)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn inject<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.inject_shared(Arc::new(value))
    }

    /// As [`inject`](Self::inject), for a value that is shared already, or a trait object.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use std::sync::Arc;
    /// # trait Font: Send + Sync {}
    /// # struct Mono;
    /// # impl Font for Mono {}
    /// // One value, reachable under both types.
    /// let mono = Arc::new(Mono);
    /// let builder = Pipeline::builder().inject_shared(mono.clone()).inject_shared::<dyn Font>(mono);
    /// assert!(builder.injected::<Mono>().is_some() && builder.injected::<dyn Font>().is_some());
    /// ```
    pub fn inject_shared<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        self.injections.insert(value);
        self
    }

    /// The `T` that has been injected so far, as a module's configuration.
    pub fn injected<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        self.injections.get()
    }

    /// Wraps each system's call in process `P`, replacing any earlier runner.
    ///
    /// The runner may make the call any number of times. The process stays on the calling thread.
    ///
    /// ```
    /// # use ecs::{Run, prelude::*};
    /// # fn think() {}
    /// let builder = Pipeline::builder().add_system(think).runner::<Run>(|system, call| {
    ///     println!("before {}", system.name());
    ///     call()
    /// });
    /// # let mut world = World::new();
    /// # builder.build_and_init(&mut world).unwrap().run(&mut world).unwrap();
    /// ```
    pub fn runner<P: Process>(
        mut self,
        runner: impl FnMut(&SystemInfo, &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error>
        + Send
        + 'static,
    ) -> Self {
        let process = ProcessId::of::<P>();
        self.runners.retain(|(earlier, _)| *earlier != process);
        self.runners.push((process, Box::new(runner)));
        self
    }

    /// Lets neighbouring systems whose access doesn't conflict run at once, on rayon's threads.
    ///
    /// They are timed, and stay on the calling thread while that is faster.
    ///
    /// The world ends exactly as on one thread, handles included, unless a system fails or systems
    /// share state through interior mutability. Without the `parallel` feature this does nothing.
    pub fn parallel(mut self) -> Self {
        self.is_parallel = true;
        self
    }

    /// Sets what happens when a system fails.
    pub fn on_failure(mut self, policy: OnFailure) -> Self {
        self.on_failure = policy;
        self
    }
}

impl fmt::Debug for PipelineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let systems: Vec<_> = self
            .systems
            .iter()
            .map(|added| &added.config.name)
            .collect();
        f.debug_struct("PipelineBuilder")
            .field("systems", &systems)
            .finish_non_exhaustive()
    }
}
