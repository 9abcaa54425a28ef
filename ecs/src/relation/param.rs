//! Links as system parameters.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::{LinkStore, Links, Relation};
use crate::aspect::Usage;
use crate::component::ComponentId;
use crate::error::Error;
use crate::system::{AccessTarget, Context, ParamHook, Setup, SystemParam, Unavailable};
use crate::world::World;

struct MakeStore<R>(PhantomData<R>);

impl<R: Relation> ParamHook for MakeStore<R> {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        world.links_mut::<R>();
        Ok(())
    }
}

fn claim<R: Relation>(setup: &mut Setup<'_>, usage: Usage) -> ComponentId {
    let id = ComponentId::of::<LinkStore<R>>();
    setup.register(id);
    setup.claim(AccessTarget::Links(id), usage);
    id
}

// SAFETY: it claims to read the links.
#[diagnostic::do_not_recommend]
unsafe impl<R: Relation> SystemParam for &Links<R> {
    type Param<'w> = &'w Links<R>;
    type State = ();

    fn init_state(setup: &mut Setup<'_>) {
        claim::<R>(setup, Usage::Read);
    }

    unsafe fn fetch<'w>((): &'w mut (), context: Context<'w>) -> Result<&'w Links<R>, Unavailable> {
        // SAFETY: the claim rules out a writer.
        Ok(unsafe { context.world() }.links())
    }
}

// SAFETY: it claims to write the links.
#[diagnostic::do_not_recommend]
unsafe impl<R: Relation> SystemParam for &mut Links<R> {
    type Param<'w> = &'w mut Links<R>;
    type State = ComponentId;

    fn init_state(setup: &mut Setup<'_>) -> ComponentId {
        setup.add_hook(MakeStore::<R>(PhantomData));
        claim::<R>(setup, Usage::Write)
    }

    unsafe fn fetch<'w>(
        id: &'w mut ComponentId,
        context: Context<'w>,
    ) -> Result<&'w mut Links<R>, Unavailable> {
        // SAFETY: the id is the store's, and the claim rules out every other user.
        unsafe {
            let store = context
                .world()
                .internals
                .pointer(id.index())
                .map(|store| store.cast::<LinkStore<R>>());
            Ok(&mut store.ok_or(Unavailable::Skip)?.as_mut().0)
        }
    }
}
