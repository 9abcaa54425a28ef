//! What a system can ask for.
#![allow(unsafe_code)]

mod collected;
mod control;
mod lent;
mod resource;
mod set;
mod single;

use std::ops::{Deref, DerefMut};

pub use collected::Collected;
pub use control::Control;
pub(crate) use control::Request;
pub use lent::{In, Lent, LentRef};
pub use resource::{Res, ResMut};
pub use set::ParamSet;
pub use single::Single;

use super::access::Planned;
use super::{AccessTarget, Context, Injected, Setup, SystemInfo, Unavailable};
use crate::aspect::{Aspect, Fetcher, Plan, Usage};
use crate::error::Error;
use crate::world::{Commands, World};

/// Something that a system can take as a parameter.
///
/// | Parameter | Gives |
/// |---|---|
/// | any [`Aspect`] | entities and pools |
/// | [`Single`] | the one matching row; skips the system if there is none |
/// | [`Res`], [`ResMut`] | a resource |
/// | [`Commands`] | changes that wait until the system returns |
/// | [`EventReader`](crate::EventReader), [`EventWriter`](crate::EventWriter) | messages |
/// | [`&Index`](crate::Index) | entities by key |
/// | [`&Links`](crate::Links), `&mut Links` | a relation |
/// | [`Collected`] | the entities that woke a reactive system |
/// | `&World`, `&mut World` | everything |
/// | [`Local`] | state of the system's own |
/// | [`Injected`] | a value injected into the pipeline |
/// | [`Lent`], [`LentRef`] | what the game loop lends for this call |
/// | [`In`] | another parameter, from a lent world |
/// | [`ParamSet`] | parameters that conflict, one at a time |
/// | [`Control`], [`&SystemInfo`](SystemInfo) | the pipeline, and the system's place in it |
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
    note = "a resource is taken as `Res<T>` or `ResMut<T>`, components as an aspect such as `Inc<&T>`, and other values as `Local<T>`, `Injected<T>` or `Lent<T>`",
    note = "a struct of terms needs `#[derive(Aspect)]`, and one of parameters `#[derive(SystemParam)]`",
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
    /// `state` comes from `init_state`, which found no problem. For `'w`, the caller has what was claimed
    /// there, and the pools to be written have been lent.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable>;
}

/// An aspect's plan, which is there unless the build failed.
pub struct AspectState(Option<Planned>);

// SAFETY: it claims all that its plan borrows.
#[diagnostic::do_not_recommend]
unsafe impl<A: Aspect> SystemParam for A {
    type Param<'w> = A::Of<'w>;
    type State = AspectState;

    fn init_state(setup: &mut Setup<'_>) -> AspectState {
        AspectState(setup.aspect(Plan::of::<A>()))
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut AspectState,
        context: Context<'w>,
    ) -> Result<A::Of<'w>, Unavailable> {
        let mask = context
            .call
            .deferred
            .mask(state.0.ok_or(Unavailable::Skip)?);
        // SAFETY: the caller has what the aspect's plan claimed.
        Ok(unsafe { Fetcher::fetch(context.world().cell(), mask) })
    }
}

// SAFETY: it claims that the entities stay as they are. Reserving handles takes a lock.
#[diagnostic::do_not_recommend]
unsafe impl SystemParam for Commands<'_> {
    type Param<'w> = Commands<'w>;
    type State = usize;

    fn init_state(setup: &mut Setup<'_>) -> usize {
        setup.queue()
    }

    #[inline]
    unsafe fn fetch<'w>(
        queue: &'w mut usize,
        context: Context<'w>,
    ) -> Result<Commands<'w>, Unavailable> {
        // SAFETY: the claim rules out a `&mut World`, and only the entities are used.
        let entities = &unsafe { context.world() }.store.entities;
        Ok(Commands::new(
            &context.call.deferred.queues[*queue].1,
            entities,
        ))
    }
}

// SAFETY: it claims to read everything.
#[diagnostic::do_not_recommend]
unsafe impl SystemParam for &World {
    type Param<'w> = &'w World;
    type State = ();

    fn init_state(setup: &mut Setup<'_>) {
        setup.claim(AccessTarget::World, Usage::Read);
    }

    #[inline]
    unsafe fn fetch<'w>((): &'w mut (), context: Context<'w>) -> Result<&'w World, Unavailable> {
        // SAFETY: the claim rules out every writer.
        Ok(unsafe { context.world() })
    }
}

// SAFETY: it claims everything.
#[diagnostic::do_not_recommend]
unsafe impl SystemParam for &mut World {
    type Param<'w> = &'w mut World;
    type State = ();

    fn init_state(setup: &mut Setup<'_>) {
        setup.claim(AccessTarget::World, Usage::Write);
    }

    #[inline]
    unsafe fn fetch<'w>(
        (): &'w mut (),
        mut context: Context<'w>,
    ) -> Result<&'w mut World, Unavailable> {
        // SAFETY: the claim rules out every other user.
        Ok(unsafe { context.world.as_mut() })
    }
}

// SAFETY: it uses no world.
#[diagnostic::do_not_recommend]
unsafe impl SystemParam for &SystemInfo {
    type Param<'w> = &'w SystemInfo;
    type State = ();

    fn init_state(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(
        (): &'w mut (),
        context: Context<'w>,
    ) -> Result<&'w SystemInfo, Unavailable> {
        Ok(context.call.info)
    }
}

// SAFETY: it uses no world.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized + Send + Sync + 'static> SystemParam for Injected<T> {
    type Param<'w> = Self;
    type State = Self;

    fn init_state(setup: &mut Setup<'_>) -> Self {
        setup.injected()
    }

    #[inline]
    unsafe fn fetch<'w>(injected: &'w mut Self, _: Context<'w>) -> Result<Self, Unavailable> {
        // Only an optional one gets past the build empty.
        let missing = Unavailable::Missing(|| Error::other("nothing was injected"));
        injected
            .is_filled()
            .then(|| injected.clone())
            .ok_or(missing)
    }
}

// SAFETY: it claims and uses what `P` does.
unsafe impl<P: SystemParam> SystemParam for Option<P> {
    type Param<'w> = Option<P::Param<'w>>;
    type State = P::State;

    fn init_state(setup: &mut Setup<'_>) -> P::State {
        setup.optionally::<P>()
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut P::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        // SAFETY: the caller vouches for this.
        match unsafe { P::fetch(state, context) } {
            Err(Unavailable::Skip | Unavailable::Missing(_)) => Ok(None),
            fetched => fetched.map(Some),
        }
    }
}

/// A value that belongs to one system and lasts between its calls. It starts as the default.
///
/// ```
/// # use ecs::prelude::*;
/// fn count_frames(mut frames: Local<u64>) {
///     *frames += 1;
/// }
/// # World::new().run_once(count_frames).unwrap();
/// ```
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

// SAFETY: it uses no world.
unsafe impl<T: Default + Send + 'static> SystemParam for Local<'_, T> {
    type Param<'w> = Local<'w, T>;
    type State = T;

    fn init_state(_: &mut Setup<'_>) -> T {
        T::default()
    }

    #[inline]
    unsafe fn fetch<'w>(value: &'w mut T, _: Context<'w>) -> Result<Local<'w, T>, Unavailable> {
        Ok(Local(value))
    }
}
