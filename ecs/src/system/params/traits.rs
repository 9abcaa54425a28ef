//! The trait of parameters.
#![allow(unsafe_code)]

use std::any::type_name;

use crate::system::{Context, Setup, Unavailable};

/// Something that a system can take as a parameter.
///
/// | Parameter | Gives |
/// |---|---|
/// | any [`Aspect`](crate::Aspect) | entities and pools |
/// | [`Single`](crate::Single) | the one matching row; skips the system if there is none |
/// | [`ByTrait`](crate::ByTrait), [`ByTraitMut`](crate::ByTraitMut) | all components that implement a trait |
/// | [`Res`](crate::Res), [`ResMut`](crate::ResMut) | a resource |
/// | [`ResourceChanged`](crate::ResourceChanged) | whether a tracked resource has changed |
/// | [`FixedSteps`](crate::FixedSteps) | the part of a fixed step that is left over |
/// | [`Commands`](crate::Commands) | changes that wait until the system returns |
/// | [`EventReader`](crate::EventReader), [`EventWriter`](crate::EventWriter) | messages |
/// | [`&Index`](crate::Index) | entities by key |
/// | [`&Links`](crate::Links), `&mut Links` | a relation |
/// | [`Collected`](crate::Collected) | the entities that woke a reactive system |
/// | `&World`, `&mut World` | everything |
/// | [`Local`](crate::Local) | state of the system's own |
/// | [`Injected`](crate::Injected) | a value injected into the pipeline |
/// | [`Lent`](crate::Lent), [`LentRef`](crate::LentRef) | what the game loop lends for this call |
/// | [`In`](crate::In) | another parameter, from a lent world |
/// | [`ParamSet`](crate::ParamSet) | parameters that conflict, one at a time |
/// | [`Control`](crate::Control), [`&SystemInfo`](crate::SystemInfo) | the pipeline, and the system's place in it |
/// | `Option` of any | `None` where it would be missing |
///
/// Derive it on a struct to bundle parameters:
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Level(u32);
/// # #[derive(Component)] struct Health(u32);
/// #[derive(SystemParam)]
/// struct Spawner<'w> {
///     level: Res<'w, Level>,
///     commands: Commands<'w>,
/// }
///
/// fn spawn_wave(mut spawner: Spawner) {
///     spawner.commands.spawn(Health(10 * spawner.level.0));
/// }
/// # let mut world = World::new();
/// # world.insert_resource(Level(1));
/// # world.run_once(spawn_wave).unwrap();
/// # assert_eq!(world.len(), 1);
/// ```
///
/// # Safety
/// Only the derive implements this. `init_state` claims all that `fetch` uses.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "`{Self}` cannot be passed to a system",
    note = "if this is a `Res<T>`, a `ResMut<T>` or a reader or writer of events, \
            add `#[derive(Component)]` to its `T`",
    note = "a resource is taken as `Res<T>` or `ResMut<T>`, components as an aspect such as \
            `Inc<&T>`, and other values as `Local<T>`, `Injected<T>` or `Lent<T>`",
    note = "a struct of terms needs `#[derive(Aspect)]`, \
            and one of parameters `#[derive(SystemParam)]`",
    note = "`World`, `Index` and `Links` are taken by reference"
)]
pub unsafe trait SystemParam: Sized {
    /// This parameter, borrowing for `'w`.
    type Param<'w>: SystemParam<State = Self::State, Param<'w> = Self::Param<'w>>;

    /// What is kept between calls.
    #[doc(hidden)]
    type State: Send + 'static;

    #[doc(hidden)]
    fn init_state(setup: &mut Setup<'_>) -> Self::State;

    /// # Safety
    /// `state` comes from `init_state`, which found no problem. For `'w`, the caller has what was
    /// claimed there, and the pools to be written have been through `prepare_write`.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable>;
}

impl Setup<'_> {
    /// Declares the function's next parameter.
    pub(in crate::system) fn parameter<P: SystemParam>(&mut self) -> P::State {
        self.begin_parameter(type_name::<P>());
        P::init_state(self)
    }

    /// Declares a field of a derived parameter.
    pub fn field<P: SystemParam>(&mut self, name: &str) -> P::State {
        self.in_field(name, P::init_state)
    }
}
