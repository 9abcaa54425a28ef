//! The impls of [`SystemParam`] for aspects, commands, the world and the wrappers of other parameters.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::single::SkipWarning;
use super::{In, Single, SystemParam};
use crate::aspect::{Aspect, Fetcher, Plan, TermPlans, Usage, only_row};
use crate::system::access::PlannedAspect;
use crate::system::borrows::ParamLabel;
use crate::system::{AccessTarget, Context, Setup, Unavailable};
use crate::world::{Commands, World};

/// An aspect's plan, which is there unless the build failed. With a copy of its terms here, a call
/// has one cache miss less.
pub struct AspectState(Option<(PlannedAspect, TermPlans)>);

impl AspectState {
    fn new(planned: Option<PlannedAspect>) -> Self {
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

    // When this is inlined, the compiler sees that all terms have one world, and shares their checks of a handle.
    #[inline(always)]
    unsafe fn fetch<'w>(
        state: &'w mut AspectState,
        context: Context<'w>,
    ) -> Result<A::Of<'w>, Unavailable> {
        let (planned, terms) = state.0.as_ref().ok_or(Unavailable::Skip)?;
        let mask = context.call.state.mask(*planned);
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
        let (_, queue) = &context.call.state.queues[*queue];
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
        setup.optionally(P::init_state)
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
        setup.in_world(ParamLabel::world::<L>(), P::init_state)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut P::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let missing = Unavailable::Missing(|| ParamLabel::world::<L>().not_lent(true));
        let context = context.in_world(ParamLabel::world::<L>()).ok_or(missing)?;
        // SAFETY: our caller has what `P` claimed in the lent world, which the context now leads to.
        let param = unsafe { P::fetch(state, context) }?;
        Ok(In(param, PhantomData))
    }
}

// SAFETY: it claims and uses what the aspect does.
unsafe impl<A: Aspect> SystemParam for Single<'_, A> {
    type Param<'w> = Single<'w, A::Of<'w>>;
    type State = (AspectState, SkipWarning);

    fn init_state(setup: &mut Setup<'_>) -> Self::State {
        let aspect = <A as SystemParam>::init_state(setup);
        (aspect, SkipWarning::new(setup))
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
            let world = unsafe { context.world() };
            warning.check(&planned.plan.mask, world, context.call.info);
            return Err(Unavailable::Skip);
        };
        Ok(Single {
            single_entity,
            single_row,
        })
    }
}
