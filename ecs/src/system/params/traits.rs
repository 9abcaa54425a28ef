//! The trait of parameters, and those of its impls that need `unsafe`.
#![allow(unsafe_code)]

use super::single::SkipWarning;
use super::{In, Single};
use crate::aspect::{Aspect, Fetcher, Plan, TermPlans, Usage, only_row};
use crate::system::access::Planned;
use crate::system::borrows::ParamLabel;
use crate::system::{AccessTarget, Context, Setup, Unavailable};
use crate::world::{Commands, World};
use std::marker::PhantomData;

/// Something that a system can take as a parameter.
///
/// | Parameter | Gives |
/// |---|---|
/// | any [`Aspect`] | entities and pools |
/// | [`Single`] | the one matching row; skips the system if there is none |
/// | [`ByTrait`](crate::ByTrait), [`ByTraitMut`](crate::ByTraitMut) | all components that implement a trait |
/// | [`Res`](crate::Res), [`ResMut`](crate::ResMut) | a resource |
/// | [`ResourceChanged`](crate::ResourceChanged) | whether a tracked resource has changed |
/// | [`FixedSteps`](crate::FixedSteps) | the part of a fixed step that is left over |
/// | [`Commands`] | changes that wait until the system returns |
/// | [`EventReader`](crate::EventReader), [`EventWriter`](crate::EventWriter) | messages |
/// | [`&Index`](crate::Index) | entities by key |
/// | [`&Links`](crate::Links), `&mut Links` | a relation |
/// | [`Collected`](crate::Collected) | the entities that woke a reactive system |
/// | `&World`, `&mut World` | everything |
/// | [`Local`](crate::Local) | state of the system's own |
/// | [`Injected`](crate::Injected) | a value injected into the pipeline |
/// | [`Lent`](crate::Lent), [`LentRef`](crate::LentRef) | what the game loop lends for this call |
/// | [`In`] | another parameter, from a lent world |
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
    /// `state` comes from `init_state`, which found no problem. For `'w`, the caller has what was
    /// claimed there, and the pools to be written have been through `prepare_write`.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable>;
}

/// An aspect's plan, which is there unless the build failed. With a copy of its terms here, a call
/// has one cache miss less.
pub struct AspectState(Option<(Planned, TermPlans)>);

impl AspectState {
    fn new(planned: Option<Planned>) -> Self {
        Self(planned.map(|planned| (planned, TermPlans::from_slice(&planned.plan.terms))))
    }
}

// SAFETY: it claims all that its plan borrows.
#[diagnostic::do_not_recommend]
unsafe impl<A: Aspect> SystemParam for A {
    type Param<'w> = A::Of<'w>;
    type State = AspectState;

    fn init_state(setup: &mut Setup<'_>) -> AspectState {
        AspectState::new(setup.aspect(Plan::of::<A>()))
    }

    // Inlined, the compiler sees that all terms have one world, and shares their checks of a handle.
    #[inline(always)]
    unsafe fn fetch<'w>(
        state: &'w mut AspectState,
        context: Context<'w>,
    ) -> Result<A::Of<'w>, Unavailable> {
        let (planned, terms) = state.0.as_ref().ok_or(Unavailable::Skip)?;
        let mask = context.call.deferred.mask(*planned);
        // SAFETY: the caller has what the aspect's plan claimed.
        Ok(unsafe { Fetcher::fetch(context.world(), terms, mask) })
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
        let entities = unsafe { context.world() }.entities();
        let (_, queue) = &context.call.deferred.queues[*queue];
        Ok(Commands::new(queue, entities))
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
        Ok(unsafe { context.world.as_ref() })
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
        // SAFETY: the state is that of `P`, and our caller has what `P` claimed.
        match unsafe { P::fetch(state, context) } {
            Err(Unavailable::Skip | Unavailable::Missing(_)) => Ok(None),
            fetched => fetched.map(Some),
        }
    }
}

// SAFETY: `P` claims and fetches in the same lent world.
unsafe impl<L: 'static, P: SystemParam> SystemParam for In<L, P> {
    type Param<'w> = In<L, P::Param<'w>>;
    type State = P::State;

    fn init_state(setup: &mut Setup<'_>) -> P::State {
        setup.in_world::<P>(ParamLabel::world::<L>())
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut P::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let context = context.in_world(ParamLabel::world::<L>());
        let context = context.ok_or(Unavailable::Missing(|| {
            ParamLabel::world::<L>().not_lent(true)
        }))?;
        // SAFETY: our caller has what `P` claimed in the lent world, which the context now leads
        // to.
        Ok(In(unsafe { P::fetch(state, context) }?, PhantomData))
    }
}

// SAFETY: it claims and uses what the aspect does.
unsafe impl<A: Aspect> SystemParam for Single<'_, A> {
    type Param<'w> = Single<'w, A::Of<'w>>;
    type State = (AspectState, SkipWarning);

    fn init_state(setup: &mut Setup<'_>) -> Self::State {
        (
            <A as SystemParam>::init_state(setup),
            SkipWarning::new(setup),
        )
    }

    #[inline]
    unsafe fn fetch<'w>(
        (plan, warning): &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let &(planned, _) = plan.0.as_ref().ok_or(Unavailable::Skip)?;
        // SAFETY: our caller has what the aspect claimed, for `'w`. The aspect is then given up.
        let found = unsafe { only_row(<A as SystemParam>::fetch(plan, context)?) };
        let Some((single_entity, single_row)) = found.map_err(Unavailable::Refused)? else {
            // SAFETY: the aspect's claims rule out a `&mut World`.
            warning.check(
                &planned.plan.mask,
                unsafe { context.world() },
                context.call.info,
            );
            return Err(Unavailable::Skip);
        };
        Ok(Single {
            single_entity,
            single_row,
        })
    }
}
