//! Game states, such as a menu and a level.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use crate::component::access::Direct;
use crate::component::{AnyValue, Component, ComponentId, built_in_component};
use crate::entity::Entity;
use crate::error::Error;
use crate::meta::{Meta, MetaSpec, TypeMeta};
use crate::world::World;

/// The resource that says which value of `S` the game is in. A system takes `Res<State<S>>`, and not `Res<S>`.
///
/// [`add_state`](crate::PipelineBuilder::add_state) makes it. A change waits for the start of the
/// next `run`. Then the old state's [`on_exit`](crate::SystemExt::on_exit) systems run, its
/// [`DespawnOnExit`] entities go, and the new state's [`on_enter`](crate::SystemExt::on_enter)
/// systems run. If several types change, each step is taken for all of them before the next. The first `run` enters the
/// first state.
///
/// Snapshots and saves treat it as they do `S`, and hold any change that waits. A restore or a load only sets it, and
/// runs no system. If the save was made in the middle of a change, the next `run` finishes that.
///
/// ```
/// use ecs::prelude::*;
/// use ecs::{DespawnOnExit, State};
///
/// #[derive(Component, Clone, PartialEq)]
/// enum Screen { Menu, Playing }
///
/// #[derive(TagComponent)]
/// struct Button;
///
/// fn open_menu(mut commands: Commands) {
///     commands.spawn((Button, DespawnOnExit(Screen::Menu)));
/// }
///
/// fn start(mut screen: ResMut<State<Screen>>) {
///     screen.set(Screen::Playing);
/// }
///
/// let mut world = World::new();
/// let mut pipeline = Pipeline::builder()
///     .add_state(Screen::Menu)
///     .add_system(open_menu.on_enter(Screen::Menu))
///     .add_system(start.in_state(Screen::Menu))
///     .build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// assert_eq!(world.len(), 1);
/// pipeline.run(&mut world)?;
/// assert_eq!(world.len(), 0);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct State<S> {
    pub(crate) values: StateValues<S>,
}

/// The part of a [`State`] that snapshots and saves hold.
#[derive(Clone, Debug)]
pub(crate) struct StateValues<S> {
    /// False until a `run` has entered the first state.
    pub is_entered: bool,
    pub next: Option<S>,
    pub current: S,
}

impl<S> State<S> {
    /// A state for testing a system with `run_once`. A pipeline gets its states from `add_state`.
    pub fn new(first: S) -> Self {
        Self::with(StateValues {
            is_entered: false,
            next: None,
            current: first,
        })
    }

    pub(crate) fn with(values: StateValues<S>) -> Self {
        Self { values }
    }

    /// The state that the game is in.
    pub fn get(&self) -> &S {
        &self.values.current
    }

    /// The state that the next `run` changes to, if any.
    pub fn next(&self) -> Option<&S> {
        self.values.next.as_ref()
    }

    /// Has the next `run` change to `next`, instead of any state that was set before.
    ///
    /// If the game is in that state already, it exits it and enters it again, as to restart a level.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] enum Screen { Menu, Playing }
    /// # let mut world = World::new();
    /// fn start(mut screen: ResMut<ecs::State<Screen>>) {
    ///     screen.set(Screen::Playing);
    /// }
    ///
    /// world.insert_resource(ecs::State::new(Screen::Menu));
    /// world.run_once(start)?;
    /// assert_eq!(world.resource::<ecs::State<Screen>>().unwrap().next(), Some(&Screen::Playing));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "NextState")]
    pub fn set(&mut self, next: S) {
        self.values.next = Some(next);
    }
}

/// Has its entity despawned when the game exits this [`State`], even if it is disabled.
///
/// A transient state despawns only entities that have only ever had transient components. Any other just loses this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "StateScoped")]
pub struct DespawnOnExit<S>(pub S);

impl<S: Component> Meta for State<S> {
    fn meta() -> &'static TypeMeta {
        let spec = MetaSpec {
            id: Some("ecs.state"),
            description: &["Which state the game is in."],
            ..MetaSpec::DEFAULT
        };
        spec.wrapping::<Self>(S::meta())
    }
}

impl<S: Component> Meta for DespawnOnExit<S> {
    fn meta() -> &'static TypeMeta {
        let spec = MetaSpec {
            id: Some("ecs.despawn_on_exit"),
            description: &["Despawns the entity when the game exits this state."],
            ..MetaSpec::DEFAULT
        };
        spec.wrapping::<Self>(S::meta())
    }
}

built_in_component!(State<S: Component + Clone>, Direct, |descriptor| {
    descriptor.clone_with(|state| Self::with(state.values.clone()));
    descriptor.persist_like::<S>();
    // A save of format 1 or 2 from before the game had this state leaves it as it is.
    descriptor.keep_if_missing();
    descriptor.vtable.state_of = Some(TypeId::of::<S>());
    descriptor.vtable.debug = Some(debug_state::<S>);
    #[cfg(feature = "serde")]
    descriptor.save_state();
});

built_in_component!(DespawnOnExit<S: Component + Clone>, Direct, |descriptor| {
    descriptor.clone_with(Self::clone);
    // The value of a state is a key: it is compared, and never changed in place.
    descriptor.frozen();
    descriptor.persist_like::<S>();
    descriptor.vtable.debug = Some(debug_despawn_on_exit::<S>);
    #[cfg(feature = "serde")]
    descriptor.save_scope();
    descriptor.map_fields::<Self>(|scope, new| {
        ComponentId::of::<S>().map_entities(&mut scope.0, &mut |old| Some(new(old)));
    });
});

/// The value as `Debug`, if its type has that.
fn as_debug<S: Component>(value: &S) -> Option<&dyn fmt::Debug> {
    let debug = ComponentId::of::<S>().info().vtable.debug?;
    debug(value)
}

/// Shows a `State<S>` as its present value.
fn debug_state<S: Component>(value: &AnyValue) -> Option<&dyn fmt::Debug> {
    let state = value.downcast_ref::<State<S>>()?;
    as_debug(state.get())
}

/// Shows a `DespawnOnExit<S>` as the state that it names.
fn debug_despawn_on_exit<S: Component>(value: &AnyValue) -> Option<&dyn fmt::Debug> {
    let DespawnOnExit(state) = value.downcast_ref::<DespawnOnExit<S>>()?;
    as_debug(state)
}

/// When a system runs, with regard to a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StatePhase {
    Enter,
    During,
    Exit,
}

/// What `in_state`, `on_enter` or `on_exit` has tied a system to. It prints as in "on entering Menu".
#[derive(Clone)]
pub(crate) struct StateBinding {
    pub moment: StatePhase,
    pub value: Arc<dyn StateValue>,
}

impl StateBinding {
    /// Whether this is for `moment` of the state that the world has entered.
    pub fn holds(&self, moment: StatePhase, world: &World) -> bool {
        self.moment == moment && self.value.is_entered(world) && self.value.is_present(world)
    }

    /// The method that makes such a binding.
    pub fn call(&self) -> &'static str {
        match self.moment {
            StatePhase::Enter => "on_enter(..)",
            StatePhase::During => "in_state(..)",
            StatePhase::Exit => "on_exit(..)",
        }
    }
}

impl fmt::Display for StateBinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self.moment {
            StatePhase::Enter => "on entering",
            StatePhase::During => "in state",
            StatePhase::Exit => "on exiting",
        };
        write!(f, "{words} {}", self.value.label())
    }
}

pub(crate) fn is_state_resource(id: ComponentId) -> bool {
    id.info().vtable.state_of.is_some()
}

/// One value of some state type `S`, for code that does not know the type.
pub(crate) trait StateValue: Any + Send + Sync {
    /// The id of `S`.
    fn id(&self) -> ComponentId;

    /// The id of `State<S>`.
    fn resource_id(&self) -> ComponentId;

    fn equals(&self, other: &dyn StateValue) -> bool;

    /// The value as text if it has `Debug`, and else the name of its type.
    fn label(&self) -> String;

    /// The labels of the world's present state of this type, and of any that it is to change to.
    #[cfg(feature = "inspector")]
    fn labels(&self, world: &World) -> Option<(String, Option<String>)>;

    /// Registers `State<S>` and `DespawnOnExit<S>`.
    fn register(&self, world: &mut World) -> Result<(), Error>;

    /// Makes this the state, unless the world has one.
    fn install(&self, world: &mut World);

    /// Whether the state is to change in a `run` that begins now.
    fn is_due(&self, world: &mut World) -> bool;

    /// Whether a next state has been set.
    fn has_next(&self, world: &World) -> bool;

    /// Whether a `run` has entered the first state of this type.
    fn is_entered(&self, world: &World) -> bool;

    /// Whether this is the world's state.
    fn is_present(&self, world: &World) -> bool;

    /// Moves on to the next state, and returns the one that is exited. A state that was never entered is not exited.
    fn switch(&self, world: &mut World) -> Option<Box<dyn StateValue>>;

    /// Despawns the entities that have a [`DespawnOnExit`] of this state, and counts them.
    fn despawn_entities(&self, world: &mut World) -> usize;
}

impl<S: Component + Clone + PartialEq> StateValue for S {
    fn id(&self) -> ComponentId {
        ComponentId::of::<S>()
    }

    fn resource_id(&self) -> ComponentId {
        ComponentId::of::<State<S>>()
    }

    fn equals(&self, other: &dyn StateValue) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn label(&self) -> String {
        match as_debug(self) {
            Some(value) => format!("{value:?}"),
            None => self.id().to_string(),
        }
    }

    #[cfg(feature = "inspector")]
    fn labels(&self, world: &World) -> Option<(String, Option<String>)> {
        let state = world.resource::<State<S>>()?;
        Some((state.get().label(), state.next().map(S::label)))
    }

    fn register(&self, world: &mut World) -> Result<(), Error> {
        world.register_id(self.resource_id())?;
        world.register_id(ComponentId::of::<DespawnOnExit<S>>())
    }

    fn install(&self, world: &mut World) {
        if world.resource::<State<S>>().is_none() {
            world.insert_resource(State::new(self.clone()));
        }
    }

    fn is_due(&self, world: &mut World) -> bool {
        self.install(world);
        let state = world.resource::<State<S>>();
        state.is_some_and(|state| !state.values.is_entered || state.values.next.is_some())
    }

    fn has_next(&self, world: &World) -> bool {
        world
            .resource::<State<S>>()
            .is_some_and(|state| state.next().is_some())
    }

    fn is_entered(&self, world: &World) -> bool {
        world
            .resource::<State<S>>()
            .is_some_and(|state| state.values.is_entered)
    }

    fn is_present(&self, world: &World) -> bool {
        world
            .resource::<State<S>>()
            .is_some_and(|state| state.get() == self)
    }

    fn switch(&self, world: &mut World) -> Option<Box<dyn StateValue>> {
        let values = &mut world.resource_mut::<State<S>>()?.values;
        let was_entered = std::mem::replace(&mut values.is_entered, true);
        let next = values.next.take()?;
        let old = std::mem::replace(&mut values.current, next);
        was_entered.then(|| Box::new(old) as _)
    }

    fn despawn_entities(&self, world: &mut World) -> usize {
        let doomed = entities_of_state(self, world);
        world.as_one_change(|world, panics| {
            for &entity in &doomed {
                panics.catch(|| leave_state::<S>(entity, world));
            }
        });
        doomed.len()
    }
}

fn leave_state<S: Component + Clone>(entity: Entity, world: &mut World) {
    // A peer may be in another transient state, so that must not end an entity of the simulation.
    if ComponentId::of::<S>().is_transient() && !world.store.is_cosmetic(entity) {
        world.remove::<DespawnOnExit<S>>(entity);
    } else {
        world.despawn(entity);
    }
}

/// The entities that have a [`DespawnOnExit`] for this state, whether or not they are disabled.
fn entities_of_state<S: Component + Clone + PartialEq>(state: &S, world: &World) -> Vec<Entity> {
    let store = &world.store;
    let belongs_to_state = |&entity: &Entity| {
        let scope = store.get::<DespawnOnExit<S>>(entity);
        scope.is_some_and(|scope| scope.0 == *state)
    };
    store
        .table(ComponentId::of::<DespawnOnExit<S>>())
        .slots()
        .map(|slot| store.entities.entity_at(slot))
        .filter(belongs_to_state)
        .collect()
}
