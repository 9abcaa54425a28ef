//! Writing a parameter without `unsafe`. Claiming a value gives a token, and only that opens it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::aspect::Usage;
use crate::component::{Component, ComponentId};
use crate::resource::EventQueue;
use crate::system::borrows::Label;
use crate::system::{AccessTarget, Context, Setup, Unavailable};

/// As [`SystemParam`](super::SystemParam), which [`safe_params`] then implements.
pub trait SafeParam {
    type Param<'w>;
    type State: Send + 'static;

    fn init(setup: &mut Setup<'_>) -> Self::State;

    fn get<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable>;
}

/// Implements `SystemParam` for types that implement [`SafeParam`].
macro_rules! safe_params {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $Type:ty;)*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code)]
        // SAFETY: safe code reaches the world only with a token, and getting one claims it.
        unsafe impl<$($generics)*> $crate::system::SystemParam for $Type {
            type Param<'w> = <Self as SafeParam>::Param<'w>;
            type State = <Self as SafeParam>::State;

            fn init_state(setup: &mut Setup<'_>) -> Self::State {
                Self::init(setup)
            }

            #[inline]
            unsafe fn fetch<'w>(state: &'w mut Self::State, context: Context<'w>) -> Result<Self::Param<'w>, Unavailable> {
                <Self as SafeParam>::get(state, context)
            }
        }
    )*};
}
pub(crate) use safe_params;

/// Shows that a function has claimed a `T`.
pub struct Token<T, const WRITES: bool> {
    /// If it is there, it is a `T`.
    target: AccessTarget,
    /// The [`Setup::serial`] of the function, so that no other can use the token.
    function: u64,
    value: PhantomData<fn(T) -> T>,
}

pub(crate) type ReadToken<T> = Token<T, false>;
pub(crate) type WriteToken<T> = Token<T, true>;

impl<T: 'static, const WRITES: bool> Token<T, WRITES> {
    fn claim(setup: &mut Setup<'_>, target: AccessTarget) -> Self {
        setup.claim(target, if WRITES { Usage::Write } else { Usage::Read });
        Self {
            target,
            function: setup.serial,
            value: PhantomData,
        }
    }

    /// This claim also keeps the function on the thread that lends the value.
    pub(super) fn lent(setup: &mut Setup<'_>) -> Self {
        Self::claim(setup, AccessTarget::Lent(Label::value::<T>()))
    }

    #[inline(always)]
    fn find(&self, context: Context<'_>) -> Option<NonNull<T>> {
        assert!(self.function == context.call.deferred.serial);
        // SAFETY: the function has claimed something in this world, so nobody has `&mut World`.
        let world = || unsafe { context.world() };
        match self.target {
            AccessTarget::Resource(id) => world().resource(id.index()).map(NonNull::cast),
            AccessTarget::Internal(id) => world().internal(id.index()).map(NonNull::cast),
            AccessTarget::Events(id) => world().events(id.index()).map(NonNull::cast),
            AccessTarget::Lent(label) => {
                context.call.borrows.find(label, WRITES).map(NonNull::cast)
            }
            _ => None,
        }
    }
}

impl<T: Component, const WRITES: bool> Token<T, WRITES> {
    pub(super) fn resource(setup: &mut Setup<'_>) -> Self {
        setup.register(ComponentId::of::<T>());
        Self::claim(setup, AccessTarget::Resource(ComponentId::of::<T>()))
    }

    /// For a value that a feature keeps in the world.
    pub(crate) fn internal(setup: &mut Setup<'_>) -> Self {
        Self::claim(setup, AccessTarget::Internal(ComponentId::of::<T>()))
    }
}

impl<const WRITES: bool> Token<EventQueue, WRITES> {
    pub(crate) fn events(setup: &mut Setup<'_>, id: ComponentId) -> Self {
        Self::claim(setup, AccessTarget::Events(id))
    }
}

impl<T: 'static> ReadToken<T> {
    #[inline(always)]
    pub(crate) fn read<'w>(&'w self, context: Context<'w>) -> Option<&'w T> {
        // SAFETY: the target is a `T`, and while the function runs its claim keeps writers away.
        Some(unsafe { self.find(context)?.as_ref() })
    }
}

impl<T: 'static> WriteToken<T> {
    #[inline(always)]
    pub(crate) fn write<'w>(&'w mut self, context: Context<'w>) -> Option<&'w mut T> {
        // SAFETY: the target is a `T`. While the function runs, its claim keeps all other users
        // away, and the token stays borrowed for as long as the result.
        Some(unsafe { self.find(context)?.as_mut() })
    }
}
